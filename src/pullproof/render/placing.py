"""Findings for consumers that want each one at a line of a file, with one plain message."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from pullproof.model.marker import fingerprint
from pullproof.model.report import Evidence, Finding, Report
from pullproof.model.secrets import mask
from pullproof.model.text import count
from pullproof.render import probes
from pullproof.render.causes import causes
from pullproof.render.terminal import inert
from pullproof.render.view import View

DESCRIPTION = "PULL_REQUEST_DESCRIPTION"  # stands for a file where a format demands one
NOT_CHECKED = "not-checked"
_MAX_RELATED = 50


class Remark(Struct, frozen=True, kw_only=True):
    """A finding that asks for something, a gap, or the error that stopped the run."""

    id: str
    rule: str
    level: Literal["error", "warning", "note"]
    text: str
    path: str | None = None
    line: int | None = None
    related: tuple[Evidence, ...] = ()


def remarks(report: Report, view: View) -> Iterator[Remark]:
    """Worst first. Gaps are among them, so that no consumer shows unknown as clean."""
    if error := report.error:
        text = _plain(f"could not check: {error.message}")
        yield Remark(id=fingerprint(error.code), rule=NOT_CHECKED, level="error", text=text)
    others = {cause.first.id: cause.rest for cause in causes(report) if cause.first.warns}
    for finding in report.findings:
        if finding.is_active or (view.everything and not finding.waived):
            yield _remark(finding, others.get(finding.id, ()))
    for gap in report.gaps:
        yield Remark(
            id=fingerprint(f"{gap.path} {gap.message}"),
            rule=NOT_CHECKED,
            level="note",
            text=_plain(f"not checked: {gap.message}"),
            path=gap.path,
        )


def _remark(finding: Finding, others: Sequence[Finding]) -> Remark:
    also = (Evidence(path=f.path, line=f.line, note=f.message) for f in others[:_MAX_RELATED])
    more = f"; so too at {count(len(others), 'other place')}" if others else ""
    fix = f". Fix: {finding.fix}" if finding.fix else ""
    probe = f"\n\n{probes.plain(finding.probe)}" if finding.probe else ""
    return Remark(
        id=finding.id,
        rule=finding.rule,
        level="error" if finding.blocks else "warning" if finding.warns else "note",
        text=_plain(finding.message.rstrip(".") + more + fix) + probe,
        path=finding.path,
        line=finding.line if finding.path else None,
        related=tuple(
            e for e in (*finding.evidence, *also) if e.path and e.line and e.side == "head"
        ),
    )


def _plain(text: str) -> str:
    return inert(mask(text))
