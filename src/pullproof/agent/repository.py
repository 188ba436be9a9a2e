"""The agent for one repository: it reviews the pull requests and sets their gate.

Posted reviews are the state. Memory is only a cache.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from pullproof.agent import drafts, gate
from pullproof.agent.drafts import ReviewDraft
from pullproof.agent.log import Log
from pullproof.agent.moves import (
    Move,
    PullRevision,
    Record,
    current_verdict,
    duplicates_in,
    next_move,
    records_in,
    rounds_in,
    waivable,
    with_known_bases,
)
from pullproof.agent.reviewers import Reviewer, ReviewRequest
from pullproof.agent.rivals import duplicate_note
from pullproof.diff.fingerprint import change_print
from pullproof.forges import errors
from pullproof.forges.forge import ATTEMPTS, Forge
from pullproof.model.errors import Error
from pullproof.model.pull import NewReview, Pull, Review, Run
from pullproof.model.subject import Subject
from pullproof.publish.posted import read_posted
from pullproof.publish.waivers import waived_ids

ReadPull = Callable[[Pull], tuple[Pull, Subject]]

_POSTING = gate.Gate("pending", "posting a review")
_FIRST_BACKOFF, _LONGEST_BACKOFF = timedelta(minutes=1), timedelta(hours=1)
_STATES: dict[str | None, Literal["approved", "changes_requested", "commented"]] = {
    "approve": "approved",
    "changes": "changes_requested",
}


class AgentConfig(Struct, frozen=True, kw_only=True):
    reviewer: Reviewer
    free_checks: Reviewer
    allow: tuple[str, ...] = ()  # without any, those who may write to the repository
    everything: bool = False
    rounds: int = 3
    formal: bool = False
    gate_timeout: timedelta = gate.DEFAULT_TIMEOUT
    settle: timedelta = timedelta(seconds=60)  # how long a forge may take to list a new review
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)


class _PullCache(Struct):
    written: list[Review] = field(default_factory=list)
    skipped: PullRevision | None = None  # needs no review
    failed: PullRevision | None = None
    failures: int = 0
    retry_at: datetime | None = None
    queued: set[str] = field(default_factory=set)  # merge-queue commits that wait for the gate
    changes: dict[object, str] = field(default_factory=dict)  # by head and base


class RepositoryAgent:
    def __init__(self, forge: Forge, read: ReadPull, config: AgentConfig, log: Log) -> None:
        self.forge, self._read, self._config, self._write_log = forge, read, config, log
        self._caches: dict[int, _PullCache] = {}
        self._listed: list[Pull] | None = None

    def open_pulls(self) -> list[Pull]:
        pulls = self._listed = self.forge.open_pulls()
        self._caches = {p.number: self._caches[p.number] for p in pulls if p.number in self._caches}
        return pulls

    def note_queued(self, number: int, commit: str) -> None:
        self._cache(number).queued.add(commit)

    def _cache(self, number: int) -> _PullCache:
        return self._caches.setdefault(number, _PullCache())

    def follow(self, pull: Pull, *, asked: bool = False) -> bool:
        """Do what is due, and say whether all went well. `asked` stands for a review request."""
        cache = self._cache(pull.number)
        try:
            for _ in range(ATTEMPTS):
                if (moved := self._step(pull, cache, asked)) is None:
                    break
                self._log("moved", moved)
                pull = moved
        except Error as error:
            self._log("failed", pull, code=error.code, error=error.message)
            return False
        return cache.failed != PullRevision.of(pull)

    def _step(self, pull: Pull, cache: _PullCache, asked: bool) -> Pull | None:
        """Returns the pull request as it is now, if it changed while it was being read."""
        if pull.state != "open":
            return None
        reviews = self.forge.reviews(pull.number)
        self._withdraw_duplicates(pull, reviews)
        records = self._records(pull, reviews)
        runs = self.forge.visible_runs(pull)
        if asked or records or self._is_wanted(pull):
            return self._make_next_move(pull, cache, records, runs)
        status = gate.status_in(runs)
        if status and status.state == "passed":  # by another pull request at this commit
            self._update_gate(pull, cache, runs)
        return None

    def _is_wanted(self, pull: Pull) -> bool:
        is_requested = any(who.is_(self.forge.login) for who in pull.requested_reviewers)
        return is_requested or (self._config.everything and not pull.draft)

    def _make_next_move(
        self, pull: Pull, cache: _PullCache, records: list[Record], runs: Sequence[Run]
    ) -> Pull | None:
        """Reviews if that is due, then sets the gate. Returns what `_step` does."""
        revision = PullRevision.of(pull)
        verdict = current_verdict(records, revision)
        waived = self._waived(pull, [verdict] if verdict else [])
        move = next_move(revision, records, self._config.rounds, waived)
        if move != "wait" and self._may_be_posted(gate.status_in(runs)):
            return None
        written = len(cache.written)
        if move != "wait" and self._is_due(revision, cache) and self._is_allowed(pull, cache):
            if move == "look":
                self._update_gate(pull, cache, runs)
            if moved := self._act_or_back_off(pull, records, cache):
                return moved
            runs = self.forge.visible_runs(pull)
        self._update_gate(pull, cache, runs, just_posted=len(cache.written) > written)
        return None

    def _act_or_back_off(self, pull: Pull, records: list[Record], cache: _PullCache) -> Pull | None:
        try:
            return self._act(pull, records, cache)
        except errors.WriteUncertain:
            raise  # the status goes on saying that a review may be on its way
        except Error as error:
            self._back_off(pull, cache, error)
            return None

    def _records(self, pull: Pull, reviews: Sequence[Review]) -> list[Record]:
        """With those that this process wrote and the forge does not list yet."""
        cache, listed = self._cache(pull.number), {review.id for review in reviews}
        unlisted = [review for review in cache.written if review.id not in listed]
        records = records_in([*reviews, *unlisted], self.forge.login)
        return with_known_bases(records, pull, lambda: self._read_change(pull))

    def _read_change(self, pull: Pull) -> str | None:
        """None if the diff cannot be read, so that no earlier verdict passes for its own."""
        cache, key = self._cache(pull.number), (pull.head, pull.base_branch, pull.base)
        if key not in cache.changes:
            try:
                subject = self._read(pull)[1]
            except Error:
                return None
            cache.changes = {key: change_print(subject.change, subject.head)}
        return cache.changes.get(key)

    def _waived(self, pull: Pull, records: Sequence[Record]) -> set[str]:
        if not (requested := {id_ for record in records for id_ in waivable(record)}):
            return set()
        try:
            return waived_ids(requested, self.forge, read_posted(self.forge, pull.number))
        except errors.ForgeError as error:  # the gate must be set all the same
            self._log("waivers_not_read", pull, error=error.message)
            return set()

    def _withdraw_duplicates(self, pull: Pull, reviews: Sequence[Review]) -> None:
        """Two runs at once, or a write that seemed to fail, can post one review twice."""
        for duplicate, kept in duplicates_in(reviews, self.forge.login):
            try:
                self.forge.withdraw_review(pull.number, duplicate, kept)
            except errors.ForgeError as error:
                self._log("not_withdrawn", pull, url=duplicate.url, error=error.message)
            else:
                self._log("withdrawn", pull, url=duplicate.url)

    def _may_be_posted(self, status: Run | None) -> bool:
        """Another process, or this one before a restart, may have a review that is not listed."""
        if not (status and status.started_at and _POSTING.is_shown_by(status)):
            return False
        return self._config.clock() - status.started_at < self._config.settle

    def _is_due(self, revision: PullRevision, cache: _PullCache) -> bool:
        if cache.failed == revision and cache.retry_at and self._config.clock() < cache.retry_at:
            return False
        return cache.skipped != revision

    def _is_allowed(self, pull: Pull, cache: _PullCache) -> bool:
        author, allow = pull.author, self._config.allow
        if allow:
            allowed = "*" in allow or (author is not None and any(map(author.is_, allow)))
        else:
            allowed = author is not None and self.forge.may_write(author.login)
        if not allowed:
            cache.skipped = PullRevision.of(pull)
            self._log("refused", pull, reason="its author is not allowed")
        return allowed

    def _back_off(self, pull: Pull, cache: _PullCache, error: Error) -> None:
        """The first retry comes with the next sweep; each later one waits twice as long."""
        revision = PullRevision.of(pull)
        cache.failures = cache.failures + 1 if cache.failed == revision else 1
        cache.failed, cache.retry_at = revision, self._config.clock()
        if cache.failures > 1:
            cache.retry_at += min(
                _FIRST_BACKOFF * 2 ** min(cache.failures - 2, 10), _LONGEST_BACKOFF
            )
        self._log("failed", pull, code=error.code, error=error.message, failures=cache.failures)

    # Reviewing

    def _act(self, pull: Pull, records: Sequence[Record], cache: _PullCache) -> Pull | None:
        current, subject = self._read(pull)
        if PullRevision.of(current) != PullRevision.of(pull):
            return current
        revision = PullRevision.of(pull, change_print(subject.change, subject.head))
        waived = self._waived(pull, records)
        move = next_move(revision, records, self._config.rounds, waived)
        draft = self._draft(move, revision, subject, records, waived)
        if draft and move == "round" and not rounds_in(records):
            note = duplicate_note(pull, subject, self._listed or (), self._read)
            draft = replace(draft, text=f"{draft.text}\n\n{note}") if note else draft
        current = self.forge.pull(pull.number)
        if PullRevision.of(current) != PullRevision.of(pull) or current.state != "open":
            return current
        cache.failed = None
        if draft is None:
            cache.skipped = PullRevision.of(pull)
            return None
        latest = self._records(pull, self.forge.reviews(pull.number))
        status = gate.status_in(self.forge.visible_runs(pull))
        if len(latest) > len(records) or self._may_be_posted(status):
            return current  # another process got there first
        self._post(pull, subject, draft, cache)
        self._withdraw_duplicates(pull, self.forge.reviews(pull.number))
        return None

    def _draft(
        self,
        move: Move,
        revision: PullRevision,
        subject: Subject,
        records: Sequence[Record],
        waived: set[str],
    ) -> ReviewDraft | None:
        config, earlier = self._config, rounds_in(records)
        verdict = current_verdict(records, revision)
        if move == "round":
            edited = bool(earlier) and earlier[-1].marker.change == revision.change
            request = ReviewRequest(
                subject=subject, round=len(earlier) + 1, earlier=earlier, description_edited=edited
            )
            answer = config.reviewer(self.forge, request)
            return drafts.round_draft(revision, answer, earlier, config.rounds)
        if move == "stop":
            return drafts.stop_draft(revision, config.rounds)
        if move == "wait":
            return None
        free = config.free_checks(self.forge, ReviewRequest(subject=subject, earlier=earlier))
        if verdict and move == "waive":
            alike = [r for r in (*earlier, verdict) if r.marker.change == verdict.marker.change]
            last = (rounds_in(alike) or alike)[-1]
            return drafts.waived_draft(revision, free, verdict.marker, last.marker, waived)
        if verdict:
            return drafts.recheck_draft(revision, free, verdict.marker)
        return drafts.carried_draft(revision, free, earlier[-1].marker, waived)

    def _post(self, pull: Pull, subject: Subject, draft: ReviewDraft, cache: _PullCache) -> None:
        marker = replace(draft.marker, base_commit=pull.base)
        state = _STATES.get(marker.decision, "commented") if self._config.formal else "commented"
        body = f"{draft.text}\n\n{marker.line()}"
        review = NewReview(commit=pull.head, state=state, body=body, comments=draft.comments)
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
        cache.written.append(posted)
        cache.skipped = None
        self._log("reviewed", pull, move=marker.move, decision=marker.decision, url=posted.url)

    # The gate

    def _update_gate(
        self, pull: Pull, cache: _PullCache, runs: Sequence[Run], just_posted: bool = False
    ) -> None:
        now, timeout, status = self._config.clock(), self._config.gate_timeout, gate.status_in(runs)
        inputs = gate.GateInputs(
            forge=self.forge,
            reviewer=self.forge.login,
            read_records=self._records,
            deadline=gate.deadline_of(runs, timeout, now),
            timeout=timeout,
            now=now,
        )
        others = [other for other in self._listed or () if other.number != pull.number]
        decided = gate.decide(inputs, pull, others)
        is_new_pass = decided.state == "passed" and not decided.is_shown_by(status)
        if is_new_pass or self._listed is None:  # the sweep's list is too old to pass a commit by
            self._listed = self.forge.open_pulls()
            decided = gate.decide(inputs, pull, self._listed)
        is_posting = self._may_be_posted(status) and not just_posted
        if not (decided.is_shown_by(status) or (is_posting and decided.state == "pending")):
            self._show(pull, pull.head, decided)
            self._log("gate", pull, state=decided.state, reason=decided.reason)
        for commit in sorted(cache.queued):
            self._show(pull, commit, decided)
            if decided.state != "pending":
                cache.queued.discard(commit)

    def _show(self, pull: Pull, commit: str, shown: gate.Gate) -> None:
        """An account that may not write can still review."""
        try:
            gate.show(self.forge, pull, commit, shown)
        except errors.Forbidden as error:
            self._log("gate_not_set", pull, error=error.message)

    def _log(self, event: str, pull: Pull, **details: object) -> None:
        where = {"repository": pull.repository, "pull": pull.number, "head": pull.head[:12]}
        self._write_log(event, **where, **details)
