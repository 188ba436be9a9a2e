"""Runs a program that the user named: in an empty folder, without forge tokens, within limits."""

import atexit
import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from pullproof.llm.backend import ModelError, quoted

MAX_OUTPUT = 8 << 20
_POLL_SECONDS = 0.1
_STARTING = threading.Lock()
_RUNNING: "set[subprocess.Popen[bytes]]" = set()
_OF_A_FORGE = re.compile(
    r"(GH|GITHUB|GITEA|FORGEJO|GITLAB|GLAB|GIT|CI|ACTIONS|INPUT|PULLPROOF)_.*"
    r"|SSH_AUTH_SOCK|(OLD)?PWD",
    re.IGNORECASE,
)


class Ended(NamedTuple):
    status: int
    output: bytes
    errors: str  # the end of them

    @property
    def last_error(self) -> str:
        return self.errors.strip().rpartition("\n")[2]


class Program:
    """`option` is the flag that sets `timeout`. Setting `stopping` ends a run at once.

    `confine` gives the command that runs some words in a sandbox.
    """

    def __init__(
        self,
        command: str,
        environ: Mapping[str, str],
        timeout: float,
        option: str,
        stopping: threading.Event | None = None,
        *,
        name: str = "",
        confine: Callable[[Sequence[str]], list[str]] = list,
    ) -> None:
        self.words = _words(command, environ)
        self._confine = confine
        self.name = name or f"command:{Path(self.words[0]).name}"  # its arguments may hold a key
        self._environ = {k: v for k, v in environ.items() if not _OF_A_FORGE.fullmatch(k)}
        self._timeout, self._option, self._stopping = timeout, option, stopping
        _exit_on_signals()

    def run(self, given: bytes) -> bytes:
        """What it prints for `given`. Raises `ModelError` unless it exits with 0."""
        ended = self.attempt(given, (), {})
        if ended.status:
            said = quoted(ended.last_error) or "no message"
            raise ModelError(f"{self.name} exited with {ended.status}: {said}")
        return ended.output

    def attempt(self, given: bytes, arguments: Sequence[str], files: Mapping[str, str]) -> Ended:
        """Runs it with further `arguments`, in a folder that holds only `files`."""
        # Files, not pipes: a child that it leaves behind would hold a pipe open.
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty,
            tempfile.TemporaryFile() as stdin,
            tempfile.TemporaryFile() as stdout,
            tempfile.TemporaryFile() as stderr,
        ):
            for name, text in files.items():
                Path(empty, name).parent.mkdir(exist_ok=True)
                Path(empty, name).write_text(text, "utf-8")
            stdin.write(given)
            stdin.seek(0)
            try:
                process = _start(
                    self._confine([*self.words, *arguments]),
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=empty,
                    env=self._environ,
                )
            except OSError as error:
                raise ModelError(f"{self.name} could not be run: {error.strerror}") from None
            try:
                code = self._wait(process, stdout, stderr)
            finally:
                _end(process)
            stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - 2000))
            stdout.seek(0)
            return Ended(code, stdout.read(), stderr.read().decode("utf-8", "replace"))

    def _wait(self, process: "subprocess.Popen[bytes]", *outputs: IO[bytes]) -> int:
        deadline = time.monotonic() + self._timeout
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
            if any(os.fstat(output.fileno()).st_size > MAX_OUTPUT for output in outputs):
                raise ModelError(f"{self.name} printed over 8 MiB, so its answer was cut off")
            if process.returncode is not None:
                return process.returncode
            if time.monotonic() > deadline:
                raise ModelError(f"{self.name} did not answer in time; raise {self._option}")
            if self._stopping and self._stopping.is_set():
                raise ModelError(f"{self.name} was ended, since we are stopping")


def _exit_on_signals() -> None:
    """By default these end the process without running `_end_all`."""
    if threading.current_thread() is not threading.main_thread():
        return
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def _start(words: list[str], **options: Any) -> "subprocess.Popen[bytes]":
    with _STARTING:
        _RUNNING.add(process := subprocess.Popen(words, start_new_session=True, **options))
    return process


@atexit.register
def _end_all() -> None:
    """Ctrl-C reaches neither a program's session nor a thread that waits for it."""
    _STARTING.acquire()  # for good, so that none starts after this
    for process in list(_RUNNING):
        _end(process)


def _end(process: "subprocess.Popen[bytes]") -> None:
    """With whatever it started, if it is still running."""
    if process.poll() is None:
        with contextlib.suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            else:
                process.kill()
        process.wait()
    _RUNNING.discard(process)


def _words(command: str, environ: Mapping[str, str]) -> list[str]:
    try:
        words = shlex.split(command, posix=os.name != "nt") or [""]
    except ValueError as error:
        message = f"the command cannot be read ({error}); check its quotes"
        raise ModelError(message, "INVALID_REQUEST") from None
    if os.name == "nt":
        words = [word.strip('"') for word in words]
    program = shutil.which(os.path.expanduser(words[0]), path=environ.get("PATH"))
    if program is None:
        message = f"the command `{quoted(words[0])}` was not found; check its name and PATH"
        raise ModelError(message, "MODEL_UNAVAILABLE")
    # It runs in an empty folder, where a relative path would lead nowhere.
    arguments = [os.path.abspath(w) if "." in w and os.path.isfile(w) else w for w in words[1:]]
    return [os.path.abspath(program), *arguments]
