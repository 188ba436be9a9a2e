"""Whatever happens to a pull request, in whatever order, the agent keeps its promises."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from msgspec.structs import replace

from pullproof.agent.follower import Follower, Orders
from pullproof.agent.moves import records_in
from pullproof.agent.reviewers import Answer
from pullproof.model.change import Change, FileChange, Hunk
from pullproof.model.errors import Error
from pullproof.model.pull import Account, Pull, Review, Run
from pullproof.model.subject import Description, Subject

ROUNDS = 3
SMALL = st.integers(0, 3)


class Killed(BaseException):
    pass


class OnePull:
    """A forge that holds one pull request, and may list a new review late."""

    login = "bot"

    def __init__(self):
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self.contents = {"h0": 0}  # each head's own change
        self.written, self.unlisted, self.statuses = [], [], {}
        self.lags = self.dies_after_writing = False
        self.current = Pull(
            repository="acme/shop", number=1, url="", title="", body="0", author=Account("ana"),
            state="open", draft=False, head="h0", head_branch="", head_repository=None, base=None,
            base_branch="main", requested_reviewers=(Account("bot"),),
        )  # fmt: skip

    def push(self, content):
        head = f"h{len(self.contents)}"
        self.contents[head] = content
        self.current = replace(self.current, head=head)

    def add(self, login, state, body, commit):
        self.now += timedelta(seconds=1)
        review = Review(
            id=str(len(self.written)),
            author=Account(login),
            state=state,
            body=body,
            commit=commit,
            submitted_at=self.now,
            url="",
        )
        self.written.append(review)
        return review

    def pull(self, number):
        return self.current

    def permission(self, login):
        return "read" if login == "visitor" else "write"

    def reviews(self, number):
        return [review for review in self.written if review not in self.unlisted]

    def runs(self, commit):
        return [self.statuses[commit]] if commit in self.statuses else []

    def set_status(self, commit, name, state, description, url):
        self.statuses[commit] = Run(
            name=name, state=state, description=description, started_at=self.now
        )

    def create_review(self, number, new, change):
        review = self.add("bot", new.state, new.body, new.commit)
        self.unlisted += [review] * self.lags
        if self.dies_after_writing:
            raise Killed
        return review

    def subject(self, pull):
        line = len(self.contents)  # the same change falls elsewhere after every push
        hunk = Hunk(line, 0, line + 1, 1, (f"+{self.contents[pull.head]}",))
        change = Change((FileChange("a", "a", "modified", (hunk,)),))
        return pull, Subject(
            change, None, None, "base", pull.head, Description("", pull.body, "pull")
        )


class AnyHistory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.forge = OnePull()
        self.approved = set()  # the changes that the reviewer read and approved
        self.restart()

    def review(self, forge, brief):
        head = brief.subject.head_commit
        assert all(record.marker.move == "round" for record in brief.earlier)
        if self.meanwhile == "fails":
            raise Error("REVIEWER_FAILED", "out of credit")
        if self.meanwhile == "is pushed to":
            self.meanwhile = None
            forge.push(9)
        if self.verdict == "approve":
            self.approved.add(forge.contents[head])
        return Answer(decision=self.verdict, text="")

    def free_checks(self, forge, brief):
        false = frozenset({"claim"} if brief.subject.description.body == "3" else ())
        return Answer(
            decision="changes" if false else "approve",
            text="",
            requests=dict.fromkeys(false, "a"),
            about_description=false,
        )

    @rule()
    def restart(self):
        orders = Orders(
            reviewer=self.review,
            free_checks=self.free_checks,
            rounds=ROUNDS,
            formal=True,
            clock=lambda: self.forge.now,
        )
        self.agent = Follower(self.forge, self.forge.subject, orders, lambda *_, **__: None)
        self.restarted = True

    def settle(self):
        """A forge lags by seconds. People are slower than that, and than a restart."""
        if self.restarted and self.forge.unlisted:
            self.time_passes()

    @rule(content=SMALL)
    def push(self, content):
        self.settle()
        self.forge.push(content)

    @rule()
    def merge_the_base(self):
        self.push(self.forge.contents[self.forge.current.head])

    @rule(body=SMALL)
    def edit(self, body):
        self.settle()
        self.forge.current = replace(self.forge.current, body=str(body))

    @rule(login=st.sampled_from(["ana", "bo", "visitor"]))
    def approve(self, login):
        self.forge.add(login, "approved", "", self.forge.current.head)

    @rule()
    def time_passes(self):
        self.forge.now += timedelta(minutes=5)
        self.forge.unlisted, self.restarted = [], False

    @rule(
        events=st.integers(1, 2),
        verdict=st.sampled_from(["approve", "changes", "incomplete"]),
        meanwhile=st.sampled_from([None, None, "fails", "is pushed to", "lags", "is killed"]),
    )
    def event_arrives(self, events, verdict, meanwhile):
        """An event that is lost is simply a change with no sweep after it."""
        self.verdict, self.meanwhile = verdict, meanwhile
        self.forge.lags = meanwhile in ("lags", "is killed")
        self.forge.dies_after_writing = meanwhile == "is killed"
        stale = self.forge.current
        for _ in range(events):
            try:
                self.agent.follow(stale)
            except Killed:
                self.restart()

    @property
    def markers(self):
        return [record.marker for record in records_in(self.forge.written, "bot")]

    @invariant()
    def no_reading_is_reviewed_twice(self):
        readings = Counter((m.head, m.description) for m in self.markers if m.decision)
        assert max(readings.values(), default=1) == 1

    @invariant()
    def the_rounds_hold_and_their_end_is_said_once(self):
        moves = Counter(marker.move for marker in self.markers)
        assert moves["round"] <= ROUNDS and moves["stop"] <= (moves["round"] == ROUNDS)

    @invariant()
    def nothing_unread_is_approved(self):
        own = (r for r in self.forge.written if r.author.login == "bot" and r.state == "approved")
        assert {self.forge.contents[review.commit] for review in own} <= self.approved

    @invariant()
    def the_gate_passes_only_on_an_approval(self):
        for head, status in self.forge.statuses.items():
            approvers = {
                r.author.login
                for r in self.forge.written
                if (r.commit, r.state) == (head, "approved")
            }
            assert status.state != "passed" or approvers & {"bot", "bo"}


TestAnyHistory = AnyHistory.TestCase
TestAnyHistory.settings = settings(max_examples=150, stateful_step_count=40)
