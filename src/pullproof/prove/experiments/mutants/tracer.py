"""Runs as `sitecustomize` in the project's own Python, and notes which test runs which line."""

from __future__ import annotations

import json
import os
import sys
import threading
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from typing import Any

_FREE_TOOL_ID = 4  # of `sys.monitoring`


class _Tracer:
    def __init__(self, folder: str) -> None:
        with open(os.path.join(folder, "wanted.json"), encoding="utf-8") as file:
            self._wanted = {(path, line) for path, line in json.load(file)}
        self._paths: dict[str, str | None] = {}
        self._seen: set[str] = set()
        # Opened now, since tests replace `open`. Each row is written at once, since they may fork.
        self._log = os.open(
            os.path.join(folder, "seen.txt"), os.O_WRONLY | os.O_CREAT | os.O_APPEND
        )

    def _path_of(self, filename: str) -> str | None:
        if filename not in self._paths:
            name = "/" + filename.replace(os.sep, "/")
            ends = (path for path, _ in self._wanted if name.endswith("/" + path))
            self._paths[filename] = max(ends, key=len, default=None)
        return self._paths[filename]

    def note(self, code: Any, line: int) -> bool:
        """Says whether the line is one of those wanted."""
        path = self._path_of(code.co_filename)
        if (path, line) not in self._wanted:
            return False
        current = os.environ.get("PYTEST_CURRENT_TEST", "")
        test = current.partition("[")[0].partition(" (")[0].rpartition("::")[2]
        row = f"{path}:{line}\t{test}\n"
        if row not in self._seen:
            self._seen.add(row)
            os.write(self._log, row.encode("utf-8", "replace"))
        return True

    def trace(self, frame: Any, event: str, _: Any) -> Any:
        if event == "line":
            self.note(frame.f_code, frame.f_lineno)
        return self.trace if self._path_of(frame.f_code.co_filename) else None


def _start() -> None:
    here = os.path.dirname(__file__)
    hidden = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != here])
    if hidden and hidden.loader:
        hidden.loader.exec_module(module_from_spec(hidden))
    tracer = _Tracer(here)
    monitoring = getattr(sys, "monitoring", None)
    if monitoring is None:
        sys.settrace(tracer.trace)
        threading.settrace(tracer.trace)
        return
    disable = monitoring.DISABLE
    monitoring.use_tool_id(_FREE_TOOL_ID, "pullproof")
    monitoring.register_callback(
        _FREE_TOOL_ID,
        monitoring.events.LINE,
        lambda code, line: None if tracer.note(code, line) else disable,
    )
    monitoring.set_events(_FREE_TOOL_ID, monitoring.events.LINE)


if __name__ == "sitecustomize":
    _start()
