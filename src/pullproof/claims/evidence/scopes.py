"""The names that enclose the changed lines."""

from collections.abc import Iterable, Iterator, Sequence

from pullproof.model.change import FileChange
from pullproof.model.patterns import regex
from pullproof.model.report import Evidence
from pullproof.model.snapshot import Snapshot

_DEFINED = regex(r"([A-Za-z_][\w-]*)\s*(?:[(:={<\[]|$)")
_CLOSER = (")", "}", "]", "{")


def enclosing_names(files: Sequence[FileChange], head: Snapshot) -> dict[str, Evidence]:
    """What the edits of `files` fall in, by indentation: quick, and it works in any language."""
    by_path = {file.path: file for file in files}
    found: dict[str, Evidence] = {}
    for path, data in head.read_many(by_path):
        for name, evidence in _by_indentation(by_path[path], data.decode("utf-8", "replace")):
            found.setdefault(name, evidence)
    return found


def _edited_lines(file: FileChange) -> Iterator[tuple[int, str]]:
    """Each added or removed line, with the number that it has, or would have, in the head."""
    for hunk in file.hunks:
        number = hunk.new_start + (hunk.new_count == 0)
        for line in hunk.lines:
            if line[0] != " " and line[1:].strip():
                yield number, line[1:]
            number += line[0] != "-"


def _by_indentation(file: FileChange, text: str) -> Iterable[tuple[str, Evidence]]:
    """The names on the less indented lines above each edit. This needs no grammar."""
    edits: dict[int, int] = {}
    for number, line in _edited_lines(file):
        edits[number] = max(edits.get(number, 0), _indent(line))
    above: list[tuple[int, str]] = []  # the open blocks: indentation, and the line until it is read
    for number, line in enumerate([*text.split("\n"), ""], 1):
        for index, (indent, opener) in enumerate(above if number in edits else ()):
            if opener and indent < edits[number]:
                above[index] = indent, ""
                for name in _DEFINED.findall(opener[:300])[:3]:
                    yield name, _inside(name, file.path, number)
        if line.strip() and not _ends_a_header(line):
            while above and above[-1][0] >= _indent(line):
                above.pop()
            above.append((_indent(line), line))


def _inside(name: str, path: str, line: int) -> Evidence:
    return Evidence(path=path, line=line, note=f"an edit inside `{name}`")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _ends_a_header(line: str) -> bool:
    """As `) -> int:` does. The block belongs to the line on which that header began."""
    return line.lstrip().startswith(_CLOSER) and line.rstrip()[-1] in "{:"
