"""The agent's next move: a pure function of what it reads and what it has written before."""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pullproof.model.marker import Marker, fingerprint, read_marker
from pullproof.model.pull import Pull, Review

KIND = "agent"

Decision = Literal["approve", "changes", "incomplete"]
Move = Literal[
    "wait",
    "look",  # the head or the base is new: read its diff, and ask again
    "round",  # a full review
    "carry",  # the same change on another base: run the free checks, and repeat the verdict
    "recheck",  # an approved head under a new description: run the free checks
    "waive",  # a request was waived: run the free checks, and give the verdict without it
    "stop",  # say that the rounds are used up
]
_STRICTNESS: dict[str | None, int] = {"changes": 2, "incomplete": 1}


class PullRevision(Struct, frozen=True):
    """What there is to review. `change` is known only once the diff has been read."""

    head: str
    description: str
    base: str
    change: str | None = None

    @classmethod
    def of(cls, pull: Pull, change: str | None = None) -> "PullRevision":
        return cls(pull.head, fingerprint(f"{pull.title}\0{pull.body}"), pull.base_branch, change)


class Record(Struct, frozen=True):
    """One review that the agent wrote."""

    marker: Marker
    text: str
    written_at: datetime | None

    def is_of_diff(self, revision: PullRevision) -> bool:
        return (self.marker.head, self.marker.base) == (revision.head, revision.base)

    def is_of(self, revision: PullRevision) -> bool:
        return self.is_of_diff(revision) and self.marker.description == revision.description


def _marked(reviews: Iterable[Review], login: str) -> list[tuple[Review, Marker, Review]]:
    """Each of the agent's reviews, its marker, and the review that counts for that move.

    Of reviews that make one move twice the strictest counts, and of those the last.
    """
    found = []
    for review in reviews:
        # Anyone can write a marker, so only those of the agent's own account count.
        is_own = review.author and review.author.is_(login) and review.state != "pending"
        if is_own and (marker := read_marker(review.body)) and marker.kind == KIND:
            found.append((review, marker))
    ranked = sorted(found, key=lambda pair: _STRICTNESS.get(pair[1].decision, 0))
    kept = {_move_key(marker): review for review, marker in ranked}
    return [(review, marker, kept[_move_key(marker)]) for review, marker in found]


def _move_key(marker: Marker) -> object:
    if marker.move == "stop":
        return "stop"
    return marker.head, marker.description, marker.base, marker.change, marker.waived


def records_in(reviews: Iterable[Review], login: str) -> list[Record]:
    return [
        Record(marker, review.body.replace(marker.line(), "").strip(), review.submitted_at)
        for review, marker, kept in _marked(reviews, login)
        if review is kept
    ]


def duplicates_in(reviews: Iterable[Review], login: str) -> list[tuple[Review, Review]]:
    """Each review that repeats another, with that other."""
    return [(review, kept) for review, _, kept in _marked(reviews, login) if review is not kept]


def with_known_bases(
    records: Iterable[Record], pull: Pull, read_change: Callable[[], str | None]
) -> list[Record]:
    """Settles by the diff whether a verdict on this head is for the base as it is now.

    That is in doubt if the marker names no base, or if the branch has moved or was rewritten.
    """
    settled = []
    for record in records:
        marker = record.marker
        has_moved = marker.base == pull.base_branch and pull.base not in (None, marker.base_commit)
        if marker.decision and marker.head == pull.head and (marker.base is None or has_moved):
            is_same = marker.change is not None and marker.change == read_change()
            record = replace(
                record, marker=replace(marker, base=pull.base_branch if is_same else "")
            )
        settled.append(record)
    return settled


def rounds_in(records: Sequence[Record]) -> list[Record]:
    return [record for record in records if record.marker.move == "round"]


def current_verdict(records: Sequence[Record], revision: PullRevision) -> Record | None:
    """The verdict that holds: the one on this very revision, else the latest on its diff."""
    verdicts = [r for r in records if r.marker.decision and r.is_of_diff(revision)]
    exact = [record for record in verdicts if record.is_of(revision)]
    return next(reversed(exact or verdicts), None)


def next_move(
    revision: PullRevision, records: Sequence[Record], rounds: int, waived: Collection[str]
) -> Move:
    move, verdict = (
        _move_without_waivers(revision, records, rounds),
        current_verdict(records, revision),
    )
    if move in ("wait", "stop") and verdict and any(id_ in waived for id_ in waivable(verdict)):
        return "waive"
    return move


def waivable(record: Record) -> set[str]:
    """The findings behind a request for changes. A command's verdict rests on none."""
    if record.marker.decision != "changes":
        return set()
    return {id_ for id_, subject in record.marker.requests.items() if subject}


def _verdict_carries_over(revision: PullRevision, spent: Sequence[Record], rounds: int) -> bool:
    """Whether the last round was of the same change, and there is no call for another."""
    if not spent or spent[-1].marker.change != revision.change:
        return False
    last = spent[-1].marker
    # What it asked for may have been answered in the description, which needs a new round.
    may_be_answered = last.decision != "approve" and last.description != revision.description
    return not may_be_answered or len(spent) >= rounds


def _move_without_waivers(revision: PullRevision, records: Sequence[Record], rounds: int) -> Move:
    if any(record.is_of(revision) for record in records if record.marker.decision):
        return "wait"
    spent = rounds_in(records)
    if verdict := current_verdict(records, revision):
        if verdict.marker.decision == "approve" or verdict.marker.move == "recheck":
            return "recheck"
    elif revision.change is None:
        return "look"
    elif _verdict_carries_over(revision, spent, rounds):
        return "carry"
    if len(spent) < rounds:
        return "round"
    return "wait" if any(record.marker.move == "stop" for record in records) else "stop"
