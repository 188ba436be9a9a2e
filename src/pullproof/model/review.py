"""The report's section about a model's review, exactly as it is written in JSON."""

from typing import Literal

from msgspec import Struct

from pullproof.model.probe import Outcome, Reproduction
from pullproof.model.snapshot import Side

Delivery = Literal["delivered", "preexisting", "partial", "unfulfilled", "cannot_tell"]
BROKEN = ("partial", "unfulfilled")


class Sourced(Struct, frozen=True):
    source: str
    text: str


class Digest(Struct, frozen=True, kw_only=True):
    """What is known of a change's intent, strongest source first. No evidence is `unknown`."""

    promises: tuple[Sourced, ...] | Literal["unknown"]
    goal: Sourced | Literal["unknown"]
    non_goals: tuple[Sourced, ...] | Literal["unknown"]
    operational_profile: tuple[Sourced, ...] | Literal["unknown"]
    rationale: tuple[Sourced, ...] | Literal["unknown"]


class AuditedPromise(Struct, frozen=True, kw_only=True):
    """A model's opinion of a promise that code could not settle."""

    source: str
    text: str
    state: Delivery
    note: str = ""
    path: str | None = None
    line: int | None = None
    side: Side = "head"
    probe: Reproduction | None = None  # that was run for it
    by_running: Literal["shown", "contradicted"] | None = None  # if that settled it


class Reviewer(Struct, frozen=True, kw_only=True):
    """`unique` and `redundant` count its findings that no other, and that another, also made."""

    role: str
    focus: str
    files: int
    failure: str | None = None
    unique: int = 0
    redundant: int = 0


class Usage(Struct, frozen=True, kw_only=True):
    """Tokens are estimated where the model reports none. A cached answer costs nothing."""

    requests: int = 0
    cached: int = 0
    input_tokens: int = 0
    reused_tokens: int = 0  # of the input: what the provider says that it read from its cache
    output_tokens: int = 0
    budget: int


class ReviewSection(Struct, frozen=True, kw_only=True):
    """`dropped` counts what a model said without quoting code that is where it cited."""

    model: str
    digest: Digest
    reviewers: tuple[Reviewer, ...]
    promises: tuple[AuditedPromise, ...]
    positives: tuple[str, ...]
    dropped: int
    probes: dict[Outcome, int] = {}  # how many of the model's had each outcome
    usage: Usage
