"""The public format `pullproof.report/1`. Fields may be added, never changed or removed.

It says in several fields what the model says in one level; they are worked out here.
"""

from sys import intern
from typing import Literal

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict

from pullproof.model import report as model
from pullproof.model.behaviour import Difference
from pullproof.model.brief import BriefItem
from pullproof.model.cochange import MissingCochange
from pullproof.model.probe import Reproduction
from pullproof.model.review import ReviewSection
from pullproof.model.rules.review import CLAIM_UNFULFILLED
from pullproof.model.sections import ApiChanges, DeadSymbol, ImpactSection
from pullproof.model.severity import Severity

MergeClass = Literal["blocking", "non_blocking", "out_of_scope_follow_up", "disputed"]

_MERGE_CLASSES: dict[model.Level | model.Demotion, MergeClass] = {
    "error": "blocking",
    "warning": "non_blocking",
    "out_of_scope": "out_of_scope_follow_up",
    "disputed": "disputed",
}


class Finding(Struct, frozen=True, kw_only=True):
    """Something to act on or to know.

    A finding about the description has no `path`: `source` says where it is, such as `PR-title`
    or `PR-body:summary-bullet-2`, and `line` counts within the body.
    """

    id: str = ""
    rule: str
    merge_class: MergeClass | None
    severity: Severity
    likelihood: float
    impact: float
    relevance: float
    confidence: model.Confidence
    subject: str
    path: str | None = None
    line: int | None = None
    source: str | None = None
    symbol: str | None = None
    message: str
    excerpt: model.Excerpt | None = None
    evidence: tuple[model.Evidence, ...] = ()
    fix: str | None = None
    intent_basis: str | None = None
    waived: Literal["waiver", "baseline", "comment", "config"] | None = None
    tags: tuple[str, ...] = ()
    suggestion: str | None = None
    label: str | None = None
    pattern: str | None = None
    cause: str | None = None
    probe: Reproduction | None = None

    @property
    def blocks(self) -> bool:
        return self.merge_class == "blocking" and not self.waived


class Truncation(Struct, frozen=True, kw_only=True):
    """Something that was not examined."""

    path: str | None = None
    reason: str
    message: str


class Report(Struct, frozen=True, kw_only=True):
    """What pullproof found, and what it did not look at."""

    schema: Literal["pullproof.report/1"] = "pullproof.report/1"
    subject: model.SubjectSummary
    verdict: model.Verdict
    checks: tuple[model.CheckStatus, ...] = ()
    claims: tuple[model.Claim, ...] = ()
    promises: model.Promises | None = None
    findings: tuple[Finding, ...] = ()
    truncations: tuple[Truncation, ...] = ()
    error: model.Failure | None = None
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


def public_report(report: model.Report) -> Report:
    """`report` as JSON and `pullproof.check` give it."""
    fields = asdict(report)
    fields["findings"] = tuple(map(public_finding, report.findings))
    fields["truncations"] = tuple(Truncation(**asdict(gap)) for gap in fields.pop("gaps"))
    return Report(**fields)


def public_finding(finding: model.Finding) -> Finding:
    scores = finding.scores
    return Finding(
        id=finding.id,
        rule=finding.rule,
        merge_class=_MERGE_CLASSES.get(finding.demoted or finding.level),
        severity=scores.severity,
        likelihood=scores.likelihood,
        impact=scores.impact,
        relevance=0.0 if finding.demoted == "minor" else scores.relevance,
        confidence=finding.confidence,
        subject=finding.subject,
        path=finding.path,
        line=finding.line,
        source=finding.source,
        symbol=finding.symbol,
        message=finding.message,
        excerpt=finding.excerpt,
        evidence=finding.evidence,
        fix=finding.fix,
        intent_basis=_intent_basis(finding),
        waived=finding.waived,
        tags=finding.tags,
        suggestion=finding.suggestion,
        label=finding.label,
        pattern=finding.pattern,
        cause=finding.cause,
        probe=finding.probe,
    )


def _intent_basis(finding: model.Finding) -> str | None:
    """Why an error blocks: its gate, then the promise that is broken or what is wrong."""
    if finding.level != "error":
        return None
    if finding.rule == CLAIM_UNFULFILLED.id:
        return f'{finding.gate}: "{finding.subject}"'
    return intern(f"{finding.gate}: {finding.message}")  # one cause may have thousands alike
