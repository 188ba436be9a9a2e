"""What each kind of project declares."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from pullproof.ecosystems.checkers.checker import Checker
from pullproof.ecosystems.projects.survey import Survey
from pullproof.ecosystems.runners.runner import Runner
from pullproof.files import paths

_NAMED_BY_FOLDER = ("__init__", "index", "mod", "lib", "main", "conftest")


class Install(NamedTuple):
    """How to install locked dependencies."""

    folder: str
    script: str  # for a shell, in which `$SCRATCH` is an empty folder and `$BUILDS` a lasting one
    files: Sequence[str]  # the manifests and lock files on which the result depends
    title: str = ""  # if the script is too long to show


class Layout(NamedTuple):
    """Where the trees of one `prove` are."""

    checkout: Path
    copy: Path  # as a program sees it, which may be the checkout's own path
    shared: Path  # a folder that every run can read
    builds: Path  # one that it can write, and that is kept for the next `prove`
    has_overlays: bool


class Project:
    """A folder with a manifest. All paths are from the top of the repository."""

    suffixes: tuple[str, ...] = ()
    manifests: tuple[str, ...] = ()
    lock_files: tuple[str, ...] = ()
    test_settings: tuple[str, ...] = ()  # how the names start of files that choose the tests
    test_file = re.compile(r"(?!)")  # a path that a runner would collect
    test_marker = re.compile(rb"")  # what such a file holds, if it holds a test
    # Whether it is compiled whole. Then any test may use any file, and no folder above can.
    is_compiled = False
    dependency_folders: tuple[str, ...] = ()  # ignored folders that hold what is installed
    build_folders: tuple[str, ...] = ()  # what its tools write beside a manifest
    # Whether its tools notice every difference between those and the sources. If not, they are
    # trusted to notice an edited source file, and nothing else.
    rebuilds_soundly = True

    def __init__(self, folder: str, survey: Survey) -> None:
        self.folder, self.survey = folder, survey

    @classmethod
    def find(cls, survey: Survey) -> Sequence[Self]:
        return [cls(folder, survey) for folder in survey.folders_with(*cls.manifests)]

    @classmethod
    def variables(cls, layout: Layout, survey: Survey, own: Sequence[Self]) -> Mapping[str, str]:
        """What makes its tools use the copy, whoever starts them. `own` are the ones affected."""
        return {}

    @classmethod
    def outside(cls, survey: Survey) -> Iterable[Path]:
        """What it has installed outside the checkout, which its tools must be able to read."""
        return ()

    @property
    def name(self) -> str:
        """What other projects call it."""
        return ""

    def runners(self) -> Sequence[Runner]:
        return ()

    def checkers(self) -> Sequence[Checker]:
        return ()

    def install(self) -> Install | None:
        return None

    def commands_are_edited(self) -> bool:
        """Whether the change edits the commands that we take from the target branch."""
        return False

    def depends_on(self, other: "Project") -> bool:
        """Whether its manifest names the other project, or that one's folder."""
        manifest = "\n".join(self.survey.text(self.path(name)) for name in self.manifests)
        relative = re.findall(r"\.\./[\w./-]*", manifest)
        if any(
            paths.is_under(paths.resolved(self.folder, p), other.folder or "/") for p in relative
        ):
            return True
        name = re.sub(r"\\?[-_.]", "[-_.]", re.escape(other.name))
        return bool(name and re.search(rf"(?<![\w./-]){name}(?![\w./-])", manifest, re.IGNORECASE))

    def path(self, name: str) -> str:
        return paths.join(self.folder, name)

    def changed_sources(self) -> list[str]:
        present = (path for path in self.survey.changed if path in self.survey.head.paths())
        own = (path for path in present if paths.is_under(path, self.folder))
        return sorted(path for path in own if path.endswith(self.suffixes))

    @classmethod
    def import_names(cls, path: str) -> set[str]:
        """A file that imports this one holds one of these words."""
        stem, folder = paths.file_name(path).partition(".")[0], paths.folder_of(path)
        if stem not in _NAMED_BY_FOLDER:
            return {stem}
        package = paths.folder_of(folder) if paths.file_name(folder) in ("src", "lib") else folder
        return {paths.file_name(folder), paths.file_name(package)} - {""} or {stem, "../", "./"}

    @classmethod
    def sharing_scope(cls, files: Collection[str], among: Collection[str]) -> Iterable[str]:
        """Those `among` the files that can use one of `files` without naming it."""
        folders = set(map(paths.folder_of, files)) if cls.is_compiled else set()
        return [path for path in among if paths.folder_of(path) in folders]
