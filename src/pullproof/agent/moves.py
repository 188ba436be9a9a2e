"""The agent's next move: a pure function of what it reads and what it has written before."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

from pullproof.model.marker import Marker, fingerprint, read_marker
from pullproof.model.pull import Pull, Review

KIND = "agent"

Decision = Literal["approve", "changes", "incomplete"]
Move = Literal[
    "wait",
    "look",  # the head is new: read its diff, and ask again
    "round",  # a full review
    "carry",  # the same change on another base: run the free checks, and repeat the verdict
    "recheck",  # an approved head under a new description: run the free checks
    "stop",  # say that the rounds are used up
]


class Reading(Struct, frozen=True):
    """What there is to review. `change` is known only once the diff has been read."""

    head: str
    description: str
    change: str | None = None

    @classmethod
    def of(cls, pull: Pull, change: str | None = None) -> "Reading":
        return cls(pull.head, fingerprint(f"{pull.title}\0{pull.body}"), change)


class Record(Struct, frozen=True):
    """One review that the agent wrote."""

    marker: Marker
    text: str
    written_at: datetime | None

    def is_of(self, reading: Reading) -> bool:
        return (self.marker.head, self.marker.description) == (reading.head, reading.description)


def records_in(reviews: Iterable[Review], login: str) -> list[Record]:
    """Anyone can write a marker, so only those of the agent's own account count."""
    own = (r for r in reviews if r.author and r.author.is_(login) and r.state != "pending")
    marked = ((review, read_marker(review.body)) for review in own)
    return [
        Record(marker, review.body.replace(marker.line(), "").strip(), review.submitted_at)
        for review, marker in marked
        if marker and marker.kind == KIND
    ]


def rounds_in(records: Sequence[Record]) -> list[Record]:
    return [record for record in records if record.marker.move == "round"]


def standing(records: Sequence[Record], reading: Reading) -> Record | None:
    """The verdict that holds: the one on this very reading, else the head's latest."""
    verdicts = [r for r in records if r.marker.decision and r.marker.head == reading.head]
    exact = [record for record in verdicts if record.is_of(reading)]
    return next(reversed(exact or verdicts), None)


def next_move(reading: Reading, records: Sequence[Record], rounds: int) -> Move:
    if any(record.is_of(reading) for record in records if record.marker.decision):
        return "wait"
    spent = rounds_in(records)
    if verdict := standing(records, reading):
        if verdict.marker.decision == "approve" or verdict.marker.move == "recheck":
            return "recheck"
    elif reading.change is None:
        return "look"
    elif spent and spent[-1].marker.change == reading.change:
        last = spent[-1].marker
        # What it asked for may have been answered in the description, which needs a new reading.
        answered = last.decision != "approve" and last.description != reading.description
        if not answered or len(spent) >= rounds:
            return "carry"
    if len(spent) < rounds:
        return "round"
    return "wait" if any(record.marker.move == "stop" for record in records) else "stop"
