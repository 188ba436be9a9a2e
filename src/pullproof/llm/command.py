"""Any program that reads a prompt on stdin and prints JSON, such as a coding agent."""

import os
from collections.abc import Mapping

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


def connect(command: str, environ: Mapping[str, str], timeout: float) -> _Command:
    return _Command(Program(command, environ, timeout, "--model-timeout"))
