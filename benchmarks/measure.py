"""The time and the memory that a command takes, with all the processes that it starts."""

import os
import shlex
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

PATIENCE = 30  # seconds; a slower run is ended, and counts as this long


class Command(NamedTuple):
    words: list[str]
    folder: Path
    env: dict[str, str]
    stdin: str = ""
    ok: tuple[int, ...] = (0, 1)

    def seconds(self) -> float:
        started = time.perf_counter()
        process = self._start()
        # A timer, because `wait(timeout)` polls, and would round the time up.
        (timer := threading.Timer(PATIENCE, process.kill)).start()
        process.wait()
        taken = time.perf_counter() - started
        timer.cancel()
        if process.returncode not in self.ok and taken < PATIENCE:
            sys.exit(f"{shlex.join(self.words)} exited with {process.returncode} in {self.folder}")
        return taken

    def megabytes(self) -> float:
        """The peak of the proportional set sizes' sum. Sampling slows the run. Linux only."""
        process, peak = self._start(), 0
        while process.poll() is None:
            peak = max(peak, sum(map(_kibibytes, _family(process.pid))))
            time.sleep(0.005)
        return peak * 1024 / 1e6

    def _start(self) -> subprocess.Popen[bytes]:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(
            self.words, cwd=self.folder, env=self.env, stdin=subprocess.PIPE, **quiet
        )
        with process.stdin:
            process.stdin.write(self.stdin.encode())
        return process


def _family(pid: int) -> list[int]:
    family = [pid]
    for name in sorted(int(name) for name in os.listdir("/proc") if name.isdigit()):
        with suppress(OSError, IndexError):  # it has just ended
            status = Path(f"/proc/{name}/stat").read_text() if name > pid else ""
            if int(status.rpartition(")")[2].split()[1]) in family:
                family.append(name)
    return family


def _kibibytes(pid: int) -> int:
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return 0
