"""`--post` and the options that go with it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click
from msgspec import Struct
from msgspec.structs import replace

from pullproof.cli import options, output
from pullproof.cli.help import posting_option
from pullproof.model.errors import Error
from pullproof.model.report import Failure, Report
from pullproof.model.subject import Subject
from pullproof.pipeline import Request
from pullproof.render.terminal import inert

if TYPE_CHECKING:
    from pullproof.forges.forge import Forge
    from pullproof.publish.plan import Plan


class Posting(Struct, frozen=True):
    dry_run: bool
    yes: bool
    submit: bool


def _posting(values: options.Values) -> Posting | None:
    post, dry_run, yes, submit = (values.pop(name) for name in ("post", "dry_run", "yes", "submit"))
    if not (post or dry_run):
        if yes or submit:
            raise Error("INVALID_REQUEST", "--yes and --submit are about posting; add --post")
        return None
    if not (dry_run or yes or output.can_ask()):
        message = "--post asks before it writes, and there is no terminal; add --yes or --dry-run"
        raise Error("INVALID_REQUEST", message)
    return Posting(dry_run, yes, submit)


posting_options = options.bundle(
    "posting",
    (
        posting_option("--post", is_flag=True, help="Post the review on the pull request."),
        posting_option("--dry-run", is_flag=True, help="Print what --post would write, on stderr."),
        posting_option("--yes", is_flag=True, help="Post without asking."),
        posting_option("--submit", is_flag=True, help="Send the inline comments; leave no draft."),
    ),
    _posting,
)


def of_a_pull(request: Request) -> Request:
    """What to review when posting: the pull request that is named, or else this branch's."""
    if request.title is not None or request.body is not None:
        message = "a posted review judges the pull request's own text; drop --title and --body"
        raise Error("INVALID_REQUEST", message)
    if request.staged or any(x is not None for x in (request.base, request.head, request.diff)):
        raise Error("INVALID_REQUEST", "only a pull request can be posted on; give its number")
    return replace(request, pull=request.pull or "")


@contextmanager
def forge_of(request: Request, subject: Subject) -> "Iterator[Forge | None]":
    if not subject.pull:
        yield None
        return
    from pullproof.pipeline.pulls import open_pull  # a local review never loads an HTTP client

    with open_pull(request.pull or "", request.root, request.environ) as (forge, _):
        yield forge


def description_was_edited(forge: "Forge", subject: Subject) -> bool:
    from pullproof.publish.posted import read_posted

    assert subject.pull
    try:
        return read_posted(forge, subject.pull.number).description_was_edited(subject)
    except Error:
        return False  # `post` meets the same failure, and reports it with the findings


def with_waivers(forge: "Forge", subject: Subject, report: Report) -> Report:
    from pullproof.publish.posted import read_posted
    from pullproof.publish.waivers import honour_waivers

    assert subject.pull
    try:
        return honour_waivers(report, forge, read_posted(forge, subject.pull.number))
    except Error as error:
        output.print_note(f"waivers in comments were not read: {error.message}")
        return report


def post(forge: "Forge", subject: Subject, report: Report, posting: Posting) -> tuple[Report, bool]:
    """The report as waivers leave it, even if posting fails; and whether it is on the page."""
    from pullproof.publish.posting import publish

    try:
        done = publish(
            forge, subject, report, submit=posting.submit, approve=lambda p: _approve(p, posting)
        )
    except Error as error:
        return replace(report, verdict="error", error=Failure(error.code, error.message)), False
    for note in done.notes:
        output.print_note(note)
    if done.written and done.plan.steps():
        output.print_note(f"done: {', '.join(done.plan.steps())} ({done.url})")
    elif not done.plan.steps():
        output.print_note(f"nothing new to post ({done.url})")
    return done.report, done.written or not done.plan.steps()


def _approve(plan: "Plan", posting: Posting) -> bool:
    if posting.yes and not posting.dry_run:
        return True
    for line in "\n\n".join(_in_full(plan)).split("\n"):
        output.write(inert(line), sys.stderr)
    steps = ", ".join(plan.steps())
    if posting.dry_run:
        output.print_note(f"a dry run; --post would {steps}")
        return False
    return click.confirm(f"{steps.capitalize()}?", err=True)


def _in_full(plan: "Plan") -> Iterator[str]:
    if plan.writes_summary:
        yield f"==> summary\n{plan.summary}"
    for comment in plan.review.comments if plan.review else ():
        yield f"==> {comment.path}:{comment.line}\n{comment.body}"
    for thread in plan.resolve:
        yield f"==> resolve the thread at {thread.path}:{thread.line}"
