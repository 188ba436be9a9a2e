""".NET solutions, and projects outside any."""

import re
import shlex
from collections.abc import Sequence
from typing import Self

from pullproof.ecosystems.checkers.checker import Checker
from pullproof.ecosystems.checkers.dotnet import DotnetBuild
from pullproof.ecosystems.projects.project import Install, Project
from pullproof.ecosystems.projects.survey import Survey
from pullproof.ecosystems.runners.dotnet import SUFFIXES, VARIABLES, DotnetTest
from pullproof.ecosystems.runners.runner import Runner
from pullproof.files import paths

_SOLUTIONS = (".sln", ".slnx")
_PROJECTS = (".csproj", ".fsproj", ".vbproj")
_HAS_TESTS = re.compile(r"Microsoft\.NET\.Test\.Sdk|MSTest\.Sdk|<IsTestProject>true", re.IGNORECASE)


class DotnetProject(Project):
    suffixes = SUFFIXES
    lock_files = ("packages.lock.json", "Directory.Packages.props")
    test_file = re.compile(r".*Tests?\.cs")
    test_marker = re.compile(
        rb"(?s)\A(?!.*\babstract class\b).*\[(?:Fact|Theory|Test|TestMethod)\b"
    )
    is_compiled = True
    build_folders = ("obj", "bin")
    rebuilds_soundly = False

    def __init__(self, file: str, survey: Survey) -> None:
        super().__init__(paths.folder_of(file), survey)
        self._file = file
        self.manifests = (paths.file_name(file),)

    @classmethod
    def find(cls, survey: Survey) -> Sequence[Self]:
        solutions = {paths.folder_of(p): p for p in survey.own_files if p.endswith(_SOLUTIONS)}
        projects = (path for path in survey.own_files if path.endswith(_PROJECTS))
        alone = [p for p in projects if not any(paths.is_under(p, folder) for folder in solutions)]
        return [cls(file, survey) for file in (*solutions.values(), *alone)]

    @property
    def name(self) -> str:
        return paths.file_name(self._file)

    def depends_on(self, other: Project) -> bool:
        return other.name in self.survey.text(self._file)

    def _project_files(self) -> list[str]:
        files = (path for path in self.survey.own_files if path.endswith(_PROJECTS))
        return [path for path in files if paths.is_under(path, self.folder)]

    def runners(self) -> Sequence[Runner]:
        has_tests = any(_HAS_TESTS.search(self.survey.text(p)) for p in self._project_files())
        return [DotnetTest(self._file)] if has_tests else []

    def checkers(self) -> Sequence[Checker]:
        return [DotnetBuild(self.folder, ["dotnet"], [f"./{self.name}"], VARIABLES)]

    def install(self) -> Install:
        script = shlex.join(["dotnet", "restore", f"./{self.name}"])
        return Install(self.folder, script, self._project_files())
