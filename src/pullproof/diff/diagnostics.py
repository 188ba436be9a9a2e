"""Tells the diagnostics that a change brings from those that it only moves."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from pullproof.model.change import Change, FileChange
from pullproof.model.diagnostic import Diagnostic
from pullproof.model.snapshot import Snapshot

_NUMBER = re.compile(r"\d+")


def new_diagnostics(
    old: Sequence[Diagnostic],
    now: Sequence[Diagnostic],
    change: Change,
    base: Snapshot,
    head: Snapshot,
) -> list[Diagnostic]:
    """Those of `now` that are none of `old`. Each old one accounts for one at most."""
    before, after = _Side(change, base, is_base=True), _Side(change, head, is_base=False)
    unmatched, new = list(old), list(now)
    # From the surest sign that two are the same to the least.
    for sign in (_Side.same_line, _Side.same_line_reworded, _Side.same_code, _Side.same_edit):
        old_signs = [sign(before, each) for each in unmatched]
        new_signs = [sign(after, each) for each in new]
        unmatched = _beyond(unmatched, old_signs, Counter(new_signs))
        new = _beyond(new, new_signs, Counter(old_signs))
    return new


def _beyond(
    found: Sequence[Diagnostic], signs: Sequence[Hashable], others: Counter[Hashable]
) -> list[Diagnostic]:
    """Those that are left when each of the other side's signs has accounted for one."""
    left = []
    for each, sign in zip(found, signs, strict=True):
        others[sign] -= 1
        if others[sign] < 0:
            left.append(each)
    return left


class _Side:
    """Says of a diagnostic what would be the same on the other side, if it were an old one."""

    def __init__(self, change: Change, tree: Snapshot, is_base: bool) -> None:
        self._is_base = is_base
        self._files = {
            file.old_path if is_base else file.new_path: file
            for file in change.files
            if file.status != "copied"
        }
        self._lines = cache(lambda path: (tree.read(path) or b"").split(b"\n"))
        self._edits = cache(self._list_edits)

    def same_line(self, found: Diagnostic) -> Hashable:
        return self._place(found), found.code, _wording(found)

    def same_line_reworded(self, found: Diagnostic) -> Hashable:
        """A message may hold a name that the change renamed."""
        return self._place(found), found.code or _wording(found)

    def same_code(self, found: Diagnostic) -> Hashable:
        """The line has moved, perhaps to another file."""
        text = b"".join(self._lines(found.path)[found.line - 1 : found.line]).strip()
        return text or self._place(found), found.code, _wording(found)

    def same_edit(self, found: Diagnostic) -> Hashable:
        """The line was edited, and has the fault that it had."""
        return (
            self._path(found),
            self._edit_at(found) or self._place(found),
            found.code,
            _wording(found),
        )

    def _path(self, found: Diagnostic) -> str:
        file = self._files.get(found.path)
        return file.path if file else found.path

    def _list_edits(self, path: str) -> list["_Edit"]:
        return list(_edits_of(self._files[path])) if path in self._files else []

    def _edit_at(self, found: Diagnostic) -> "_Edit | None":
        edits = self._edits(found.path)
        return next((e for e in edits if found.line in (e.old if self._is_base else e.new)), None)

    def _place(self, found: Diagnostic) -> Hashable:
        """Where it is on the head. An edited line is in a place that the other side lacks."""
        if self._edit_at(found):
            return self._path(found), found.line, self._is_base
        above = (e for e in self._edits(found.path) if self._is_base and e.old.stop <= found.line)
        return self._path(found), found.line + sum(len(e.new) - len(e.old) for e in above)


class _Edit(NamedTuple):
    """One run of removed and added lines. Either range may be empty."""

    old: range
    new: range


def _edits_of(file: FileChange) -> Iterator[_Edit]:
    for hunk in file.hunks:
        # An empty side is numbered by the line before it.
        old, new = hunk.old_start + (not hunk.old_count), hunk.new_start + (not hunk.new_count)
        for is_context, run in groupby((line[0] for line in hunk.lines), key=" ".__eq__):
            markers = list(run)
            old_end, new_end = (
                old + len(markers) - markers.count("+"),
                new + len(markers) - markers.count("-"),
            )
            if not is_context:
                yield _Edit(range(old, old_end), range(new, new_end))
            old, new = old_end, new_end


def _wording(found: Diagnostic) -> str:
    """A message may hold the numbers of lines."""
    return _NUMBER.sub("#", found.message)
