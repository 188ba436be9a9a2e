"""The TypeScript compiler, ESLint, Biome and Oxlint."""

import re
import shlex
from collections.abc import Iterator
from urllib.parse import unquote

from msgspec import Struct

from pullproof.ecosystems.checkers.checker import Checker, json_in
from pullproof.ecosystems.runners.node import SUFFIXES, Invocation, search_path
from pullproof.ecosystems.tool import Command, Place, Selection, in_shell
from pullproof.model.diagnostic import Diagnostic
from pullproof.model.snapshot import Snapshot

_ESLINT_ERROR = 2


class NodeChecker(Checker):
    """It is started as the project's own script starts it."""

    suffixes = SUFFIXES
    dropped: tuple[str, ...] = ("--watch", "-w", "--fix", "--write", "--cache", "--pretty")
    dropped_with_value: tuple[str, ...] = ("--format", "-f", "--reporter")

    def __init__(self, folder: str, invocation: Invocation) -> None:
        super().__init__(folder, ())
        self._invocation = invocation.without(self.dropped, self.dropped_with_value)
        self.title = self._invocation.text()

    def command(self, place: Place, selection: Selection | None) -> Command:
        text = self._invocation.text(shlex.join(self.reporting))
        return in_shell(text, {"PATH": search_path(place, self.folder)})


class Tsc(NodeChecker):
    name = "tsc"
    kind = "type"
    dropped_with_value = ()
    pattern = re.compile(
        r"^(?:(?P<path>[^\s(].*?)\((?P<line>\d+),(?P<column>\d+)\): )?"
        r"error (?P<code>TS\d+): (?P<message>.*)",
        re.MULTILINE,
    )

    def __init__(self, folder: str, invocation: Invocation) -> None:
        super().__init__(folder, invocation)
        # Projects that refer to one another are checked through what they emit.
        builds = not {"-b", "--build"}.isdisjoint(invocation.arguments)
        emits = builds or "--emitDeclarationOnly" in invocation.arguments
        self.reporting = ("--pretty", "false", "--listFiles", *(() if emits else ("--noEmit",)))

    def compiles(self, path: str, tree: Snapshot, output: str) -> bool:
        is_typed = path.endswith((".ts", ".tsx", ".mts", ".cts"))
        is_listed = f"\n{path}\n" in f"\n{output}\n"
        return is_typed and is_listed and b"@ts-nocheck" not in (tree.read(path) or b"")


class _Message(Struct, rename="camel"):
    message: str
    severity: int
    line: int = 0
    rule_id: str | None = None


class _File(Struct, rename="camel"):
    file_path: str
    messages: list[_Message]


class Eslint(NodeChecker):
    name = "eslint"
    reporting = ("--format", "json")

    def diagnostics(self, place: Place, output: str) -> Iterator[Diagnostic]:
        allows_warnings = not re.search(r"--max-warnings[= ]0\b", self.title)
        for file in json_in(output, list[_File]) or ():
            for each in file.messages:
                if each.severity == _ESLINT_ERROR or not allows_warnings:
                    code = each.rule_id or ""
                    yield self.diagnostic(place, file.file_path, each.line, each.message, code)


class _WorkflowCommands(NodeChecker):
    """Both can print GitHub's annotations, which is the steadiest of their formats."""

    pattern = re.compile(
        r"^::error (?=.*?title=(?P<code>[^,:]*))(?=.*?file=(?P<path>[^,:]*))"
        r"(?=.*?\bline=(?P<line>\d+)).*?::(?P<message>.*)",
        re.MULTILINE,
    )

    def diagnostic(self, place: Place, file: str, line: int, message: str, code: str) -> Diagnostic:
        return super().diagnostic(place, unquote(file), line, unquote(message), code)


class Biome(_WorkflowCommands):
    name = "biome"
    reporting = ("--reporter=github", "--max-diagnostics=none")


class Oxlint(_WorkflowCommands):
    name = "oxlint"
    reporting = ("--format=github",)
