"""Applies, reverses and makes hunks."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from heapq import merge
from itertools import islice

from msgspec.structs import replace

from pullproof.diff.parse import parse
from pullproof.model.change import Hunk

_OPPOSITE = {"+": "-", "-": "+", " ": " "}
_MOST_PLACES = 1000


def apply(hunks: Sequence[Hunk], data: bytes) -> bytes | None:
    """`data` with the hunks applied, or None unless each fits exactly where it says."""
    lines = _lines(data)
    result: list[str] = []
    done = 0
    for hunk in hunks:
        start = hunk.old_start - bool(hunk.old_count)  # an empty range names the line before it
        end = start + hunk.old_count
        if not done <= start <= end <= len(lines) or lines[start:end] != _side(hunk, "-"):
            return None
        if _ends_file(hunk) and end < len(lines):
            return None
        result += lines[done:start]
        if len(result) != hunk.new_start - bool(hunk.new_count):
            return None
        result += _side(hunk, "+")
        done = end
    result += lines[done:]
    text = "".join(result)
    if text.count("\n", 0, -1) + bool(text) != len(result):  # a line before the last has no end
        return None
    return text.encode("utf-8", "surrogateescape")


def relocate(hunks: Sequence[Hunk], data: bytes) -> tuple[Hunk, ...]:
    """The hunks, each moved to the nearest place in `data` that has its old lines.

    If one has no such place, none is moved.
    """
    lines = _lines(data)
    places: dict[str, list[int]] = {}
    for index, line in enumerate(lines):
        places.setdefault(line, []).append(index)
    moved, done, drift, growth = [], 0, 0, 0
    for hunk in hunks:
        old, stated = _side(hunk, "-"), hunk.old_start - bool(hunk.old_count)
        start = stated + drift
        if old and lines[start : start + len(old)] != old:
            fitting = (
                at
                for at in _starts_near(start, old, places)
                if at >= done and lines[at : at + len(old)] == old
            )
            if (found := next(fitting, None)) is None:
                return tuple(hunks)
            start = found
        new_start = start + growth + bool(hunk.new_count)
        moved.append(replace(hunk, old_start=start + bool(old), new_start=new_start))
        done, drift = start + len(old), start - stated
        growth += hunk.new_count - hunk.old_count
    return tuple(moved)


def _starts_near(start: int, old: Sequence[str], places: Mapping[str, list[int]]) -> Iterator[int]:
    """Where `old` could start, going by its rarest line; the nearest first."""
    rarest = min(range(len(old)), key=lambda at: len(places.get(old[at], ())))
    found = places.get(old[rarest], [])
    cut = bisect_left(found, start + rarest)
    above = (found[at] - rarest for at in reversed(range(cut)))
    below = (found[at] - rarest for at in range(cut, len(found)))
    return islice(merge(above, below, key=lambda at: abs(at - start)), _MOST_PLACES)


def reverse(hunks: Sequence[Hunk]) -> tuple[Hunk, ...]:
    """The hunks that undo these."""
    return tuple(
        Hunk(
            hunk.new_start,
            hunk.new_count,
            hunk.old_start,
            hunk.old_count,
            tuple(_OPPOSITE[line[0]] + line[1:] for line in hunk.lines),
            hunk.new_lacks_newline,
            hunk.old_lacks_newline,
        )
        for hunk in hunks
    )


def with_line_ends(hunks: Sequence[Hunk], *, crlf: bool) -> tuple[Hunk, ...]:
    """The same hunks for a file whose lines all end in CRLF, or all in LF."""
    end = "\r" * crlf
    return tuple(
        replace(hunk, lines=tuple(line.removesuffix("\r") + end for line in hunk.lines))
        for hunk in hunks
    )


def compare(old: bytes, new: bytes) -> tuple[Hunk, ...]:
    """Hunks from `old` to `new`, for the few pairs of files that git cannot be asked about."""
    from difflib import unified_diff

    lines = unified_diff(_lines(old), _lines(new), "file", "file")
    patch = "".join(line if line.endswith("\n") else f"{line}\n\\\n" for line in lines)
    files = parse(patch.encode("utf-8", "surrogateescape")).files
    return files[0].hunks if files else ()


def _lines(data: bytes) -> list[str]:
    *ended, last = data.decode("utf-8", "surrogateescape").split("\n")
    return [f"{line}\n" for line in ended] + [last] * bool(last)


def _side(hunk: Hunk, marker: str) -> list[str]:
    lines = [f"{line[1:]}\n" for line in hunk.lines if line[0] in (marker, " ")]
    if lines and (hunk.new_lacks_newline if marker == "+" else hunk.old_lacks_newline):
        lines[-1] = lines[-1][:-1]
    return lines


def _ends_file(hunk: Hunk) -> bool:
    """Context before a change and none after it means that nothing comes after it."""
    return bool(hunk.lines) and hunk.lines[0][0] == " " and hunk.lines[-1][0] != " "
