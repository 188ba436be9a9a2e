"""Maven and Gradle. A failing test does not fail the build, so that every module is tested."""

import re
from collections.abc import Iterable, Iterator, Sequence

from pullproof.ecosystems.runners.runner import Runner, embedded, read_junit, read_lines
from pullproof.ecosystems.tool import Command, Place, Selection
from pullproof.files import paths
from pullproof.toolfiles.results import Case, gist

SUFFIXES = (".java", ".kt", ".groovy", ".scala")
_COMPILE_ERROR = re.compile(r"\.(?:java|kt|groovy|scala):.*")


class _Jvm(Runner):
    """`start` is the words that start the build tool, or the project's wrapper of it."""

    suffixes = SUFFIXES
    compiles = True

    def __init__(self, folder: str, start: Sequence[str]) -> None:
        self.folder, self._start = folder, start
        self.title = f"{start[-1]} test"

    def _failure_to_build(self, output: str, status: int) -> Iterator[Case]:
        if status:
            lines = [line for line in output.splitlines() if "warn" not in line.lower()]
            errors = [line for line in lines if _COMPILE_ERROR.search(line)]
            errors = errors or [line for line in lines if line.startswith(("[ERROR]", "> "))]
            yield Case("", "", "unloaded", gist("\n".join(errors) or output))


def _classes(selection: Selection) -> list[str]:
    return sorted({paths.file_name(file).partition(".")[0] for file in selection.files})


class Maven(_Jvm):
    program = "mvn"
    option_variables = ("MAVEN_ARGS", "MAVEN_OPTS")

    def command(self, place: Place, selection: Selection | None) -> Command:
        words = [
            *self._start,
            "--batch-mode",
            "--fail-at-end",
            "test",
            "-Dmaven.test.failure.ignore",
        ]
        if selection is None:
            return Command(words)
        chosen = ",".join(f"{name},{name}$*" for name in _classes(selection))
        lenient = ("-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false")
        return Command([*words, f"-Dtest={chosen}", *lenient])

    def results(self, place: Place, output: str, status: int) -> Iterable[Case]:
        for file in sorted(
            (place.copy / self.folder).glob("**/target/surefire-reports/TEST-*.xml")
        ):
            cases = list(read_junit(place, [file]))
            if cases:
                file.unlink()  # the folder is kept, and the next run may not write this again
            yield from cases
        yield from self._failure_to_build(output, status)


class Gradle(_Jvm):
    program = "gradle"

    def command(self, place: Place, selection: Selection | None) -> Command:
        script = embedded("gradle_reporter.gradle", place)
        words = [*self._start, *gradle_options(place), f"--init-script={script}", "test"]
        return Command([*words, *(f"--tests={name}*" for name in _classes(selection or _NONE))])

    def results(self, place: Place, output: str, status: int) -> Iterable[Case]:
        yield from read_lines(place, self.folder)
        yield from self._failure_to_build(output, status)


_NONE = Selection(())


def gradle_options(place: Place) -> list[str]:
    """With a daemon of the run's own: the user's would run the change outside the sandbox."""
    return [
        *("--continue", "--console=plain", "--no-daemon", "--no-build-cache"),
        "-Dorg.gradle.configuration-cache=false",
        f"-Dorg.gradle.daemon.registry.base={place.scratch / 'daemon'}",
        f"-Dpullproof.scratch={place.scratch}",
    ]
