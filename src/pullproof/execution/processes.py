"""Runs programs within limits, and leaves neither processes nor files behind."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Literal

from msgspec import Struct

from pullproof.execution.sandbox import Sandbox

MAX_OUTPUT = 512 << 20
_POLL_SECONDS = 0.1
_TEARDOWN_SECONDS = 10  # after Ctrl-C
_LAST_WORDS_SECONDS = 2  # after a time limit, in which a runner may still write its report
_IS_POSIX = os.name == "posix"
# It is told which process groups are running. Its input ends when we do, however that happens.
_CLEANER = """\
import os, shutil, sys
running = set()
for group in map(int, sys.stdin):
    running = running | {group} if group > 0 else running - {-group}
for group in running:
    try:
        getattr(os, "killpg", os.kill)(group, 9)
    except OSError:
        pass
for parent, folders, _ in os.walk(sys.argv[1]):
    for name in folders:
        folder = os.path.join(parent, name)
        if not os.path.islink(folder) and not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            os.chmod(folder, 0o700)
for _ in range(3):
    shutil.rmtree(sys.argv[1], ignore_errors=True)
"""

Cut = Literal["time", "silence", "output"]  # the limit that ended a program


class Limits(Struct, frozen=True):
    """Seconds in all, and seconds without printing anything. 0 is no limit."""

    seconds: float = 0
    silence: float = 0


class Ended(Struct, frozen=True):
    status: int
    output: str  # of both streams
    seconds: float
    cut: Cut | None = None


class Processes:
    """Starts programs, and holds a scratch folder. Both go when `processes()` ends."""

    def __init__(self, scratch: Path, cleaner: IO[bytes]) -> None:
        self.scratch, self._cleaner = scratch, cleaner

    def run(
        self,
        words: Sequence[str],
        folder: Path,
        environ: Mapping[str, str],
        limits: Limits,
        sandbox: Sandbox | None = None,
    ) -> Ended:
        """Runs a command to its end. `sandbox` is the one that wrapped `words`, if any."""
        # A file, not a pipe: a child that it leaves behind would hold a pipe open.
        with tempfile.TemporaryFile(dir=self.scratch) as output:
            started = time.monotonic()
            process = subprocess.Popen(
                words,
                cwd=folder,
                env=environ,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=(lambda: self._prepare_child(sandbox)) if _IS_POSIX else None,
            )
            try:
                self._tell_cleaner(process.pid)
                cut = _wait(process, output, limits)
                seconds = time.monotonic() - started
                if cut:
                    _interrupt(process, sandbox, _LAST_WORDS_SECONDS)
            except KeyboardInterrupt:
                _interrupt(process, sandbox, _TEARDOWN_SECONDS)
                raise
            finally:
                _kill(process)
                self._tell_cleaner(-process.pid)
            output.seek(0)
            text = output.read(MAX_OUTPUT).decode("utf-8", "replace")
        return Ended(process.returncode, text, seconds, cut)

    def _prepare_child(self, sandbox: Sandbox | None) -> None:
        # The child names itself, or a signal during its start would leave it running.
        self._tell_cleaner(os.getpid())
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits it ignored
        if sandbox:
            sandbox.restrict_child()

    def _tell_cleaner(self, group: int) -> None:
        self._cleaner.write(b"%d\n" % group)


def _wait(process: "subprocess.Popen[bytes]", output: IO[bytes], limits: Limits) -> Cut | None:
    started = last_word = time.monotonic()
    printed = 0
    while not _ends_within(process, _POLL_SECONDS):
        now, size = time.monotonic(), os.fstat(output.fileno()).st_size
        if size > printed:
            printed, last_word = size, now
        if size > MAX_OUTPUT:
            return "output"
        if limits.seconds and now - started > limits.seconds:
            return "time"
        if limits.silence and now - last_word > limits.silence:
            return "silence"
    return None


def _ends_within(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while process.poll() is None:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.005)  # `Popen.wait` would sleep ten times as long, on each of many runs
    return True


def _interrupt(process: "subprocess.Popen[bytes]", sandbox: Sandbox | None, seconds: float) -> None:
    """Does what Ctrl-C would, so that fixtures tear down, and waits for that."""
    if not _IS_POSIX:
        return
    with contextlib.suppress(OSError):
        group = sandbox.group_of(process.pid) if sandbox else process.pid
        os.killpg(group, signal.SIGINT)
        _ends_within(process, seconds)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(OSError):
        if _IS_POSIX:
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
    process.wait()


@contextlib.contextmanager
def processes() -> Iterator[Processes]:
    scratch = Path(tempfile.mkdtemp(prefix="pullproof-")).resolve()
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _CLEANER, str(scratch)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
    ) as cleaner:
        assert cleaner.stdin
        yield Processes(scratch, cleaner.stdin)
