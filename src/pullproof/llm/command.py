"""Any program that reads a prompt on stdin and prints JSON."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from pullproof.execution.detection import find_sandbox
from pullproof.execution.sandbox import Sandbox
from pullproof.llm.backend import Prompt, Reply
from pullproof.llm.program import Program


class _Command:
    def __init__(self, program: Program) -> None:
        self._program, self.name = program, program.name
        edited = [os.path.getmtime(word) for word in program.words if os.path.isfile(word)]
        self.identity = f"{program.words} {edited}"

    def complete(self, prompt: Prompt) -> Reply:
        output = self._program.run(f"{prompt.system}\n\n{prompt.user}".encode())
        return Reply(text=output.decode("utf-8-sig", "replace"))


def connect(
    command: str, environ: Mapping[str, str], timeout: float, checkout: Sequence[Path] = ()
) -> _Command:
    """The folders of `checkout` are read-only to it, where there is a sandbox."""
    sandbox = find_sandbox(environ) if checkout else None
    if not isinstance(sandbox, Sandbox):
        return _Command(Program(command, environ, timeout, "--model-timeout"))
    confine = partial(sandbox.protecting, folders=checkout)
    return _Command(Program(command, environ, timeout, "--model-timeout", confine=confine))
