"""Follows the pull requests of one repository: reads, decides, writes, and keeps the gate.

All that it remembers only saves work or bridges a slow forge; the reviews are the state.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from pullproof.agent import gate, writing
from pullproof.agent.log import Log
from pullproof.agent.moves import (
    Move,
    Reading,
    Record,
    next_move,
    records_in,
    rounds_in,
    standing,
)
from pullproof.agent.reviewers import Brief, Reviewer
from pullproof.diff.fingerprint import change_print
from pullproof.forges import errors
from pullproof.forges.forge import ATTEMPTS, Forge
from pullproof.model.errors import Error
from pullproof.model.pull import NewReview, Pull, Run
from pullproof.model.subject import Subject

_POSTING = gate.Gate("pending", "posting a review")
_FIRST_BACKOFF, _LONGEST_BACKOFF = timedelta(minutes=1), timedelta(hours=1)
_STATES: dict[str | None, Literal["approved", "changes_requested"]] = {
    "approve": "approved",
    "changes": "changes_requested",
}


class Orders(Struct, frozen=True, kw_only=True):
    reviewer: Reviewer
    free_checks: Reviewer
    allow: tuple[str, ...] = ()  # without any, those who may write to the repository
    everything: bool = False
    rounds: int = 3
    formal: bool = False
    gate_timeout: timedelta = gate.DEFAULT_TIMEOUT
    settle: timedelta = timedelta(seconds=60)  # how long a forge may take to list a new review
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)


class _Memory(Struct):
    written: list[Record] = field(default_factory=list)
    quiet: Reading | None = None  # looked into, with nothing to say
    failed: Reading | None = None
    failures: int = 0
    retry_at: datetime | None = None
    queued: set[str] = field(default_factory=set)  # merge-queue commits that wait for the gate


class Follower:
    def __init__(
        self, forge: Forge, read: Callable[[Pull], tuple[Pull, Subject]], orders: Orders, log: Log
    ) -> None:
        self.forge, self._read, self._orders, self._log = forge, read, orders, log
        self._memories: dict[int, _Memory] = {}

    def open_pulls(self) -> list[Pull]:
        pulls = self.forge.open_pulls()
        self._memories = {
            p.number: self._memories[p.number] for p in pulls if p.number in self._memories
        }
        return pulls

    def note_queued(self, number: int, commit: str) -> None:
        self._memory(number).queued.add(commit)

    def _memory(self, number: int) -> _Memory:
        return self._memories.setdefault(number, _Memory())

    def follow(self, pull: Pull, *, asked: bool = False) -> bool:
        """Do what is due, and say whether all went well. `asked` stands for a review request."""
        memory = self._memory(pull.number)
        try:
            for _ in range(ATTEMPTS):
                if (moved := self._step(pull, memory, asked)) is None:
                    break
                self._say("moved", moved)
                pull = moved
        except Error as error:
            self._say("failed", pull, code=error.code, error=error.message)
            return False
        return memory.failed != Reading.of(pull)

    def _step(self, pull: Pull, memory: _Memory, asked: bool) -> Pull | None:
        """Returns the pull request as it is now, if it changed while it was being read."""
        reading, login = Reading.of(pull), self.forge.login
        requested = asked or any(who.is_(login) for who in pull.requested_reviewers)
        wanted = requested or (self._orders.everything and not pull.draft)
        if pull.state != "open":
            return None
        records = self._records(pull, memory)
        if not (wanted or records):
            return None
        runs = self.forge.runs(pull.head)
        move = next_move(reading, records, self._orders.rounds)
        if move != "wait" and self._may_be_posted(gate.status_in(runs)):
            return None
        if move != "wait" and self._is_due(reading, memory) and self._is_allowed(pull, memory):
            if move == "look":
                self._keep_gate(pull, memory, runs)
            try:
                if moved := self._act(pull, records, memory):
                    return moved
            except errors.WriteUncertain:
                raise  # the status goes on saying that a review may be on its way
            except Error as error:
                self._back_off(pull, memory, error)
            runs = self.forge.runs(pull.head)
        self._keep_gate(pull, memory, runs)
        return None

    def _records(self, pull: Pull, memory: _Memory) -> list[Record]:
        return self._with_unlisted(
            records_in(self.forge.reviews(pull.number), self.forge.login), memory
        )

    def _with_unlisted(self, listed: list[Record], memory: _Memory) -> list[Record]:
        markers = [record.marker for record in listed]
        return listed + [record for record in memory.written if record.marker not in markers]

    def _may_be_posted(self, status: Run | None) -> bool:
        """Another process, or this one before a restart, may have a review that is not listed."""
        if not (status and status.started_at and _POSTING.is_shown_by(status)):
            return False
        return self._orders.clock() - status.started_at < self._orders.settle

    def _is_due(self, reading: Reading, memory: _Memory) -> bool:
        resting = (
            memory.failed == reading and memory.retry_at and self._orders.clock() < memory.retry_at
        )
        return not resting and memory.quiet != reading

    def _is_allowed(self, pull: Pull, memory: _Memory) -> bool:
        author, allow = pull.author, self._orders.allow
        if author is None:
            allowed = "*" in allow
        elif allow:
            allowed = "*" in allow or any(author.is_(login) for login in allow)
        else:
            allowed = gate.may_write(self.forge, author.login)
        if not allowed:
            memory.quiet = Reading.of(pull)
            self._say("refused", pull, reason="its author is not allowed")
        return allowed

    def _back_off(self, pull: Pull, memory: _Memory, error: Error) -> None:
        """The first retry comes with the next sweep; each later one waits twice as long."""
        reading = Reading.of(pull)
        memory.failures = memory.failures + 1 if memory.failed == reading else 1
        pause = _FIRST_BACKOFF * 2 ** min(memory.failures - 2, 10) * (memory.failures > 1)
        memory.failed, memory.retry_at = (
            reading,
            self._orders.clock() + min(pause, _LONGEST_BACKOFF),
        )
        self._say("failed", pull, code=error.code, error=error.message, failures=memory.failures)

    # Reviewing

    def _act(self, pull: Pull, records: Sequence[Record], memory: _Memory) -> Pull | None:
        current, subject = self._read(pull)
        if Reading.of(current) != Reading.of(pull):
            return current
        reading = Reading.of(pull, change_print(subject.change, subject.head))
        move = next_move(reading, records, self._orders.rounds)
        letter = self._letter(move, reading, subject, records)
        current = self.forge.pull(pull.number)
        if Reading.of(current) != Reading.of(pull) or current.state != "open":
            return current
        memory.failed = None
        if letter is None:
            memory.quiet = Reading.of(pull)
        elif len(self._records(pull, memory)) > len(records) or self._may_be_posted(
            gate.status_in(self.forge.runs(pull.head))
        ):
            return current  # another process got there first
        else:
            self._post(pull, subject, letter, memory)
        return None

    def _letter(
        self, move: Move, reading: Reading, subject: Subject, records: Sequence[Record]
    ) -> writing.Letter | None:
        orders, earlier, verdict = self._orders, rounds_in(records), standing(records, reading)
        if move == "round":
            edited = bool(earlier) and earlier[-1].marker.change == reading.change
            brief = Brief(
                subject=subject, round=len(earlier) + 1, earlier=earlier, description_edited=edited
            )
            return writing.round_letter(
                reading, orders.reviewer(self.forge, brief), earlier, orders.rounds
            )
        if move == "stop":
            return writing.stop_letter(reading, orders.rounds)
        if move == "wait":
            return None
        free = orders.free_checks(self.forge, Brief(subject=subject, earlier=earlier))
        if verdict:
            return writing.recheck_letter(reading, free, verdict.marker)
        return writing.carried_letter(reading, free, earlier[-1].marker)

    def _post(self, pull: Pull, subject: Subject, letter: writing.Letter, memory: _Memory) -> None:
        marker = letter.marker
        formal = _STATES.get(marker.decision) if self._orders.formal else None
        review = NewReview(
            commit=pull.head,
            state=formal or "commented",
            body=letter.body,
            comments=letter.comments,
        )
        self._show(pull, pull.head, _POSTING)
        while True:
            try:
                posted = self.forge.create_review(pull.number, review, subject.change)
                break
            except errors.AnchorRejected:
                if not review.comments:
                    raise
                review = replace(review, comments=())
            except errors.VerdictRefused:
                if review.state == "commented":
                    raise
                review = replace(review, state="commented")
        memory.written.append(
            Record(marker, letter.text, posted.submitted_at or self._orders.clock())
        )
        self._say("reviewed", pull, move=marker.move, decision=marker.decision, url=posted.url)

    # The gate

    def _keep_gate(self, pull: Pull, memory: _Memory, runs: Sequence[Run]) -> None:
        now, login, reviews = (
            self._orders.clock(),
            self.forge.login,
            self.forge.reviews(pull.number),
        )
        watch = gate.Watch(
            pull=pull,
            reviewer=login,
            records=self._with_unlisted(records_in(reviews, login), memory),
            reviews=reviews,
            deadline=gate.deadline_of(runs, self._orders.gate_timeout, now),
            now=now,
        )
        decided = gate.decide(watch, lambda person: gate.may_write(self.forge, person))
        status = gate.status_in(runs)
        someone_is_posting = decided.state == "pending" and self._may_be_posted(status)
        if not (decided.is_shown_by(status) or someone_is_posting):
            self._show(pull, pull.head, decided)
            self._say("gate", pull, state=decided.state, reason=decided.reason)
        for commit in sorted(memory.queued):
            self._show(pull, commit, decided)
            if decided.state != "pending":
                memory.queued.discard(commit)

    def _show(self, pull: Pull, commit: str, shown: gate.Gate) -> None:
        """An account that may not write can still review."""
        try:
            self.forge.set_status(commit, gate.NAME, shown.state, shown.short, pull.url)
        except errors.Forbidden as error:
            self._say("gate_not_set", pull, error=error.message)

    def _say(self, event: str, pull: Pull, **details: object) -> None:
        self._log(
            event, repository=pull.repository, pull=pull.number, head=pull.head[:12], **details
        )
