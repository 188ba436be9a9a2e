"""`dotnet test`, through the TRX files that it writes with no further package."""

import shlex
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from pullproof.ecosystems.runners.runner import Runner
from pullproof.ecosystems.tool import Command, Place, Selection
from pullproof.files import paths
from pullproof.model.snapshot import Snapshot
from pullproof.toolfiles.data import parse_xml
from pullproof.toolfiles.results import Case, failure, gist

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

SUFFIXES = (".cs", ".fs", ".vb")
# Build servers would outlive the run, and serve the next tree from memory.
OPTIONS = ("--nologo", "-tl:off", "-nodeReuse:false", "-p:UseSharedCompilation=false")
# In a sandbox every run is the first, for which it would set itself up anew.
VARIABLES = {
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_NOLOGO": "1",
    "DOTNET_CLI_UI_LANGUAGE": "en",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
    "DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK": "1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
}


class DotnetTest(Runner):
    """`file` is the solution or the project."""

    suffixes = SUFFIXES
    program = "dotnet"
    compiles = True

    def __init__(self, file: str) -> None:
        self.folder, self._file = paths.folder_of(file), paths.file_name(file)
        self.title = shlex.join(["dotnet", "test", self._file])

    def command(self, place: Place, selection: Selection | None) -> Command:
        reporting = ("--logger", "trx", "--results-directory", str(place.scratch))
        words = ["dotnet", "test", f"./{self._file}", *OPTIONS, *reporting]
        if selection and selection.tests and all(test.name for test in selection.tests):
            classes = sorted({test.group for test in selection.tests})
            words += ["--filter", "|".join(f"FullyQualifiedName~{name}" for name in classes)]
        return Command(words, VARIABLES)

    def results(self, place: Place, output: str, status: int) -> Iterable[Case]:
        for file in sorted(place.scratch.rglob("*.trx")):
            if text := place.read(file):
                yield from _cases_in(parse_xml(text, file.name))
        if errors := [line for line in output.splitlines() if ": error " in line]:
            yield Case("", "", "unloaded", gist(errors[0]))

    def locate(self, case: Case, tree: Snapshot) -> str | None:
        """A namespace need not follow the folders, but a class mostly names its file."""
        stem = case.group.rpartition(".")[2].partition("+")[0]
        named = (path for path in tree.paths() if paths.file_name(path).partition(".")[0] == stem)
        return next(filter(self.owns, named), None)


def _cases_in(root: "Element") -> Iterator[Case]:
    classes = {
        test.get("id"): method.get("className", "")
        for test in root.iterfind(".//UnitTest")
        for method in test.iterfind("TestMethod")
    }
    for result in root.iterfind(".//UnitTestResult"):
        group = classes.get(result.get("testId"), "")
        name = result.get("testName", "").removeprefix(f"{group}.")
        outcome = result.get("outcome")
        if outcome == "Passed":
            yield Case(group, name, "passed")
        elif outcome in ("NotExecuted", "Inconclusive", "NotRunnable"):
            yield Case(group, name, "skipped")
        else:
            yield failure(group, name, " ".join(result.findtext(".//Message", "").split()))
