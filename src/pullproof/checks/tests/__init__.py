"""What did running the tests show? This reads evidence, and runs nothing."""

from pullproof.checks.check import Check
from pullproof.checks.context import Context
from pullproof.checks.result import CheckResult
from pullproof.checks.tests import rules
from pullproof.model.rule import rules_in

_NOT_RUN = "not run; `pullproof prove` runs them"


def run(context: Context) -> CheckResult:
    evidence = context.evidence
    if not (evidence.proofs or evidence.reports or evidence.lines_not_run or evidence.ci_runs):
        return CheckResult(findings=(), gaps=evidence.gaps, skipped=_NOT_RUN)
    from pullproof.checks.tests.coverage import lines_not_run
    from pullproof.checks.tests.failures import Failures
    from pullproof.checks.tests.results import Results
    from pullproof.checks.tests.settling import Settling

    results = Results(evidence)
    failures, settling = Failures(context, results), Settling(context, results)
    findings = (*failures.findings(), *settling.findings(), *lines_not_run(evidence))
    settlements = (*failures.settlements, *settling.settlements)
    summary = results.summary()
    skipped = None if findings or summary or evidence.proofs else _NOT_RUN
    return CheckResult(
        findings=findings,
        gaps=results.gaps(),
        settlements=settlements,
        summary=summary,
        skipped=skipped,
    )


CHECK = Check(name="tests", run=run, rules=rules_in(rules))
