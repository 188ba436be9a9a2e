"""What a change reaches: each changed symbol and its callers, for any format to draw."""

from collections.abc import Iterator

from msgspec import Struct

from pullproof.model.report import Report
from pullproof.model.sections import ImpactSection

# `calls` is a caller of a function whose body changed: there is no signature to judge it by.
_STATES = ("broken", "unproven", "fits", "calls")


class Edge(Struct, frozen=True):
    symbol: str
    caller: str
    path: str
    line: int
    state: str


def edges(report: Report) -> list[Edge]:
    """One for each use, worst first."""
    if not isinstance(report.impact, ImpactSection):
        return []
    found = sorted(_uses(report.impact), key=lambda edge: _STATES.index(edge.state))
    worst: dict[tuple[str, str, int], Edge] = {}
    for edge in found:
        worst.setdefault((edge.symbol.rpartition(".")[2], edge.path, edge.line), edge)
    return list(worst.values())


def _uses(impact: ImpactSection) -> Iterator[Edge]:
    for file in impact.changes:
        for use in (*file.impacted_callers, *file.low_confidence_callers):
            for symbol in use.symbols:
                yield Edge(symbol, use.name, use.path, use.line, use.status)
    for caller in impact.call_tree.callers if impact.call_tree else ():
        if len(caller.chain) == 1:
            yield Edge(caller.chain[0], caller.name, caller.path, caller.line, "calls")


def shorten(text: str, limit: int) -> str:
    """Keeps the end, which tells paths and qualified names apart."""
    return text if len(text) <= limit else "…" + text[1 - limit :]
