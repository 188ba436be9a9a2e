"""Vitest, Jest, Mocha and node:test, started as the project's own script starts them."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pullproof.ecosystems.runners.runner import LINES_FILE, Runner, embedded, read_lines
from pullproof.ecosystems.tool import Command, Place, Selection, in_shell
from pullproof.files import paths
from pullproof.toolfiles.results import Case, failure, gist
from pullproof.toolfiles.tree import Unreadable

SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte")
_JSON_FILE = "report.json"
_SWITCHES = ("--test", "--recursive", "--exit", "--check-leaks", "--parallel")
_PATTERN_SYNTAX = re.compile(r"[][(){}.*+?^$|\\]")


class Invocation(Struct, frozen=True):
    """How a script starts a runner. All of it is shell text, so that globs still expand."""

    start: str  # variables and wrappers, up to the runner's own name
    arguments: tuple[str, ...] = ()
    before: str = ""  # the steps that come first, such as a build

    def without(self, options: Sequence[str], taking_values: Sequence[str]) -> "Invocation":
        kept = (
            word
            for previous, word in pairwise(["", *self.arguments])
            if word.partition("=")[0] not in (*options, *taking_values)
            if previous not in taking_values
        )
        return replace(self, arguments=tuple(kept))

    def text(self, more: str = "") -> str:
        line = " ".join(filter(None, [self.start, *self.arguments, more]))
        return f"{self.before} && {line}" if self.before else line


class NodeRunner(Runner):
    """By itself, this is a script whose runner we do not know."""

    suffixes = SUFFIXES
    has_tests = False
    option_variables = ("NODE_OPTIONS",)
    # Options that would wait for a key, stop early, or report in another way.
    dropped: tuple[str, ...] = ()
    dropped_with_value: tuple[str, ...] = ()

    def __init__(self, folder: str = "", invocation: Invocation | None = None) -> None:
        self.folder = folder
        written = invocation or Invocation(self.program)
        self._invocation = written.without(self.dropped, self.dropped_with_value)
        self._arguments = list(self._invocation.arguments)
        self.title = self._invocation.text()

    def command(self, place: Place, selection: Selection | None) -> Command:
        text = replace(self._invocation, arguments=tuple(self.arguments(place, selection))).text()
        return in_shell(text, {"PATH": search_path(place, self.folder)})

    def arguments(self, place: Place, selection: Selection | None) -> list[str]:
        return self._arguments

    def _files(self, selection: Selection | None) -> list[str]:
        return [shlex.quote(f"./{self.within(f)}") for f in (selection.files if selection else ())]

    def _options(self) -> Iterator[str]:
        """The script's arguments, less those that say where the tests are."""
        for previous, word in pairwise(["", *self._arguments]):
            may_take_value = previous.startswith("-") and "=" not in previous
            is_value = may_take_value and previous not in _SWITCHES and "*" not in word
            if word.startswith("-") or is_value:
                yield word


def search_path(place: Place, folder: str) -> str:
    """`PATH` as a package manager sets it for a script."""
    tools = (
        place.root / each / "node_modules" / ".bin" for each in (folder, *paths.ancestors(folder))
    )
    return os.pathsep.join([*map(str, tools), place.environ.get("PATH", os.defpath)])


class _Test(Struct, rename="camel"):
    title: str
    status: str
    ancestor_titles: list[str] = []
    failure_messages: list[str] | None = None
    duration: float | None = None


class _File(Struct, rename="camel"):
    name: str
    status: str
    message: str = ""
    assertion_results: list[_Test] = []


class _Report(Struct, rename="camel"):
    test_results: list[_File]


class _JestLike(NodeRunner):
    """Both write Jest's JSON with no plug-in."""

    has_tests = True

    def results(self, place: Place, output: str, status: int) -> Iterable[Case]:
        if (text := place.read(place.scratch / _JSON_FILE)) is None:
            return
        try:
            # A title may hold half a surrogate pair, which msgspec's own parser refuses.
            files = msgspec.convert(json.loads(text), _Report).test_results
        except (ValueError, msgspec.MsgspecError) as error:
            raise Unreadable(_JSON_FILE, str(error)) from None
        for file in files:
            yield from _cases_of(file, place.path_of(file.name, self.folder), output)

    def found_none(self, output: str, status: int) -> bool:
        return "No tests found" in output or "No test files found" in output


