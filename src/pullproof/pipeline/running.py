"""Runs the checks and decides the verdict."""

from collections.abc import Sequence
from typing import Any

from pullproof.checks import CHECKS, run_check
from pullproof.checks.context import Context
from pullproof.config.policy import Policy
from pullproof.model.errors import Error
from pullproof.model.report import (
    CheckStatus,
    Failure,
    Finding,
    Report,
    SubjectSummary,
    Truncation,
    Verdict,
)
from pullproof.model.result import CheckResult
from pullproof.model.subject import Subject
from pullproof.model.text import count
from pullproof.pipeline.findings import apply_level, identify, worst_first
from pullproof.pipeline.request import Settings

_DEFAULTS = Settings()


def context_for(subject: Subject, settings: Settings = _DEFAULTS) -> Context:
    return Context(subject, Policy(), settings.strict)


def run(subject: Subject, settings: Settings = _DEFAULTS, context: Context | None = None) -> Report:
    """Check `subject`. Pass a `context` from `context_for` to share its analysis afterwards."""
    names = selected(settings)
    context = context or context_for(subject, settings)
    statuses, failure = [], None
    results: list[CheckResult] = []
    findings: list[Finding] = []
    gaps = list(subject.truncations)
    for name in names:
        try:
            result = run_check(name, context)
        except Error as error:
            failure = failure or Failure(error.code, error.message)
            statuses.append(CheckStatus(name, "incomplete", error.message))
            continue
        found = _judge(result.findings, context)
        missed = [gap for gap in result.gaps if not context.policy.excludes(gap.path or "")]
        statuses.append(_status(name, result, found, [*missed, *subject.truncations]))
        results.append(result)
        findings += found
        gaps += missed
    sections: dict[str, Any] = {k: v for result in results for k, v in result.sections.items()}
    title = subject.description.title if subject.description else None
    return Report(
        subject=SubjectSummary(subject.base_commit, subject.head_commit, title, subject.pull),
        verdict="error" if failure else verdict(findings, gaps),
        checks=tuple(statuses),
        claims=tuple(claim for result in results for claim in result.claims),
        findings=worst_first(findings),
        truncations=tuple(dict.fromkeys(gaps)),
        error=failure,
        **sections,
    )


def selected(settings: Settings) -> list[str]:
    for name in (*settings.only, *settings.skip):
        if name not in CHECKS:
            message = f"there is no check named {name!r}; choose from {', '.join(CHECKS)}"
            raise Error("INVALID_REQUEST", message)
    return [n for n in CHECKS if n in (settings.only or CHECKS) and n not in settings.skip]


def verdict(findings: Sequence[Finding], gaps: Sequence[Truncation]) -> Verdict:
    if any(finding.blocks for finding in findings):
        return "fail"
    return "needs_review" if gaps or any(finding.advises for finding in findings) else "pass"


def _judge(findings: Sequence[Finding], context: Context) -> list[Finding]:
    levelled = (apply_level(f, context.policy, context.strict) for f in identify(findings))
    return [finding for finding in levelled if finding]


def _status(
    name: str, result: CheckResult, findings: Sequence[Finding], gaps: Sequence[Truncation]
) -> CheckStatus:
    if any(finding.blocks for finding in findings):
        return CheckStatus(name, "failed", None, result.summary)
    if result.skipped and not result.gaps:
        return CheckStatus(name, "skipped", result.skipped, result.summary)
    if gaps:
        reason = gaps[0].message if len(gaps) == 1 else count(len(gaps), "gap")
        return CheckStatus(name, "incomplete", reason, result.summary)
    return CheckStatus(name, "passed", None, result.summary)
