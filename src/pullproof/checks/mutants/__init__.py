"""Do the tests hold the change? This reads evidence, and runs nothing."""

import re
from collections.abc import Iterator, Sequence

from pullproof.checks.check import Check
from pullproof.checks.context import Context
from pullproof.checks.mutants import rules, survivors
from pullproof.checks.result import CheckResult, Settlement
from pullproof.checks.tests.results import MOST_LISTED, Results
from pullproof.claims.emphasis import Emphasis
from pullproof.claims.types import Fixes, Includes, SameBehaviour
from pullproof.claims.verify.outcome import Open
from pullproof.files import paths
from pullproof.model.mutation import Mutation, Survivor
from pullproof.model.report import Evidence, Finding
from pullproof.model.rule import rules_in
from pullproof.model.text import count

_SAYS_IT_IS_TESTED = re.compile(
    r"(?<!not )\b(?:(?:fully|well|unit)[ -]tested"
    r"|covered by\b.*\btests?|tests? (?:\w+ )?covers?)\b",
    re.IGNORECASE,
)


def run(context: Context) -> CheckResult:
    results, emphasis = Results(context.evidence), Emphasis(context.subject)
    mutation = context.evidence.mutation or Mutation()
    shown = list(filter(survivors.is_worth_showing, mutation.survivors))
    if _passes_without_the_change(results):
        findings = list(_feature_not_shown(context, results, emphasis))
    elif _promises_tests(context, results):
        at_heart = (each for each in shown if survivors.is_at_the_heart(each, mutation, emphasis))
        findings = [_finding(each) for each in at_heart]
    else:
        findings = []
    is_idle = not (findings or mutation.tried or mutation.untried)
    return CheckResult(
        findings=tuple(findings),
        gaps=(),  # what did not fit is in the summary, and never makes the verdict worse
        settlements=tuple(_settlements(context, findings, shown)),
        summary=None if is_idle else _summary(mutation, shown),
        skipped=(mutation.not_run or "no mutant was tried") if is_idle else None,
    )


def _passes_without_the_change(results: Results) -> bool:
    """Whether the change adds tests, and no test at all needs its code."""
    needing = results.having("shows-change", "needs-change", "rewritten", "flaky", "broken")
    is_added = any(each.trial.edit == "added" for each in results.having("idle"))
    return is_added and not (needing or results.gaps())


def _feature_not_shown(context: Context, results: Results, emphasis: Emphasis) -> Iterator[Finding]:
    asserted = context.description.asserted
    is_a_fix = any(claim.what == "behaviour" for _, claim in asserted(Fixes)) or any(
        claim.is_regression for _, claim in asserted(Includes)
    )
    if is_a_fix:  # `fix-not-shown` says the same
        return
    if emphasis.keeps_behaviour or any(asserted(SameBehaviour)):
        return
    idle = [each for each in results.having("idle") if each.trial.edit == "added"]
    first = idle[0]
    who = f"{first.called} passes" if len(idle) == 1 else f"all {len(idle)} new tests pass"
    yield rules.FEATURE_NOT_SHOWN.finding(
        first.trial.name or first.suite.command,
        f"{who} on the old code too, so no test would miss this change",
        path=first.trial.path,
        line=first.trial.line,
        evidence=tuple(each.as_evidence("passes on the old code") for each in idle[1:MOST_LISTED]),
        fix="test an input for which the old code and the new differ",
    )


def _promises_tests(context: Context, results: Results) -> bool:
    trials = (trial for suite in results.suites for trial in suite.trials)
    if any(trial.edit in ("added", "changed") for trial in trials):
        return True
    if any(paths.is_test(file.path) and file.added() for file in context.subject.change.files):
        return True
    description = context.subject.description
    return bool(description and _SAYS_IT_IS_TESTED.search(description.body))


def _finding(survivor: Survivor) -> Finding:
    return rules.MUTANT_SURVIVES.finding(
        f"{survivor.symbol}: {survivor.before}",
        survivors.what_passes(survivor),
        path=survivor.path,
        line=survivor.line,
        symbol=survivor.symbol or None,
        evidence=(Evidence(note=f"unnoticed: {survivors.as_diff(survivor)}"),),
        fix=survivors.what_to_check(survivor),
    )


def _settlements(
    context: Context, findings: Sequence[Finding], shown: Sequence[Survivor]
) -> Iterator[Settlement]:
    """ "Adds tests for X" is not verified if X can be broken and they still pass."""
    emptied = [each for each in shown if each.kind == "body"]
    for sentence, claim in context.description.asserted(Includes):
        if claim.kind != "tests":
            continue
        words = set(re.findall(r"\w+", sentence.text))
        named = (each for each in emptied if each.symbol.rpartition(".")[2] in words)
        doubts = [*map(survivors.what_passes, named), *(finding.message for finding in findings)]
        if doubts:
            yield Settlement(claim, Open(doubts[0]))


def _summary(mutation: Mutation, shown: Sequence[Survivor]) -> str | None:
    parts = []
    if mutation.tried:
        parts.append(count(len(shown), "survivor") if shown else "no survivor to show")
    if mutation.untried:
        parts.append(f"no time for {count(mutation.untried, 'mutant')}")
    return ", ".join(parts) or None


CHECK = Check(name="mutants", run=run, rules=rules_in(rules))
