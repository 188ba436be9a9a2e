"""Runs `python -m unittest`, and writes each result as a line of JSON.

Arguments: the file to write, the test files to keep (none for all), and unittest's own.
"""

from __future__ import annotations

import json
import os
import sys
import unittest
from collections.abc import Iterator
from typing import Any


def _file_of(test: Any) -> str:
    module = sys.modules.get(type(test).__module__)
    return os.path.abspath(getattr(module, "__file__", None) or "")


def _is_stand_in(test: Any) -> bool:
    """Whether unittest made it up, for a module or a `setUpClass` that failed or was skipped."""
    return type(test).__module__.startswith("unittest.")


def _tests_in(suite: Any) -> Iterator[Any]:
    for each in suite:
        if isinstance(each, unittest.TestSuite):
            yield from _tests_in(each)
        else:
            yield each


def _line(test: Any, state: str, error: Any) -> dict[str, str]:
    message = f"{error[0].__name__}: {error[1]}".strip() if error else ""
    if _is_stand_in(test):
        name = getattr(test, "_testMethodName", None) or test.id().partition("(")[2].rstrip(")")
        state = "unloaded" if state == "failed" else state
        return {"group": name, "state": state, "message": message.rpartition("\n")[2]}
    group, _, name = test.id().rpartition(".")
    return {
        "group": group,
        "name": name,
        "path": _file_of(test),
        "state": state,
        "message": message,
    }


class _Result(unittest.TextTestResult):
    report = ""

    def _write(self, test: Any, state: str, error: Any = None) -> None:
        with open(self.report, "a") as file:
            file.write(json.dumps(_line(test, state, error)) + "\n")

    def addSuccess(self, test: Any) -> None:
        super().addSuccess(test)
        self._write(test, "passed")

    def addFailure(self, test: Any, err: Any) -> None:
        super().addFailure(test, err)
        self._write(test, "failed", err)

    def addError(self, test: Any, err: Any) -> None:
        super().addError(test, err)
        self._write(test, "failed", err)

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        if err and not getattr(test, "_has_failed", False):
            test._has_failed = True
            self._write(test, "failed", err)

    def addSkip(self, test: Any, reason: str) -> None:
        super().addSkip(test, reason)
        self._write(getattr(test, "test_case", test), "skipped")

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        super().addExpectedFailure(test, err)
        self._write(test, "skipped")

    def addUnexpectedSuccess(self, test: Any) -> None:
        super().addUnexpectedSuccess(test)
        self._write(test, "failed")


def main() -> None:
    _Result.report = sys.argv[1]
    kept = {os.path.abspath(path) for path in sys.argv[2].split(os.pathsep) if path}

    class Runner(unittest.TextTestRunner):
        resultclass: Any = _Result

        def run(self, test: Any) -> Any:
            if kept:
                chosen = (t for t in _tests_in(test) if _is_stand_in(t) or _file_of(t) in kept)
                test = unittest.TestSuite(chosen)
            return super().run(test)

    sys.path[0] = os.getcwd()  # as `python -m` has it
    unittest.main(module=None, argv=["python -m unittest", *sys.argv[3:]], testRunner=Runner)


if __name__ == "__main__":
    main()
