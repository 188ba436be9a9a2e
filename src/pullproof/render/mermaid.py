"""What a change reaches, as a Mermaid graph in Markdown."""

import re

from pullproof.model.report import Report
from pullproof.render.reach import edges, shorten

_NOT_PLAIN = re.compile(r"[^A-Za-z0-9 ./_]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")
_MAX_EDGES = 12
_MAX_LABEL = 48


def mermaid(report: Report) -> str:
    """A Markdown section with the graph, open if a caller is broken. Empty if there is none."""
    if not (found := edges(report)):
        return ""
    shown = found[:_MAX_EDGES]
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
    return _NOT_PLAIN.sub(lambda match: f"#{ord(match[0])};", shorten(text, _MAX_LABEL))
