"""One run of a probe on one tree."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

from pullproof.ecosystems.runners.runner import Runner
from pullproof.ecosystems.tool import Selection
from pullproof.files import paths
from pullproof.model.probe import Probe
from pullproof.prove.experiments.probes.placing import Placed
from pullproof.prove.scenario import Run, Scenario
from pullproof.prove.session import Session
from pullproof.prove.versions import Version
from pullproof.toolfiles.results import Case, failure, gist, without_colour

_SECONDS, _SECONDS_WITH_A_BUILD = 30, 600
_COMPILED = (".go", ".rs", ".java", ".kt", ".cs")
_OUTPUT_KEPT = 2500
# What interpreters and compilers say of a program that they cannot start.
_DOES_NOT_LOAD = re.compile(
    r"^(?:SyntaxError|IndentationError|ImportError|ModuleNotFoundError)\b|ERR_MODULE_NOT_FOUND"
    r"|Cannot find (?:module|package)|ERR_UNKNOWN_FILE_EXTENSION|ERR_REQUIRE_ESM|could not compile"
    r"|is not defined in ES module scope|^\S+\.go:\d+:\d+: |\.java:\d+: error: |\(LoadError\)"
    r"|Parse error|[Ss]yntax error",
    re.MULTILINE,
)
_UNKNOWN_NAME = re.compile(r"\b(?:NameError|ReferenceError)\b|fixture '\w+' not found")
_ERROR_LINE = re.compile(r"^(?:\w+\.)*\w*(?:Error|Exception)\b.*|^panic: .*", re.MULTILINE)
_MAY_VARY = re.compile(r"0x[0-9a-f]+|\d+")


class Result(NamedTuple):
    state: Literal["passed", "failed", "unloaded", "hangs"]
    message: str = ""

    def is_like(self, other: "Result") -> bool:
        """Numbers in a message, such as a line or an address, do not make it another result."""
        ours, theirs = (_MAY_VARY.sub("#", each.message) for each in (self, other))
        return self.state == other.state and ours == theirs


class Observation(Struct, frozen=True, kw_only=True):
    tests: Mapping[str, Result] = {}  # a program is one test with no name; none if it did not load
    complaint: str = ""  # why there is none
    problem: str = ""  # why it could not be started
    output: str = ""

    def of(self, test: str) -> Result:
        """A result for the whole file stands for each test in it."""
        if not test and self.tests:
            return min(self.tests.values(), key=lambda result: result.state == "passed")
        return self.tests.get(test) or self.tests.get("") or Result("unloaded", self.complaint)


class Observer:
    def __init__(self, session: Session, probe: Probe, placed: Placed) -> None:
        self._session, self._probe, self._tool = session, probe, placed.tool
        self.path = placed.path
        self._with_probe: dict[Version, Version] = {}

    def observe(self, version: Version) -> Observation:
        run = self._run(version)
        output = self._session.executor.environment.mask(without_colour(run.output))
        if run.problem:
            return Observation(problem=f"could not be run: it {run.problem}")
        if run.hangs:
            return Observation(tests={"": Result("hangs", "it does not finish")})
        if isinstance(self._tool, Runner):
            return self._of_tests(run, output[-_OUTPUT_KEPT:])
        return _of_program(run.status, output)

    def _run(self, version: Version) -> Run:
        if version not in self._with_probe:
            self._with_probe[version] = version.edited({self.path: self._probe.code.encode()}, "")
        is_test = isinstance(self._tool, Runner)
        scenario = Scenario(
            self._with_probe[version],
            self._tool,
            Selection((self.path,)) if is_test else None,
            label="",
            seconds=self._seconds(),
            is_made_up=self._probe.is_made_up,
        )
        return self._session.executor.run(scenario)

    def _seconds(self) -> float:
        """A runner may build the project first, which the time of its whole suite includes."""
        if self.path.endswith(_COMPILED):
            return _SECONDS_WITH_A_BUILD
        return _SECONDS + sum(run.seconds for run in self._session.head_runs.values())

    def _of_tests(self, run: Run, output: str) -> Observation:
        own = list(self._own(run))
        tests = {
            case.name: _result(case)
            for case in own
            if case.state != "skipped" and (case.name or case.state == "failed")
        }
        unloaded = next((case for case in own if case.state == "unloaded"), None)
        complaint = f"does not load: {unloaded.message}" if unloaded else "ran no test"
        return Observation(tests=tests, complaint=complaint, output=output)

    def _own(self, run: Run) -> Iterator[Case]:
        """A runner may run more than it was asked to."""
        for case in run.results:
            if case.name and not case.path:
                words = re.findall(r"\w+", case.name)
                if words and words[0] in self._probe.code:
                    yield case
            elif case.path == self.path or (not case.name and paths.is_under(self.path, case.path)):
                yield case


def _result(case: Case) -> Result:
    if case.state == "passed":
        return Result("passed")
    is_unloaded = case.state == "unloaded" or _UNKNOWN_NAME.search(case.message)
    return Result("unloaded" if is_unloaded else "failed", case.message)


def _of_program(status: int, output: str) -> Observation:
    kept = output[-_OUTPUT_KEPT:]
    if not status:
        return Observation(tests={"": Result("passed")})
    # Of chained errors, the last is the one that ended it.
    errors = _ERROR_LINE.findall(output[-20 * _OUTPUT_KEPT :])
    said = gist(errors[-1] if errors else kept) or f"exit status {status}"
    if _DOES_NOT_LOAD.search(output):
        return Observation(complaint=f"does not load: {said}", output=kept)
    return Observation(tests={"": _result(failure("", "", said))}, output=kept)
