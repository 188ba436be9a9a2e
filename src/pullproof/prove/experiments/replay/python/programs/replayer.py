"""Runs in the project's own Python: `replayer.py JOB` makes each call of a job, under limits.

Calls run in forked children, so one that crashes or hangs costs only itself.
"""

from __future__ import annotations

import contextlib
import dis
import json
import os
import random
import resource
import signal
import sys
import time
import traceback
import warnings
from typing import Any

import pullproof_recorder as recorder  # type: ignore[import-not-found]
from show import outcome  # type: ignore[import-not-found]

MEMORY = 2 << 30
LARGEST_FILE = 256 << 20
LONGEST_TEXT = 4000
_RESULTS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "results.jsonl")
_RECIPE = "<recipe>"
_FIRST_DRAW = random.Random(0).random()
_INSTALLED = (os.path.dirname(os.__file__), sys.prefix + os.sep + "lib", "<")


class OutOfTime(BaseException):
    pass


def _stop(*_: object) -> None:
    raise OutOfTime


def _is_deliberate(error: BaseException) -> bool:
    """Whether a `raise` of the project's own threw it."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if last is None or isinstance(error, AssertionError):
        return False
    code = last.tb_frame.f_code
    is_raise = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return is_raise and not code.co_filename.startswith(_INSTALLED)


def _make(call: dict[str, str]) -> dict[str, Any]:
    scope: dict[str, Any] = {"__name__": "__main__"}
    results = []

    def run() -> object:
        exec(compile(call["setup"], _RECIPE, "exec"), scope)
        results.append(eval(compile(call["expression"], _RECIPE, "eval"), scope))
        return results[0]

    try:
        exec(call["imports"], scope)
    except Exception as failure:
        return {"kind": "unloaded", "text": f"{type(failure).__name__}: {failure}"}
    recorder.functions.clear()
    text, error = outcome(run)
    found = {"text": text[:LONGEST_TEXT], "is_random": random.random() != _FIRST_DRAW}
    if error is None:
        is_object = type(results[0]).__module__ != "builtins"
        return {**found, "kind": "value", "is_object": is_object}
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return {
        **found,
        "kind": "timeout" if isinstance(error, MemoryError) else "error",
        "is_deliberate": _is_deliberate(error),
        "is_at_call": frames[-1].f_code.co_filename == _RECIPE,
    }


def _limited(call: dict[str, str], seconds: float) -> dict[str, Any]:
    # The limit is on CPU time, which a busy machine does not use up. The second timer has no
    # handler, so it ends a child that is stuck in C. The third is for a call that waits.
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)
    signal.setitimer(signal.ITIMER_PROF, seconds * 3 + 0.5)
    signal.setitimer(signal.ITIMER_REAL, seconds * 5 + 0.5, seconds)
    try:
        return _make(call)
    except OutOfTime:
        return {"kind": "timeout"}
    finally:
        for timer in (signal.ITIMER_VIRTUAL, signal.ITIMER_PROF, signal.ITIMER_REAL):
            signal.setitimer(timer, 0)


def _work(job: dict[str, Any], start: int, deadline: float, progress: int) -> None:
    """Makes calls from `start` on, and writes one byte to `progress` for each that it begins."""
    signal.signal(signal.SIGVTALRM, _stop)
    signal.signal(signal.SIGALRM, _stop)
    with contextlib.suppress(ValueError, OSError):  # macOS has no limit on address space
        resource.setrlimit(resource.RLIMIT_FSIZE, (LARGEST_FILE, LARGEST_FILE))
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    clock, dumps = time.monotonic, json.dumps  # a call may replace them
    end = start + (1 if job["isolated"] else 500)
    with open(_RESULTS, "a", encoding="utf-8", buffering=1) as results:
        for index, call in enumerate(job["calls"][start:end], start):
            os.write(progress, b".")
            found = _limited(call, job["seconds_each"])
            results.write(dumps({**found, "index": index, "reached": sorted(recorder.functions)}))
            results.write("\n")
            if clock() > deadline:
                return


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        job = json.load(file)
    sys.path[:] = [*map(os.path.abspath, job["search_path"]), os.getcwd(), *sys.path]
    recorder.is_recording = False
    warnings.simplefilter("ignore")
    silence = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(silence, stream)
    for imports in dict.fromkeys(call["imports"] for call in job["calls"]):
        with contextlib.suppress(Exception):  # each call that needs them will say so
            exec(imports, {})
    deadline, start = time.monotonic() + job["seconds"], 0
    while start < len(job["calls"]) and time.monotonic() < deadline:
        reading, writing = os.pipe()
        child = os.fork()
        if not child:
            try:
                _work(job, start, deadline, writing)
            finally:
                os._exit(0)
        os.close(writing)
        os.waitpid(child, 0)
        start += max(1, len(os.read(reading, 1000)))
        os.close(reading)


if __name__ == "__main__":
    main()
