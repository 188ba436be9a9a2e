"""Findings about tests that fail, on whichever side."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from pullproof.checks.context import Context
from pullproof.checks.quoting import Quoter
from pullproof.checks.result import Settlement
from pullproof.checks.tests import rules
from pullproof.checks.tests.results import MOST_LISTED, Found, Results, as_note, called, place
from pullproof.checks.tests.trials import Meaning
from pullproof.claims.document.sentences import Sentence
from pullproof.claims.types import Claim, Passes, SameBehaviour
from pullproof.model.evidence import FAILING, Trial
from pullproof.model.patterns import regex
from pullproof.model.report import Evidence, Finding
from pullproof.model.rule import Rule
from pullproof.model.text import count

_EXPECTATION = regex(r"(?i)test|\bspecs?\b|assert|expect|snapshot|fixture")
_WRONG = regex(
    r"(?i)(?<!not )(?<!n't )\b(?:wrong|incorrect|mistake|erroneous|outdated|out.of.date|obsolete"
    r"|stale|typo|faulty|buggy)"
)
_SAYS: dict[Meaning, tuple[Rule, str, str | None]] = {
    "broken": (rules.TEST_FAILS, "passed on the base, and now {fails}", "mend the code"),
    "new-failure": (rules.TEST_FAILS, "is new, and {fails}", "mend the code or the test"),
    "failure": (rules.TEST_FAILS, "{fails}", "see whether it passes on the base"),
    "old-failure": (rules.TEST_ALREADY_FAILING, "{fails} on the base too", None),
    "flaky": (rules.TEST_FLAKY, "is flaky: it both passed and failed on the same code", None),
    "silenced": (
        rules.FAILURE_HIDDEN,
        "failed on the base, and {ended} only because the tests changed",
        "mend the code, or say in the description why the test was wrong",
    ),
    "loosened": (
        rules.FAILURE_HIDDEN,
        "fails on the new code as it was written, and now accepts the old result and the new alike",
        "mend the code, or have the test expect the new behaviour",
    ),
    "dropped": (
        rules.FAILURE_HIDDEN,
        "passed on the base and fails on the new code, and {ended}",
        "mend the code, or have the test expect the new behaviour",
    ),
    "rewritten": (rules.BEHAVIOUR_CHANGED, "as the base has it {fails} on the new code", None),
}


class Failures:
    def __init__(self, context: Context, results: Results) -> None:
        self._context, self._results = context, results
        self.settlements: list[Settlement] = []
        self._asserted = context.description.asserted
        self._quoter = Quoter(context.subject)

    def findings(self) -> Iterator[Finding]:
        for meaning in _SAYS:
            for _, group in groupby(self._results.having(meaning), lambda each: each[0].command):
                yield self._against_claims(meaning, list(group))

    def _finding(self, meaning: Meaning, found: Sequence[Found]) -> Finding:
        """One for all tests with the same story, since they mostly have one cause."""
        rule, says, fix = _SAYS[meaning]
        (suite, trial), rest = found[0], found[1:]
        state = trial.head if trial.head in FAILING else trial.old_test
        ended = {"passed": "passes", "skipped": "is skipped"}.get(trial.head or "", "is gone")
        says = says.format(fails="fails" if state == "failed" else "does not load", ended=ended)
        message = f"{called(suite, trial)} {says}"
        message += f"; {count(len(rest), 'more test')} like it" if rest else ""
        why = [Evidence(note=trial.message)] if trial.message else []
        if meaning == "rewritten" and why:
            message, why = f"{message}: {trial.message}", []
        others = (place(s, t, t.message) for s, t in rest[:MOST_LISTED])
        path = trial.path if trial.path in self._context.subject.head.paths() else None
        is_sure = meaning in ("broken", "new-failure", "rewritten", "old-failure", "flaky")
        finding = rule.finding(
            trial.name or trial.path or suite.command,
            message,
            confidence="proven" if is_sure and not suite.in_doubt else "likely",
            path=path,
            line=(path and trial.line) or None,
            excerpt=self._quoter.line(path, trial.line) if path and trial.line else None,
            evidence=(*why, *others),
            fix=fix,
        )
        is_minor = meaning == "flaky" and not any(each.edit for _, each in found)
        return as_note(finding) if is_minor or self._is_owned_up_to(meaning, trial) else finding

    def _is_owned_up_to(self, meaning: Meaning, trial: Trial) -> bool:
        if _SAYS[meaning][0] is not rules.FAILURE_HIDDEN:
            return False
        description = self._context.description
        said = [s.sentence.text for s in description.statements if not s.sentence.templated]
        if any(_EXPECTATION.search(text) and _WRONG.search(text) for text in said):
            return True
        if trial.head == "passed":
            return meaning == "loosened" and description.admits("changed-test")
        admissions = description.admissions("skipped-test" if trial.head else "removed-test")
        is_feature_removed = meaning == "dropped" and trial.head is None
        return any(is_feature_removed or _EXPECTATION.search(each.text) for each in admissions)

    def _against_claims(self, meaning: Meaning, found: Sequence[Found]) -> Finding:
        # One that fails on an assertion says most.
        found = sorted(found, key=lambda each: "failed" not in (each[1].head, each[1].old_test))
        finding, (suite, trial) = self._finding(meaning, found), found[0]
        denied: list[tuple[Sentence, Claim]] = []
        cannot_run_here = meaning == "old-failure" and not trial.name
        if trial.head in FAILING and suite.has_tests and not cannot_run_here:
            denied += (e for e in self._asserted(Passes) if _is_of_all_tests(e[1]))
        changes_behaviour = "failed" in (trial.head, trial.old_test) and trial.base == "passed"
        if changes_behaviour and suite.has_tests and meaning != "flaky":
            denied += self._asserted(SameBehaviour)
        if not denied or suite.in_doubt:
            return finding
        for _, claim in denied:
            self.settlements.append(Settlement(claim, replace(finding, confidence="proven")))
        sentence, claim = denied[0]
        message = (
            f'{finding.message}, though the description says "{sentence.text[:80].rstrip(".")}"'
        )
        blocks = finding.blocks or (claim.may_block and not sentence.templated)
        rule = rules.TEST_FAILS if trial.head in FAILING else _SAYS[meaning][0]
        scored = rules.TEST_FAILS.finding(finding.subject, message)
        return replace(
            finding,
            rule=rule.id,
            message=message,
            level="error" if blocks else "warning",
            demoted=None,
            confidence="proven",
            scores=scored.scores,
            gate=scored.gate,
            fix=finding.fix or "mend the code, or correct the description",
            pattern=claim.pattern,
        )


def _is_of_all_tests(claim: Passes) -> bool:
    return claim.what == "tests" and not claim.is_partial
