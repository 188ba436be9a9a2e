"""Diagnostics in the forms that any tool may write: SARIF, and lines that name a place."""

import json
from collections.abc import Collection, Iterator
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from pullproof.model.diagnostic import Diagnostic
from pullproof.model.patterns import regex
from pullproof.toolfiles.results import without_colour
from pullproof.toolfiles.tree import Unreadable

_MESSAGE_LENGTH = 300
# `a.py:3:5: text`, `a.ts(3,5): text`, `[ERROR] A.java:[3,5] text` and `In a.sh line 3:`.
_PLACE = regex(r"(?<![\w./@+-])(?P<path>[\w./@+-]+)(?::\[?|\(| line )(?P<line>\d{1,9})[\d,:)\]]*")
_LINE_BELOW_FILE = regex(r"\s+(?P<line>\d{1,9}):\d+\s")  # as ESLint groups them


class _Text(Struct):
    text: str = ""


class _Artifact(Struct):
    uri: str = ""


class _Region(Struct, rename="camel"):
    start_line: int = 0


class _Physical(Struct, rename="camel"):
    artifact_location: _Artifact = msgspec.field(default_factory=_Artifact)
    region: _Region = msgspec.field(default_factory=_Region)


class _Location(Struct, rename="camel"):
    physical_location: _Physical = msgspec.field(default_factory=_Physical)


class _Suppression(Struct):
    status: str = "accepted"


class _Result(Struct, rename="camel"):
    message: _Text
    rule_id: str | None = None
    kind: str = "fail"
    level: str = "warning"
    baseline_state: str | None = None
    locations: list[_Location] = []
    suppressions: list[_Suppression] | None = None


class _Run(Struct):
    results: list[_Result] | None = None


class _Log(Struct):
    runs: list[_Run]


def sarif_diagnostics(text: str, files: Collection[str]) -> list[Diagnostic]:
    """The errors and warnings of a SARIF 2.1 log. `files` are those of the repository."""
    try:
        log = msgspec.convert(json.loads(text), _Log)
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        why = f"it is cut short or is not SARIF 2.1 ({error})" if text else "it was not written"
        raise Unreadable("the SARIF log", why) from None
    results = (result for run in log.runs for result in run.results or ())
    return [_of_result(result, files) for result in results if _is_a_problem(result)]


def _is_a_problem(result: _Result) -> bool:
    is_suppressed = any(each.status == "accepted" for each in result.suppressions or ())
    is_gone = result.baseline_state == "absent"
    return result.kind == "fail" and result.level != "none" and not (is_suppressed or is_gone)


def _of_result(result: _Result, files: Collection[str]) -> Diagnostic:
    place = result.locations[0].physical_location if result.locations else _Physical()
    written = unquote(place.artifact_location.uri)
    path = file_among(written, files) or written
    message = one_line(result.message.text)
    is_new = result.baseline_state == "new" if result.baseline_state else None
    return Diagnostic("lint", message, path, place.region.start_line, result.rule_id or "", is_new)


def text_diagnostics(output: str, files: Collection[str]) -> list[Diagnostic]:
    """Each line of a tool's output that names a line of one of `files`."""
    return list(_in_text(without_colour(output), files))


def _in_text(output: str, files: Collection[str]) -> Iterator[Diagnostic]:
    heading = None
    for line in (line[:2000] for line in output.splitlines()):
        place = _PLACE.search(line)
        if place and (path := file_among(place["path"], files)):
            message = one_line(line[place.end() :] or line[: place.start()])
            yield Diagnostic("lint", message, path, int(place["line"]))
        elif heading and (below := _LINE_BELOW_FILE.match(line)):
            yield Diagnostic("lint", one_line(line[below.end() :]), heading, int(below["line"]))
        elif line.strip() in files:
            heading = line.strip()


def file_among(written: str, files: Collection[str]) -> str | None:
    """The file that a path means, which may start at the root of another machine."""
    parts = written.replace("\\", "/").split("/")
    tails = ("/".join(parts[start:]) for start in range(len(parts)))
    return next((tail for tail in tails if tail in files), None)


def one_line(message: str) -> str:
    return " ".join(message.split())[:_MESSAGE_LENGTH]
