"""Who reviews which files, by the size and kind of the change and within the budget."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from pullproof.claims.evidence.purpose import purpose_of
from pullproof.languages import is_source
from pullproof.model.change import FileChange
from pullproof.model.report import Gap
from pullproof.review.material import Piece, has_long_lines, unread

# Each role has a prompt of the same name.
FOCUS = {
    "general": "correctness, security and consistency",
    "security": "trust boundaries, injection, authorisation and secrets",
    "project": "agreement between code, documentation and configuration",
    "qa": "correctness, edge cases and error handling",
    "writer": "accuracy of the documentation",
}
_CORE = ("security", "project", "qa")
_SMALL_CHANGE = 500  # lines; each further reviewer is sent all of them again
_FILES_PER_GROUP = 50


class Assignment(Struct, frozen=True):
    role: str
    pieces: Sequence[Piece]


def _is_docs(file: FileChange) -> bool:
    return purpose_of(file.path) == "docs" and not is_source(file.path)


def _roles(group: Sequence[Piece], *, is_small: bool) -> Sequence[str]:
    docs = [_is_docs(piece.file) for piece in group]
    if all(docs):
        return ("writer",)
    return ("general",) if is_small else (*_CORE, *["writer"] * any(docs))


def assign(
    files: Sequence[FileChange],
    pieces: Mapping[str, Sequence[Piece]],
    *,
    room: int,
    overhead: int,
    allowance: int,
) -> tuple[list[Assignment], list[Gap]]:
    """Groups `files` in order until `allowance` is spent. A question costs `overhead` more.

    All the reviewers of a group read the same text, so that a provider can cache it.
    """
    is_small = sum(len(file.added()) + len(file.removed()) for file in files) < _SMALL_CHANGE
    groups: list[list[Piece]] = [[]]
    gaps = []

    def size(group: Sequence[Piece]) -> int:
        return sum(piece.size for piece in group)

    def cost(group: Sequence[Piece]) -> int:
        return (overhead + size(group)) * len(_roles(group, is_small=is_small)) if group else 0

    for file in files:
        for index, piece in enumerate(pieces[file.path]):
            if size(groups[-1]) + piece.size > room or len(groups[-1]) == _FILES_PER_GROUP:
                groups.append([])
            price = cost([*groups[-1], piece]) - cost(groups[-1])
            if price > allowance:
                part = "the rest of it" if index else "it"
                gaps.append(unread(file.path, f"{part} did not fit the budget; raise --budget"))
                if len(groups) > 1 and not groups[-1]:
                    groups.pop()  # a smaller file may still fit the last one
                break
            allowance -= price
            groups[-1].append(piece)
        else:
            if has_long_lines(file):
                gaps.append(unread(file.path, "the ends of its very long lines"))
    return [
        Assignment(role, group)
        for group in filter(None, groups)
        for role in _roles(group, is_small=is_small)
    ], gaps
