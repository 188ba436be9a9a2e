"""What a repository may decide about its own checks."""

from collections.abc import Callable, Sequence
from functools import cache

from msgspec import Struct

from pullproof.model.rule import Level


class Table(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """A table of the policy file. Its keys are written in kebab-case."""


class Ignore(Table, frozen=True):
    """Waives the findings that match every key given."""

    rule: str | None = None
    paths: tuple[str, ...] = ()
    subject: str | None = None
    id: str | None = None
    reason: str | None = None


class Policy(Table, frozen=True):
    exclude: tuple[str, ...] = ()
    baseline: str | None = None
    rules: dict[str, Level] = {}
    ignore: tuple[Ignore, ...] = ()

    def excludes(self, path: str) -> bool:
        return matches(self.exclude, path)


def matches(patterns: Sequence[str], path: str) -> bool:
    """Whether `path` matches patterns written as in `.gitignore`."""
    return bool(patterns) and matcher(tuple(patterns))(path)


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns).match_file
