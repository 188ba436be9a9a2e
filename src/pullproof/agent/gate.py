"""The commit status that branch protection can require. The agent and CI compute the same."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from pullproof.agent.moves import PullRevision, Record, current_verdict, records_in
from pullproof.forges.forge import Forge
from pullproof.model.pull import GATE, Pull, Review, Run, RunState

DEFAULT_TIMEOUT = timedelta(minutes=30)
_TIMED_OUT = "no review by"
_IN_PLACE_OF = "in place of"
_WORST_FIRST = ("failed", "pending", "passed")
_OVERRIDE_HINT = "a collaborator's approval of this head passes it"
_MAX_DESCRIPTION = 140


class Gate(Struct, frozen=True):
    state: RunState
    reason: str

    def is_shown_by(self, status: Run | None) -> bool:
        return status is not None and (status.state, status.description) == (self.state, self.short)

    @property
    def short(self) -> str:
        return self.reason[:_MAX_DESCRIPTION]


class GateInputs(Struct, frozen=True, kw_only=True):
    """What the gate of one commit is computed from."""

    forge: Forge
    reviewer: str
    read_records: Callable[[Pull, Sequence[Review]], Sequence[Record]]
    deadline: datetime
    timeout: timedelta
    now: datetime


def decide(inputs: GateInputs, pull: Pull, open_pulls: Iterable[Pull]) -> Gate:
    """A status belongs to a commit, so it is the worst of the open pull requests at that commit."""
    sharing = {p.number: p for p in (pull, *open_pulls) if p.head == pull.head}
    gates = {number: _decide_one(inputs, sharing[number]) for number in sorted(sharing)}
    # Of gates that are passed, `deadline_of` needs to see one that a collaborator passed.
    number, worst = min(
        gates.items(),
        key=lambda item: (_WORST_FIRST.index(item[1].state), _IN_PLACE_OF not in item[1].reason),
    )
    if len(gates) == 1 or worst.state == "passed":
        return worst
    shared = f"on #{number}; {len(gates)} pull requests share this commit"
    return Gate(worst.state, f"{worst.reason} ({shared})")


def _decide_one(inputs: GateInputs, pull: Pull) -> Gate:
    """The agent's approval passes it. So does a collaborator's, once the agent had its turn."""
    reviews = inputs.forge.reviews(pull.number)
    records = inputs.read_records(pull, reviews)
    verdict, reviewer = current_verdict(records, PullRevision.of(pull)), f"@{inputs.reviewer}"
    if verdict and verdict.marker.decision == "approve":
        return Gate("passed", f"approved by {reviewer}")
    stopped = next((record for record in records if record.marker.move == "stop"), None)
    approvers, deadline = _later_approvers(inputs, pull, reviews, verdict or stopped)
    if person := next(filter(inputs.forge.may_write, approvers), None):
        return Gate("passed", f"approved by @{person}, {_IN_PLACE_OF} {reviewer}")
    return _not_passed(reviewer, verdict, stopped, is_overdue=inputs.now >= deadline)


def _not_passed(
    reviewer: str, verdict: Record | None, stopped: Record | None, *, is_overdue: bool
) -> Gate:
    if verdict and verdict.marker.decision == "changes":
        return Gate("failed", f"changes asked by {reviewer}")
    if verdict:
        return Gate("failed", f"{reviewer} could not check everything; {_OVERRIDE_HINT}")
    if stopped:
        return Gate("failed", f"{reviewer} has used its rounds; {_OVERRIDE_HINT}")
    if is_overdue:
        return Gate("failed", f"{_TIMED_OUT} {reviewer} in time; from now on {_OVERRIDE_HINT}")
    return Gate("pending", f"waiting for a review by {reviewer}")


def _later_approvers(
    inputs: GateInputs, pull: Pull, reviews: Sequence[Review], last_review: Record | None
) -> tuple[list[str], datetime]:
    """Who approved after the agent's last review, or else after the deadline; and that deadline.

    Giving the pull request another base voids earlier approvals, and starts the wait again.
    """
    deadline = inputs.deadline
    approvals = _approvals(
        inputs, pull, reviews, last_review.written_at if last_review else deadline
    )
    is_overdue = last_review is None and inputs.now >= deadline
    # The question costs a request, so it is put only if the answer can matter.
    retargeted = inputs.forge.retargeted_at(pull.number) if approvals or is_overdue else None
    if retargeted is None:
        return list(approvals), deadline
    # An approval names no base, so only its time tells which diff it was for.
    deadline = max(deadline, retargeted + inputs.timeout)
    earliest = retargeted if last_review else deadline
    return [login for login, at in approvals.items() if at > earliest], deadline


def _approvals(
    inputs: GateInputs, pull: Pull, reviews: Sequence[Review], after: datetime | None
) -> dict[str, datetime]:
    """The people, other than the author, whose latest verdict approves this head; and when."""
    if after is None:
        return {}
    # Forges give times in whole seconds, so within one second the order of the list decides.
    start = (after, _place_of_own_review(reviews, after, inputs.reviewer))
    return {
        login: review.submitted_at
        for login, (place, review) in _latest_verdicts(reviews).items()
        if review.submitted_at and (review.submitted_at, place) > start
        if _approves_as_outsider(review, pull, inputs.reviewer)
    }


def _place_of_own_review(reviews: Sequence[Review], at: datetime, reviewer: str) -> int:
    """Where in the list the agent's review of that second stands, or -1."""
    places = (
        place
        for place, review in enumerate(reviews)
        if review.submitted_at == at and records_in([review], reviewer)
    )
    return max(places, default=-1)


def _latest_verdicts(reviews: Sequence[Review]) -> dict[str, tuple[int, Review]]:
    """By login, with its place in the list. A mere comment is no verdict."""
    return {
        review.author.login: (place, review)
        for place, review in enumerate(reviews)
        if review.author and review.state in ("approved", "changes_requested", "dismissed")
    }


def _approves_as_outsider(review: Review, pull: Pull, reviewer: str) -> bool:
    """Whether a person who is neither the author nor the agent approves this very head."""
    who = review.author
    if who is None or who.is_bot or who.is_(reviewer) or who == pull.author:
        return False
    return review.state == "approved" and review.commit == pull.head


def show(forge: Forge, pull: Pull, commit: str, gate: Gate) -> None:
    """`commit` is the head of `pull`, or that of its group in the merge queue."""
    if commit == pull.head:
        forge.set_pull_status(pull, GATE, gate.state, gate.short)
    else:
        forge.set_status(commit, GATE, gate.state, gate.short, pull.url)


def status_in(runs: Sequence[Run]) -> Run | None:
    return next((run for run in runs if run.name == GATE), None)


def deadline_of(runs: Sequence[Run], timeout: timedelta, now: datetime) -> datetime:
    """The wait starts with the gate's status, else with the head's first check, else now."""
    status = status_in(runs)
    if status and status.started_at:
        if status.state == "pending":
            return status.started_at + timeout
        if status.description.startswith(_TIMED_OUT):
            return status.started_at
        if status.state == "passed" and _IN_PLACE_OF in status.description:
            return min(status.started_at, now) - timeout  # the approval came after the deadline
        if status.state == "passed":
            return now + timeout  # the approval may be another pull request's, or another base's
    return min((run.started_at for run in runs if run.started_at), default=now) + timeout
