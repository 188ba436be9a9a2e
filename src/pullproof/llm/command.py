"""Any program that reads a prompt on stdin and prints JSON, such as a coding agent."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from pullproof.llm.backend import ModelError, Prompt, Reply, quoted

_MAX_OUTPUT = 8 << 20
_OF_A_FORGE = re.compile(
    r"(GH|GITHUB|GITEA|FORGEJO|GITLAB|GLAB|GIT|CI|ACTIONS|INPUT|PULLPROOF)_.*|SSH_AUTH_SOCK|(OLD)?PWD",
    re.IGNORECASE,
)


class _Command:
    def __init__(self, words: list[str], environ: Mapping[str, str], timeout: float) -> None:
        self._words, self._timeout = words, timeout
        self._environ = {k: v for k, v in environ.items() if not _OF_A_FORGE.fullmatch(k)}
        self.name = f"command:{Path(words[0]).name}"  # its arguments may hold a key
        edited = [os.path.getmtime(word) for word in words if os.path.isfile(word)]
        self.identity = f"{words} {edited}"

    def complete(self, prompt: Prompt) -> Reply:
        # Files, not pipes: a child that it leaves behind would hold a pipe open.
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty,
            tempfile.TemporaryFile() as stdout,
            tempfile.TemporaryFile() as stderr,
        ):
            try:
                code = subprocess.run(
                    self._words,
                    input=f"{prompt.system}\n\n{prompt.user}".encode(),
                    stdout=stdout,
                    stderr=stderr,
                    cwd=empty,
                    env=self._environ,
                    timeout=self._timeout,
                ).returncode
            except subprocess.TimeoutExpired:
                message = f"{self.name} did not answer in time; raise --model-timeout"
                raise ModelError(message) from None
            except OSError as error:
                raise ModelError(f"{self.name} could not be run: {error.strerror}") from None
            if code:
                stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - 2000))
                last = stderr.read().decode("utf-8", "replace").strip().rpartition("\n")[2]
                raise ModelError(f"{self.name} exited with {code}: {quoted(last) or 'no message'}")
            stdout.seek(0)
            data = stdout.read(_MAX_OUTPUT)
        return Reply(text=data.decode("utf-8-sig", "replace"), cut_off=len(data) == _MAX_OUTPUT)


def connect(command: str, environ: Mapping[str, str], timeout: float) -> _Command:
    try:
        words = shlex.split(command, posix=os.name != "nt")
    except ValueError as error:
        message = f"the model's command cannot be read ({error}); check its quotes"
        raise ModelError(message, "INVALID_REQUEST") from None
    if os.name == "nt":
        words = [word.strip('"') for word in words]
    program = shutil.which(os.path.expanduser(words[0]), path=environ.get("PATH"))
    if program is None:
        message = f"the model's command `{quoted(words[0])}` was not found; check its name and PATH"
        raise ModelError(message, "MODEL_UNAVAILABLE")
    # It runs in an empty folder, where a relative path would lead nowhere.
    arguments = [os.path.abspath(w) if "." in w and os.path.isfile(w) else w for w in words[1:]]
    return _Command([os.path.abspath(program), *arguments], environ, timeout)
