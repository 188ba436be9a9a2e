"""Runs one command's tests on mutants: the nearest tests first, and all that may notice last."""

import time
from collections.abc import Sequence
from contextlib import suppress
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
from pullproof.toolfiles.results import Case

# A mutant that is caught, hangs or does not compile has not survived.
Fate = Literal["survived", "not run", "not survived"]
_PROGRESS = {
    "survived": "no test notices",
    "not run": "no test runs it",
    "not survived": "does not pass",
}
_QUICK_SUITE = 10  # seconds; one that takes longer is never run whole on a mutant
_INSTANT_SUITE = 2  # seconds; most of that is starting, which fewer tests do not save
_WORTH_NARROWING = 0.5  # the largest share of a quick suite's tests to try first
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
        if not all(
            self._passes(candidate.path, candidate.content, s) for s in self._stages(candidate)
        ):
            return "not survived"
        with suppress(OutOfTime):  # it has survived, whether or not we learn why
            if is_covered is None and self._is_never_reached(candidate):
                return "not run"
        return "survived"

    def _stages(self, candidate: Candidate) -> list[Selection | None]:
        nearest = self._covering(candidate) or self._nearest
        if self.may_run(candidate) and self._saves_time(nearest):
            return [nearest, self._widest]
        return [self._widest]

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
        expected, head = self._passing_in(selection), self._head.results
        return bool(expected) and all(run.results.state(c, head) == "passed" for c in expected)

    def _passing_in(self, selection: Selection | None) -> Sequence[Case]:
        passed = self._head.results.having("passed")
        if selection is None:
            return passed
        return selection.tests or [case for case in passed if case.path in selection.files]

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
        every, chosen = self._passing_in(None), self._passing_in(selection)
        are_few = len(chosen) <= _WORTH_NARROWING * len(every)
        return self._head.seconds > (_INSTANT_SUITE if are_few else _QUICK_SUITE)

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
