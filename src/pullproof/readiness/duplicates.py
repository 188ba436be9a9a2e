"""Whether two pull requests set out to do the same."""

import re
from collections.abc import Collection, Set
from itertools import pairwise

from msgspec import Struct

from pullproof.ecosystems.manifests import is_lock_file
from pullproof.files import paths
from pullproof.model.change import Change, FileChange
from pullproof.model.words import words

_WORD = re.compile(r"[^\W_]{2,}|\d")
_TOKEN = re.compile(r"\w+|[^\w\s]")
_COMMON = words(
    "a add added adds an and as be by chore doc docs feat fix fixed fixes for from in is it of on"
    " or refactor should style test tests that the to update updated when with"
)
_MOST_LINES = 2000  # of one file; its first lines tell enough


class Purpose(Struct, frozen=True, kw_only=True):
    """What a pull request sets out to do, as sets that can be compared."""

    issues: frozenset[int]
    title: frozenset[str]
    files: frozenset[str]
    replaced: frozenset[tuple[str, str]]  # each removed line, with its file
    edit: frozenset[tuple[str, ...]]  # the neighbouring tokens that it brings in or takes out


def purpose_of(title: str, issues: Collection[int], change: Change) -> Purpose:
    written = [file for file in change.files if not is_lock_file(file.path)]
    # Rivals test the same fix in different ways.
    files = [file for file in written if not paths.is_test(file.path)] or written
    return Purpose(
        issues=frozenset(issues),
        title=frozenset(_WORD.findall(title.casefold())) - _COMMON,
        files=frozenset(file.path for file in files),
        replaced=frozenset(
            (file.path, text.strip())
            for file in files
            for _, text in file.removed()[:_MOST_LINES]
            if _WORD.search(text)
        ),
        edit=frozenset(pair for file in files for pair in _edit(file)),
    )


def _edit(file: FileChange) -> set[tuple[str, ...]]:
    added, removed = _token_pairs(file.added()), _token_pairs(file.removed())
    return {("+", *pair) for pair in added - removed} | {("-", *pair) for pair in removed - added}


def _token_pairs(lines: list[tuple[int, str]]) -> set[tuple[str, str]]:
    tokens = (["", *_TOKEN.findall(text)] for _, text in lines[:_MOST_LINES])
    return {pair for line in tokens for pair in pairwise(line)}


def sound_alike(one: Purpose, other: Purpose) -> bool:
    """Whether the descriptions alone give a reason to compare the changes."""
    return bool(one.issues & other.issues) or _overlap(one.title, other.title) >= 0.3


def why_duplicates(one: Purpose, other: Purpose) -> str | None:
    """The reason to take them for duplicates, in a few words."""
    files = _overlap(one.files, other.files)
    # Parts of one large issue close it too, but they edit different files.
    if (issues := one.issues & other.issues) and files:
        return f"both close issue {min(issues)}, and edit the same code"
    if files < 0.5:
        return None
    edit, title = _overlap(one.edit, other.edit), _overlap(one.title, other.title)
    lines = _overlap(one.replaced, other.replaced)
    if edit >= 0.5:
        return "much the same edit"
    if lines >= 0.5 and edit >= 0.1:
        return "they rewrite the same lines in a similar way"
    if title >= 0.5 and edit >= 0.2:
        return "much the same title, and a similar edit"
    return None


def _overlap(one: Set[object], other: Set[object]) -> float:
    """The Jaccard index."""
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if shared else 0
