"""Changed symbols on the left, their callers on the right, drawn in SVG."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pullproof.render.html.diff import Diff
from pullproof.render.html.tags import Html, tag
from pullproof.render.reach import Edge, shorten

_MAX_EDGES = 60
_ROW, _BOX = 52, 42
_SYMBOL_WIDTH, _CALLER_LEFT, _WIDTH = 200, 280, 620
_TONES = {"broken": "bad", "unproven": "doubt", "fits": "good", "calls": "plain"}


def graph(edges: Sequence[Edge], diff: Diff) -> Html:
    shown = edges[:_MAX_EDGES]
    by_symbol = defaultdict(list)
    for edge in shown:
        by_symbol[edge.symbol].append(edge)
    shapes: list[Html] = []
    top = 2
    for symbol, uses in by_symbol.items():
        shapes += _fan(symbol, uses, top, diff)
        top += len(uses) * _ROW
    picture = tag("svg", shapes, viewBox=f"0 0 {_WIDTH + 2} {top}", width=_WIDTH + 2, height=top)
    more = len(edges) - len(shown)
    return tag(
        "div.graph",
        picture,
        tag("p.quiet", f"{more} more uses; --json lists them all") if more else None,
        tabindex=0,
        role="group",
        aria_label="Changed symbols and their callers",
    )


def _fan(symbol: str, uses: Sequence[Edge], top: int, diff: Diff) -> Iterator[Html]:
    middle = top + (len(uses) - 1) * _ROW // 2
    start, bend = middle + _BOX // 2, (_SYMBOL_WIDTH + _CALLER_LEFT) // 2
    yield _box(1, middle, _SYMBOL_WIDTH, shorten(symbol, 23), "changed", "plain")
    for number, use in enumerate(uses):
        y, tone = top + number * _ROW, _TONES[use.state]
        end = y + _BOX // 2
        curve = f"M{_SYMBOL_WIDTH + 1} {start}C{bend} {start} {bend} {end} {_CALLER_LEFT} {end}"
        yield tag(f"path.{tone}", d=curve)
        where = f"{use.state} · {shorten(f'{use.path}:{use.line}', 36)}"
        name = shorten(use.caller or "(top level)", 40)
        box = _box(_CALLER_LEFT, y, _WIDTH - _CALLER_LEFT, name, where, tone)
        anchor = diff.anchor(use.path, use.line)
        yield tag("a", box, href=f"#{anchor}") if anchor else box


def _box(x: int, y: int, width: int, name: str, detail: str, tone: str) -> Html:
    return tag(
        f"g.{tone}",
        tag("rect", x=x, y=y, width=width, height=_BOX, rx=6),
        tag("text.name", name, x=x + 10, y=y + 18),
        tag("text.detail", detail, x=x + 10, y=y + 34),
    )
