"""mypy, Pyright, ty, Ruff and Flake8."""

import re
from collections.abc import Iterator

from msgspec import Struct

from pullproof.ecosystems.checkers.checker import Checker, json_in
from pullproof.ecosystems.tool import Place
from pullproof.model.diagnostic import Diagnostic

_PLACE = r"^(?P<path>[^\s:]+):(?P<line>\d+):(?:\d+:)? "


class _Python(Checker):
    suffixes = (".py", ".pyi")


class Mypy(_Python):
    """By its text, since JSON came only in version 1.11."""

    name = "mypy"
    kind = "type"
    reporting = ("--no-pretty", "--no-color-output", "--show-error-codes", "--show-column-numbers")
    pattern = re.compile(
        r"^(?P<path>[^\s:]+):(?P<line>\d+):(?P<column>\d+:)? error: "
        r"(?P<message>.*?)(?:  \[(?P<code>[\w-]+)\])?$",
        re.MULTILINE,
    )


class Ty(_Python):
    name = "ty"
    kind = "type"
    reporting = ("check", "--output-format=concise")
    pattern = re.compile(_PLACE + r"error\[(?P<code>[\w-]+)\]:? (?P<message>.*)", re.MULTILINE)


class Flake8(_Python):
    name = "flake8"
    reporting = ("--format=default",)
    pattern = re.compile(_PLACE + r"(?P<code>[A-Z]+\d+) (?P<message>.*)", re.MULTILINE)


class _Row(Struct):
    row: int


class _RuffDiagnostic(Struct):
    filename: str
    location: _Row
    message: str
    code: str | None = None


class Ruff(_Python):
    name = "ruff"
    reporting = ("check", "--no-fix", "--no-cache", "--force-exclude", "--output-format=json")

    def diagnostics(self, place: Place, output: str) -> Iterator[Diagnostic]:
        for each in json_in(output, list[_RuffDiagnostic]) or ():
            line, code = each.location.row, each.code or ""
            yield self.diagnostic(place, each.filename, line, each.message, code)


class _Position(Struct):
    line: int  # from 0


class _Range(Struct):
    start: _Position


class _PyrightDiagnostic(Struct):
    file: str
    severity: str
    message: str
    range: _Range | None = None
    rule: str = ""


class _PyrightReport(Struct, rename="camel"):
    general_diagnostics: list[_PyrightDiagnostic]


class Pyright(_Python):
    name = "pyright"
    kind = "type"
    reporting = ("--outputjson",)

    def diagnostics(self, place: Place, output: str) -> Iterator[Diagnostic]:
        report = json_in(output, _PyrightReport)
        for each in report.general_diagnostics if report else ():
            if each.severity == "error":
                line = each.range.start.line + 1 if each.range else 0
                yield self.diagnostic(place, each.file, line, each.message, each.rule)
