"""Carries a plan out, as long as the pull request stays at the head that was reviewed."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from pullproof.forges import errors
from pullproof.forges.forge import Forge
from pullproof.model.errors import Error
from pullproof.model.marker import WITHDRAWN
from pullproof.model.pull import NewReview, Pull
from pullproof.model.report import Report
from pullproof.model.subject import Subject
from pullproof.publish.plan import Plan, make_plan
from pullproof.publish.posted import read_posted
from pullproof.publish.waivers import honour_waivers

_NO_INLINE = (errors.AnchorRejected, errors.PendingReview, errors.BodyTooLong)


class Published(Struct, frozen=True, kw_only=True):
    report: Report  # with the waivers that maintainers gave in comments
    plan: Plan  # once written, less the steps that failed
    written: bool = False
    url: str | None = None  # of the summary
    notes: tuple[str, ...] = ()  # what did not go as planned, for the user


def publish(
    forge: Forge,
    subject: Subject,
    report: Report,
    *,
    submit: bool = False,
    approve: Callable[[Plan], bool] = lambda plan: True,
) -> Published:
    """Bring the pull request of `subject` up to date with `report`. A repeat writes nothing.

    Inline comments are a draft unless `submit`. `approve` sees a plan that has something to do, and
    may decline it. Raises `HeadMoved`, with nothing posted, if the report is of an older head. A
    token that may not write is a note, not an error.
    """
    if not subject.pull or report.subject.pull != subject.pull:
        raise Error("INVALID_REQUEST", "only a pull request's own report can be posted; name one")
    number = subject.pull.number
    posted = read_posted(forge, number)
    report = honour_waivers(report, forge, posted)
    planned = partial(make_plan, report, subject, forge=forge, submit=submit)
    require_unmoved = partial(_require_unmoved, forge, posted.pull, report)
    plan = planned(posted)
    url = plan.replaces.url if plan.replaces else None
    require_unmoved()
    if not (plan.steps() and approve(plan)):
        return Published(report=report, plan=plan, url=url, notes=plan.notes)
    try:
        refusal = None
        if plan.review:
            require_unmoved()
            if refusal := _write_review(forge, number, plan.review, subject):
                plan = planned(posted, refusal=refusal)
        if plan.writes_summary:
            require_unmoved()
            url = _write_summary(forge, number, plan)
        latest = plan
        if plan.review or not plan.replaces:  # another run may have posted the same meanwhile
            latest = planned(read_posted(forge, number), refusal=refusal)
            if latest.duplicate_summaries:
                url = _write_summary(forge, number, latest)
    except errors.Forbidden as error:
        note = f"posting was not allowed: {error.message}"
        return Published(report=report, plan=plan, url=url, notes=(note,))
    plan, left_over = _tidy_up(forge, number, plan, latest)
    return Published(
        report=report, plan=plan, written=True, url=url, notes=(*plan.notes, *left_over)
    )


def _tidy_up(forge: Forge, number: int, plan: Plan, latest: Plan) -> tuple[Plan, list[str]]:
    """Withdraws the duplicates that `latest` knows of, and resolves the threads of fixed findings.

    The review is posted by now, so a failure is only a note. Returns the steps that were done.
    """
    notes = []
    try:
        _withdraw_duplicates(forge, number, latest)
    except errors.ForgeError as error:
        notes.append(f"what was posted twice stays: {error}")
        plan = replace(plan, duplicate_summaries=(), duplicate_reviews=())
    for done, thread in enumerate(plan.resolve):
        try:
            forge.resolve_thread(number, thread.id)
        except errors.ForgeError as error:
            notes.append(f"the threads of fixed findings stay open: {error}")
            return replace(plan, resolve=plan.resolve[:done]), notes
    return plan, notes


def _require_unmoved(forge: Forge, before: Pull, report: Report) -> None:
    pull = forge.pull(before.number)
    if pull.head != report.subject.head:
        moved = f"moved to {pull.head[:12]}"
    elif pull.base_branch != before.base_branch:
        moved = "got another base"
    else:
        return
    message = f"{pull.url} {moved} during the review, so the review was not posted: run again"
    raise errors.HeadMoved(message)


def _write_review(forge: Forge, number: int, review: NewReview, subject: Subject) -> str | None:
    """Returns why the forge would not take it, if so."""
    try:
        forge.create_review(number, review, subject.change)
    except _NO_INLINE as error:
        return f"Inline comments were left out, so their findings are only here: {error}"
    return None


def _write_summary(forge: Forge, number: int, plan: Plan) -> str:
    if plan.replaces:
        return forge.update_comment(number, plan.replaces.id, plan.summary).url
    return forge.create_comment(number, plan.summary).url


def _withdraw_duplicates(forge: Forge, number: int, plan: Plan) -> None:
    for comment in plan.duplicate_summaries:
        forge.update_comment(number, comment.id, WITHDRAWN)
    for duplicate, kept in plan.duplicate_reviews:
        forge.withdraw_review(number, duplicate, kept)
