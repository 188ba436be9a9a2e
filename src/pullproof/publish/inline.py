"""Which findings get a comment in the diff, where it stands and what it says."""

from collections.abc import Sequence

from msgspec.structs import replace

from pullproof.checks import RULES
from pullproof.forges.anchors import anchor
from pullproof.forges.forge import Forge
from pullproof.model.change import Change
from pullproof.model.marker import Marker, fingerprint
from pullproof.model.pull import InlineComment
from pullproof.model.report import Evidence, Finding, Report
from pullproof.model.text import count
from pullproof.render import markdown, probes
from pullproof.render.causes import Cause
from pullproof.render.markup import code, prose, suggestion

Position = tuple[str, int]

_MAX_POSITIONS = 30
_MAX_PER_POSITION = 200
_MAX_IN_FULL = 8


def by_position(report: Report, change: Change) -> dict[Position, list[Finding]]:
    """The actionable findings that the diff has a line for, worst first."""
    positions: dict[Position, list[Finding]] = {}
    for finding in report.findings:
        is_actionable = finding.blocks or (finding.warns and finding.scores.severity != "info")
        position = _position(finding, change) if is_actionable else None
        if position and (position in positions or len(positions) < _MAX_POSITIONS):
            positions.setdefault(position, []).append(finding)
    return {position: findings[:_MAX_PER_POSITION] for position, findings in positions.items()}


def _position(finding: Finding, change: Change) -> Position | None:
    """Its own line; but a caller outside the diff is reported at what changed under it."""
    if not (finding.path and finding.line):
        return None
    positions: list[Position | None] = [(finding.path, finding.line)]
    if finding.rule in RULES and RULES[finding.rule].check == "impact":
        causes = sorted(finding.evidence, key=lambda evidence: evidence.side == "base")
        positions += [_at_head(cause, change) for cause in causes]
    return next((s for s in positions if s and anchor(InlineComment(*s, ""), change)), None)


def _at_head(cause: Evidence, change: Change) -> Position | None:
    """A line of the base is placed where it was, or next to that."""
    if not (cause.path and cause.line):
        return None
    if cause.side == "head":
        return cause.path, cause.line
    for file in change.files:
        for hunk in file.hunks if file.old_path == cause.path else ():
            old, new = hunk.old_start, hunk.new_start
            for line in hunk.lines:
                if old == cause.line and line[0] != "+":
                    return file.path, min(new, hunk.new_start + hunk.new_count - 1)
                old += line[0] != "+"
                new += line[0] != "-"
    return None


def comment(
    position: Position, findings: Sequence[Finding], report: Report, forge: Forge
) -> InlineComment:
    parts = [_in_full(finding, position, report, forge) for finding in findings[:_MAX_IN_FULL]]
    if more := len(findings[_MAX_IN_FULL:]):
        parts.append(f"The summary has {count(more, 'more finding')} for this line.")
    opinion = next((f for f in findings if f.confidence == "model"), None)
    marker = Marker(
        kind="finding",
        findings=tuple(finding.id for finding in findings),
        rules=tuple(dict.fromkeys(finding.rule for finding in findings)),
        paths=tuple(dict.fromkeys(fingerprint(finding.path or "") for finding in findings)),
        code=fingerprint(opinion.subject) if opinion else None,
    )
    return InlineComment(*position, "\n\n---\n\n".join(parts) + f"\n\n{marker.line()}")


def _in_full(finding: Finding, position: Position, report: Report, forge: Forge) -> str:
    weight = f"{markdown.class_of(finding)}, {finding.scores.severity}"
    parts = [f"{weight}: {prose(finding.message)}"]
    is_here = position == (finding.path, finding.line)
    if not is_here:
        quoted = f": {code(finding.excerpt.text)}" if finding.excerpt else ""
        parts.append(f"At {markdown.place(finding, report, forge.file_url)}{quoted}")
    reasons = markdown.reasons(finding.evidence, report, forge.file_url)
    if not finding.blocks:  # each error has a comment of its own
        rest = [other for other in report.findings if other.cause == finding.id]
        reasons += markdown.other_places(Cause(finding, rest), report, forge.file_url)
    parts.append("\n".join(f"- {reason}" for reason in reasons))
    if finding.fix:
        parts.append(f"**Fix:** {prose(finding.fix)}")
    if finding.probe:
        parts.append(probes.markdown(finding.probe))
    if is_here and finding.suggestion is not None:
        parts.append(suggestion(finding.suggestion, forge.suggestion_fence(1)) or "")
    return "\n\n".join(filter(None, [*parts, markdown.byline(replace(finding, label=None))]))
