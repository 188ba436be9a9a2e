"""What a repository may decide about its own checks."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Literal, TypeVar, cast

from msgspec import Struct, defstruct
from msgspec.structs import astuple

from pullproof.model.errors import Error
from pullproof.model.report import Level

Setting = Literal[Level, "off"]  # what a policy may make of a rule


class Table(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """A table of the policy file. Its keys are written in kebab-case."""


class Ignore(Table, frozen=True):
    """Waives the findings that match every key given."""

    rule: str | None = None
    paths: tuple[str, ...] = ()
    subject: str | None = None
    id: str | None = None
    reason: str | None = None


class Claims(Table, frozen=True):
    """Headings of this repository's descriptions, beside the usual ones."""

    summary_sections: tuple[str, ...] = ()
    out_of_scope_sections: tuple[str, ...] = ()
    ignored_sections: tuple[str, ...] = ()


class StatusPolicy(Table, frozen=True):
    """`ai_checks` are the names of CI checks during which an AI review counts as in flight."""

    ai_reviewers: tuple[str, ...] = ("claude", "claude*", "pullproof", "pullproof*")
    ai_checks: tuple[str, ...] = ("claude*",)
    allow_behind: bool = False
    no_ci: bool = False


class ProvePolicy(Table, frozen=True):
    """`run` are the commands for `prove`, in place of those that it would find."""

    run: tuple[str, ...] = ()


T = TypeVar("T", bound=Table)


class Policy(Table, frozen=True):
    exclude: tuple[str, ...] = ()
    baseline: str | None = None
    rules: dict[str, Setting] = {}
    ignore: tuple[Ignore, ...] = ()
    status: StatusPolicy = StatusPolicy()
    prove: ProvePolicy = ProvePolicy()

    @classmethod
    def with_tables(cls, tables: Mapping[str, type[Table]]) -> "type[Policy]":
        """The type of a policy that also holds these checks' options."""
        fields = [(name.replace("-", "_"), kind, kind()) for name, kind in tables.items()]
        return cast("type[Policy]", defstruct("Policy", fields, bases=(cls,), frozen=True))

    def options(self, kind: type[T]) -> T:
        """A check's options: as the repository set them, or else their defaults."""
        return next((table for table in astuple(self) if isinstance(table, kind)), kind())

    def excludes(self, path: str) -> bool:
        return matches(self.exclude, path)


def matches(patterns: Sequence[str], path: str) -> bool:
    """Whether `path` matches patterns written as in `.gitignore`."""
    return bool(patterns) and matcher(tuple(patterns))(path)


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except (ValueError, re.error) as error:
        raise Error("INVALID_CONFIG", f"{error}; write patterns as in .gitignore") from None
