"""The report as a sectioned audit: version 4 of that format, of the type `pr_audit`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from pullproof.checks import RULES
from pullproof.checks.numbering import PREFIXES, category, numbered
from pullproof.languages import language_of
from pullproof.model.report import Evidence, Finding, Report
from pullproof.model.rules.review import CALL_TREE_CUT
from pullproof.model.severity import SEVERITIES
from pullproof.render.causes import gap_line
from pullproof.render.json import dumps
from pullproof.render.json.v1 import public_finding
from pullproof.render.view import View
from pullproof.render.words import assessment

Json = dict[str, Any]

_TITLES = {
    "pr_promises": "PR Promise Verification",
    "security": "Security",
    "call_tree": "Call Tree",
    "code_quality": "Code Quality",
    "project": "Project Consistency",
    "dependencies": "Dependencies",
    "documentation": "Documentation",
}
_STAGES = {
    "before_merge": "Before merge",
    "before_production": "Before production",
    "post_deployment": "After deployment",
}
_MEDIUM, _HIGH = 3, 4


def render(report: Report, view: View) -> str:
    findings = numbered([*report.findings, *_walk_note(report)])  # a note, last, moves no number
    sections = [_section(name, findings, report) for name in PREFIXES]
    sections = [s for s in sections if s["findings"] or s.keys() & {"verdict", "positives"}]
    entries = [entry for section in sections for entry in section["findings"]]
    reviewers = report.review.reviewers if report.review else ()
    audit = {
        "schema_version": "4.0.0",
        "metadata": _metadata(report),
        "executive_summary": _executive_summary(report, findings),
        "summary_statistics": _statistics(report, entries)
        | {"severity_category_matrix": _matrix(sections)},
        "findings": sections,
        "top_findings": _top(entries),
        "remediation": _remediation(entries),
        "agent_stats": [
            {"agent": r.role, "unique": r.unique, "redundant": r.redundant} for r in reviewers
        ],
    }
    return dumps(audit)


def _given(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, "", [])}


def _walk_note(report: Report) -> Iterator[Finding]:
    """A walk that met no limit leaves no note in the report, but an audit lists it."""
    tree = report.impact.call_tree if report.impact else None
    if tree and not (tree.deferred or tree.caps):
        message = f"callers were walked for {', '.join(tree.walked)}; none was deferred"
        yield CALL_TREE_CUT.finding("call tree", message)


def _metadata(report: Report) -> Json:
    subject, pull = report.subject, report.subject.pull
    owner, _, name = pull.repository.rpartition("/") if pull else ("", "", "")
    roles = [reviewer.role for reviewer in report.review.reviewers] if report.review else []
    commit, base = (
        c if re.fullmatch("[0-9a-f]{40}", c or "") else None for c in (subject.head, subject.base)
    )
    return _given(
        project=pull.repository if pull else "local change",
        date=datetime.now(UTC).date().isoformat(),
        commit=commit,
        base_commit=base,
        repository={"owner": owner, "repo": name} if pull else None,
        scope=subject.title,
        reviewers=["pullproof", *dict.fromkeys(roles)],
        pr_number=pull.number if pull else None,
        report_type="pr_audit",
    )


def _executive_summary(report: Report, findings: Sequence[Finding]) -> Json:
    blocking = [f"{finding.label}: {finding.message}." for finding in findings if finding.blocks]
    errors = [f"Could not check: {report.error.message}."] if report.error else []
    gaps = [f"Not checked: {gap_line(gap)}." for gap in report.gaps]
    return _given(
        overall_assessment=assessment(report),
        summary_text=" ".join((*blocking, *errors, *gaps)),
        verdict_text=report.verdict,
        verdict_action="changes" if blocking else None if errors or gaps else "approve",
    )


def _section(name: str, findings: Sequence[Finding], report: Report) -> Json:
    own = sorted(
        (finding for finding in findings if category(finding) == name),
        key=lambda finding: -finding.scores.overall,
    )
    entries = [_entry(f) | _given(location_permalink=_permalink(f, report)) for f in own]
    section: Json = {"title": _TITLES[name], "category": name, "findings": entries}
    if name == "pr_promises" and report.promises:
        section["verdict"] = report.promises.verdict
    if name == "code_quality" and report.review and report.review.positives:
        section |= {"positives": " ".join(report.review.positives)}
    return section


def _rank(finding: Finding) -> int:
    return SEVERITIES.index(finding.scores.severity) + 1


def _location(at: Finding | Evidence) -> str:
    return f"{at.path}:{at.line}" if at.path and at.line else at.path or ""


def _permalink(finding: Finding, report: Report) -> str | None:
    """The format knows only addresses of the form that a `/pull/` page's forge uses."""
    pull, head = report.subject.pull, report.subject.head or ""
    home = pull and re.fullmatch(r"(https?://.+)/pull/\d+", pull.url)
    if not (home and finding.path and finding.line and re.fullmatch("[0-9a-f]{40}", head)):
        return None
    return f"{home[1]}/blob/{head}/{quote(finding.path, errors='replace')}#L{finding.line}"


