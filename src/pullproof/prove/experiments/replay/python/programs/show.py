from __future__ import annotations

import contextlib
import io
import itertools
import random
import re
from collections.abc import Callable, Iterator
from typing import Any


def show(value: object, depth: int = 0) -> str:
    """Like `repr`, but with no addresses, private state or chance order."""
    kind = type(value)
    if depth > 6:
        return "..."
    if kind in (dict, set, frozenset, list, tuple) and value:
        return show_items(value, depth + 1)
    if isinstance(value, Iterator) and not isinstance(value, io.IOBase):
        return f"iter({show(list(itertools.islice(value, 40)), depth + 1)})"
    if callable(value) and hasattr(value, "__qualname__"):
        return "<callable>"
    if kind.__repr__ is not object.__repr__:
        return repr(value)
    public = {k: v for k, v in getattr(value, "__dict__", {}).items() if not k.startswith("_")}
    return f"<{kind.__name__} {show(public, depth + 2)}>"


def show_items(value: Any, depth: int) -> str:
    if isinstance(value, dict):
        pairs = (f"{show(key, depth)}: {show(item, depth)}" for key, item in value.items())
        return "{" + ", ".join(sorted(pairs)) + "}"
    items = [show(each, depth) for each in value]
    if isinstance(value, list):
        return "[" + ", ".join(items) + "]"
    if isinstance(value, tuple):
        return "(" + ", ".join(items) + (",)" if len(items) == 1 else ")")
    return "{" + ", ".join(sorted(items)) + "}"


def outcome(call: Callable[[], object]) -> tuple[str, BaseException | None]:
    """What the call returns or raises, with what it prints; and the error, if any."""
    printed, raised = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), None
    random.seed(0)
    try:
        with contextlib.redirect_stdout(printed):
            text = show(call())
    except (Exception, SystemExit) as error:
        text, raised = f"{type(error).__name__}: {error}", error
    if not printed.closed and printed.tell():
        printed.seek(0)
        text += f" and prints {printed.read()!r}"
    return re.sub(r" at 0x[0-9a-f]+|(?<=/tmp)\w{8}\b", "", text), raised
