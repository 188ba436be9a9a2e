"""One review from start to end: audit the promises, hear the reviewers, merge, challenge."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from pullproof.checks.context import Context
from pullproof.llm.backend import ModelError, OverBudget
from pullproof.llm.budget import tokens
from pullproof.llm.client import Client
from pullproof.model.report import Finding, Report, Truncation
from pullproof.model.review import AuditedPromise, Reviewer, ReviewSection
from pullproof.model.text import count
from pullproof.review import digest, opinions, promises, refutation, team
from pullproof.review.asking import as_data, ask, each, fixed_cost, instructions
from pullproof.review.background import background
from pullproof.review.briefing import Briefing
from pullproof.review.forms import Cited, Remarks, Rulings
from pullproof.review.material import Material, Piece, joined, reviewable, unread
from pullproof.review.opinions import Opinion
from pullproof.review.sources import Citation, Sources

# Shares of the budget. The rest pays for further reading, repairs and challenges.
_FIRST_QUESTIONS = 0.75
_PROMISES = 0.25
_LARGEST_GROUP = 24_000  # tokens; attention thins out well before a large window is full
_TYPICAL_ANSWER = 600
_MAX_REMARKS = 20  # of one answer
_MAX_POSITIVES = 3
_PARTIAL = "You see only part of the change. What you do not see may be in another part."


class Outcome(Struct, frozen=True, kw_only=True):
    findings: tuple[Finding, ...]
    gaps: tuple[Truncation, ...]
    section: ReviewSection
    failure: ModelError | None


def conduct(context: Context, report: Report, client: Client, briefing: Briefing) -> Outcome:
    """What a model adds to `report`. It can change nothing that is there."""
    return _Review(context, report, client, briefing).run()


class _Review:
    def __init__(
        self, context: Context, report: Report, client: Client, briefing: Briefing
    ) -> None:
        self._context, self._report, self._client = context, report, client
        self._sources = Sources(context.subject, context.policy.excludes)
        self._digest = digest.build(context, report, briefing, self._sources)
        self._background = background(
            self._digest, report, context.subject.change, briefing, client.prompt_room
        )
        self._files, self._withheld = reviewable(context, report)
        self._gaps = list(self._withheld)
        for message in briefing.gaps:
            self._gap(message)
        self._errors: list[ModelError] = []
        self._dropped = 0

    def run(self) -> Outcome:
        allowance = int(self._client.budget.usage.budget * _FIRST_QUESTIONS)
        batches = self._batches()
        allowance -= sum(self._overhead + batch.size for batch in batches if batch.pieces)
        assignments, gaps = team.assign(
            self._files,
            self._pieces,
            room=self._room,
            overhead=self._overhead,
            allowance=allowance,
        )
        self._gaps += gaps
        answers = each(self._hear, assignments)
        said = opinions.merged(list(self._opinions(assignments, answers)), self._report.findings)
        audit, faults = self._audit(batches)
        findings = self._challenge([*faults, *said])
        audit = promises.less_disputed(audit, findings)
        positives = tuple(dict.fromkeys(self._positives(answers)))[:_MAX_POSITIVES]
        section = ReviewSection(
            model=self._client.name,
            digest=self._digest,
            reviewers=tuple(_reviewers(assignments, answers, said)),
            promises=tuple(audit),
            positives=positives,
            dropped=self._dropped,
            usage=self._client.budget.usage,
        )
        return Outcome(
            findings=tuple(findings),
            gaps=tuple(dict.fromkeys(self._gaps)),
            section=section,
            failure=self._failure(answers),
        )

    def _failure(self, answers: Sequence[Remarks | ModelError]) -> ModelError | None:
        """A budget that runs short leaves gaps, unless it let nothing at all be reviewed."""
        if broken := [error for error in self._errors if not isinstance(error, OverBudget)]:
            return broken[0]
        if self._files and not any(isinstance(answer, Remarks) for answer in answers):
            return next(iter(self._errors), OverBudget("no file fits the budget; raise --budget"))
        return None

    # What each question holds

    @cached_property
    def _overhead(self) -> int:
        longest = max(fixed_cost(_brief(role), Remarks) for role in team.FOCUS)
        return longest + tokens(self._background) + _TYPICAL_ANSWER

    @cached_property
    def _room(self) -> int:
        """Tokens of code in one question. A quarter stays free for what it asks to read."""
        free = (self._client.prompt_room - self._overhead) * 3 // 4
        return max(300, min(free, _LARGEST_GROUP))

    @cached_property
    def _pieces(self) -> dict[str, list[Piece]]:
        size = min(self._room // 2, max(300, self._client.budget.usage.budget // 16))
        material = Material(self._context, self._sources, size)
        return {file.path: list(material.pieces(file)) for file in self._files}

    @property
    def _all_pieces(self) -> list[Piece]:
        return [piece for pieces in self._pieces.values() for piece in pieces]

    def _verified(self, cited: Cited) -> Citation | None:
        citation = self._sources.verify(cited)
        self._dropped += citation is None
        return citation

    # Reviewers

    def _hear(self, assignment: team.Assignment) -> Remarks:
        user = f"{self._background}\n\n{as_data({'Your files': joined(assignment.pieces)})}"
        return ask(self._client, self._sources, _brief(assignment.role), user, Remarks)

    def _opinions(
        self, assignments: Sequence[team.Assignment], answers: Sequence[Remarks | ModelError]
    ) -> Iterator[Opinion]:
        added = {f.path: dict(f.added()) for f in self._context.subject.change.files}
        for index, (assignment, answer) in enumerate(zip(assignments, answers, strict=True)):
            if isinstance(answer, ModelError):
                self._errors.append(answer)
                why = f"the {assignment.role} reviewer could not finish"
                self._gaps += [unread(piece.file.path, why) for piece in assignment.pieces]
                continue
            cited = [(r, at) for r in answer.findings if (at := self._verified(r))]
            if len(cited) > _MAX_REMARKS:
                self._gap(f"only the first {_MAX_REMARKS} findings of a reviewer were kept")
            for remark, at in cited[:_MAX_REMARKS]:
                finding = opinions.finding_of(
                    remark, at, added.get(at.path, ()), self._context.analysis, self._sources
                )
                yield Opinion(finding, at, frozenset({index}))

    def _positives(self, answers: Sequence[Remarks | ModelError]) -> Iterator[str]:
        for answer in answers:
            for praise in answer.good if isinstance(answer, Remarks) else ():
                if at := self._verified(praise):
                    yield f"{opinions.sentence(praise.note, 200)} (`{at.path}:{at.line}`)"

    def _gap(self, message: str) -> None:
        self._gaps.append(Truncation(reason="not_reviewed", message=message))

    # Promises

    def _batches(self) -> list[promises.Batch]:
        """One that the budget cannot pay for is left without code, and is not asked."""
        left = int(self._client.budget.usage.budget * _PROMISES)
        asked = promises.open_promises(self._digest, self._report)
        room = min(self._room, left - self._overhead)
        made = []
        for batch in promises.batches(asked, self._all_pieces, room):
            left -= self._overhead + batch.size
            is_whole = batch.is_whole and not self._withheld
            made.append(promises.Batch(batch.promises, batch.pieces if left >= 0 else (), is_whole))
        return made

    def _rule(self, batch: promises.Batch) -> Rulings:
        if not self._files:
            return Rulings(())
        if not batch.pieces:
            raise OverBudget
        parts = as_data({"The change": joined(batch.pieces), "Promises to audit": batch.listed})
        user = f"{self._background}\n\n{parts}" + f"\n\n{_PARTIAL}" * (not batch.is_whole)
        return ask(self._client, self._sources, instructions("promises"), user, Rulings)

    def _audit(
        self, batches: Sequence[promises.Batch]
    ) -> tuple[list[AuditedPromise], list[Opinion]]:
        audit, faults = [], []
        for batch, answer in zip(batches, each(self._rule, batches), strict=True):
            if isinstance(answer, ModelError):
                self._errors.append(answer)
                self._gap(f"{count(len(batch.promises), 'promise')} not audited: {answer}")
                answer = Rulings(())
            rulings = {r.promise: r for r in answer.rulings if r.state != "cannot_tell"}
            for number, promise in enumerate(batch.promises, 1):
                if not ((ruling := rulings.get(number)) and (at := self._verified(ruling))):
                    audit.append(promises.unsettled(promise))
                    continue
                audit.append(promises.audited(promise, ruling, at))
                if ruling.state != "delivered":
                    may_block = batch.is_whole and self._binds(promise.source)
                    faults.append(
                        promises.opinion_of(audit[-1], at, self._report, may_block=may_block)
                    )
        return audit, faults

    def _binds(self, source: str) -> bool:
        """Of several commits' messages none binds: a later commit may undo an earlier one."""
        description = self._context.subject.description
        return not (source.startswith("PR-") and description and description.origin == "commits")

    # Challenges

    def _challenge(self, said: Sequence[Opinion]) -> list[Finding]:
        pieces = self._all_pieces
        accusing = [opinion for opinion in said if opinion.finding.blocks]
        findings = [opinion.finding for opinion in said if not opinion.finding.blocks]
        answers = each(
            lambda opinion: refutation.challenged(opinion, pieces, self._client, self._sources),
            accusing,
        )
        for opinion, answer in zip(accusing, answers, strict=True):
            if isinstance(answer, ModelError):
                self._errors.append(answer)
                self._gap(f"a finding that would block got no second look: {answer}")
                answer = refutation.unconfirmed(opinion.finding)
            findings.append(answer)
        return findings


def _brief(role: str) -> str:
    return instructions("reviewer", "gates", role)


def _reviewers(
    assignments: Sequence[team.Assignment],
    answers: Sequence[Remarks | ModelError],
    said: Sequence[Opinion],
) -> Iterator[Reviewer]:
    for index, (assignment, answer) in enumerate(zip(assignments, answers, strict=True)):
        shared = [len(opinion.by) > 1 for opinion in said if index in opinion.by]
        yield Reviewer(
            role=assignment.role,
            focus=team.FOCUS[assignment.role],
            files=len({piece.file.path for piece in assignment.pieces}),
            failure=answer.message if isinstance(answer, ModelError) else None,
            unique=shared.count(False),
            redundant=shared.count(True),
        )
