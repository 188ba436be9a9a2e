"""A command that the user gave, with `--run` or in the base's policy."""

import os
import re
import shlex
from collections.abc import Sequence

from pullproof.ecosystems.runners.node import Jest, Mocha, Vitest
from pullproof.ecosystems.runners.python import Pytest
from pullproof.ecosystems.runners.runner import JUNIT_FILE, Runner
from pullproof.ecosystems.tool import Command, Output, Place, Selection, in_shell
from pullproof.files import paths
from pullproof.model.snapshot import Snapshot
from pullproof.toolfiles.diagnostics import sarif_diagnostics, text_diagnostics
from pullproof.toolfiles.results import Case

JUNIT, SARIF, TESTS = "{junit}", "{sarif}", "{tests}"
_SARIF_FILE = "report.sarif"
_SHELL_SYNTAX = re.compile(r"[;&|<>()`#\n]")
_TAKING_FILES = (Pytest, Vitest, Jest, Mocha)
_RUNS_TESTS = re.compile(r"test|jest|mocha|spec|\btox\b|\bnox\b")
# Without these, jest-junit names no file, and omits one that does not load.
_VARIABLES = {
    "JEST_JUNIT_ADD_FILE_ATTRIBUTE": "true",
    "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true",
}


class Given(Runner):
    """`others` are the runners that we found by ourselves, which know where tests are."""

    option_variables = ("PYTEST_ADDOPTS", "NODE_OPTIONS", "GOFLAGS", "MAVEN_ARGS", "MAVEN_OPTS")

    def __init__(self, text: str, others: Sequence[Runner] = ()) -> None:
        self.title, self._others = text, others
        self.has_tests = JUNIT in text
        self.writes_sarif = SARIF in text
        self.looks_like_tests = self.has_tests or bool(_RUNS_TESTS.search(text))
        programs = {os.path.basename(word) for word in text.split()}
        # A known runner that it starts.
        self.like = next((kind() for kind in _TAKING_FILES if kind.program in programs), None)
        self.program = self.like.program if self.like else ""

    def command(self, place: Place, selection: Selection | None) -> Command:
        text = self.title
        files = self._as_arguments(selection.files) if selection else []
        if files and self._takes_files_at_its_end(place.tree):
            text += f" {TESTS}"
        quote = shlex.quote if os.name == "posix" else '"{}"'.format
        text = text.replace(JUNIT, quote(str(place.scratch / JUNIT_FILE)))
        text = text.replace(SARIF, quote(str(place.scratch / _SARIF_FILE)))
        return in_shell(text.replace(TESTS, " ".join(map(quote, files))), _VARIABLES)

    def _as_arguments(self, files: Sequence[str]) -> list[str]:
        if isinstance(self.like, Pytest) and any("[" in file for file in files):
            return []  # it would take the bracket for a test's parameter
        literally = ["--runTestsByPath"] if isinstance(self.like, Jest) else []
        return [*literally, *(f"./{file}" for file in files)]

    def _takes_files_at_its_end(self, tree: Snapshot) -> bool:
        """A plain call of a known runner does, unless it names paths of its own."""
        if not self.like or TESTS in self.title or _SHELL_SYNTAX.search(self.title):
            return False
        words = [word.strip("'\"").partition("::")[0] for word in self.title.split()[1:]]
        named = {os.path.normpath(word) for word in words}
        return not any(paths.is_under(path, word) for word in named for path in tree.paths())

    def read(self, place: Place, output: str, status: int) -> Output:
        if self.has_tests:
            return super().read(place, output, status)
        if not self.writes_sarif:
            return Output(diagnostics=text_diagnostics(place.relative(output), place.tree.paths()))
        report = place.read(place.scratch / _SARIF_FILE) or ""
        return Output(diagnostics=sarif_diagnostics(place.relative(report), place.tree.paths()))

    def locate(self, case: Case, tree: Snapshot) -> str | None:
        return next(filter(None, (other.locate(case, tree) for other in self._others)), None)

    def found_none(self, output: str, status: int) -> bool:
        return bool(self.like and self.like.found_none(output, status))
