"""Runs the new tests of one change on the code of another."""

from msgspec import Struct

from pullproof.ecosystems.tool import Selection
from pullproof.prove.experiments.tests.edits import Edits
from pullproof.prove.results import Results
from pullproof.prove.scenario import Run, Scenario
from pullproof.prove.session import Session
from pullproof.prove.versions import Version, Versions
from pullproof.toolfiles.results import Case


class Side(Struct, frozen=True):
    """What ran on the code of one change."""

    own: Results
    new_tests: tuple[Case, ...]  # those that it adds or edits, and that pass on it
    theirs: Results  # the other change's tests
    problems: tuple[str, ...]


def run_side(session: Session, other: Versions, label: str) -> Side:
    own, problems = _run_tests(session, session.versions.head, session.versions)
    new_tests = [
        case
        for runner in session.runners
        for edits in [Edits(runner, own, session)]
        for case in own.having("passed")
        if edits.change_of(case)
    ]
    theirs, more = _run_tests(session, other.tests_on(session.versions.head, label), other)
    return Side(own, tuple(new_tests), theirs, (*problems, *more))


def _run_tests(session: Session, version: Version, of: Versions) -> tuple[Results, list[str]]:
    """Runs the test files that `of` changes."""
    runs: list[Run] = []
    for runner in session.runners:
        files = tuple(sorted(p for p in of.tests if runner.owns(p) and version.tree.blob_id(p)))
        if files:
            session.executor.tell(f"$ {session.executor.environment.mask(str(runner))}\n")
            runs.append(session.executor.run(Scenario(version, runner, Selection(files))))
    problems = [
        session.executor.environment.mask(f"`{run.scenario.tool}` {run.problem or 'was cut short'}")
        for run in runs
        if not run.is_complete
    ]
    return Results(case for run in runs for case in run.results), problems
