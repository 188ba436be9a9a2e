"""pytest and unittest."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence

from pullproof.ecosystems.runners.runner import JUNIT_FILE, LINES_FILE, Runner, embedded, read_lines
from pullproof.ecosystems.tool import Command, Place, Selection
from pullproof.files import paths
from pullproof.toolfiles.results import Case

_NO_TESTS = 5  # the exit status of both


class Pytest(Runner):
    """`start` is the words that start it. `options` and `variables` are the project's own."""

    suffixes = (".py",)
    program = "pytest"
    option_variables = ("PYTEST_ADDOPTS",)

    def __init__(
        self,
        folder: str = "",
        start: Sequence[str] = ("pytest",),
        options: Sequence[str] = (),
        targets: Sequence[str] = (),
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self.folder, self._variables = folder, variables or {}
        self._start, self._options, self._targets = start, options, targets
        self.title = shlex.join(["pytest", *options, *targets])

    def command(self, place: Place, selection: Selection | None) -> Command:
        report = f"--junitxml={place.scratch / JUNIT_FILE}"
        words = [*self._start, "-q", *self._options, f"--maxfail={int(place.fails_fast)}", report]
        chosen = self._chosen(selection) if selection else self._targets
        return Command([*words, *chosen], self._variables)

    def _chosen(self, selection: Selection) -> list[str]:
        files = [f"./{self.within(file)}" for file in selection.files]
        if any("[" in file for file in files):  # pytest takes a bracket for a test's parameter
            return sorted({_above_bracket(file) for file in files})
        names = {test.name.partition("[")[0] for test in selection.tests}
        if names and all(name.isidentifier() for name in names) and "-k" not in self._options:
            return [*files, "-k", " or ".join(sorted(names))]
        return files

    def found_none(self, output: str, status: int) -> bool:
        return status == _NO_TESTS


def _above_bracket(file: str) -> str:
    return paths.folder_of(file.partition("[")[0]) if "[" in file else file


class Unittest(Runner):
    suffixes = (".py",)
    program = "unittest"

    def __init__(self, folder: str, python: str, options: Sequence[str]) -> None:
        self.folder, self._python, self._options = folder, python, options
        self.title = shlex.join(["python", "-m", "unittest", *options])

    def command(self, place: Place, selection: Selection | None) -> Command:
        script = embedded("unittest_reporter.py", place)
        files = os.pathsep.join(map(self.within, selection.files if selection else ()))
        report = place.scratch / LINES_FILE
        return Command([self._python, str(script), str(report), files, *self._options])

    def results(self, place: Place, output: str, status: int) -> Iterable[Case]:
        return read_lines(place, self.folder)

    def found_none(self, output: str, status: int) -> bool:
        return status == _NO_TESTS
