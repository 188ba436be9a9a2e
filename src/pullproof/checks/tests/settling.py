"""Settles the claims that tests pass, that a bug is fixed, and that CI is green."""

from collections.abc import Iterator

from pullproof.checks.context import Context
from pullproof.checks.result import Settlement
from pullproof.checks.tests import rules
from pullproof.checks.tests.results import MOST_LISTED, Results, as_note, called, place
from pullproof.claims.document.sentences import Sentence
from pullproof.claims.types import Claim, Fixes, Includes, Passes
from pullproof.claims.verify.outcome import Named, Open, Shown
from pullproof.files import paths
from pullproof.model.report import Evidence, Finding
from pullproof.model.text import count


class Settling:
    def __init__(self, context: Context, results: Results) -> None:
        self._context, self._results = context, results
        self.settlements: list[Settlement] = []
        self._asserted = context.description.asserted

    def findings(self) -> Iterator[Finding]:
        self._settle_passing()
        if any(proof.suites for proof in self._context.evidence.proofs):
            yield from self._settle_fixes()
        yield from self._settle_ci()

    def _settle_passing(self) -> None:
        suites = [suite for suite in self._results.suites if suite.has_tests]
        passed = sum(suite.passed for suite in suites)
        is_unsure = self._results.gaps() or any(t.head == "flaky" for s in suites for t in s.trials)
        is_hidden = any(t.head != "passed" for _, t in self._results.having("dropped", "silenced"))
        for _, claim in self._asserted(Passes):
            if claim.what != "tests" or not suites:
                continue
            notes = tuple(Evidence(note=f"`{s.command}`: {s.passed} passed") for s in suites)
            what = f"{count(passed, 'test passes', 'tests pass')}"
            if is_unsure or any(suite.failed for suite in suites) or not passed:
                self.settlements.append(Settlement(claim, Open("not every test was seen to pass")))
            elif is_hidden:
                self.settlements.append(
                    Settlement(claim, Open("a test that fails is skipped or gone"))
                )
            elif claim.is_partial or claim.count not in (None, passed):
                self.settlements.append(Settlement(claim, Named(what, notes)))
            else:
                self.settlements.append(Settlement(claim, Shown(what, notes)))

    def _settle_fixes(self) -> Iterator[Finding]:
        claims: list[tuple[Sentence, Claim]] = [
            *(each for each in self._asserted(Includes) if each[1].is_regression),
            *(each for each in self._asserted(Fixes) if each[1].what == "behaviour"),
        ]
        unshown = []
        for sentence, claim in claims:
            is_fix = isinstance(claim, Fixes)
            strong, weak = (
                [
                    (s, t)
                    for s, t in self._results.showing(state)
                    if s.has_tests and (is_fix or t.edit)
                ]
                for state in ("failed", "unloaded")
            )
            places = tuple(place(s, t, t.message) for s, t in (strong or weak)[:MOST_LISTED])
            if strong:
                what = f"{called(*strong[0])} fails without the change, and passes with it"
                names = "\n".join(trial.name for _, trial in strong)
                self.settlements.append(
                    Settlement(claim, Shown(what, places, names, by_running=True))
                )
            elif weak:
                what = f"{called(*weak[0])} does not load without the change; no assertion fails"
                self.settlements.append(Settlement(claim, Named(what, places)))
            else:
                self.settlements.append(
                    Settlement(claim, Open("no test was seen to fail without the change"))
                )
                unshown.append((sentence, claim))
        is_known = not (
            self._results.gaps()
            or self._results.having("broken", "new-failure", "flaky", "silenced")
        )
        if unshown and is_known and any(suite.has_tests for suite in self._results.suites):
            yield self._not_shown(*unshown[0])

    def _not_shown(self, sentence: Sentence, claim: Claim) -> Finding:
        idle = [(s, t) for s, t in self._results.having("idle", "loosened") if t.edit]
        what = "the fix" if isinstance(claim, Fixes) else "the regression test"
        if not idle:
            why = "no new or changed test ran"
        elif len(idle) == 1:
            why = f"{called(*idle[0])} passes without the change too"
        else:
            why = f"all {len(idle)} new and changed tests pass without the change too"
        start, end = claim.span or (sentence.tokens[0].start, sentence.tokens[-1].end)
        finding = rules.FIX_NOT_SHOWN.finding(
            "description",
            f"{what} is not shown: {why}",
            line=sentence.line_at(start),
            source=sentence.location,
            excerpt=sentence.source.excerpt(start, end),
            evidence=tuple(place(s, t, "passes on the base's code") for s, t in idle[:MOST_LISTED]),
            fix="add a test that fails on the base's code",
        )
        has_tests = idle or any(map(paths.is_test, self._context.subject.change.paths))
        return finding if has_tests or not isinstance(claim, Fixes) else as_note(finding)

    def _settle_ci(self) -> Iterator[Finding]:
        claims = [each for each in self._asserted(Passes) if each[1].what == "ci"]
        if not (claims and self._context.evidence.ci_runs):
            return
        runs = self._context.evidence.ci_runs()
        failed = [run for run in runs or () if run.state == "failed"]
        outcome: Shown | Open | Finding
        if failed:
            sentence = claims[0][0]
            start, end = sentence.tokens[0].start, sentence.tokens[-1].end
            outcome = rules.CI_NOT_GREEN.finding(
                "description",
                f"the description says that CI is green, but `{failed[0].name}` has failed",
                line=sentence.line_at(start),
                source=sentence.location,
                excerpt=sentence.source.excerpt(start, end),
                evidence=tuple(Evidence(note=f"`{r.name}` failed") for r in failed[1:MOST_LISTED]),
                fix="mend the check, or correct the description",
            )
            yield outcome
        elif not runs:
            outcome = Open(
                "the forge's checks could not be read" if runs is None else "no check ran"
            )
        elif pending := [run for run in runs if run.state == "pending"]:
            outcome = Open(f"`{pending[0].name}` has not finished")
        else:
            what = f"{count(len(runs), 'CI check')} green"
            notes = (Evidence(note=f"`{run.name}` passed") for run in runs[:MOST_LISTED])
            outcome = Shown(what, tuple(notes))
        for _, claim in claims:
            self.settlements.append(Settlement(claim, outcome))
