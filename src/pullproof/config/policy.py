"""What a repository may decide about its own checks."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Annotated, Literal

from msgspec import Meta, Struct

from pullproof.model.errors import Error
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


class Cochange(Table, frozen=True):
    """How strong a pair must be before `check` reports it."""

    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.75
    min_samples: Annotated[int, Meta(ge=1)] = 3


class Claims(Table, frozen=True):
    """Headings of this repository's descriptions, beside the usual ones."""

    summary_sections: tuple[str, ...] = ()
    out_of_scope_sections: tuple[str, ...] = ()
    ignored_sections: tuple[str, ...] = ()


class Api(Table, frozen=True):
    strict_const_values: bool = False


class DeadCode(Table, frozen=True):
    """Where candidates come from. Uses are always counted over the whole tree."""

    scope: Literal["change", "files", "tree"] = "change"
    globs: tuple[str, ...] = ()
    frameworks: tuple[str, ...] = ()
    include: tuple[Literal["vendor", "tests", "build", "generated"], ...] = ()
    strict_additions: bool = False


class StatusPolicy(Table, frozen=True):
    """`ai_checks` are the names of CI checks during which an AI review counts as in flight."""

    ai_reviewers: tuple[str, ...] = ("claude", "claude*", "pullproof", "pullproof*")
    ai_checks: tuple[str, ...] = ("claude*",)
    allow_behind: bool = False
    no_ci: bool = False


class Policy(Table, frozen=True):
    exclude: tuple[str, ...] = ()
    baseline: str | None = None
    rules: dict[str, Level] = {}
    ignore: tuple[Ignore, ...] = ()
    api: Api = Api()
    dead_code: DeadCode = DeadCode()
    status: StatusPolicy = StatusPolicy()
    cochange: Cochange = Cochange()
    claims: Claims = Claims()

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
