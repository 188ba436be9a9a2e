"""The callers that a change leaves unresolved, and their list for people."""

from collections.abc import Container, Iterable, Iterator

from pullproof.model.report import Report
from pullproof.model.sections import Caller, FileImpact
from pullproof.render.terminal import inert


def unresolved(report: Report) -> Iterator[tuple[FileImpact, list[Caller]]]:
    """By changed file, the callers that are behind a blocking finding."""
    blocking = {(finding.path, finding.subject) for finding in report.findings if finding.blocks}
    waived = {(finding.path, finding.line) for finding in report.findings if finding.waived}
    for file in report.impact.changes if report.impact else ():
        callers = (*file.impacted_callers, *file.low_confidence_callers)
        if found := [caller for caller in callers if _blocks(caller, blocking, waived)]:
            yield file, found


def _blocks(caller: Caller, blocking: Container[object], waived: Container[object]) -> bool:
    if caller.status == "fits" or (caller.path, caller.line) in waived:
        return False
    return any((caller.path, symbol) in blocking for symbol in caller.symbols)


def impact_text(report: Report) -> str:
    lines = []
    for file, callers in unresolved(report):
        lines += ["", f"{file.path} changed [{', '.join(symbols_of(callers))}]:"]
        lines += (
            f"  → {c.path}:{c.line} [{', '.join(c.symbols)}] {c.status}: {c.reason}"
            for c in callers
        )
    return "\n".join(map(inert, ["Unresolved impacts found:", *lines])) if lines else ""


def symbols_of(callers: Iterable[Caller]) -> list[str]:
    return list(dict.fromkeys(symbol for caller in callers for symbol in caller.symbols))
