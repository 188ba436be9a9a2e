"""Runs one command's tests on mutants: the nearest tests first, and all that may notice last."""

import time
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from pullproof.ecosystems.runners.runner import Runner
from pullproof.ecosystems.tool import Selection
from pullproof.model.evidence import FAILING
from pullproof.prove.experiments.mutants.candidates import Candidate
from pullproof.prove.experiments.mutants.coverage import Coverage, collector_for
from pullproof.prove.experiments.tests.edits import Edits
from pullproof.prove.experiments.tests.hangs import limit_for
from pullproof.prove.scenario import Run, Scenario
from pullproof.prove.session import Session

# A mutant that is caught, hangs or does not compile has not survived.
Fate = Literal["survived", "not run", "not survived"]
_PROGRESS = {
    "survived": "no test notices",
    "not run": "no test runs it",
    "not survived": "does not pass",
}
_QUICK_SUITE = 10  # seconds; one that takes longer is never run whole on a mutant
_WORTH_NARROWING = 0.5  # the share of the suite's time that the other tests must take
_SECONDS_TO_COMPILE = 20


class OutOfTime(Exception):
    pass


class Tester:
    def __init__(
        self, session: Session, runner: Runner, candidates: Sequence[Candidate], deadline: float
    ) -> None:
        self._session, self._runner, self._deadline = session, runner, deadline
        self._candidates = [each for each in candidates if self.owns(each)]
        self._head = session.head_runs[runner]
        self._edits = Edits(runner, self._head.results, session)

    def owns(self, candidate: Candidate) -> bool:
        return self._runner.owns(candidate.path)

    def may_run(self, candidate: Candidate) -> bool:
        """False if coverage shows that the nearest tests do not."""
        return self._coverage.runs(candidate) is not False

    def fate_of(self, candidate: Candidate) -> Fate:
        """Raises `OutOfTime`."""
        self._session.executor.tell(f"  {candidate.path}:{candidate.line}, {candidate.kind}: ")
        started, said = time.monotonic(), "no time left"
        try:
            fate = self._fate_of(candidate)
            said = _PROGRESS[fate]
            return fate
        finally:
            self._session.executor.tell(f"{said} ({time.monotonic() - started:.1f} s)\n")

    def _fate_of(self, candidate: Candidate) -> Fate:
        is_covered = self._coverage.runs(candidate)
        if is_covered is False and self._is_never_reached(candidate):
            return "not run"
        nearest = self._covering(candidate) or self._nearest
        stages = [nearest] if is_covered is not False and self._saves_time(nearest) else []
        for selection in (*stages, self._widest):
            if not self._passes(candidate.path, candidate.content, selection):
                return "not survived"
        try:
            is_unreached = is_covered is None and self._is_never_reached(candidate)
        except OutOfTime:
            return "survived"
        return "not run" if is_unreached else "survived"

    def _is_never_reached(self, candidate: Candidate) -> bool:
        """Coverage can miss a child process. An abort that no test meets is proof."""
        if candidate.abort is None:
            return False
        return self._passes(candidate.path, candidate.abort.applied(candidate.source), self._widest)

    def _passes(self, path: str, content: bytes, selection: Selection | None) -> bool:
        limit = limit_for(self._head, selection) + _SECONDS_TO_COMPILE * self._runner.compiles
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise OutOfTime
        scenario = Scenario(
            self._session.versions.head.edited({path: content}, ""),
            self._runner,
            selection,
            seconds=min(limit, left),
            is_made_up=True,
            fails_fast=not self._head.results.having(*FAILING),
        )
        run = self._session.executor.run(scenario)
        if run.hangs and left < limit:
            raise OutOfTime
        return self._is_as_on_the_head(run, selection)

    def _is_as_on_the_head(self, run: Run, selection: Selection | None) -> bool:
        """Whether each selected test that passed on the head has passed again."""
        if not run.is_complete or (run.status and not self._head.status):
            return False
        head = self._head.results
        wanted = selection.tests if selection and selection.tests else head.having("passed")
        expected = [case for case in wanted if selection is None or case.path in selection.files]
        return bool(expected) and all(run.results.state(c, head) == "passed" for c in expected)

    @cached_property
    def _nearest(self) -> Selection | None:
        """The test files that the change edits, or else those that name what it changes."""
        files = (self._edits.affected or self._edits.reached) & self._edits.by_file.keys()
        return Selection(tuple(sorted(files))) if files else self._widest

    @cached_property
    def _widest(self) -> Selection | None:
        by_file = self._edits.by_file
        if self._head.seconds <= _QUICK_SUITE or "" in by_file:
            return None
        files = (self._session.reaching | self._edits.affected) & by_file.keys()
        return Selection(tuple(sorted(files))) if files else None

    def _saves_time(self, selection: Selection | None) -> bool:
        """Whether to try it before the widest selection, at the price of starting twice."""
        if selection is None or selection == self._widest:
            return False
        passed = self._head.results.having("passed")
        chosen = selection.tests or [case for case in passed if case.path in selection.files]
        others = sum(case.seconds for case in passed) - sum(case.seconds for case in chosen)
        return self._head.seconds > _QUICK_SUITE or others > _WORTH_NARROWING * self._head.seconds

    def _covering(self, candidate: Candidate) -> Selection | None:
        names = self._coverage.tests_of(candidate)
        passed = self._head.results.having("passed")
        tests = tuple(case for case in passed if case.path and case.name.partition("[")[0] in names)
        return Selection(tuple(sorted({case.path for case in tests})), tests) if tests else None

    @cached_property
    def _coverage(self) -> Coverage:
        collector = collector_for(self._runner, self._candidates)
        seconds = (self._deadline - time.monotonic()) / 2
        if collector is None or seconds <= 0:
            return Coverage()
        scenario = Scenario(
            self._session.versions.head,
            self._runner,
            self._nearest,
            label="coverage of the added lines",
            seconds=seconds,
            variables=collector.variables,
            inputs=collector.inputs(),
        )
        run = self._session.executor.run(scenario)
        return collector.read(run) if run.is_complete else Coverage()
