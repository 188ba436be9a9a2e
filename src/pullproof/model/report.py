"""What a run found: the findings, the gaps, the claims and the verdict.

`render/json/v1.py` turns `Report`, `Finding` and `Gap` into the public format. It writes the other
types here as they are, so their fields may be added to, but never changed or removed.
"""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from pullproof.model.behaviour import Difference
from pullproof.model.brief import BriefItem
from pullproof.model.cochange import MissingCochange
from pullproof.model.probe import Reproduction
from pullproof.model.review import Delivery, ReviewSection
from pullproof.model.sections import ApiChanges, DeadSymbol, ImpactSection
from pullproof.model.severity import Scores
from pullproof.model.snapshot import Side

Verdict = Literal["pass", "needs_review", "fail", "error"]
Level = Literal["error", "warning", "note"]
# Why a finding stays a note whatever the policy says: it is too slight to act on, a model refuted
# it, or the change did not cause it.
Demotion = Literal["minor", "disputed", "out_of_scope"]
Confidence = Literal["proven", "likely", "model"]
ClaimStatus = Literal["verified", "contradicted", "unverified"]
NOTHING_COMPARED = "nothing_compared"  # the reason of the gap in a run with no change to check
CALLERS_UNPROVEN = "callers_unproven"  # that of the one gap for all doubts about callers
CheckState = Literal["passed", "failed", "skipped", "incomplete"]


class Excerpt(Struct, frozen=True):
    """One line of code or description. Columns count characters from 1; the end is exclusive."""

    text: str
    column: int
    end_column: int


class Evidence(Struct, frozen=True, kw_only=True):
    """A fact behind a claim or finding. `path` is null for a fact about the change as a whole."""

    path: str | None = None
    line: int | None = None
    note: str
    side: Side = "head"
    excerpt: Excerpt | None = None


class Claim(Struct, frozen=True, kw_only=True):
    """One statement of the description. `line` counts within the body; it is null for the title."""

    text: str
    source: str
    status: ClaimStatus
    evidence: tuple[Evidence, ...] = ()
    line: int | None = None
    confirmed: tuple[str, ...] = ()  # the parts of it that the change shows
    unchecked: str | None = None  # of an unverified one: the words that are left to judge
    settled_by: Literal["code", "probe", "model"] | None = None
    ruling: Delivery | None = None  # of an unverified one, if a model settled it
    shown_by_running: str | None = None  # what a run on the old and the new code showed of it
    probe: Reproduction | None = None  # the example for which it was shown, if a model wrote one

    @property
    def standing(self) -> str:
        """The one status that a reader is shown."""
        return f"{self.ruling}, says the model" if self.ruling else self.status


class Promises(Struct, frozen=True):
    """How the description stands, by severity alone. Whether the change may merge is `verdict`."""

    verdict: Literal["PASS", "NEEDS_REVIEW", "FAIL"]
    verified: int
    contradicted: int
    unverified: int
    partly_confirmed: int = 0  # of the unverified: those whose names check out
    rulings: dict[Delivery, int] = {}  # of the unverified: how many a model settled, and how


class Finding(Struct, frozen=True, kw_only=True):
    """Something to act on or to know.

    A finding about the description has no `path`: `source` says where it is, such as `PR-title`
    or `PR-body:summary-bullet-2`, and `line` counts within the body.
    """

    id: str = ""
    rule: str
    level: Level
    demoted: Demotion | None = None
    confidence: Confidence
    scores: Scores  # they order the findings of one level, and never decide it
    gate: str  # the kind of harm for which it blocks, if it does; such as `G-BREAK`
    subject: str
    path: str | None = None
    line: int | None = None
    source: str | None = None
    symbol: str | None = None
    message: str
    excerpt: Excerpt | None = None
    evidence: tuple[Evidence, ...] = ()
    fix: str | None = None
    waived: Literal["waiver", "baseline", "comment", "config"] | None = None
    tags: tuple[str, ...] = ()
    suggestion: str | None = None  # text that fixes it by replacing `line`
    label: str | None = None  # its number in one review; unlike `id`, it does not last
    pattern: str | None = None  # of a claim: the name of the pattern that read it
    cause: str | None = None  # the id of the first finding with the same cause
    probe: Reproduction | None = None  # what was run to show it
    is_unchecked_use: bool = False  # a note that counts towards the gap about callers

    @property
    def blocks(self) -> bool:
        """Whether it is an error that nobody has waived."""
        return self.level == "error" and not self.waived

    @property
    def warns(self) -> bool:
        """Whether it is a warning that nobody has waived."""
        return self.level == "warning" and not self.waived

    @property
    def is_active(self) -> bool:
        """Whether it counts against the verdict."""
        return self.blocks or self.warns

    @property
    def is_plain_note(self) -> bool:
        """Whether it is a note, other than one that a model refuted or put out of scope."""
        return self.level == "note" and self.demoted in (None, "minor")

    def at_level(self, level: Level) -> "Finding":
        """This finding at another level, which the policy may still change."""
        return replace(self, level=level, demoted=None)

    def demote(self, why: Demotion = "minor") -> "Finding":
        """This finding as a note that no policy raises."""
        return replace(self, level="note", demoted=why)


class Gap(Struct, frozen=True, kw_only=True):
    """Something that was not examined. A report with a gap never passes."""

    path: str | None = None
    reason: str
    message: str


class CheckStatus(Struct, frozen=True):
    name: str
    status: CheckState
    reason: str | None = None
    summary: str | None = None


class PullSummary(Struct, frozen=True):
    number: int
    url: str
    repository: str


class SubjectSummary(Struct, frozen=True):
    base: str | None = None
    head: str | None = None
    title: str | None = None
    pull: PullSummary | None = None
    files: int | None = None


class Failure(Struct, frozen=True):
    code: str
    message: str


class Report(Struct, frozen=True, kw_only=True):
    """What pullproof found, and what it did not look at."""

    subject: SubjectSummary
    verdict: Verdict
    checks: tuple[CheckStatus, ...] = ()
    claims: tuple[Claim, ...] = ()
    promises: Promises | None = None
    findings: tuple[Finding, ...] = ()
    gaps: tuple[Gap, ...] = ()
    error: Failure | None = None
    brief: tuple[BriefItem, ...] = ()
    differences: tuple[Difference, ...] | UnsetType = UNSET
    impact: ImpactSection | UnsetType = UNSET
    api_changes: ApiChanges | UnsetType = UNSET
    dead_symbols: tuple[DeadSymbol, ...] | UnsetType = UNSET
    test_only_symbols: tuple[DeadSymbol, ...] | UnsetType = UNSET
    unverified_symbols: tuple[DeadSymbol, ...] | UnsetType = UNSET
    missing_cochanges: tuple[MissingCochange, ...] | UnsetType = UNSET
    cochange_diagnostics: dict[str, int | list[str]] | UnsetType = UNSET
    review: ReviewSection | UnsetType = UNSET

    @property
    def out_of_time(self) -> Gap | None:
        return next((gap for gap in self.gaps if gap.reason == "time_limit"), None)

    @property
    def unread(self) -> list[Gap]:
        """The gaps, less the one about callers, for output that lists those by itself."""
        return [gap for gap in self.gaps if gap.reason != CALLERS_UNPROVEN]

    @property
    def compared_nothing(self) -> bool:
        return any(gap.reason == NOTHING_COMPARED for gap in self.gaps)
