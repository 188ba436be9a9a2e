"""Python projects: their environment, their test runner and their checkers."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

from pullproof.ecosystems import virtualenvs
from pullproof.ecosystems.checkers.checker import Checker
from pullproof.ecosystems.checkers.python import Flake8, Mypy, Pyright, Ruff, Ty
from pullproof.ecosystems.projects.project import Install, Layout, Project
from pullproof.ecosystems.projects.survey import Recipe, Survey, recipes_in
from pullproof.ecosystems.runners import embedded
from pullproof.ecosystems.runners.python import Pytest, Unittest
from pullproof.ecosystems.runners.runner import Runner
from pullproof.files import paths

_NAME = re.compile(r"""^name\s*=\s*["']?([\w.-]+)|\bname=["']([\w.-]+)""", re.MULTILINE)
# Each checker, and the file or the heading that shows that the project uses it.
_SETTINGS: dict[type[Checker], tuple[tuple[str, ...], str]] = {
    Mypy: (("mypy.ini", ".mypy.ini"), r"^\[(?:tool\.)?mypy\]"),
    Pyright: (("pyrightconfig.json",), r"^\[tool\.(?:based)?pyright\]"),
    Ty: (("ty.toml",), r"^\[tool\.ty[.\]]"),
    Ruff: (("ruff.toml", ".ruff.toml"), r"^\[tool\.ruff[.\]]"),
    Flake8: ((".flake8",), r"^\[flake8\]"),
}
_INSTALLERS = {
    "uv.lock": ("uv", "sync --frozen --all-packages --all-extras"),
    "poetry.lock": ("poetry", "install --all-extras"),
    "pdm.lock": ("pdm", "sync --dev"),
}
# Where the tool itself is missing, as on a fresh machine in CI.
_FETCH = (
    'python3 -m venv "$SCRATCH/tool" && "$SCRATCH/tool/bin/pip" install --quiet {tool} '
    '&& export PATH="$SCRATCH/tool/bin:$PATH" UV_PYTHON_INSTALL_DIR="$BUILDS/python"'
)
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_REQUIREMENTS = re.compile(
    r"requirements(?:[-_/](?:tests?|dev))?\.txt|(?:test|dev)[-_]requirements\.txt"
)


class PythonProject(Project):
    suffixes = (".py", ".pyi")
    manifests = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")
    lock_files = ("requirements.txt", "uv.lock", "poetry.lock", "pdm.lock")
    test_settings = ("conftest.py", "pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")
    test_file = re.compile(r"(?:.*/)?(?:test_[^/]*|[^/]*_test|tests)\.py")
    test_marker = re.compile(rb"^(?:async )?def test|^class (?:Test|\w+\(.*TestCase)", re.MULTILINE)
    dependency_folders = (".venv", "venv")
    build_folders = (".mypy_cache",)

    @classmethod
    def find(cls, survey: Survey) -> Sequence[Self]:
        """Tests that lie in no project make one of the whole repository."""
        folders = [f for f in survey.folders_with(*cls.manifests) if not paths.is_test(f"{f}/_")]
        tests = filter(cls.test_file.fullmatch, survey.own_files)
        if any(not any(paths.is_under(test, folder) for folder in folders) for test in tests):
            folders.insert(0, "")
        projects = [cls(folder, survey) for folder in folders]
        for project in projects:
            project._folders = folders
        return projects

    _folders: Sequence[str] = ()  # of all Python projects in the repository

    @classmethod
    def variables(cls, layout: Layout, survey: Survey, own: Sequence[Self]) -> Mapping[str, str]:
        startup = layout.shared / "python"
        startup.mkdir(exist_ok=True)
        script = Path(embedded.__file__).with_name("python_startup.py")
        shutil.copyfile(script, startup / "sitecustomize.py")
        roots = [root for project in own for root in project._import_roots()]
        settings = {"checkout": str(layout.checkout), "copy": str(layout.copy), "roots": roots}
        (startup / "copy.json").write_text(json.dumps(settings), "ascii")
        given = survey.environ.get
        return {
            "PYTHONPATH": os.pathsep.join(filter(None, (str(startup), given("PYTHONPATH")))),
            "PYTEST_ADDOPTS": f"{given('PYTEST_ADDOPTS', '')} --continue-on-collection-errors",
            "PYTHONUNBUFFERED": "1",  # a run that prints nothing for long is taken for a hang
            "UV_NO_SYNC": "1",  # else `uv run` would install before each run
        }

    @classmethod
    def outside(cls, survey: Survey) -> Iterator[Path]:
        homes = {project._environment for project in cls.find(survey)}
        for home in filter(None, homes):
            yield from virtualenvs.needs(home[1])

    @classmethod
    def sharing_scope(cls, files: Collection[str], among: Collection[str]) -> Iterable[str]:
        """Fixtures serve every test below their `conftest.py`."""
        folders = [paths.folder_of(path) for path in files if path.endswith("conftest.py")]
        return [path for path in among if any(paths.is_under(path, each) for each in folders)]

    def _import_roots(self) -> list[str]:
        is_src_a_package = self.path("src/__init__.py") in self.survey.head.paths()
        return [self.folder] if is_src_a_package else [self.path("src"), self.folder]

    @cached_property
    def name(self) -> str:
        found = _NAME.search("\n".join(self.survey.text(self.path(n)) for n in self.manifests[:3]))
        return found[1] or found[2] if found else ""

    @cached_property
    def _environment(self) -> tuple[Path, Path] | None:
        """Its virtual environment: the path by which a command names it, and where it really is."""
        survey = self.survey
        folders = (self.folder, *paths.ancestors(self.folder))
        for path in (
            paths.join(f, name) for f in folders for name in (*self.dependency_folders, "env")
        ):
            if path in survey.installed and virtualenvs.python_in(survey.installed[path]):
                return survey.root / path, survey.installed[path]
        active = [Path(home) for home in [survey.environ.get("VIRTUAL_ENV")] if home]
        poetry = virtualenvs.of_poetry(survey.root / self.folder, survey.environ)
        home = next(filter(virtualenvs.python_in, [*poetry, *active]), None)
        return (home, home) if home else None

    def python(self) -> str:
        if self._environment and (python := virtualenvs.python_in(self._environment[1])):
            return str(self._environment[0] / python)
        return "python3" if self.survey.on_path("python3") else "python"

    def _has(self, module: str) -> bool:
        """Whether the project's own environment has it."""
        return bool(self._environment and virtualenvs.has(self._environment[1], module))

    def _start(self, program: str) -> list[str] | None:
        if self._has(program):
            return [self.python(), "-m", program]
        return [program] if self.survey.on_path(program) else None

    @cached_property
    def _nested(self) -> list[str]:
        return [f for f in self._folders if f != self.folder and paths.is_under(f, self.folder)]

    @cached_property
    def _tests(self) -> list[str]:
        return [
            path
            for path in self.survey.own_files
            if paths.is_under(path, self.folder) and path.endswith(".py") and paths.is_test(path)
            if "test" in paths.file_name(path)
            if not any(paths.is_under(path, folder) for folder in self._nested)
        ]

    def runners(self) -> Sequence[Runner]:
        if not self._tests:
            return ()
        if self._uses_unittest():
            recipe = self.survey.test_recipe(self.folder, "unittest")
            options = recipe.arguments if recipe else self._discovery()
            return [Unittest(self.folder, self.python(), options)]
        recipe = self.survey.test_recipe(self.folder, "pytest") or Recipe({}, [])
        start = self._start("pytest") or [self.python(), "-m", "pytest"]
        targets = [word for word in recipe.arguments if self._is_tested_path(word)]
        options = [word for word in recipe.arguments if word not in targets]
        options += (f"--ignore={os.path.relpath(folder, self.folder)}" for folder in self._nested)
        return [Pytest(self.folder, start, options, targets, recipe.variables)]

    def _is_tested_path(self, word: str) -> bool:
        folder = paths.resolved(self.folder, word)
        return not word.startswith("-") and any(
            paths.is_under(test, folder) for test in self._tests
        )

    def _uses_unittest(self) -> bool:
        """Only where pytest is lacking: it runs the same tests, and tells more."""
        if self._has("pytest") or (not self._environment and self.survey.on_path("pytest")):
            return False
        texts = [self.survey.text(path) for path in self._tests]
        needs_pytest = any(
            re.search(r"^(?:import pytest|def test)", t, re.MULTILINE) for t in texts
        )
        return not needs_pytest and any("TestCase" in text for text in texts)

    def _discovery(self) -> list[str]:
        """Unittest looks only in packages, unless it is told where to start."""
        folder = os.path.commonpath([paths.folder_of(test) or "." for test in self._tests])
        if folder == self.folder or paths.join(folder, "__init__.py") in self.survey.head.paths():
            return []
        return ["discover", "-s", os.path.relpath(folder, self.folder)]

    def checkers(self) -> Sequence[Checker]:
        used = (kind for kind in _SETTINGS if self._uses(kind))
        return [
            kind(self.folder, start, self._arguments_of(kind))
            for kind in used
            if (start := self._start(kind.name))
        ]

    def _uses(self, kind: type[Checker]) -> bool:
        files, heading = _SETTINGS[kind]
        if any(self.path(name) in self.survey.trusted.paths() for name in files):
            return True
        return bool(re.search(heading, self._settings, re.MULTILINE) or self._recipe_of(kind))

    @cached_property
    def _settings(self) -> str:
        names = (*self.manifests, "mypy.ini", ".mypy.ini")
        return "\n".join(self.survey.trusted_text(self.path(name)) for name in names)

    def _recipe_of(self, kind: type[Checker]) -> Recipe | None:
        """Of the top project only: CI does not say in which folder it runs a command."""
        call = [kind.name, *(["check"] if kind in (Ruff, Ty) else [])]
        recipes = recipes_in("" if self.folder else self.survey.tasks(""), *call)
        return next((each for each in recipes if each.arguments), None)

    def _arguments_of(self, kind: type[Checker]) -> list[str]:
        recipe = self._recipe_of(kind)
        if kind in (Pyright, Ty) and self._environment:
            option = "--pythonpath" if kind is Pyright else "--python"
            return [option, self.python(), *(recipe.arguments if recipe else ())]
        if recipe and "--fix" not in recipe.arguments:
            return recipe.arguments
        names_its_files = re.search(r"^(?:files|packages|modules)\s*=", self._mypy_settings(), re.M)
        return self._changed_packages() if kind is Mypy and not names_its_files else []

    def _mypy_settings(self) -> str:
        section = re.search(
            r"^\[(?:tool\.)?mypy\]\n((?:(?!\[).*\n?)*)", self._settings, re.MULTILINE
        )
        return section[1] if section else ""

    def _changed_packages(self) -> list[str]:
        """The top package of each changed file. Tests are often untyped, so they are left out."""
        files = self.survey.head.paths()
        tops = set()
        for path in self.changed_sources():
            packages = [f for f in paths.ancestors(path) if paths.join(f, "__init__.py") in files]
            if not paths.is_test(path) and (packages or path in self.survey.trusted.paths()):
                tops.add(os.path.relpath(packages[-1] if packages else path, self.folder or "."))
        return sorted(tops) or ["."]

    def install(self) -> Install | None:
        lock = self.survey.nearest(self.folder, *_INSTALLERS)
        if lock is None:
            return self._install_with_pip()
        tool, arguments = _INSTALLERS[paths.file_name(lock)]
        fetch = _FETCH.format(tool=tool)
        script = f"command -v {tool} > /dev/null || {{ {fetch}; }}; {tool} {arguments}"
        return Install(paths.folder_of(lock), script, [lock], f"{tool} {arguments}")

    def _install_with_pip(self) -> Install:
        inside = (os.path.relpath(path, self.folder or ".") for path in self.survey.own_files)
        lists = sorted(filter(_REQUIREMENTS.fullmatch, inside))
        wanted = [word for name in lists for word in ("-r", name)]
        extras, groups = (
            self._test_groups("optional-dependencies"),
            self._test_groups("dependency-groups"),
        )
        if self.name:
            wanted += ["-e", f".[{','.join(extras)}]" if extras else "."]
        wanted += (f"--group={group}" for group in groups)
        pip = ".venv/bin/python -m pip install --quiet"
        newer_pip = f"{pip} 'pip>=25.1' && " if groups else ""  # the first that knows groups
        script = f"python3 -m venv .venv && {newer_pip}{pip} {shlex.join([*wanted, 'pytest'])}"
        return Install(
            self.folder,
            script,
            [*map(self.path, (*self.manifests, *lists))],
            f"pip install {shlex.join(wanted)}",
        )

    def _test_groups(self, table: str) -> list[str]:
        text = self.survey.text(self.path("pyproject.toml"))
        section = re.search(rf"^\[(?:project\.)?{table}\]\n((?:(?!\[).*\n?)*)", text, re.MULTILINE)
        names = re.findall(r"^([\w-]+)\s*=", section[1] if section else "", re.MULTILINE)
        return [name for name in names if name in _TEST_GROUPS]
