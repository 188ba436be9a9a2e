"""What the MCP tools return: small enough for a model's context, and honest about the rest."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from pullproof.model.board import Actor, Board, Outcome
from pullproof.model.brief import plain_lines
from pullproof.model.errors import Error
from pullproof.model.report import Gap, Report, Verdict
from pullproof.model.secrets import mask
from pullproof.model.sections import ImpactSection
from pullproof.render import board_words, probes
from pullproof.render.causes import causes, gap_line, gap_lines
from pullproof.render.diagnostic import place
from pullproof.render.reach import edges
from pullproof.render.terminal import spelt_out
from pullproof.render.words import reason

_MAX_ITEMS = 30
_MAX_TEXT = 500


class Problem(BaseModel):
    id: str
    rule: str
    blocks: bool
    where: str
    message: str
    fix: str
    probe: str = ""  # a test that shows it, and how to run that
    also_at: list[str]  # of a warning; each error is a finding of its own


class Checked(BaseModel):
    verdict: Verdict
    reason: str
    findings: list[Problem]
    more_findings: int
    brief: list[str]
    unverified_claims: list[str] = Field(
        description="Statements that the diff neither proves nor contradicts. They need no fix."
    )
    not_checked: list[str]


class Use(BaseModel):
    symbol: str
    caller: str
    where: str
    state: str


class Reached(BaseModel):
    verdict: Verdict
    uses: list[Use]
    more_uses: int
    tests: list[str]
    not_checked: list[str]


class Described(BaseModel):
    markdown: str
    not_checked: list[str]


class Standing(BaseModel):
    url: str
    ready: bool
    outcome: Outcome
    next_step: str
    actor: Actor
    findings: list[str]
    not_checked: list[str]


def plain(text: str) -> str:
    return spelt_out(mask(text))[:_MAX_TEXT]


def _some(texts: Sequence[str]) -> list[str]:
    more = [f"and {len(texts) - _MAX_ITEMS} more"] * (len(texts) > _MAX_ITEMS)
    return [*map(plain, texts[:_MAX_ITEMS]), *more]


def _unchecked(report: Report) -> list[str]:
    skipped = [f"{c.name}: {c.reason}" for c in report.checks if c.status == "skipped"]
    failed = [report.error.message] if report.error else []
    return _some([*failed, *skipped, *gap_lines(report)])


def checked(report: Report) -> Checked:
    active = [finding for finding in report.findings if finding.is_active]
    others = {cause.first.id: cause.rest for cause in causes(report) if cause.first.warns}
    findings = [
        Problem(
            id=finding.id,
            rule=finding.rule,
            blocks=finding.blocks,
            where=place(finding),
            message=plain(finding.message),
            fix=plain(finding.fix or ""),
            probe=probes.plain(finding.probe) if finding.probe else "",
            also_at=_some([place(other) for other in others.get(finding.id, ())]),
        )
        for finding in active[:_MAX_ITEMS]
    ]
    return Checked(
        verdict=report.verdict,
        reason=plain(reason(report)),
        findings=findings,
        brief=list(map(plain, plain_lines(report.brief))),
        more_findings=len(active) - len(findings),
        unverified_claims=_some([c.text for c in report.claims if c.status == "unverified"]),
        not_checked=_unchecked(report),
    )


def reached(report: Report) -> Reached:
    found = edges(report)
    uses = [
        Use(
            symbol=plain(edge.symbol),
            caller=plain(edge.caller),
            where=plain(f"{edge.path}:{edge.line}"),
            state=edge.state,
        )
        for edge in found[:_MAX_ITEMS]
    ]
    impact = report.impact if isinstance(report.impact, ImpactSection) else ImpactSection(())
    partial = ["the search for tests met its limit"] if impact.tests_partial else []
    return Reached(
        verdict=report.verdict,
        uses=uses,
        more_uses=len(found) - len(uses),
        tests=_some([f"{test.path}: {test.name}" for test in impact.tests]),
        not_checked=_unchecked(report) + partial,
    )


def described(markdown: str, gaps: Sequence[Gap]) -> Described:
    text = markdown.encode("utf-8", "backslashreplace").decode()
    return Described(markdown=text, not_checked=_some(list(map(gap_line, gaps))))


def standing(board: Board) -> Standing:
    if not board.pulls:
        raise Error(board.unread[0].error.code, board.unread[0].error.message)
    status = board.pulls[0]
    points = board_words.findings(status)
    return Standing(
        url=status.url,
        ready=status.ready,
        outcome=status.next_step.outcome,
        next_step=plain(status.next_step.text),
        actor=status.next_step.actor,
        findings=_some([f"{p.source} {board_words.place(p)}: {p.text}" for p in points]),
        not_checked=_some(status.gaps),
    )
