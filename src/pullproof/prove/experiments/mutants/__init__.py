"""Breaks the new code a piece at a time, to find what no test would miss."""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from pullproof.ecosystems.runners.given import Given
from pullproof.ecosystems.runners.runner import Runner
from pullproof.model.evidence import FAILING, Proof, Suite
from pullproof.model.mutation import MOST_SHOWN, Mutation, Survivor
from pullproof.prove.executor import NEEDS_SANDBOX
from pullproof.prove.experiments.mutants.candidates import Candidate
from pullproof.prove.experiments.mutants.choosing import candidates_of, changed_files, in_order
from pullproof.prove.experiments.mutants.hunks import pieces_of
from pullproof.prove.experiments.mutants.running import OutOfTime, Tester
from pullproof.prove.experiments.tests.hangs import limit_for
from pullproof.prove.scenario import Scenario
from pullproof.prove.session import Session

_MOST_TRIED = 12
_SHARE_LEFT_FOR_REPLAY, _MOST_LEFT_FOR_REPLAY = 1 / 3, 20
_REPLAYED = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")


def run(session: Session, proof: Proof) -> Proof:
    if not (session.options.mutants and _tests_pass(proof)):
        return proof
    runners = [runner for runner in session.head_runs if _runs_tests(runner, session)]
    files = [f for f in changed_files(session) if any(r.owns(f.change.path) for r in runners)]
    if not any(piece for file in files for piece in pieces_of(file)):
        return proof
    if _passes_without_change(runners, session):
        return replace(proof, mutation=Mutation(passes_without_change=True))
    if not (found := candidates_of(files, session, proof)):
        return replace(proof, mutation=Mutation())
    if not session.executor.has_sandbox:
        return replace(proof, mutation=Mutation(not_run=f"running mutants {NEEDS_SANDBOX}"))
    deadline = time.monotonic() + _seconds(session)
    testers = [Tester(session, runner, found, deadline) for runner in runners]
    session.executor.tell("breaking the new code, to see whether a test notices:\n")
    mutation = replace(
        _search(in_order(found, session, testers), testers),
        lines=len({(each.path, each.line) for each in found}),
        symbols=tuple(sorted({each.symbol for each in found})),
    )
    return replace(proof, mutation=mutation)


def _tests_pass(proof: Proof) -> bool:
    """But for those that failed already. If they may not load the change, a gap says so."""
    trials = (trial for suite in proof.suites for trial in suite.trials)
    if any(trial.head in FAILING and trial.base not in FAILING for trial in trials):
        return False
    return any(map(_has_run_the_change, proof.suites))


def _has_run_the_change(suite: Suite) -> bool:
    return bool(suite.passed) and suite.has_result and suite.loads_change and not suite.in_doubt


def _runs_tests(runner: Runner, session: Session) -> bool:
    """The user may also have named a linter or a build."""
    is_for_tests = not isinstance(runner, Given) or runner.looks_like_tests
    return is_for_tests and bool(session.head_runs[runner].results.having("passed"))


def _passes_without_change(runners: Sequence[Runner], session: Session) -> bool:
    """Whether commands that give only an exit status succeed with the new tests on the old code."""
    if any(runner.has_tests for runner in runners) or not session.versions.tests:
        return False
    version, head_runs = session.versions.without_change, session.head_runs
    scenarios = (Scenario(version, r, seconds=limit_for(head_runs[r], None)) for r in runners)
    return all(run.is_complete and not run.status for run in map(session.executor.run, scenarios))


def _seconds(session: Session) -> float:
    left = session.budget.left
    existing = session.versions.base.tree.paths()
    if any(p.endswith(_REPLAYED) and p in existing for p in session.changed_code):
        return left - min(left * _SHARE_LEFT_FOR_REPLAY, _MOST_LEFT_FOR_REPLAY)
    return left


def _search(candidates: Sequence[Candidate], testers: Sequence[Tester]) -> Mutation:
    survivors: dict[Candidate, Survivor] = {}
    waiting, tried = list(candidates), 0
    while waiting and tried < _MOST_TRIED and len(survivors) < MOST_SHOWN:
        candidate = waiting[0]
        try:
            survivor = _survivor(candidate, testers)
        except OutOfTime:
            untried = min(len(waiting), _MOST_TRIED - tried)
            return Mutation(survivors=tuple(survivors.values()), tried=tried, untried=untried)
        tried += 1
        del waiting[0]
        if survivor:
            survivors[candidate] = survivor
            waiting = [each for each in waiting if not candidate.speaks_for(each)]
    return Mutation(survivors=tuple(survivors.values()), tried=tried)


def _survivor(candidate: Candidate, testers: Sequence[Tester]) -> Survivor | None:
    """Every command that may run the file has to pass."""
    is_run = False
    for tester in testers:
        if tester.owns(candidate):
            fate = tester.fate_of(candidate)
            if fate == "not survived":
                return None
            is_run = is_run or fate == "survived"
    return candidate.as_survivor(is_run)
