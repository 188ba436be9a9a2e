"""What running the code showed: the file that `prove` writes, and what CI made."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from pullproof.model.behaviour import ExampleRun, Replay
from pullproof.model.diagnostic import Diagnostic, Kind
from pullproof.model.mutation import Mutation
from pullproof.model.probe import ProbeRun
from pullproof.model.report import Gap
from pullproof.model.words import words

if TYPE_CHECKING:
    from pullproof.model.pull import Run

SCHEMA = "pullproof.evidence/1"
# `unloaded`: it did not get as far as its assertions, because an import or the build failed.
State = Literal["passed", "failed", "unloaded", "skipped", "flaky"]
NO_ANSWER = "tests_not_run"  # the reason of the gaps for which `prove` exits 2
FAILING: tuple[State, ...] = ("failed", "unloaded")
Edit = Literal["added", "changed", "removed"]
# How many runs must agree, on both sides together. A test that fails half the time then blocks
# or verifies in fewer than 1 `prove` of 100.
RUNS_TO_BLOCK, RUNS_TO_VERIFY = 9, 8
_BUILDING_JOBS = words("build builds compile test tests")
_OTHER_JOBS = words("lint docs doc documentation format fmt site website label changelog")


class Trial(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One test on each pairing of tests and code. None where it was not run, or does not exist.

    With no name, it is a whole file or folder; with no path either, the whole command.
    """

    name: str = ""
    path: str | None = None
    line: int | None = None
    edit: Edit | None = None
    head: State | None = None  # new tests, new code
    without_change: State | None = None  # new tests, old code
    old_test: State | None = None  # old tests, new code
    base: State | None = None  # old tests, old code
    message: str = ""  # of the failure that matters most
    runs: int | None = None  # how many agree that it fails without the change and passes with it
    reaches: bool = False  # of one that fails on both sides: whether it runs the changed code
    hangs: bool = False  # it fails on the head by not finishing
    excuse: str = ""  # why its failure is not the change's fault, such as a withheld variable


class Suite(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One command. The counts are of the head; `trials` are the tests that tell something."""

    command: str
    script: str = ""  # the package's script that consists of this command, if any
    has_tests: bool = True  # else it is judged by its exit status
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    trials: tuple[Trial, ...] = ()
    gaps: tuple[str, ...] = ()
    in_doubt: bool = False  # what ran may not be the change's code
    has_result: bool = True  # false if it could not be run, or nothing passed on either side
    loads_change: bool = True  # false if it passes with the changed code made unloadable
    left_out: str = ""  # how it is known not to have run every test on the head's code

    @property
    def is_unsteady(self) -> bool:
        return any("flaky" in (trial.head, trial.without_change) for trial in self.trials)


class CheckerRun(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One compiler, type checker or linter, on both sides."""

    command: str
    script: str = ""
    kind: Kind
    is_clean: bool = True  # on the head
    base_is_clean: bool = False  # asked only if the head is not
    is_gate: bool = False  # the user named it, and it fails on the head
    new: tuple[Diagnostic, ...] = ()  # those that the change brings
    old: int = 0
    compiled: tuple[str, ...] = ()  # of the files that matter to the change, if it is clean
    gaps: tuple[str, ...] = ()


class Proof(Struct, frozen=True, kw_only=True):
    """The file that `prove` writes. `base` and `head` are digests of the two trees."""

    schema: str = SCHEMA
    base: str
    head: str
    changes_code: bool = True  # false if only tests and documents changed
    suites: tuple[Suite, ...] = ()
    checkers: tuple[CheckerRun, ...] = ()
    gaps: tuple[str, ...] = ()
    replay: Replay | None = None
    examples: tuple[ExampleRun, ...] = ()
    probes: tuple[ProbeRun, ...] = ()
    conditions: str = ""  # a digest of all else that the runs depended on; empty if unknown
    mutation: Mutation | None = None
    has_answer: bool = True  # false if the tests could not run, or did not run the changed code
    # Which test files may reach the change and did not run. None where that was not looked into.
    left_out: str | None = None


class TestEvidence(Struct, frozen=True, kw_only=True):
    """All that is known to have run at this tree."""

    __test__ = False

    proofs: tuple[Proof, ...] = ()
    reports: tuple[Suite, ...] = ()  # plain JUnit XML, which knows only the head
    logs: tuple[CheckerRun, ...] = ()  # plain SARIF, likewise
    # For each changed file that a coverage report knows: the added lines that no test ran.
    lines_not_run: Mapping[str, tuple[int, ...]] = {}
    gaps: tuple[Gap, ...] = ()
    ci_runs: "Callable[[], Sequence[Run] | None] | None" = None  # asks the forge, once

    @property
    def suites(self) -> list[Suite]:
        return [*(suite for proof in self.proofs for suite in proof.suites), *self.reports]

    @property
    def checkers(self) -> list[CheckerRun]:
        return [*(checker for proof in self.proofs for checker in proof.checkers), *self.logs]

    @property
    def mutation(self) -> Mutation | None:
        return next((proof.mutation for proof in self.proofs if proof.mutation), None)

    def green_build(self, path: str) -> str | None:
        """What shows that the source file at `path` compiles at this tree, if anything does.

        Ask it only of a compiled language: elsewhere a green run may never load the file.
        """
        if checker := next((each for each in self.checkers if path in each.compiled), None):
            return f"`{checker.command}`"
        if any(checker.kind != "lint" for checker in self.checkers):
            return None  # we know what is compiled here, which a job's name cannot tell
        runs = (self.ci_runs and self.ci_runs()) or ()
        builds = [run for run in runs if _is_a_build(run.name)]
        if builds and all(run.state == "passed" for run in runs):
            return f"the check `{builds[0].name}`"
        return None


def _is_a_build(job: str) -> bool:
    said = set(re.findall(r"[a-z]+", job.lower()))
    return not said.isdisjoint(_BUILDING_JOBS) and said.isdisjoint(_OTHER_JOBS)


NO_EVIDENCE = TestEvidence()
