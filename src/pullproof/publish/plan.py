"""From a report and what is already posted to what must be written. Nothing here writes."""

from collections.abc import Sequence
from itertools import islice

from msgspec import Struct

from pullproof.checks import RULES
from pullproof.forges.forge import Forge
from pullproof.model.marker import Marker, fingerprint
from pullproof.model.pull import Comment, NewReview, Review, Thread
from pullproof.model.report import Finding, Report
from pullproof.model.subject import Subject
from pullproof.model.text import count
from pullproof.publish import inline
from pullproof.publish.posted import Posted, description_fingerprint
from pullproof.render import markdown
from pullproof.render.markup import prose

_MAX_REMEMBERED_CLAIMS = 200
_DRAFT_IN_THE_WAY = (
    "Inline comments were left out, because this account has an unsent review here. "
    "Submit or discard it, then run again."
)


class Plan(Struct, frozen=True, kw_only=True):
    summary: str
    replaces: Comment | None  # our summary, if there is one
    review: NewReview | None
    resolve: tuple[Thread, ...]
    duplicate_summaries: tuple[Comment, ...]
    duplicate_reviews: tuple[tuple[Review, Review], ...]  # each with the review that it repeats
    notes: tuple[str, ...]

    @property
    def writes_summary(self) -> bool:
        return not self.replaces or self.replaces.body.strip() != self.summary

    def steps(self) -> list[str]:
        """What it does, in words. It is empty when all is posted already."""
        steps = []
        if self.review:
            how = "draft" if self.review.state == "pending" else "submit"
            steps.append(f"{how} {count(len(self.review.comments), 'inline comment')}")
        if self.writes_summary:
            steps.append("update the summary" if self.replaces else "post the summary")
        if self.resolve:
            steps.append(f"resolve {count(len(self.resolve), 'thread')}")
        if duplicates := len(self.duplicate_summaries) + len(self.duplicate_reviews):
            steps.append(f"withdraw {count(duplicates, 'duplicate')}")
        return steps


def make_plan(
    report: Report,
    subject: Subject,
    posted: Posted,
    forge: Forge,
    *,
    submit: bool,
    refusal: str | None = None,
) -> Plan:
    """`refusal` says why the forge takes no inline comments; the summary has their findings."""
    review = None if refusal else _review(report, subject, posted, forge, submit)
    if review and posted.draft():
        review, refusal = None, _DRAFT_IN_THE_WAY
    notes = (refusal,) if refusal else ()
    earlier = posted.summary()
    marker = _summary_marker(report, subject, posted)
    page = markdown.Page(
        limit=min(forge.max_body, markdown.Page().limit) - len(marker.line()) - 2,
        file_url=forge.file_url,
        before=marker.before,
        notes=notes,
    )
    settled = [
        t for t, m in posted.own_threads() if not t.resolved and _fixed(m, t, report, subject)
    ]
    return Plan(
        summary=f"{markdown.summary(report, page)}\n\n{marker.line()}",
        replaces=earlier[0] if earlier else None,
        review=review,
        resolve=tuple(settled) if forge.can_resolve_threads else (),
        duplicate_summaries=tuple(posted.duplicate_summaries()),
        duplicate_reviews=tuple(posted.duplicate_reviews()),
        notes=notes,
    )


def _summary_marker(report: Report, subject: Subject, posted: Posted) -> Marker:
    claims = dict(islice(markdown.claim_states(report).items(), _MAX_REMEMBERED_CLAIMS))
    before = None
    if earlier := posted.summary():
        last = earlier[1]
        is_rerun = (last.head, last.claims) == (report.subject.head, claims)
        before = last.before if is_rerun else last.claims
    return Marker(
        kind="summary",
        head=report.subject.head,
        base=posted.pull.base_branch,
        verdict=report.verdict,
        open=sum(finding.is_active for finding in report.findings),
        claims=claims,
        before=before,
        description=description_fingerprint(subject),
        edited=posted.description_was_edited(subject),
    )


def _review(
    report: Report, subject: Subject, posted: Posted, forge: Forge, submit: bool
) -> NewReview | None:
    reported = posted.reported()
    comments, ids = [], []
    for position, findings in inline.by_position(report, subject.change).items():
        if new := [
            f for f in findings if not (f.id in reported or _is_raised(f, position, posted))
        ]:
            comments.append(inline.comment(position, new, report, forge))
            ids += [finding.id for finding in new]
    if not comments:
        return None
    marker = Marker(kind="inline", findings=tuple(ids[:5000]))
    return NewReview(
        commit=report.subject.head or "",
        state="commented" if submit else "pending",
        body=f"pullproof's summary comment has the whole review.\n\n{marker.line()}",
        comments=tuple(comments),
    )


def _is_raised(finding: Finding, position: inline.Position, posted: Posted) -> bool:
    """Whether an open thread on that line says so already, under another id or none."""
    for thread in posted.threads:
        if thread.resolved or (thread.path, thread.line) != position or not thread.comments:
            continue
        first = thread.comments[0]
        if marker := posted.marker(first, "finding"):
            if finding.confidence == "model" and finding.rule in marker.rules:
                return True
        elif any(
            t.lower() in first.body.lower() for t in (finding.message, prose(finding.message))
        ):
            return True
    return False


def _fixed(marker: Marker, thread: Thread, report: Report, subject: Subject) -> bool:
    """A finding that is merely missing proves nothing: its check must have looked again."""
    remaining = [finding for finding in report.findings if finding.id in marker.findings]
    if any(finding.is_active for finding in remaining):
        return False
    if len(remaining) == len(marker.findings):
        return True
    if report.error or not all(_was_checked(rule, marker.paths, report) for rule in marker.rules):
        return False
    if marker.code:  # a model may just have missed it this time
        text = (subject.head.read(thread.path or "") or b"").decode("utf-8", "replace")
        return marker.code not in map(fingerprint, text.split("\n"))
    return True


def _was_checked(rule: str, paths: Sequence[str], report: Report) -> bool:
    name = RULES[rule].check if rule in RULES else None
    status = next((check.status for check in report.checks if check.name == name), "skipped")
    if name == "policy" or status == "passed":
        return True
    gaps = [gap for gap in report.gaps if not gap.path or fingerprint(gap.path) in paths]
    return status != "skipped" and not gaps
