"""JavaScript and TypeScript packages, which say in their scripts what they run."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Self, TypeVar

import msgspec
from msgspec import Struct

from pullproof.ecosystems.checkers.checker import Checker
from pullproof.ecosystems.checkers.node import Biome, Eslint, NodeChecker, Oxlint, Tsc
from pullproof.ecosystems.projects.node_scripts import (
    Step,
    invocation_of,
    runs_other_packages,
    steps_of,
)
from pullproof.ecosystems.projects.project import Install, Layout, Project
from pullproof.ecosystems.projects.survey import Survey
from pullproof.ecosystems.runners.node import (
    SUFFIXES,
    Invocation,
    Jest,
    Mocha,
    NodeRunner,
    NodeTest,
    Vitest,
)
from pullproof.ecosystems.runners.runner import Runner
from pullproof.ecosystems.tool import Tool
from pullproof.files import paths

T = TypeVar("T", bound=Tool)

_RUNNERS = (Vitest, Jest, Mocha)
_TEST_SCRIPTS = ("test", "test:unit", "unit")
# The scripts in which to look for a checker, the likeliest first.
_CHECKING_SCRIPTS = re.compile(r"type-?check|types|^tsc$|^check|^lint$|^lint:|^test$|^build$")
_ONLY_CHECKS = re.compile(
    r"\b(?:eslint|xo|standard|prettier|biome|oxlint|oxfmt|tsd|knip|publint|attw|markdownlint|cspell"
    r"|size-limit|audit|dprint|playwright)\b|--noEmit|\blint\b"
)
_COMPILERS = ("tsc", "tsgo", "vue-tsc")
_INSTALLS = {
    "pnpm-lock.yaml": "$(command -v pnpm || echo npx --yes pnpm) install --frozen-lockfile",
    "package-lock.json": "npm ci --no-audit --no-fund",
    "npm-shrinkwrap.json": "npm ci --no-audit --no-fund",
    "yarn.lock": "$(command -v yarn || echo corepack yarn) install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
}


class _Manifest(Struct):
    name: str = ""
    scripts: dict[str, str] = {}


class NodeProject(Project):
    suffixes = SUFFIXES
    manifests = ("package.json",)
    lock_files = tuple(_INSTALLS)
    test_settings = ("package.json", "jest.config.", "vitest.", "vite.config.", ".mocharc.")
    test_file = re.compile(
        r".*\.(?:test|spec)\.[cm]?[jt]sx?|(?:.*/)?(?:__tests__/.*|test/[^/]*)\.[cm]?[jt]sx?"
    )
    test_marker = re.compile(rb"^\s*(?:it|test)(?:\.each|\.concurrent)?\(", re.MULTILINE)
    dependency_folders = ("node_modules",)

    @classmethod
    def variables(cls, layout: Layout, survey: Survey, own: Sequence[Self]) -> Mapping[str, str]:
        if not own:
            return {}
        return {"CI": survey.environ.get("CI") or "true"}  # or a missing snapshot is written

    @cached_property
    def name(self) -> str:
        return _manifest(self.survey.text(self.path("package.json"))).name

    @cached_property
    def _scripts(self) -> dict[str, str]:
        return _manifest(self.survey.trusted_text(self.path("package.json"))).scripts

    def commands_are_edited(self) -> bool:
        edited = _manifest(self.survey.text(self.path("package.json"))).scripts
        return list(steps_of("test", edited)) != list(steps_of("test", self._scripts))

    def runners(self) -> Sequence[Runner]:
        for name in _TEST_SCRIPTS:
            if found := list(self._runners_of(list(steps_of(name, self._scripts)))):
                return self._with_scripts(found)
        if declared := next(filter(self._declares, _RUNNERS), None):
            return [declared(self.folder)]
        return self._unknown_runner()

    def _runners_of(self, steps: Sequence[Step]) -> Iterator[Runner]:
        """Steps that neither test nor check, such as a build, are run before the tests."""
        before: list[Step] = []
        for step in steps:
            if runner := self._runner_in(step, before):
                yield runner
            elif not _ONLY_CHECKS.search(" ".join(step)) and not self._only_checks_types(step):
                before.append(step)

    def _runner_in(self, step: Step, before: Sequence[Step]) -> Runner | None:
        for kind in _RUNNERS:
            if invocation := invocation_of(kind.program, step, before):
                return kind(self.folder, invocation)
        if "--test" in step:
            invocation = invocation_of("(?:node|tsx)", step, before)
            return NodeTest(self.folder, invocation) if invocation else None
        return None

    def _only_checks_types(self, step: Step) -> bool:
        settings = self.survey.text(self.path("tsconfig.json"))
        return step == ("tsc",) and re.search(r'"noEmit"\s*:\s*true', settings) is not None

    def _declares(self, kind: type[NodeRunner]) -> bool:
        """By a config file, or, where no script says otherwise, as a dependency."""
        configs = tuple(self.path(f"{kind.program}.{end}.") for end in ("config", "workspace"))
        if any(path.startswith(configs) for path in self.survey.own_files):
            return True
        manifest = self.survey.text(self.path("package.json"))
        is_dependency = re.search(rf'"{kind.program}"\s*:', manifest) is not None
        return is_dependency and not any(map(runs_other_packages, steps_of("test", self._scripts)))

    def _unknown_runner(self) -> list[Runner]:
        steps = [s for s in steps_of("test", self._scripts) if not _ONLY_CHECKS.search(" ".join(s))]
        if not steps or steps[0][0] == "echo" or any(map(runs_other_packages, steps)):
            return []
        return [NodeRunner(self.folder, Invocation(" && ".join(map(" ".join, steps))))]

    def checkers(self) -> Sequence[Checker]:
        found: list[Checker] = [Tsc(self.folder, each) for each in self._compilations()]
        linters: tuple[type[NodeChecker], ...] = (Eslint, Biome, Oxlint)
        for kind in linters:
            found += (kind(self.folder, each) for each in self._invocations(kind.name)[:1])
        return self._with_scripts(found)

    def _with_scripts(self, tools: Sequence[T]) -> Sequence[T]:
        """Tells each tool which script, if any, runs it and nothing else."""
        alone = {name: list(steps_of(name, self._scripts)) for name in self._scripts}
        texts = {" && ".join(map(" ".join, steps)): name for name, steps in reversed(alone.items())}
        for tool in tools:
            tool.script = texts.get(tool.title) or texts.get(tool.title.replace(" run", ""), "")
        return tools

    def _compilations(self) -> list[Invocation]:
        if scripted := next(filter(None, map(self._invocations, _COMPILERS)), None):
            return scripted
        has_settings = self.path("tsconfig.json") in self.survey.trusted.paths()
        return [Invocation("tsc")] if has_settings and self._is_installed("tsc") else []

    def _invocations(self, program: str) -> list[Invocation]:
        """The calls of a checker in the likeliest script that has any."""
        if not self._is_installed(program):
            return []
        names = (name for name in self._scripts if _CHECKING_SCRIPTS.search(name))
        for name in sorted(names, key=_unlikeliness):
            calls = (invocation_of(program, step) for step in steps_of(name, self._scripts))
            if found := [call for call in calls if call and call.arguments[:1] != ("format",)]:
                return found
        return []

    def _is_installed(self, program: str) -> bool:
        folders = (
            paths.join(f, "node_modules") for f in (self.folder, *paths.ancestors(self.folder))
        )
        homes = filter(None, map(self.survey.installed.get, folders))
        return any(
            (home / ".bin" / program).is_symlink() or (home / ".bin" / program).exists()
            for home in homes
        )

    def install(self) -> Install:
        if lock := self.survey.nearest(self.folder, *_INSTALLS):
            manifests = [path for path in self.survey.own_files if path.endswith("package.json")]
            return Install(
                paths.folder_of(lock), _INSTALLS[paths.file_name(lock)], [lock, *manifests]
            )
        folders = (*reversed(paths.ancestors(self.folder)), self.folder)
        texts = ((f, self.survey.text(paths.join(f, "package.json"))) for f in folders)
        top = next((folder for folder, text in texts if '"workspaces"' in text), self.folder)
        files = [paths.join(top, "package.json"), self.path("package.json")]
        return Install(top, "npm install --no-audit --no-fund --no-package-lock", files)


def _unlikeliness(script: str) -> tuple[bool, bool, int]:
    """Orders the scripts that run a checker: first one that only checks, and checks the sources."""
    is_special = re.search(r"fix|dist|watch|staged|example|docs|old", script) is not None
    return is_special, script in ("test", "build"), len(script)


def _manifest(text: str) -> _Manifest:
    with suppress(ValueError, msgspec.MsgspecError, RecursionError):
        return msgspec.convert(json.loads(text), _Manifest)
    return _Manifest()  # the `syntax` check reports it
