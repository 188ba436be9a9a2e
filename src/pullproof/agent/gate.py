"""The commit status that branch protection can require. Pure, so that CI computes the same."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from pullproof.agent.moves import Reading, Record, records_in, standing
from pullproof.forges import errors
from pullproof.forges.forge import Forge
from pullproof.model.pull import Pull, Review, Run, RunState

NAME = "pullproof/gate"
DEFAULT_TIMEOUT = timedelta(minutes=30)
_TIMED_OUT = "no review by"
_WAY_OUT = "a collaborator's approval of this head passes it"
_MAX_DESCRIPTION = 140


class Gate(Struct, frozen=True):
    state: RunState
    reason: str

    def is_shown_by(self, status: Run | None) -> bool:
        return status is not None and (status.state, status.description) == (self.state, self.short)

    @property
    def short(self) -> str:
        return self.reason[:_MAX_DESCRIPTION]


class Watch(Struct, frozen=True, kw_only=True):
    """All that the gate depends on."""

    pull: Pull
    reviewer: str
    records: Sequence[Record]
    reviews: Sequence[Review]
    deadline: datetime
    now: datetime


def decide(watch: Watch, may_write: Callable[[str], bool]) -> Gate:
    verdict, reviewer = standing(watch.records, Reading.of(watch.pull)), f"@{watch.reviewer}"
    stopped = next((r for r in watch.records if r.marker.move == "stop"), None)
    if verdict and verdict.marker.decision == "approve":
        return Gate("passed", f"approved by {reviewer}")
    last_word = verdict or stopped
    if person := _override(watch, last_word.written_at if last_word else watch.deadline, may_write):
        return Gate("passed", f"approved by @{person}, in place of {reviewer}")
    if verdict and verdict.marker.decision == "changes":
        return Gate("failed", f"changes asked by {reviewer}")
    if verdict:
        return Gate("failed", f"{reviewer} could not check everything; {_WAY_OUT}")
    if stopped:
        return Gate("failed", f"{reviewer} has used its rounds; {_WAY_OUT}")
    if watch.now >= watch.deadline:
        return Gate("failed", f"{_TIMED_OUT} {reviewer} in time; from now on {_WAY_OUT}")
    return Gate("pending", f"waiting for a review by {reviewer}")


def _override(watch: Watch, after: datetime | None, may_write: Callable[[str], bool]) -> str | None:
    """A person who may write, is not the author, and whose latest verdict approves this head."""
    decisive = ("approved", "changes_requested", "dismissed")
    order = {id(review): index for index, review in enumerate(watch.reviews)}
    latest = {r.author.login: r for r in watch.reviews if r.author and r.state in decisive}
    own = (r for r in watch.reviews if r.submitted_at == after and records_in([r], watch.reviewer))
    floor = max((order[id(review)] for review in own), default=-1)
    for login, review in latest.items():
        if not (after and review.submitted_at and review.author) or review.author.is_bot:
            continue
        is_party = review.author.is_(watch.reviewer) or review.author == watch.pull.author
        # Forges give times in whole seconds, so within one second the order of the list decides.
        is_later = (review.submitted_at, order[id(review)]) > (after, floor)
        approves = (review.state, review.commit) == ("approved", watch.pull.head)
        if approves and is_later and not is_party and may_write(login):
            return login
    return None


def status_in(runs: Sequence[Run]) -> Run | None:
    return next((run for run in runs if run.name == NAME), None)


def deadline_of(runs: Sequence[Run], timeout: timedelta, now: datetime) -> datetime:
    """The wait starts with the gate's status, else with the head's first check, else now."""
    status = status_in(runs)
    if status and status.started_at:
        expired = status.description.startswith(_TIMED_OUT)
        waiting = status.state == "pending"
        if expired or waiting:
            return status.started_at + timeout * waiting
    if status and status.state == "passed" and status.started_at:
        return min(status.started_at, now) - timeout  # whatever passed it came after the deadline
    return min((run.started_at for run in runs if run.started_at), default=now) + timeout


def may_write(forge: Forge, login: str) -> bool:
    try:
        return forge.permission(login) in ("write", "admin")
    except errors.NotFound:
        return False