def _cases_of(file: _File, path: str, output: str) -> Iterator[Case]:
    statuses = {test.status for test in file.assertion_results}
    failed_outside_tests = file.status == "failed" and "failed" not in statuses
    if failed_outside_tests and "skipped" not in statuses:
        yield Case(path, "", "unloaded", gist(file.message.rpartition("to run")[2]), path)
    for test in file.assertion_results:
        name = " > ".join(filter(None, (*test.ancestor_titles, test.title)))
        if test.status == "failed":
            yield failure(path, name, "\n".join(test.failure_messages or ()), path)
        elif test.status == "passed":
            yield Case(path, name, "passed", "", path, (test.duration or 0) / 1000)
        elif failed_outside_tests and test.status == "skipped":
            # When `beforeAll` throws, Vitest skips its tests and fails the file.
            yield failure(path, name, file.message or output.partition("Failed Suites")[2], path)
        else:
            yield Case(path, name, "skipped", "", path)


class Vitest(_JestLike):
    program = "vitest"
    dropped = ("run", "watch", "dev", "--run", "--watch", "-w", "--ui", "--coverage", "--open")
    dropped_with_value = ("--reporter", "--outputFile", "--bail")

    def __init__(self, folder: str = "", invocation: Invocation | None = None) -> None:
        super().__init__(folder, invocation)
        self.title = replace(self._invocation, arguments=("run", *self._arguments)).text()

    def arguments(self, place: Place, selection: Selection | None) -> list[str]:
        report = shlex.quote(f"--outputFile={place.scratch / _JSON_FILE}")
        ours = [f"--bail={int(place.fails_fast)}", "--reporter=dot", "--reporter=json", report]
        return ["run", *self._arguments, *ours, *self._files(selection)]


class Jest(_JestLike):
    program = "jest"
    dropped = ("--watch", "--watchAll", "--coverage", "--bail", "--ci", "--json", "--onlyChanged")
    dropped_with_value = ("--outputFile",)

    def arguments(self, place: Place, selection: Selection | None) -> list[str]:
        report = shlex.quote(f"--outputFile={place.scratch / _JSON_FILE}")
        # Jest reads these as patterns, so `app/[id]/a.test.js` would match nothing.
        files = [
            shlex.quote(_literal(self.within(f))) for f in (selection.files if selection else ())
        ]
        bail = f"--bail={int(place.fails_fast)}"
        return [*self._arguments, bail, "--ci", "--json", report, *files]


class Mocha(NodeRunner):
    program = "mocha"
    has_tests = True
    dropped = ("--watch", "-w", "--bail", "-b")
    dropped_with_value = ("--reporter", "-R", "--reporter-option", "--reporter-options", "-O")

    def arguments(self, place: Place, selection: Selection | None) -> list[str]:
        reporter = shlex.quote(str(embedded("mocha_reporter.cjs", place)))
        own = self._options() if selection else self._arguments
        bail = "--bail" if place.fails_fast else "--no-bail"
        return [*own, bail, "--reporter", reporter, *self._files(selection)]

    def results(self, place: Place, output: str, status: int) -> Iterable[Case]:
        return read_lines(place, self.folder)

    def found_none(self, output: str, status: int) -> bool:
        return "No test files found" in output


class NodeTest(NodeRunner):
    program = "node"
    has_tests = True
    dropped = ("--watch", "--experimental-test-coverage")
    dropped_with_value = ("--test-reporter", "--test-reporter-destination")

    def arguments(self, place: Place, selection: Selection | None) -> list[str]:
        reporters = [
            *("--test-reporter=dot", "--test-reporter-destination=stdout"),
            f"--test-reporter={embedded('node_test_reporter.mjs', place).as_uri()}",
            f"--test-reporter-destination={place.scratch / LINES_FILE}",
        ]
        ours = list(map(shlex.quote, reporters))  # first: Node takes no option after a file
        if selection is None or any(char in "".join(selection.files) for char in "[*?{"):
            return [*ours, *self._arguments]
        return [*ours, *self._options(), *self._files(selection)]

    def results(self, place: Place, output: str, status: int) -> Iterable[Case]:
        return read_lines(place, self.folder)

    def found_none(self, output: str, status: int) -> bool:
        return "Could not find" in output


def _literal(text: str) -> str:
    return _PATTERN_SYNTAX.sub(r"\\\g<0>", text)
