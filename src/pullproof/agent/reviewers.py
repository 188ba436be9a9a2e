"""Who gives the verdict: the free checks, a model review, or the operator's own command."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from pullproof.agent.moves import Decision, Record
from pullproof.diff.write import unified
from pullproof.forges.anchors import anchor
from pullproof.forges.forge import Forge
from pullproof.llm.program import Program
from pullproof.model.errors import Error
from pullproof.model.pull import InlineComment
from pullproof.model.report import Finding, Report
from pullproof.model.subject import Subject
from pullproof.pipeline import Settings, context_for, run
from pullproof.pipeline.review import Model, review
from pullproof.prove.options import Options
from pullproof.publish import inline
from pullproof.publish.posted import read_posted
from pullproof.publish.waivers import honour_waivers
from pullproof.render import markdown
from pullproof.render.json import dumps
from pullproof.render.json.v1 import public_report
from pullproof.render.markup import code, paragraphs

_RESERVED_LENGTH = 12_000  # of a review's body: its opening, the earlier requests, the marker
_MAX_REQUESTS = 40
_MAX_LINES = 50


class ReviewRequest(Struct, frozen=True, kw_only=True):
    subject: Subject
    round: int = 0
    earlier: Sequence[Record] = ()
    description_edited: bool = False


class ReviewResult(Struct, frozen=True, kw_only=True):
    decision: Decision
    text: str  # Markdown that is safe to post
    comments: tuple[InlineComment, ...] = ()
    requests: dict[str, str] = {}  # what blocks: each finding's subject, by its id
    about_description: frozenset[str] = frozenset()  # those ids that fault the description
    is_free: bool = False  # nothing but the free checks decided it
    is_complete: bool = False  # all was checked, and `requests` is all that blocks


Reviewer = Callable[[Forge, ReviewRequest], ReviewResult]


def checks(settings: Settings) -> Reviewer:
    def answer(forge: Forge, request: ReviewRequest) -> ReviewResult:
        found = _from_report(forge, request, run(request.subject, settings))
        return msgspec.structs.replace(found, is_free=True)

    return answer


def model(settings: Settings, chosen: Model | None, running: Options | None = None) -> Reviewer:
    """A model's review. With `running` the change is run too, by the target branch's commands."""

    def answer(forge: Forge, request: ReviewRequest) -> ReviewResult:
        context = context_for(request.subject, settings)
        commands = context.policy.prove.run
        report = review(
            request.subject,
            chosen,
            settings,
            context=context,
            running=running and msgspec.structs.replace(running, commands=commands),
            forge=forge,
            description_edited=request.description_edited,
            earlier=[record.text for record in request.earlier],
        )
        return _from_report(forge, request, report)

    return answer


def _max_length(forge: Forge) -> int:
    return min(forge.max_body, 65_000) - _RESERVED_LENGTH


def _with_waivers(forge: Forge, subject: Subject, report: Report) -> Report:
    if report.error:
        raise Error(report.error.code, report.error.message)
    if subject.pull is None or report.verdict != "fail":
        return report
    return honour_waivers(report, forge, read_posted(forge, subject.pull.number))


def _from_report(forge: Forge, request: ReviewRequest, report: Report) -> ReviewResult:
    report = _with_waivers(forge, request.subject, report)
    blocking = [finding for finding in report.findings if finding.blocks]
    partial = _is_partial(report)
    unblocked: Decision = "incomplete" if partial else "approve"
    fresh = _not_yet_said(report, request)
    positions = inline.by_position(fresh, request.subject.change)
    page = markdown.Page(limit=_max_length(forge), file_url=forge.file_url, decided=True)
    return ReviewResult(
        decision="changes" if blocking else unblocked,
        text=markdown.summary(report, page),
        comments=tuple(
            inline.comment(position, found, report, forge) for position, found in positions.items()
        ),
        requests=_requests(blocking),
        about_description=frozenset(finding.id for finding in blocking if finding.path is None),
        is_complete=not partial and len(blocking) <= _MAX_REQUESTS,
    )


def _is_partial(report: Report) -> bool:
    """Co-change is only a hint, so a history that could not be read withholds no approval."""
    return any(check.status == "incomplete" and check.name != "cochange" for check in report.checks)


def _not_yet_said(report: Report, request: ReviewRequest) -> Report:
    """After the first round, only new errors get an inline comment."""
    if not request.earlier:
        return report
    said = {id_ for record in request.earlier for id_ in record.marker.requests}
    new = tuple(finding for finding in report.findings if finding.blocks and finding.id not in said)
    return msgspec.structs.replace(report, findings=new)


def _requests(errors: list[Finding]) -> dict[str, str]:
    """What the marker records of each, by id, so that a later round knows what was asked."""
    return {
        error.id: f"{error.subject} in {error.path or 'the description'}"[:120]
        for error in errors[:_MAX_REQUESTS]
    }


class _Line(Struct):
    path: str
    line: int
    body: str


class _Reply(Struct):
    verdict: Literal["approve", "changes"]
    body: str = ""
    lines: tuple[_Line, ...] = ()


def command(settings: Settings, program: Program) -> Reviewer:
    def answer(forge: Forge, request: ReviewRequest) -> ReviewResult:
        report = _with_waivers(forge, request.subject, run(request.subject, settings))
        output = program.run(dumps(_question(request, report), indent=0).encode())
        try:
            reply = msgspec.json.decode(output.decode("utf-8-sig", "replace"), type=_Reply)
        except (msgspec.MsgspecError, RecursionError) as error:
            message = (
                f"{program.name} did not answer with a verdict, body and lines in JSON: {error}"
            )
            raise Error("REVIEWER_FAILED", message) from None
        return _from_reply(reply, report, request.subject, forge)

    return answer


def _question(request: ReviewRequest, report: Report) -> Mapping[str, object]:
    subject, described = request.subject, request.subject.description
    earlier = ((record.marker, record.text) for record in request.earlier)
    return {
        "title": described.title if described else "",
        "body": described.body if described else "",
        "head": {"commit": subject.head_commit},
        "base": {"commit": subject.base_commit},
        "diff": unified(subject.change),
        "round": request.round,
        "earlier": [{"verdict": m.decision, "body": text, "commit": m.head} for m, text in earlier],
        "report": public_report(report),
    }


def _from_reply(reply: _Reply, report: Report, subject: Subject, forge: Forge) -> ReviewResult:
    remarks = [
        InlineComment(x.path, x.line, paragraphs(x.body, 4000) or "…")
        for x in reply.lines[:_MAX_LINES]
    ]
    placed = [remark for remark in remarks if anchor(remark, subject.change)]
    strays = [f"{code(f'{r.path}:{r.line}')}: {r.body}" for r in remarks if r not in placed]
    text = "\n\n".join([paragraphs(reply.body, 16_000), *strays])
    return ReviewResult(
        decision=reply.verdict,
        text=text[: _max_length(forge)].strip(),
        comments=tuple(placed),
        # What the command saw and let pass is not held against a later head.
        requests={f.id: "" for f in report.findings[:_MAX_REQUESTS] if f.blocks},
    )
