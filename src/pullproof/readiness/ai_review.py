"""What the AI reviewers that write comments, ours included, say of this head."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import replace

from pullproof.config.policy import StatusPolicy
from pullproof.model.board import AiReview, AiState, Point
from pullproof.model.marker import Marker, read_marker
from pullproof.model.pull import GATE, Account, PullState
from pullproof.readiness import prose

_NOTICE = re.compile(
    r"claude review (dispatched|skipped|did not finish)|spend limit|\[pr preview action\]"
    r"|\*\*cost:\*\*",
    re.IGNORECASE,
)
_REVIEW = re.compile(r"\*\*claude finished|### verdict|verdict:|code review|🤖", re.IGNORECASE)
_LOGIN = re.compile(r"@([^\s,;]+)")
# Of several reviewers the first state here speaks: one's praise never hides another's findings.
_PRECEDENCE: tuple[AiState, ...] = ("open", "stale", "clean", "unverified")


class _Post(Struct, frozen=True):
    """A comment or a review. `commit` is known exactly for a review, or from our marker."""

    author: Account
    body: str
    at: datetime
    url: str
    commit: str | None
    marker: Marker | None
    formal: str = ""


def is_ai_reviewer(account: Account, logins: Sequence[str]) -> bool:
    """A pattern with `*` matches only bots: a person may well be called Claudette."""
    name = account.login.lower().removesuffix("[bot]")
    for login in (login.lower().removeprefix("@") for login in logins):
        needs_bot = "*" in login or login.endswith("[bot]")
        if fnmatchcase(name, login.removesuffix("[bot]")) and (account.is_bot or not needs_bot):
            return True
    return False


def judge(pull_state: PullState, policy: StatusPolicy, me: str | None) -> AiReview:
    if "comments" in pull_state.gaps or "reviews" in pull_state.gaps:
        return AiReview(state="unknown")
    reviewers: dict[tuple[str, bool], list[_Post]] = {}
    for post in sorted(_reviews(pull_state, policy, me), key=lambda post: post.at):
        reviewers.setdefault((post.author.login, bool(post.marker)), []).append(post)
    if not reviewers:
        logins = ", ".join(policy.ai_reviewers) or "nobody"
        return AiReview(state="none", note=f"no comment matches the AI logins: {logins}")
    verdicts = [_latest(rounds, pull_state) for rounds in reviewers.values()]
    worst = min(verdicts, key=lambda verdict: _PRECEDENCE.index(verdict.state))
    if _is_running(pull_state, policy):
        return AiReview(state="in_flight", by=worst.by, url=worst.url, round=worst.round)
    return _joined([verdict for verdict in verdicts if verdict.state == worst.state])


def _joined(alike: Sequence[AiReview]) -> AiReview:
    """The verdicts of several reviewers that are in one state, as one."""
    return replace(
        alike[0],
        by=tuple(dict.fromkeys(login for verdict in alike for login in verdict.by)),
        open=sum(verdict.open for verdict in alike),
        findings=tuple(finding for verdict in alike for finding in verdict.findings),
    )


def _is_running(pull_state: PullState, policy: StatusPolicy) -> bool:
    pending = [run.name.lower() for run in pull_state.runs if run.state == "pending"]
    return any(fnmatchcase(name, check.lower()) for name in pending for check in policy.ai_checks)


def _reviews(pull_state: PullState, policy: StatusPolicy, me: str | None) -> Iterator[_Post]:
    """The posts that are an AI's review. Anyone can paste our marker, so its author counts too."""
    ours = (me or "", _agent(pull_state))
    for post in _posts(pull_state):
        is_listed = is_ai_reviewer(post.author, policy.ai_reviewers)
        if post.marker is None:
            if is_listed and not _is_notice(post.body):
                yield post
        elif post.marker.verdict and (is_listed or any(map(post.author.is_, ours))):
            yield replace(post, commit=post.marker.head)


def _posts(pull_state: PullState) -> Iterator[_Post]:
    """Every comment, and every review that is sent and says something."""
    for c in pull_state.comments:
        if c.author:
            yield _Post(c.author, c.body, c.written_at, c.url, None, read_marker(c.body))
    for r in pull_state.reviews:
        is_empty = r.state == "commented" and not r.body
        if r.author and r.submitted_at and r.state not in ("pending", "dismissed") and not is_empty:
            yield _Post(
                r.author, r.body, r.submitted_at, r.url, r.commit, read_marker(r.body), r.state
            )


def _is_notice(body: str) -> bool:
    """Such as "review skipped", or a bill."""
    return bool(_NOTICE.search(body[:200])) and not _REVIEW.search(body)


def _agent(pull_state: PullState) -> str:
    """The account that the gate names last. Only someone who may write can set that status."""
    gates = (run.description for run in pull_state.runs if run.name == GATE)
    logins = _LOGIN.findall(next(gates, ""))
    return logins[-1] if logins else ""


def _latest(rounds: Sequence[_Post], pull_state: PullState) -> AiReview:
    """The last round's verdict; but one that gives none does not clear earlier findings."""
    verdicts = [_verdict(post, pull_state) for post in rounds]
    last = verdicts[-1]
    if last.state == "stale" and (marker := rounds[-1].marker) and marker.kind == "agent":
        # The agent does not repeat itself when a pull request returns to an earlier head or base.
        last = next((verdict for verdict in reversed(verdicts) if verdict.state != "stale"), last)
    if last.state == "unverified":
        decided = [verdict for verdict in verdicts if verdict.state in ("open", "clean")]
        last = decided[-1] if decided and decided[-1].state == "open" else last
    return replace(last, round=len(rounds))


def _verdict(post: _Post, pull_state: PullState) -> AiReview:
    verdict = AiReview(state="unverified", by=(post.author.login,), url=post.url)
    named = [post.commit] if post.commit else prose.named_commits(post.body)
    if why := _why_stale(post, named, pull_state):
        return replace(verdict, state="stale", note=why)
    clean, count, texts = _findings_in(post)
    points = tuple(Point(source=post.author.login, text=text, url=post.url) for text in texts)
    if not named:
        return replace(verdict, findings=points, note="it names no commit")
    if count:
        return replace(verdict, state="open", open=count, findings=points)
    if clean:
        return replace(verdict, state="clean")
    return replace(verdict, note="it gives no verdict")


def _why_stale(post: _Post, named: Sequence[str], pull_state: PullState) -> str | None:
    """Why a post that names these commits does not speak of the pull request as it is now."""
    # A commit's date is its author's clock, so a commit that is known exactly outranks it.
    if not post.commit and pull_state.committed_at and post.at < pull_state.committed_at:
        return "it was written before the head commit"
    if named and not any(map(pull_state.pull.head.startswith, named)):
        return f"it is about commit {named[0][:7]}"
    if post.marker and post.marker.base not in (None, pull_state.pull.base_branch):
        return "it is about another base branch"
    return None


def _findings_in(post: _Post) -> tuple[bool, int, tuple[str, ...]]:
    """Whether it is clean, how many findings it has, and their words."""
    if marker := post.marker:
        count = max(marker.open, 1) if marker.verdict == "fail" else marker.open
        named = tuple(f"{what} [{id_}]" for id_, what in marker.requests.items() if what)
        return marker.verdict == "pass", count, (named or ("see its review",)) if count else ()
    parsed = prose.read(post.body)
    texts = parsed.findings or (
        ("changes requested",) if post.formal == "changes_requested" else ()
    )
    return parsed.approves(post.formal), len(texts), texts
