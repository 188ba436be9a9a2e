"""The words for a report's outcome, which several formats share."""

from collections.abc import Sequence

from pullproof.model.report import Finding, Report
from pullproof.model.text import count
from pullproof.render.promises import why_it_passes

_LONGEST_TOPIC = 60
VERDICTS = {
    "pass": "pass",
    "needs_review": "needs review",
    "fail": "blocked",
    "error": "could not check",
}


def verdict_word(report: Report) -> str:
    if report.compared_nothing and report.verdict == "needs_review":
        return "nothing compared"
    return VERDICTS[report.verdict]


def reason(report: Report) -> str:
    """Why the verdict is what it is, in a few words that follow it."""
    if report.error:
        return report.error.message
    if report.compared_nothing and not report.findings:
        return "there was no change to check"
    said = _worst_findings(report)
    if report.gaps:
        said.append("part of the change could not be checked")
    return ", and ".join(said) or why_it_passes(report)


def _worst_findings(report: Report) -> list[str]:
    """What the errors are about, or else the warnings."""
    for level in ("error", "warning"):
        if found := [each for each in report.findings if each.is_active and each.level == level]:
            return [f"{count(len(found), level)} about {_topics(found)}"]
    return []


def _topics(findings: Sequence[Finding]) -> str:
    first, *rest = dict.fromkeys(map(_topic, findings))
    if len(rest) > 1:
        return f"{first}, {rest[0]} and more"
    return " and ".join((first, *rest))


def _topic(finding: Finding) -> str:
    if finding.source and not finding.path:
        return "the title" if "title" in finding.source.lower() else "the description"
    if f"`{finding.subject}`" in finding.message and len(finding.subject) <= _LONGEST_TOPIC:
        return f"`{finding.subject}`"
    return f"`{finding.path}`" if finding.path else f"the {finding.subject}"


def assessment(report: Report) -> str:
    """The outcome in a sentence or two. It is counted, so it cannot contradict the levels."""
    blocking = sum(finding.blocks for finding in report.findings)
    warnings = sum(finding.warns for finding in report.findings)
    said = []
    if blocking:
        said.append(f"{count(blocking, 'finding')} must be settled before merging.")
    elif report.compared_nothing:
        return "There was no change to check."
    elif not report.error:
        said.append("Nothing that was checked blocks merging.")
    if warnings:
        said.append(f"{count(warnings, 'finding is a warning', 'findings are warnings')}.")
    if report.error or report.gaps:
        said.append("The review is incomplete.")
    return " ".join(said)
