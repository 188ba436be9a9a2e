"""`cargo check` and Clippy."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec import Struct

from pullproof.ecosystems.cargo_modules import is_conditional
from pullproof.ecosystems.checkers.checker import Checker
from pullproof.ecosystems.tool import Place
from pullproof.model.diagnostic import Diagnostic, Kind
from pullproof.model.snapshot import Snapshot


class _Expansion(Struct):
    span: "_Span"


class _Span(Struct):
    file_name: str
    line_start: int
    column_start: int
    is_primary: bool
    label: str | None = None
    expansion: _Expansion | None = None


class _Code(Struct):
    code: str


class _Message(Struct):
    message: str
    level: str
    spans: list[_Span]
    code: _Code | None = None


class _Line(Struct):
    message: _Message


class CargoCheck(Checker):
    name = "cargo check"
    kind: Kind = "compile"
    suffixes = (".rs",)
    reporting = ("check", "--all-targets", "--keep-going", "--message-format=json")
    is_implied_by_tests = True

    def diagnostics(self, place: Place, output: str) -> Iterator[Diagnostic]:
        seen = set()  # an error repeats for each target
        for message in filter(self._counts, _messages(output)):
            span = next((span for span in message.spans if span.is_primary), None)
            while span and span.expansion and self._path(place, span) not in place.tree.paths():
                span = span.expansion.span  # from inside another crate's macro to its use
            if (
                span is None
                or (key := (span.file_name, span.line_start, span.column_start)) in seen
            ):
                continue
            seen.add(key)
            text = f"{message.message}: {span.label}" if span.label else message.message
            code = message.code.code if message.code else ""
            yield self.diagnostic(place, span.file_name, span.line_start, text, code)

    def _counts(self, message: _Message) -> bool:
        return message.level == "error"

    def _path(self, place: Place, span: _Span) -> str:
        return place.path_of(span.file_name, self.folder)

    def compiles(self, path: str, tree: Snapshot, output: str) -> bool:
        return self.kind == "compile" and self.owns(path) and not is_conditional(path, tree)


class Clippy(CargoCheck):
    name = "cargo clippy"
    kind = "lint"
    reporting = ("clippy", "--all-targets", "--keep-going", "--message-format=json")
    is_implied_by_tests = False

    def _counts(self, message: _Message) -> bool:
        """A lint has a name, where an error of the compiler has a number."""
        return message.code is not None and not message.code.code[1:].isdigit()


def _messages(output: str) -> Iterator[_Message]:
    for line in output.split("\n"):
        if line.startswith('{"reason":"compiler-message"'):
            with suppress(msgspec.MsgspecError):
                yield msgspec.json.decode(line, type=_Line).message
