"""Test results and coverage, as CI tools write them. Each reader raises `Unreadable`."""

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
_BLOCK = regex(r"(?P<file>.+):(?P<first>\d{1,9})\.\d+,(?P<last>\d{1,9})\.\d+ \d+ (?P<count>\d+)")
_LONGEST_BLOCK = 10_000  # lines

Hits = dict[str, dict[int, bool]]  # a file as the report names it -> line -> whether it ran


class Case(NamedTuple):
    """One result. With no name it stands for all tests under `path`, or for the whole run."""

    group: str  # its class, module or package
    name: str
    state: State
    message: str = ""
    path: str = ""
    seconds: float = 0.0
    twin: int = 0  # how many earlier tests of the run have the same group and name


def failure(group: str, name: str, output: str, path: str = "") -> Case:
    message = gist(output)
    return Case(
        group, name, "unloaded" if _NOT_DEFINED.search(message) else "failed", message, path
    )


def without_colour(output: str) -> str:
    return _COLOUR.sub("", output)


def gist(output: str) -> str:
    """The line that says what went wrong."""
    lines = [line[:2000].strip() for line in without_colour(output).splitlines() if line.strip()]
    said = [line for line in lines if line.startswith("E  ")] or lines
    line = next((line for line in said if _CAUSE.search(line)), said[0] if said else "")
    return " ".join(line.removeprefix("E  ").split())[:_MESSAGE_LENGTH]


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


def jacoco_hits(root: "Element", name: str) -> Hits:
    """Its paths start at a source folder, such as `src/main/java`."""
    hits: Hits = {}
    try:
        for package in root.iter("package"):
            for file in package.iterfind("sourcefile"):
                lines = hits.setdefault(
                    f"{package.get('name', '')}/{file.attrib['name']}".lstrip("/"), {}
                )
                for line in file.iterfind("line"):
                    number = int(line.attrib["nr"])
                    lines[number] = lines.get(number, False) or int(line.get("ci", 0)) > 0
    except (KeyError, ValueError):
        raise Unreadable(name, "a file or a line lacks what JaCoCo gives it") from None
    return hits


def cover_profile_hits(text: str, name: str) -> Hits:
    """What `go test -coverprofile` writes. Its paths start with the name of a module."""
    hits: Hits = {}
    for row in filter(None, map(str.strip, text.splitlines())):
        if row.startswith("mode:"):
            continue
        if not (block := _BLOCK.fullmatch(row)):
            raise Unreadable(name, "a line is not `FILE:LINE.COLUMN,LINE.COLUMN STATEMENTS COUNT`")
        lines = hits.setdefault(block["file"], {})
        first = int(block["first"])
        for number in range(first, min(int(block["last"]), first + _LONGEST_BLOCK) + 1):
            lines[number] = lines.get(number, False) or block["count"] != "0"
    return hits
