"""What a checker declares, and the reader for those that print one diagnostic to a line."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import msgspec

from pullproof.ecosystems.tool import Command, Output, Place, Selection, Tool
from pullproof.model.diagnostic import Diagnostic, Kind
from pullproof.model.snapshot import Snapshot
from pullproof.toolfiles.diagnostics import one_line
from pullproof.toolfiles.results import without_colour

T = TypeVar("T")

GNU_STYLE = re.compile(r"^(?P<path>[^\s:]+):(?P<line>\d+):(?:\d+:)? (?P<message>.*)", re.MULTILINE)


class Checker(Tool):
    """`start` is the words that start it, and `arguments` say what it checks."""

    name = ""
    kind: Kind = "lint"
    reporting: tuple[str, ...] = ()  # the options that make it print what we read
    pattern = GNU_STYLE  # with the groups `path`, `line`, `message`, and perhaps `code`
    # Whether a test run that builds has shown all that this could. Then it is not run.
    is_implied_by_tests = False

    def __init__(
        self,
        folder: str,
        start: Sequence[str],
        arguments: Sequence[str] = (),
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self.folder, self._start, self._arguments = folder, start, arguments
        self._variables = variables or {}
        self.title = f"{self.name} {shlex.join(arguments)}".strip()

    def command(self, place: Place, selection: Selection | None) -> Command:
        return Command([*self._start, *self.reporting, *self._arguments], self._variables)

    def read(self, place: Place, output: str, status: int) -> Output:
        return Output(diagnostics=list(self.diagnostics(place, without_colour(output))))

    def diagnostics(self, place: Place, output: str) -> Iterable[Diagnostic]:
        matches = (match.groupdict("") for match in self.pattern.finditer(output))
        # Some tools repeat a diagnostic, for each target or in a summary.
        for fields in {tuple(fields.values()): fields for fields in matches}.values():
            line, code = int(fields["line"] or 0), fields.get("code", "")
            yield self.diagnostic(place, fields["path"], line, fields["message"], code)

    def diagnostic(self, place: Place, file: str, line: int, message: str, code: str) -> Diagnostic:
        path = place.path_of(file, self.folder) if file else ""
        return Diagnostic(self.kind, one_line(place.relative(message)), path, line, code)

    def compiles(self, path: str, tree: Snapshot, output: str) -> bool:
        """Whether a clean run, which printed `output`, is known to have checked all of a file."""
        return False


def json_in(output: str, kind: type[T]) -> T | None:
    """The JSON document in a tool's output, which may have warnings before it and after it."""
    import json

    for start in re.finditer(r"^[\[{]", output, re.MULTILINE):
        try:
            document, _ = json.JSONDecoder().raw_decode(output, start.start())
            return msgspec.convert(document, kind)
        except (ValueError, msgspec.MsgspecError, RecursionError):
            continue
    return None
