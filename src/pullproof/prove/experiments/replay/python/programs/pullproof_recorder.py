"""Runs in the project's own Python. Changed functions call `reached` as they start.

While tests run, it writes down which line of a test led there, and that test's plain values.
"""

from __future__ import annotations

import contextlib
import datetime
import decimal
import json
import os
import sys
from collections import Counter
from types import FrameType

MOST_PER_LINE = 12  # sets of values that are kept for one line of a test
LOOKS_PER_TEST = 200  # a function in a hot loop must not pay for the stack each time
LONGEST_VALUE = 2000
_SCALARS = (type(None), bool, int, str, bytes)
_DATES = (datetime.date, datetime.datetime, datetime.time, datetime.timedelta)

functions: set[str] = set()  # all that were reached; the replayer reads and clears it
is_recording = True

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_ROOT = os.environ.get("PULLPROOF_ROOT", "") + os.sep
with open(os.path.join(_FOLDER, "tests.json"), encoding="utf-8") as _file:
    _TESTS: dict[str, str] = {_ROOT + path: path for path in json.load(_file)}
_looks: Counter[tuple[str, str]] = Counter()
_written: dict[tuple[str, int, str], set[str]] = {}
_open = open  # tests replace the built-in


def reached(function: str) -> None:
    functions.add(function)
    if not is_recording:
        return
    key = (os.environ.get("PYTEST_CURRENT_TEST", ""), function)
    _looks[key] += 1
    if _looks[key] > LOOKS_PER_TEST and _looks[key] % LOOKS_PER_TEST:
        return
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if frame.f_code.co_filename in _TESTS:
            # A test may have replaced what this needs, and must not fail for our sake.
            with contextlib.suppress(Exception):
                _write(frame, function)
        frame = frame.f_back


def _write(frame: FrameType, function: str) -> None:
    path = _TESTS[frame.f_code.co_filename]
    written = _written.setdefault((path, frame.f_lineno, function), set())
    if len(written) >= MOST_PER_LINE:
        return
    sources = {name: source_of(value) for name, value in list(frame.f_locals.items())}
    record = {
        "path": path,
        "line": frame.f_lineno,
        "scope": frame.f_code.co_name,
        "function": function,
        "values": {name: text for name, text in sources.items() if text and name.isidentifier()},
        "interpreter": sys.executable,
        "search_path": [_from_root(entry) for entry in sys.path if entry != _FOLDER],
    }
    line = json.dumps(record)
    if line not in written:
        written.add(line)
        with _open(os.path.join(_FOLDER, "calls.jsonl"), "a", encoding="utf-8") as file:
            file.write(line + "\n")


def _from_root(folder: str) -> str:
    whole = os.path.abspath(folder) + os.sep
    return whole[len(_ROOT) : -1] if whole.startswith(_ROOT) else whole[:-1]


def source_of(value: object) -> str | None:
    """An expression that makes the value again, if it is plain data or can be imported."""
    try:
        text = _source(value)
    except (ValueError, RecursionError):
        return None
    return text if len(text) <= LONGEST_VALUE else None


def _source(value: object) -> str:
    kind = type(value)
    if kind in _SCALARS or kind is range:
        return repr(value)
    if kind is float:
        return repr(value) if repr(value)[-1].isdigit() else f"float('{value}')"
    if kind in _DATES and "<" not in repr(value):
        return repr(value).replace("datetime.", "__import__('datetime').", 1)
    if kind is decimal.Decimal:
        return f"__import__('decimal').{value!r}"
    if kind in (list, tuple, set, dict):
        return _container(value)
    return _importable(value)


def _container(value: object) -> str:
    assert isinstance(value, (list, tuple, set, dict))
    if len(value) > 100:
        raise ValueError("too long")
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_source(k)}: {_source(v)}" for k, v in value.items()) + "}"
    items = "".join(f"{_source(each)}, " for each in value)
    if isinstance(value, set):
        return f"{{{items}}}" if items else "set()"
    return f"[{items}]" if isinstance(value, list) else f"({items})"


def _importable(value: object) -> str:
    """A class or a function, by its module. Other objects are left alone: asking may run code."""
    if not issubclass(type(value), (type, type(_importable), type(len))):
        raise ValueError("not plain data")
    module, name = getattr(value, "__module__", None) or "", getattr(value, "__name__", "")
    if getattr(sys.modules.get(module), name, None) is not value:
        raise ValueError("not importable")
    return name if module == "builtins" else f"__import__({module!r}).{name}"
