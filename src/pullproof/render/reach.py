"""What a change reaches: each changed symbol and its callers, for any format to draw."""

import re
from collections.abc import Iterator

from msgspec import Struct

from pullproof.model.report import Report
from pullproof.model.sections import ImpactSection

# `calls` is a caller of a function whose body changed: there is no signature to judge it by.
_STATES = ("broken", "unproven", "fits", "calls")
_NOT_PLAIN = re.compile(r"[^A-Za-z0-9 ./_]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")
_MERMAID_EDGES = 12
_MERMAID_LABEL = 48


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


def mermaid(report: Report) -> str:
    """A Markdown section with the graph, open if a caller is broken. Empty if there is none."""
    if not (found := edges(report)):
        return ""
    shown = found[:_MERMAID_EDGES]
    symbols = {name: f"s{n}" for n, name in enumerate(dict.fromkeys(e.symbol for e in shown))}
    lines = ["flowchart LR", *(f'{node}(["{_label(name)}"])' for name, node in symbols.items())]
    for number, edge in enumerate(shown):
        where = _label(f"{edge.path}:{edge.line}")
        label = f"{_label(edge.caller)}<br>{where}" if edge.caller else where
        word = "called by" if edge.state == "calls" else edge.state
        lines.append(f'{symbols[edge.symbol]} -->|{word}| c{number}["{label}"]')
        if edge.state == "broken":
            lines.append(f"style c{number} stroke:#cf222e,stroke-width:3px")
    some = f" ({len(shown)} of {len(found)} uses)" if len(found) > len(shown) else ""
    opening = "<details open>" if shown[0].state == "broken" else "<details>"
    graph = "\n".join(("```mermaid", *lines, "```"))
    return f"{opening}<summary>What the change reaches{some}</summary>\n\n{graph}\n\n</details>"


def _label(text: str) -> str:
    """All but the plainest characters become Mermaid's numeric entities."""
    return _NOT_PLAIN.sub(lambda match: f"#{ord(match[0])};", shorten(text, _MERMAID_LABEL))
