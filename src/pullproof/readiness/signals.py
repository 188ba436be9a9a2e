"""From a pull request's state to its signals."""

from pullproof.config.policy import StatusPolicy
from pullproof.model.board import Ci, Point, Signals, Verification
from pullproof.model.pull import GATE, PullState, Run
from pullproof.readiness import ai_review, external_review


def read_signals(
    pull_state: PullState, policy: StatusPolicy, me: str | None, verify: Verification | None = None
) -> Signals:
    pull, gaps = pull_state.pull, pull_state.gaps
    insiders = (pull.repository.partition("/")[0], me or "")
    return Signals(
        state=pull.state,
        draft=pull.draft,
        changes_requested_by=None
        if "reviews" in gaps
        else external_review.blockers(pull_state.reviews),
        conflicts=None if pull_state.mergeable is None else not pull_state.mergeable,
        behind=None if "behind" in gaps else pull_state.behind,
        behind_allowed=pull_state.queued or (policy.allow_behind and pull_state.may_be_behind),
        queued=pull_state.queued,
        ci=_ci(pull_state, policy),
        open_threads=None if "threads" in gaps else len(open_threads(pull_state)),
        ai_review=ai_review.judge(pull_state, policy, me),
        external_review=external_review.judge(pull_state, policy.ai_reviewers),
        verify=verify,
        self_authored=pull.author is not None and any(map(pull.author.is_, insiders)),
        requested_reviewers=tuple(
            account.login
            for account in pull.requested_reviewers
            if not (account.is_bot or ai_review.is_ai_reviewer(account, policy.ai_reviewers))
        ),
    )


def open_threads(pull_state: PullState) -> tuple[Point, ...]:
    return tuple(
        external_review.point(thread) for thread in pull_state.threads if not thread.resolved
    )


def _point(run: Run) -> Point:
    return Point(source=run.name, text=run.description if run.name == GATE else "", url=run.url)


def _ci(pull_state: PullState, policy: StatusPolicy) -> Ci:
    """Green only if every check passed, and we know which are required."""
    if "checks" in pull_state.gaps:
        return Ci(state="unknown")
    failing = tuple(_point(run) for run in pull_state.runs if run.state == "failed")
    pending = _awaited(pull_state, policy)
    if failing:
        return Ci(state="failing", failing=failing, pending=pending)
    if pending:
        return Ci(state="pending", pending=pending)
    return Ci(state="unknown" if "rules" in pull_state.gaps else "green")


def _awaited(pull_state: PullState, policy: StatusPolicy) -> tuple[Point, ...]:
    """Checks that are running or have not reported. No checks at all may mean not yet."""
    if not (pull_state.runs or pull_state.missing_runs or policy.no_ci):
        return (Point(source="no checks"),)
    running = (_point(run) for run in pull_state.runs if run.state == "pending")
    missing = (Point(source=name, text="never reported") for name in pull_state.missing_runs)
    return (*running, *missing)
