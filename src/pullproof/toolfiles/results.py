"""Test results and coverage, as CI tools write them. Each reader raises `Unreadable`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from pullproof.model.evidence import State
from pullproof.model.patterns import regex
from pullproof.toolfiles.tree import Unreadable

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MAX_BYTES = 64 << 20
_MESSAGE_LENGTH = 200
_COLOUR = regex(r"\x1b\[[0-9;]*[A-Za-z]")
_CAUSE = regex(r"(?i)(?:error|exception)\b|^E  |panicked|\.\w+:\d+(?::\d+)?: ")
_NOT_DEFINED = regex(
    r"ImportError|ModuleNotFoundError|module \S+ has no attribute|unexpected keyword argument"
    r"|Cannot find (?:module|package)|is not a (?:function|constructor)|NoClassDefFoundError"
)

Hits = dict[str, dict[int, bool]]  # a file as the report names it -> line -> whether it ran


class Case(NamedTuple):
    """One result. With no name it stands for all tests under `path`, or for the whole run."""

    group: str  # its class, module or package
    name: str
    state: State
    message: str = ""
    path: str = ""


def failure(group: str, name: str, output: str, path: str = "") -> Case:
    message = gist(output)
    return Case(
        group, name, "unloaded" if _NOT_DEFINED.search(message) else "failed", message, path
    )


def gist(output: str) -> str:
    """The line that says what went wrong."""
    lines = [line[:2000].strip() for line in _COLOUR.sub("", output).splitlines() if line.strip()]
    said = [line for line in lines if line.startswith("E  ")] or lines
    line = next((line for line in said if _CAUSE.search(line)), said[0] if said else "")
    return " ".join(line.removeprefix("E  ").split())[:_MESSAGE_LENGTH]


def junit_cases(root: "Element", name: str) -> Iterator[Case]:
    from junitparser import JUnitXml, JUnitXmlError, Skipped, TestCase

    try:
        JUnitXml.fromroot(root)
    except JUnitXmlError:
        raise Unreadable(name, f"its root is <{root.tag[:40]}>, not <testsuites>") from None
    for element in root.iter("testcase"):  # at any depth, since runners nest suites as they like
        case = TestCase.fromelem(element)
        group, title, path = (
            str(case.classname or ""),
            str(case.name or ""),
            element.get("file", ""),
        )
        results = list(case.result)
        if bad := next((each for each in results if not isinstance(each, Skipped)), None):
            message, text = str(bad.message or "").strip(), str(bad.text or "")
            if message == "collection failure" or title == group:  # the file itself
                yield Case(title, "", "unloaded", gist(text or message), path)
            else:
                yield failure(group, title, message.partition("\n")[0] or text, path)
        else:
            retried = any(child.tag in ("flakyFailure", "flakyError") for child in element)
            state: State = "skipped" if results else "flaky" if retried else "passed"
            yield Case(group, title, state, path=path)


def cobertura_hits(root: "Element", name: str) -> tuple[Hits, list[str]]:
    """Also gives the folders that its paths start from."""
    hits: Hits = {}
    try:
        for each in root.iter("class"):
            lines = hits.setdefault(each.attrib["filename"], {})
            for line in each.iterfind("lines/line"):
                number = int(line.attrib["number"])
                lines[number] = lines.get(number, False) or float(line.attrib["hits"]) > 0
    except (KeyError, ValueError):
        raise Unreadable(name, "a class or a line lacks what Cobertura gives it") from None
    return hits, [source.text.strip() for source in root.iter("source") if source.text]


def lcov_hits(text: str, name: str) -> Hits:
    from lcov_cobertura import LcovCobertura

    *records, rest = text.split("end_of_record")
    if rest.strip():
        raise Unreadable(name, "it is cut short: its last record has no `end_of_record`")
    hits: Hits = {}
    for record in records:  # one at a time, since a file may have several
        rows = [row for row in map(str.strip, record.splitlines()) if row[:3] in ("SF:", "DA:")]
        try:
            parsed = LcovCobertura("\n".join((*rows, "end_of_record"))).parse()
            (package,) = parsed["packages"].values()
            (file,) = package["classes"].values()
            lines = hits.setdefault(rows[0][3:].strip(), {})
            for number, line in file["lines"].items():
                lines[number] = lines.get(number, False) or float(line["hits"]) > 0
        except (KeyError, ValueError):
            raise Unreadable(name, "a record is not one `SF:` with its `DA:LINE,HITS`") from None
    return hits
