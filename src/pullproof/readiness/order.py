"""The order of the board: by who must act, then by what deserves a reviewer first."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from pullproof.model.board import Status

_ACTORS = ("maintainer", "reviewer", "author", "automation", "nobody")


def in_order(pulls: Sequence[Status]) -> Iterator[Status]:
    """Within a group, a pull request's duplicates follow it."""
    ordered = sorted(pulls, key=lambda status: (_group(status), _merit(status), status.number))
    for _, group in groupby(ordered, _group):
        left = {status.number: status for status in group}
        while left:
            first = left.pop(next(iter(left)))
            rivals = {each.number for each in first.related if each.kind == "duplicate"}
            yield first
            yield from [left.pop(number) for number in list(left) if number in rivals]


def _group(status: Status) -> tuple[bool, int, bool, bool, str]:
    step = status.next_step
    actor = 0 if status.yours else _ACTORS.index(step.actor)
    return not status.yours, actor, not status.ready, step.id == "draft", status.repository


def _merit(status: Status) -> tuple[bool, bool, int]:
    """What passes the check comes first, then what brings tests, then what is small."""
    verify = status.signals.verify if status.signals else None
    if verify is None:
        return True, True, 0
    return verify.verdict != "pass", not verify.has_tests, verify.lines or 0
