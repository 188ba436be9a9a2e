"""What running the code showed: the file that `prove` writes, and what CI made."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from pullproof.model.behaviour import ExampleRun, Replay
from pullproof.model.report import Gap

if TYPE_CHECKING:
    from pullproof.model.pull import Run

SCHEMA = "pullproof.evidence/1"
# `unloaded`: it did not get as far as its assertions, because an import or the build failed.
State = Literal["passed", "failed", "unloaded", "skipped", "flaky"]
FAILING = ("failed", "unloaded")
_BUILDING_JOBS = ("build", "compile", "test")


class Trial(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One test on each pairing of tests and code. None where it was not run, or does not exist.

    With no name, it is a whole file or folder; with no path either, the whole command.
    """

    name: str = ""
    path: str | None = None
    line: int | None = None
    edit: Literal["added", "changed", "removed"] | None = None
    head: State | None = None  # new tests, new code
    without_change: State | None = None  # new tests, old code
    old_test: State | None = None  # old tests, new code
    base: State | None = None  # old tests, old code
    message: str = ""  # of the failure that matters most


class Suite(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One command. The counts are of the head; `trials` are the tests that tell something."""

    command: str
    has_tests: bool = True  # else it is judged by its exit status
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    trials: tuple[Trial, ...] = ()
    gaps: tuple[str, ...] = ()
    in_doubt: bool = False  # what ran may not be the change's code, or had other dependencies
    built: tuple[str, ...] = ()  # `folder/*.suffix` of the sources that it compiled


class Proof(Struct, frozen=True, kw_only=True):
    """The file that `prove` writes. `base` and `head` are digests of the two trees."""

    schema: str = SCHEMA
    base: str
    head: str
    changes_code: bool = True  # false if only tests and documents changed
    suites: tuple[Suite, ...] = ()
    gaps: tuple[str, ...] = ()
    replay: Replay | None = None
    examples: tuple[ExampleRun, ...] = ()


class TestEvidence(Struct, frozen=True, kw_only=True):
    """All that is known to have run at this tree."""

    __test__ = False

    proofs: tuple[Proof, ...] = ()
    reports: tuple[Suite, ...] = ()  # plain JUnit XML, which knows only the head
    # For each changed file that a coverage report knows: the added lines that no test ran.
    lines_not_run: Mapping[str, tuple[int, ...]] = {}
    gaps: tuple[Gap, ...] = ()
    ci_runs: "Callable[[], Sequence[Run] | None] | None" = None  # asks the forge, once

    @property
    def suites(self) -> list[Suite]:
        return [*(suite for proof in self.proofs for suite in proof.suites), *self.reports]

    def green_build(self, path: str) -> str | None:
        """What shows that the source file at `path` compiles at this tree, if anything does.

        Ask it only of a compiled language: elsewhere a green run may never load the file.
        """
        for suite in self.suites:
            for folder, _, suffix in (pattern.rpartition("*") for pattern in suite.built):
                if path.startswith(folder) and path.endswith(suffix):
                    return f"`{suite.command}`"
        runs = (self.ci_runs and self.ci_runs()) or ()
        builds = [run for run in runs if any(word in run.name.lower() for word in _BUILDING_JOBS)]
        if builds and all(run.state == "passed" for run in runs):
            return f"the check `{builds[0].name}`"
        return None


NO_EVIDENCE = TestEvidence()
