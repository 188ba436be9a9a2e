"""What `backtest` prints as JSON. Fields may be added, never changed or removed."""

from typing import Literal

from msgspec import Struct

from pullproof.model.report import Failure, Finding, Verdict


class Trial(Struct, frozen=True, kw_only=True):
    """One merged change, and what `check` would have said of it."""

    commit: str
    title: str
    pull: int | None
    description: Literal["pull", "commit", "none"]
    verdict: Verdict
    blocking: tuple[Finding, ...] = ()
    advice: tuple[str, ...] = ()  # the rules that warned
    error: Failure | None = None
    advising_patterns: tuple[str, ...] = ()  # those that read a claim which only warned
    warnings: dict[str, int] = {}  # how many, by rule
    warning_findings: tuple[Finding, ...] = ()


class RuleTally(Struct, frozen=True):
    """In how many changes a rule would have blocked, and in how many it would have warned."""

    rule: str
    blocked: int
    advised: int
    warnings: int = 0  # in all of them


class PatternTally(Struct, frozen=True):
    """The same for a pattern that reads claims."""

    pattern: str
    blocked: int
    advised: int


class Backtest(Struct, frozen=True, kw_only=True):
    schema: Literal["pullproof.backtest/1"] = "pullproof.backtest/1"
    head: str
    checked: int
    blocked: int
    errors: int
    rules: tuple[RuleTally, ...]
    changes: tuple[Trial, ...]
    notes: tuple[str, ...] = ()
    patterns: tuple[PatternTally, ...] = ()
    warned: int = 0  # the changes with any warning
    policy: dict[str, str] = {}  # levels to start from, by rule