def _language(path: str | None) -> str:
    language = language_of(path or "")
    return language.name if language else "text"


def _entry(finding: Finding) -> Json:
    public = public_finding(finding)
    is_waived_error = finding.level == "error" and finding.waived
    is_disputed = finding.demoted == "disputed"
    return _given(
        id=finding.label,
        likelihood=public.likelihood,
        impact=public.impact,
        relevance=public.relevance,
        overall_severity=round(finding.scores.overall, 4),
        severity=_rank(finding),
        title=finding.message,
        location=_location(finding) or finding.source or "PR-body",
        description="; ".join(_notes(finding)) or finding.message,
        recommendation=finding.fix or "No action is needed.",
        tags=[finding.rule, *finding.tags],
        merge_class="non_blocking" if is_waived_error else public.merge_class,
        intent_basis=public.intent_basis if finding.blocks else None,
        ai_verdict="false_positive" if is_disputed else None,
        code_snippets=_snippets(finding),
    )


def _notes(finding: Finding) -> list[str]:
    notes = [f"{e.note} ({_location(e)})" if e.path else e.note for e in finding.evidence]
    if finding.rule in RULES and RULES[finding.rule].check == "impact":
        notes.insert(0, "Walked via: resolved references")
    if finding.waived and not finding.is_plain_note:
        notes.append(f"waived by {finding.waived}")
    return notes


def _snippets(finding: Finding) -> list[Json]:
    places: list[Finding | Evidence] = [finding, *finding.evidence]
    quoted = [
        {"content": at.excerpt.text, "language": _language(at.path), "caption": _location(at)}
        for at in places
        if at.excerpt and at.path
    ]
    if probe := finding.probe:
        caption = f"probe {probe.path}, run by `{probe.command}`"
        quoted.append(
            {"content": probe.code, "language": _language(probe.path), "caption": caption}
        )
    return quoted


def _statistics(report: Report, entries: Sequence[Json]) -> Json:
    severities = Counter(entry["severity"] for entry in entries)
    reviewers = report.review.reviewers if report.review else ()
    redundant = sum(reviewer.redundant for reviewer in reviewers)
    made = redundant + sum(reviewer.unique for reviewer in reviewers)
    return _given(
        total_findings=len(entries),
        severity_counts={name.upper(): severities[n] for n, name in enumerate(SEVERITIES, 1)},
        merge_class_counts=dict(Counter(e["merge_class"] for e in entries if "merge_class" in e)),
        redundancy_ratio=f"{redundant / made:.0%}" if made else None,
    )


def _matrix(sections: Sequence[Json]) -> list[Json]:
    """One row for each severity, gravest first, counted by category."""
    rows = []
    for rank, name in reversed(list(enumerate(SEVERITIES, 1))):
        counts = {
            section["category"]: sum(entry["severity"] == rank for entry in section["findings"])
            for section in sections
        }
        rows.append({"severity": name.upper(), **counts, "total": sum(counts.values())})
    return rows


def _top(entries: Sequence[Json]) -> list[Json]:
    def blocks(entry: Json) -> bool:
        return entry.get("merge_class") == "blocking"

    top = [e for e in entries if "ai_verdict" not in e and (blocks(e) or e["severity"] >= _HIGH)]
    top.sort(key=lambda entry: (not blocks(entry), -entry["overall_severity"]))
    return [{key: entry[key] for key in ("id", "severity", "title", "location")} for entry in top]


def _stage(entry: Json) -> str | None:
    match entry.get("merge_class"):
        case "blocking":
            return "before_merge"
        case "non_blocking" if entry["severity"] >= _MEDIUM:
            return "before_production"
        case "non_blocking" | "out_of_scope_follow_up":
            return "post_deployment"
        case None if entry["severity"] > 1:
            return tuple(_STAGES)[max(0, _HIGH - entry["severity"])]
    return None


def _remediation(entries: Sequence[Json]) -> list[Json]:
    rows = []
    for stage, label in _STAGES.items():
        ids = [entry["id"] for entry in entries if _stage(entry) == stage]
        rows.append({"label": label, "priority": stage, "count": len(ids), "finding_ids": ids})
    return rows
