"""One review from start to end: hear the reviewers, audit, merge by cause, challenge."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from pullproof.checks.context import Context
from pullproof.llm.backend import ModelError, OverBudget
from pullproof.llm.budget import tokens
from pullproof.llm.client import Client
from pullproof.model.report import Claim, Finding, Gap, Report
from pullproof.model.review import BROKEN, AuditedPromise, Reviewer, ReviewSection, Sourced
from pullproof.model.text import count
from pullproof.review import background, causes, digest, opinions, promises, refutation, team
from pullproof.review.asking import as_data, ask, each, fixed_cost, instructions
from pullproof.review.briefing import Briefing
from pullproof.review.forms import MAX_CHALLENGES, MAX_RULINGS, Challenges, Cited, Remarks, Rulings
from pullproof.review.material import Material, Piece, reviewable, shown, unread
from pullproof.review.opinions import Opinion
from pullproof.review.sources import Citation, Sources

Judge = Callable[[Sequence[Finding]], Sequence[Finding]]  # applies the policy and the waivers

# Shares of the budget. The rest pays for further reading, repairs and challenges.
_FIRST_QUESTIONS = 0.75
_PROMISES = 0.25
# Tokens.
_LARGEST_GROUP = 24_000  # attention thins out well before a large window is full
_SURROUNDINGS = 4000  # or half as much as the hunks, if that is more
_NAMED_FILES = 2000
_TYPICAL_ANSWER = 600
_PER_RULING = 200
_PER_ACCUSATION = 1000

_MAX_REMARKS = 20  # of one answer
_MAX_POSITIVES = 3
_PARTIAL = "You see only part of the change. What you do not see may be in another part."


class Outcome(Struct, frozen=True, kw_only=True):
    findings: tuple[Finding, ...]  # the model's
    claims: tuple[Claim, ...]  # statements that only the model took for claims
    checked: tuple[Finding, ...]  # the checks', as the review leaves them
    gaps: tuple[Gap, ...]
    section: ReviewSection
    failure: ModelError | None


def conduct(
    context: Context, report: Report, client: Client, briefing: Briefing, judge: Judge
) -> Outcome:
    """What a model makes of `report`. It can clear nothing that is proved, and no gap."""
    return _Review(context, report, client, briefing, judge).run()


class _Review:
    def __init__(
        self, context: Context, report: Report, client: Client, briefing: Briefing, judge: Judge
    ) -> None:
        self._context, self._report, self._client, self._judge = context, report, client, judge
        self._sources = Sources(context.subject, context.policy.excludes)
        self._digest = digest.build(context, report, briefing, self._sources)
        self._material = Material(context, self._sources)
        self._briefing, self._description = briefing, background.description_of(context)
        self._files, self._withheld = reviewable(context, report)
        self._gaps = list(self._withheld)
        for message in briefing.gaps:
            self._gap(message)
        self._errors: list[ModelError] = []
        self._dropped = 0
        self._checked = background.named(report.findings)
        self._asides = promises.asides(context, report)
        self._audited: dict[int, AuditedPromise] = {}
        self._links: list[set[str]] = []

    def run(self) -> Outcome:
        allowance = int(self._client.budget.usage.budget * _FIRST_QUESTIONS)
        batches = self._batches()
        allowance -= sum(self._overhead + b.size for b in batches if b.pieces and b.promises)
        assignments, gaps = team.assign(
            self._files,
            self._pieces,
            room=self._room,
            overhead=self._overhead,
            allowance=allowance,
        )
        self._gaps += gaps
        answers = each(self._hear, assignments, lambda assignment: shown(assignment.pieces))
        heard = causes.merged(self._allowed(list(self._opinions(assignments, answers))))
        heard = [replace(one, names=frozenset({f"R{n}"})) for n, one in enumerate(heard, 1)]
        faults = self._allowed(self._audit(batches, heard))
        said = causes.merged([*heard, *faults], self._links)
        new = [opinion for opinion in said if not self._is_blocked_already(opinion)]
        new = self._challenge(new, [assignment.pieces for assignment in assignments])
        findings = tuple(opinion.finding for opinion in new if self._stands_alone(opinion))
        positives = tuple(dict.fromkeys(self._positives(answers)))[:_MAX_POSITIVES]
        # An aside is worth a reader's time only if it is false.
        audit = {
            promise: self._asides.get(Sourced(promise.source, promise.text))
            for promise in self._agreed(new)
        }
        audit = {p: aside for p, aside in audit.items() if not aside or p.state in BROKEN}
        section = ReviewSection(
            model=self._client.name,
            digest=self._digest,
            reviewers=tuple(_reviewers(assignments, answers, said)),
            promises=tuple(audit),
            positives=positives,
            dropped=self._dropped,
            usage=self._client.budget.usage,
        )
        named = {finding.id for finding in self._checked.values()}
        notes = (finding for finding in self._report.findings if finding.id not in named)
        return Outcome(
            findings=findings,
            claims=tuple(filter(None, audit.values())),
            checked=(*self._checked.values(), *notes),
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
    def _background(self) -> str:
        room = self._client.prompt_room
        named = self._material.named_in(self._description, min(_NAMED_FILES, room // 16))
        told = background.background(
            self._context, self._digest, self._report, self._briefing, room
        )
        return f"{as_data({'Files that the description names': named})}\n\n{told}".lstrip()

    @cached_property
    def _overhead(self) -> int:
        longest = max(tokens(instructions("reviewer", role)) for role in team.FOCUS)
        return fixed_cost() + longest + tokens(self._background) + _TYPICAL_ANSWER

    @cached_property
    def _room(self) -> int:
        """Tokens of code in one question. A quarter stays free for what it asks to read."""
        free = (self._client.prompt_room - self._overhead) * 3 // 4
        return max(300, min(free, _LARGEST_GROUP))

    @cached_property
    def _pieces(self) -> dict[str, list[Piece]]:
        budget = self._client.budget.usage.budget
        hunks = sum(tokens("".join(hunk.lines)) for file in self._files for hunk in file.hunks)
        # What surrounds some hunks must not leave others unread.
        spare = min(max(_SURROUNDINGS, min(hunks // 2, budget // 8 - hunks)), budget // 16)
        return self._material.pieces(
            self._files, min(self._room // 2, max(300, budget // 16)), spare
        )

    @property
    def _all_pieces(self) -> list[Piece]:
        return [piece for pieces in self._pieces.values() for piece in pieces]

    def _verified(self, cited: Cited, *, older: bool = False) -> Citation | None:
        citation = self._sources.verify_older(cited) if older else self._sources.verify(cited)
        self._dropped += citation is None
        return citation

    # Reviewers

    def _hear(self, assignment: team.Assignment) -> Remarks:
        shared = (shown(assignment.pieces), self._background)
        task = instructions("reviewer", assignment.role)
        task += f"\n\n{_PARTIAL}" * (len(assignment.pieces) < len(self._all_pieces))
        return ask(self._client, self._sources, shared, task, Remarks)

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
        self._gaps.append(Gap(reason="not_reviewed", message=message))

    # The audit

    def _batches(self) -> list[promises.Batch]:
        """One that the budget cannot pay for is left without code, and is not asked."""
        left = int(self._client.budget.usage.budget * _PROMISES)
        asked = [*promises.open_promises(self._digest, self._report), *self._asides]
        room = min(self._room + _TYPICAL_ANSWER, left - self._overhead)
        most = max(1, min(MAX_RULINGS, self._client.answer_room // _PER_RULING))
        made = []
        for batch in promises.batches(asked, self._all_pieces, room, most):
            left -= self._overhead + batch.size
            is_whole = batch.is_whole and not self._withheld
            made.append(promises.Batch(batch.promises, batch.pieces if left >= 0 else (), is_whole))
        return made

    @cached_property
    def _warnings(self) -> dict[str, Finding]:
        """Those that the audit may refute."""
        listed = background.listed(self._checked, self._client.prompt_room).items()
        unproven = [(name, each) for name, each in listed if refutation.is_disputable(each)]
        return dict(unproven[:MAX_CHALLENGES])

    def _rule(self, batch: promises.Batch, heard: Sequence[Opinion], *, is_first: bool) -> Rulings:
        warnings = self._warnings if is_first else {}
        may_repeat = is_first and heard and len(heard) + len(self._checked) > 1
        if not (self._files and (batch.promises or (batch.pieces and (warnings or may_repeat)))):
            return Rulings(())
        if not batch.pieces:
            raise OverBudget
        code, room = shown(batch.pieces), self._client.prompt_room
        found = background.listed({min(one.names): one.finding for one in heard}, room)
        places = [(w.path, w.line) for w in warnings.values() if w.path and w.line]
        parts = {
            "Promises to audit": batch.listed,
            "Found by reviewers": "\n".join(background.row(*entry) for entry in found.items()),
            "Warnings to examine": ", ".join(warnings),
            "Code of those warnings": refutation.surroundings(
                places[: room // 8000], code, self._sources
            ),
        }
        tasks = {"promises": batch.promises, "warnings": warnings, "causes": True}
        task = f"{as_data(parts)}\n\n{instructions(*filter(tasks.get, tasks))}"
        task += f"\n\n{_PARTIAL}" * (not batch.is_whole)
        return ask(self._client, self._sources, (code, self._background), task, Rulings)

    def _audit(self, batches: Sequence[promises.Batch], heard: Sequence[Opinion]) -> list[Opinion]:
        """It comes after the reviewers, so that it can tell which findings have one cause."""
        answers = each(
            lambda batch: self._rule(batch, heard, is_first=batch is batches[0]),
            batches,
            lambda batch: shown(batch.pieces),
        )
        faults: list[Opinion] = []
        for batch, answer in zip(batches, answers, strict=True):
            if isinstance(answer, ModelError):
                self._errors.append(answer)
                if missed := set(batch.promises.values()) - self._asides.keys():
                    self._gap(f"{count(len(missed), 'promise')} not audited: {answer}")
                answer = Rulings(())
            self._links += [{name.strip().upper() for name in link} for link in answer.same_cause]
            faults += self._faults(batch, answer)
            for name, challenge in refutation.by_id(answer.challenges).items():
                if name in self._warnings:
                    self._checked[name] = refutation.doubted(
                        self._checked[name], challenge, self._sources, self._description
                    )
        self._checked = causes.with_successors(self._checked)
        return faults

    def _faults(self, batch: promises.Batch, answer: Rulings) -> Iterator[Opinion]:
        rulings = {r.promise: r for r in answer.rulings if r.state != "cannot_tell"}
        for number, promise in batch.promises.items():
            ruling = rulings.get(number)
            if not (ruling and (at := self._verified(ruling, older=ruling.state == "preexisting"))):
                self._audited[number] = promises.unsettled(promise)
                continue
            audited = self._audited[number] = promises.audited(promise, ruling, at)
            if ruling.state in BROKEN:
                accusers = (n for n, f in self._checked.items() if promises.accuses(f, audited))
                self._links.append({f"P{number}", *accusers})
                may_block = batch.is_whole and self._binds(promise)
                claims = (*self._report.claims, *self._asides.values())
                yield promises.opinion_of(number, audited, at, claims, may_block=may_block)

    def _agreed(self, said: Sequence[Opinion]) -> Iterator[AuditedPromise]:
        """A ruling that a second look or a standing warning speaks against is open again."""
        refuted = {n for one in said if one.finding.demoted == "disputed" for n in one.promises}
        standing = [f for f in self._checked.values() if f.is_active]
        for number, promise in self._audited.items():
            is_kept = promise.state in ("delivered", "preexisting")
            is_accused = is_kept and any(promises.accuses(f, promise) for f in standing)
            yield promises.unsettled(promise) if is_accused or number in refuted else promise

    def _binds(self, promise: Sourced) -> bool:
        """Of several commits' messages none binds: a later commit may undo an earlier one."""
        description = self._context.subject.description
        is_of_commits = description and description.origin == "commits"
        return not (promise in self._asides or (is_of_commits and promise.source.startswith("PR-")))

    # Causes

    def _allowed(self, said: Sequence[Opinion]) -> list[Opinion]:
        """At the policy's levels, so that none is merged into a finding that is then turned off."""
        return [
            replace(one, finding=replace(judged, waived=None))
            for one in said
            for judged in self._judge([one.finding])
        ]

    def _repeated(self, opinion: Opinion) -> list[str]:
        return [
            name
            for name, finding in self._checked.items()
            if finding.demoted != "disputed" and causes.repeats(opinion, name, finding, self._links)
        ]

    def _is_blocked_already(self, opinion: Opinion) -> bool:
        return any(self._checked[n].level == "error" for n in self._repeated(opinion))

    def _stands_alone(self, opinion: Opinion) -> bool:
        """Of an opinion and a check's warning with one cause, the weaker joins the other."""
        warnings = [name for name in self._repeated(opinion) if self._checked[name].level != "note"]
        if any(finding.blocks for finding in self._judge([opinion.finding])):
            for name in warnings:
                self._checked[name] = causes.outranked(self._checked[name], opinion)
        elif warnings and opinion.finding.warns:
            self._checked[warnings[0]] = causes.seconded(self._checked[warnings[0]], opinion)
            return False
        return True

    # Challenges

    def _challenge(
        self, said: Sequence[Opinion], groups: Sequence[Sequence[Piece]]
    ) -> list[Opinion]:
        """The challenger sees the code that the accuser saw, and never the description."""
        by_code: dict[str, list[Opinion]] = {}
        for opinion in (one for one in said if one.finding.blocks):
            # A promise may be kept anywhere in the change.
            seen = groups[min(opinion.by)] if opinion.finding.path else self._all_pieces
            by_code.setdefault(shown(seen), []).append(opinion)
        most = max(1, min(MAX_CHALLENGES, self._room // 3 // _PER_ACCUSATION))
        jobs = [
            (code, accusing[start : start + most])
            for code, accusing in by_code.items()
            for start in range(0, len(accusing), most)
        ]
        answers = each(lambda job: self._look_again(*job), jobs, lambda job: job[0])
        left = [opinion for opinion in said if not opinion.finding.blocks]
        for (_, accusing), answer in zip(jobs, answers, strict=True):
            if isinstance(answer, ModelError):
                self._errors.append(answer)
                self._gap(f"a finding that would block got no second look: {answer}")
                answer = Challenges(())
            looks = refutation.by_id(answer.challenges)
            for number, one in enumerate(accusing, 1):
                finding = refutation.challenged(one.finding, looks.get(f"A{number}"), self._sources)
                left.append(replace(one, finding=finding))
        return left

    def _look_again(self, code: str, accusing: Sequence[Opinion]) -> Challenges:
        task = refutation.question(accusing, code, self._sources)
        return ask(self._client, self._sources, (code,), task, Challenges)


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
