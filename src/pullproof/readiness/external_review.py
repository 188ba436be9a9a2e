"""What people and Copilot said in formal reviews."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from pullproof.model.board import ExternalReview, Point
from pullproof.model.marker import read_marker
from pullproof.model.pull import PullState, Review, Thread
from pullproof.readiness import copilot, prose
from pullproof.readiness.ai_review import is_ai_reviewer

_DECISIVE = ("approved", "changes_requested", "dismissed")


class _Opinion(Struct, frozen=True, kw_only=True):
    by: str
    url: str
    clean: bool
    open: int
    findings: tuple[Point, ...]
    note: str | None = None


def blockers(reviews: Sequence[Review]) -> tuple[str, ...]:
    """Who still asks for changes, at any commit. A later comment does not lift the request."""
    latest = {r.author.login: r for r in _in_order(reviews) if r.author and r.state in _DECISIVE}
    return tuple(login for login, review in latest.items() if review.state == "changes_requested")


def point(thread: Thread) -> Point:
    first = thread.comments[0]
    source = first.author.login if first.author else "a deleted account"
    text = first.body.strip().partition("\n")[0].strip()
    return Point(source=source, text=text, path=thread.path, line=thread.line, url=first.url)


def judge(pull_state: PullState, ai_logins: Sequence[str]) -> ExternalReview:
    """Whether the reviews of this head leave findings open, call it clean, or say nothing."""
    if "reviews" in pull_state.gaps or "threads" in pull_state.gaps:
        return ExternalReview(state="unknown")
    inline: dict[str | None, list[Point]] = {}
    for thread in pull_state.threads:
        inline.setdefault(thread.review, []).append(point(thread))
    reviews = _of_this_head(pull_state)
    copilots = [_copilot(r, inline.get(r.id, [])) for r in reviews if copilot.is_copilot(r.author)]
    return _together(copilots, list(_people(reviews, inline, pull_state, ai_logins)))


def _of_this_head(pull_state: PullState) -> list[Review]:
    return [
        review
        for review in _in_order(pull_state.reviews)
        if review.commit == pull_state.pull.head and review.state not in ("pending", "dismissed")
    ]


def _together(copilots: list[_Opinion], people: list[_Opinion]) -> ExternalReview:
    """One reviewer's open finding outweighs any praise."""
    everyone = [*copilots, *people]
    note = next((opinion.note for opinion in everyone if opinion.note), None)
    if faulting := [opinion for opinion in everyone if opinion.open]:
        return _said_by(faulting, "open", note)
    # One of Copilot's reviews that must be read again spoils its others.
    trusted = people if any(opinion.note for opinion in copilots) else everyone
    if clean := [opinion for opinion in trusted if opinion.clean]:
        return _said_by(clean, "clean", note)
    return ExternalReview(state="none", note=note)


def _said_by(
    opinions: list[_Opinion], state: Literal["open", "clean"], note: str | None
) -> ExternalReview:
    faulting = [opinion for opinion in opinions if opinion.open]
    return ExternalReview(
        state=state,
        by=tuple(dict.fromkeys(opinion.by for opinion in opinions)),
        url=opinions[-1].url,
        open=sum(opinion.open for opinion in faulting),
        findings=tuple(finding for opinion in faulting for finding in opinion.findings),
        note=note,
    )


def _in_order(reviews: Sequence[Review]) -> list[Review]:
    return sorted(reviews, key=lambda r: r.submitted_at.timestamp() if r.submitted_at else 0)


def _copilot(review: Review, inline: list[Point]) -> _Opinion:
    parsed = copilot.read(review.body, review.url)
    doubt = f'Copilot folded the word "suppressed" away, probably as prose: read {review.url}'
    count = max(parsed.shown, len(inline)) + parsed.hidden
    unlisted = (Point(source=copilot.NAME, text="see its review", url=review.url),)
    return _Opinion(
        by=copilot.NAME,
        url=review.url,
        clean=parsed.clean and not inline,
        open=count,
        findings=(*inline, *parsed.entries) or (unlisted if count else ()),
        note=doubt if parsed.doubtful else None,
    )


def _people(
    reviews: Sequence[Review],
    inline: dict[str | None, list[Point]],
    pull_state: PullState,
    ai_logins: Sequence[str],
) -> Iterator[_Opinion]:
    """Each person's latest word. One that gives no verdict does not clear their findings."""
    latest: dict[str, _Opinion] = {}
    for review in reviews:
        who, points = review.author, inline.get(review.id, [])
        if who is None or who.is_bot or who == pull_state.pull.author:
            continue
        if _is_reply(review, points) or is_ai_reviewer(who, ai_logins) or read_marker(review.body):
            continue
        opinion, earlier = _person(who.login, review, points), latest.get(who.login)
        if opinion.clean or opinion.open or not (earlier and earlier.open):
            latest[who.login] = opinion
    return iter(latest.values())


def _is_reply(review: Review, inline: list[Point]) -> bool:
    """Forges list a reply in a thread as a review of its own, with nothing in it."""
    return review.state == "commented" and not review.body.strip() and not inline


def _person(login: str, review: Review, inline: list[Point]) -> _Opinion:
    parsed = prose.read(review.body)
    texts = parsed.findings
    if review.state == "changes_requested" and not (texts or inline):
        texts = (review.body.strip().partition("\n")[0] or "changes requested",)
    findings = (*inline, *(Point(source=login, text=text, url=review.url) for text in texts))
    is_withheld = parsed.verdict == "withheld" and not findings
    return _Opinion(
        by=login,
        url=review.url,
        clean=parsed.approves(review.state) and not findings,
        open=len(findings),
        findings=findings,
        note=f"the approval by {login} has a condition: read {review.url}" if is_withheld else None,
    )
