"""Settled statements as the report's claims and findings."""

from collections.abc import Iterator, Sequence

from pullproof.claims.audit import Settled
from pullproof.claims.consequences import Consequence
from pullproof.claims.reading.roles import Force
from pullproof.claims.reading.statements import TITLE, Statement
from pullproof.claims.settle.outcome import Fault, Open, Outcome
from pullproof.model.report import Claim, Evidence, Finding
from pullproof.model.rules.description import UNDOCUMENTED_CHANGE

_MOST_EVIDENCE = 12
_MOST_OMISSIONS = 10


def claims_of(settled: Sequence[Settled]) -> Iterator[Claim]:
    """Whatever speaks of the change. Background and the like appear only if they were settled."""
    for each in settled:
        statement = each.statement
        speaks = statement.ceiling == Force.FIRM and statement.block.kind != "heading"
        speaks = speaks and statement.location != TITLE
        if each.outcomes or (speaks and len(statement.tokens) > 1):
            evidence = dict.fromkeys(item for outcome in each.outcomes for item in _shown(outcome))
            yield Claim(
                text=statement.text,
                source=statement.location,
                status=each.status,
                evidence=tuple(evidence)[:_MOST_EVIDENCE],
                line=statement.line,
            )


def _shown(outcome: Outcome) -> tuple[Evidence, ...]:
    return (Evidence(note=outcome.note),) if isinstance(outcome, Open) else outcome.evidence


def findings_of(settled: Sequence[Settled], binding: bool) -> Iterator[Finding]:
    """One for each thing at fault, however often it is claimed. Only `binding` text can block."""
    faults = [(each.statement, fault) for each in settled for fault in each.faults]
    seen: set[tuple[str, str]] = set()
    for statement, fault in sorted(faults, key=lambda pair: not pair[1].proven):
        if (key := (fault.rule.id, fault.subject)) not in seen:
            seen.add(key)
            yield finding_of(statement, fault, binding)


def finding_of(statement: Statement, fault: Fault, binding: bool = False) -> Finding:
    return fault.rule.finding(
        fault.subject,
        fault.message,
        confidence="proven" if fault.proven and binding else "likely",
        line=statement.line_of(fault.token) if fault.token else statement.line,
        source=statement.location,
        excerpt=statement.excerpt(fault.token),
        evidence=fault.evidence,
        fix=fault.fix,
        scores=fault.scores,
    )


def omission_findings(omitted: Sequence[Consequence]) -> Iterator[Finding]:
    """The most serious ones. The last also lists the rest."""
    rest = tuple(
        Evidence(path=each.path, line=each.line, side=each.side, note=f"also {each.what}")
        for each in omitted[_MOST_OMISSIONS:]
    )
    for number, each in enumerate(omitted[:_MOST_OMISSIONS], 1):
        gone = Evidence(path=each.path, line=each.line, side="base", note="was here")
        yield UNDOCUMENTED_CHANGE.finding(
            each.subject,
            f"the change {each.what}, and the description does not say so",
            confidence="likely",
            path=each.path,
            line=each.line if each.side == "head" else None,
            evidence=(gone,) * (each.side == "base") + rest * (number == _MOST_OMISSIONS),
            fix="add a sentence; `pullproof describe --body FILE` writes the missing ones",
            scores=each.scores,
        )
