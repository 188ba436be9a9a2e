"""The status board, exactly as it is written in JSON. Fields may be added, never changed."""

from typing import Literal

from msgspec import Struct

from pullproof.model.report import Failure, Verdict

Actor = Literal["author", "reviewer", "maintainer", "automation", "nobody"]
Outcome = Literal["ready", "blocked", "waiting", "unknown", "closed"]
AiState = Literal["clean", "open", "in_flight", "stale", "unverified", "none", "unknown"]
ExternalState = Literal["clean", "open", "none", "unknown"]
Relation = Literal["duplicate", "conflicts", "breaks"]
CiState = Literal["green", "failing", "pending", "unknown"]


class Point(Struct, frozen=True, kw_only=True):
    """Something that a reviewer raised, or a check to look at."""

    source: str
    text: str = ""
    path: str | None = None
    line: int | None = None
    url: str | None = None


class AiReview(Struct, frozen=True, kw_only=True):
    state: AiState
    by: tuple[str, ...] = ()
    url: str | None = None
    round: int = 0
    open: int = 0
    findings: tuple[Point, ...] = ()
    note: str | None = None


class ExternalReview(Struct, frozen=True, kw_only=True):
    state: ExternalState
    by: tuple[str, ...] = ()
    url: str | None = None
    open: int = 0
    findings: tuple[Point, ...] = ()
    note: str | None = None


class Ci(Struct, frozen=True, kw_only=True):
    state: CiState
    failing: tuple[Point, ...] = ()
    pending: tuple[Point, ...] = ()


class Verification(Struct, frozen=True, kw_only=True):
    """What `pullproof check` says of the head. `findings` are those that block."""

    verdict: Verdict
    findings: tuple[Point, ...] = ()
    note: str | None = None
    lines: int | None = None  # added and removed
    has_tests: bool = False  # it adds or edits one


class Related(Struct, frozen=True):
    """Another open pull request of the repository. `reason` may hold other people's text."""

    number: int
    kind: Relation
    reason: str


class Signals(Struct, frozen=True, kw_only=True):
    """All that the next step depends on. Null is unknown, except that `verify` is not asked for."""

    state: Literal["open", "closed", "merged"]
    draft: bool
    changes_requested_by: tuple[str, ...] | None
    conflicts: bool | None
    behind: int | None
    behind_allowed: bool
    ci: Ci
    open_threads: int | None
    ai_review: AiReview
    external_review: ExternalReview
    verify: Verification | None = None
    self_authored: bool
    requested_reviewers: tuple[str, ...]
    queued: bool = False


class Step(Struct, frozen=True, kw_only=True):
    """What must happen next. `detail` may hold other people's text; `label` never does."""

    id: str
    label: str
    detail: str = ""
    actor: Actor
    outcome: Outcome

    @property
    def text(self) -> str:
        return f"{self.label} ({self.detail})" if self.detail else self.label


class Status(Struct, frozen=True, kw_only=True):
    """One pull request. `signals` is null if it could not be read, and `gaps` then says why."""

    repository: str
    number: int
    url: str
    title: str
    author: str | None
    head: str
    branch: str
    base_branch: str
    ready: bool
    next_step: Step
    yours: bool  # the next step is for the token's own account
    signals: Signals | None
    threads: tuple[Point, ...] = ()
    gaps: tuple[str, ...] = ()
    related: tuple[Related, ...] = ()


class Unread(Struct, frozen=True):
    """A repository whose pull requests could not be listed."""

    repository: str
    error: Failure


class Board(Struct, frozen=True, kw_only=True):
    schema: Literal["pullproof.status/1"] = "pullproof.status/1"
    pulls: tuple[Status, ...] = ()
    unread: tuple[Unread, ...] = ()
    error: Failure | None = None
