"""The names that enclose the changed lines."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from pullproof.model.change import FileChange
from pullproof.model.patterns import regex
from pullproof.model.report import Evidence
from pullproof.model.snapshot import Snapshot

if TYPE_CHECKING:
    from pullproof.analysis.session import Analysis

_DEFINED = regex(r"([A-Za-z_][\w-]*)\s*(?:[(:={<\[]|$)")
_CLOSER = (")", "}", "]", "{")


class Enclosing:
    """For the edited `files`, the definitions that their edits fall in."""

    def __init__(
        self, files: Sequence[FileChange], head: Snapshot, analyse: Callable[[], "Analysis"]
    ) -> None:
        self._files = {file.path: file for file in files}
        self._head = head
        self._analyse = analyse

    @cached_property
    def names(self) -> dict[str, Evidence]:
        """By indentation alone, which is quick and works in any language."""
        found: dict[str, Evidence] = {}
        for path, data in self._head.read_many(self._files):
            text = data.decode("utf-8", "replace")
            for name, evidence in _by_indentation(self._files[path], text):
                found.setdefault(name, evidence)
        return found

    @cached_property
    def _by_outline(self) -> dict[str, Evidence]:
        return {
            change.after.name: _inside(change.after.name, change.path, change.after.line)
            for change in self._analyse().changes
            if change.old and change.new
        }

    def edit_within(self, name: str) -> Evidence | None:
        if not self._files:
            return None
        if exact := self._by_outline.get(name):
            return exact
        guess = self.names.get(name)
        # Where there is an outline it knows better: a call is followed by indented lines too.
        has_outline = guess and self._analyse().definitions("head", guess.path or "")
        return None if has_outline else guess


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
        if line.strip() and not (line.lstrip().startswith(_CLOSER) and line.rstrip()[-1] in "{:"):
            while above and above[-1][0] >= _indent(line):
                above.pop()
            above.append((_indent(line), line))


def _inside(name: str, path: str, line: int) -> Evidence:
    return Evidence(path=path, line=line, note=f"an edit inside `{name}`")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
