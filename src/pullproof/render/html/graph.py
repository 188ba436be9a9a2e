"""Changed symbols on the left, their callers on the right, drawn in SVG."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pullproof.render.html.diff import Diff
from pullproof.render.html.tags import Html, tag
from pullproof.render.reach import Edge, shorten

_MAX_EDGES = 60
_ROW, _BOX = 52, 42
_GAP, _PADDING = 44, 22
_NAME_CELL, _DETAIL_CELL = 8, 7  # pixels for a character
_TONES = {"broken": "bad", "unproven": "doubt", "fits": "good", "calls": "plain"}


def graph(edges: Sequence[Edge], diff: Diff) -> Html:
    shown = edges[:_MAX_EDGES]
    by_symbol = defaultdict(list)
    for edge in shown:
        by_symbol[edge.symbol].append(edge)
    shapes: list[Html] = []
    top = 2
    left = _PADDING + _NAME_CELL * max(7, *(len(_short(symbol)) for symbol in by_symbol))
    right = _PADDING + max(
        max(_NAME_CELL * len(_short(use.caller)), _DETAIL_CELL * len(_where(use))) for use in shown
    )
    for symbol, uses in by_symbol.items():
        shapes += _fan(symbol, uses, top, (left, right), diff)
        top += len(uses) * _ROW
    width = left + _GAP + right + 2
    picture = tag("svg", shapes, viewBox=f"0 0 {width} {top}", width=width, height=top)
    more = len(edges) - len(shown)
    return tag(
        "div.graph",
        picture,
        tag("p.quiet", f"{more} more uses; --json lists them all") if more else None,
        tabindex=0,
        role="group",
        aria_label="Changed symbols and their callers",
    )


def _short(name: str) -> str:
    return shorten(name or "(top level)", 32)


def _where(use: Edge) -> str:
    return f"{use.state} · {shorten(f'{use.path}:{use.line}', 32)}"


def _fan(
    symbol: str, uses: Sequence[Edge], top: int, widths: tuple[int, int], diff: Diff
) -> Iterator[Html]:
    left, right = widths
    start, bend = top + _BOX // 2, left + _GAP // 2
    yield _box(1, top, left, _short(symbol), "changed", "plain")
    for number, use in enumerate(uses):
        y, tone = top + number * _ROW, _TONES[use.state]
        end = y + _BOX // 2
        curve = f"M{left + 1} {start}C{bend} {start} {bend} {end} {left + _GAP} {end}"
        yield tag(f"path.{tone}", d=curve)
        box = _box(left + _GAP, y, right, _short(use.caller), _where(use), tone)
        anchor = diff.anchor(use.path, use.line)
        yield tag("a", box, href=f"#{anchor}") if anchor else box


def _box(x: int, y: int, width: int, name: str, detail: str, tone: str) -> Html:
    return tag(
        f"g.{tone}",
        tag("rect", x=x, y=y, width=width, height=_BOX, rx=6),
        tag("text.name", name, x=x + 10, y=y + 18),
        tag("text.detail", detail, x=x + 10, y=y + 34),
    )
