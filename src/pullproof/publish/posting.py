"""Carries a plan out, as long as the pull request stays at the head that was reviewed."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct

from pullproof.forges import errors
from pullproof.forges.forge import Forge
from pullproof.model.errors import Error
from pullproof.model.report import Report
from pullproof.model.subject import Subject
from pullproof.publish.plan import Plan, make_plan
from pullproof.publish.posted import read_posted
from pullproof.publish.waivers import honour_waivers

_NO_INLINE = (errors.AnchorRejected, errors.PendingReview, errors.BodyTooLong)


class Published(Struct, frozen=True, kw_only=True):
    report: Report  # with the waivers that maintainers gave in comments
    plan: Plan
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
    planned = partial(make_plan, report, subject, posted, forge, submit=submit)
    plan = planned()
    url = plan.replaces.url if plan.replaces else None
    _require_head(forge, number, report)
    if not (plan.steps() and approve(plan)):
        return Published(report=report, plan=plan, url=url, notes=plan.notes)
    try:
        if refusal := _write_review(forge, number, plan, report, subject):
            plan = planned(refusal=refusal)
        url = _write_summary(forge, number, plan, report) or url
    except errors.Forbidden as error:
        note = f"posting was not allowed: {error.message}"
        return Published(report=report, plan=plan, url=url, notes=(note,))
    notes = (*plan.notes, *_resolve(forge, number, plan))
    return Published(report=report, plan=plan, written=True, url=url, notes=notes)


def _require_head(forge: Forge, number: int, report: Report) -> None:
    pull = forge.pull(number)
    if pull.head != report.subject.head:
        raise errors.HeadMoved(
            f"{pull.url} moved to {pull.head[:12]} during the review, "
            "so the review was not posted: run again"
        )


def _write_review(
    forge: Forge, number: int, plan: Plan, report: Report, subject: Subject
) -> str | None:
    """Returns why the forge would not take it, if so."""
    if plan.review:
        _require_head(forge, number, report)
        try:
            forge.create_review(number, plan.review, subject.change)
        except _NO_INLINE as error:
            return f"Inline comments were left out, so their findings are only here: {error}"
    return None


def _write_summary(forge: Forge, number: int, plan: Plan, report: Report) -> str | None:
    if not plan.writes_summary:
        return None
    _require_head(forge, number, report)
    if plan.replaces:
        return forge.update_comment(number, plan.replaces.id, plan.summary).url
    return forge.create_comment(number, plan.summary).url


def _resolve(forge: Forge, number: int, plan: Plan) -> list[str]:
    try:
        for thread in plan.resolve:
            forge.resolve_thread(number, thread.id)
    except errors.ForgeError as error:
        return [f"the threads of fixed findings stay open: {error}"]
    return []
