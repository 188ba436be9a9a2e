"""Where in a diff an inline comment can stand."""

from msgspec import Struct

from pullproof.model.change import Change, Hunk
from pullproof.model.pull import InlineComment


class Anchor(Struct, frozen=True):
    """`old_line` is the same line's number in the base, or None if the line was added."""

    comment: InlineComment
    old_path: str
    old_line: int | None


def anchor(comment: InlineComment, change: Change) -> Anchor | None:
    """The comment's place, or None unless all of its lines lie within one hunk."""
    first = comment.start_line or comment.line
    for file in change.files:
        if file.new_path != comment.path:
            continue
        for hunk in file.hunks:
            if hunk.new_start <= first <= comment.line < hunk.new_start + hunk.new_count:
                return Anchor(comment, file.old_path or file.path, _old_line(hunk, comment.line))
    return None


def _old_line(hunk: Hunk, wanted: int) -> int | None:
    old, new = hunk.old_start, hunk.new_start
    for line in hunk.lines:
        if new == wanted and line[0] != "-":
            return old if line[0] == " " else None
        old += line[0] != "+"
        new += line[0] != "-"
    return None
