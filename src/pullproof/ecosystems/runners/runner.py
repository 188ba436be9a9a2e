"""What a test runner declares."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pullproof.files import paths
from pullproof.files.text import as_utf8
from pullproof.model.snapshot import Snapshot
from pullproof.toolfiles.data import parse_xml
from pullproof.toolfiles.results import MAX_BYTES, Case, junit_cases
from pullproof.toolfiles.tree import Unreadable


class Place(NamedTuple):
    """Where tests run."""

    copy: Path  # the top of the throwaway copy
    checkout: Path
    scratch: Path  # goes when the copy does
    cache: Path  # outlasts it
    environ: Mapping[str, str]

    @property
    def report(self) -> Path:
        """Where a run writes its results. Nothing is there beforehand."""
        return self.scratch / "report.xml"


class Runner:
    """The tests of the project in `folder`. All paths are from the repository's top."""

    suffixes: tuple[str, ...] = ()
    program = ""  # by which a `--run` command is known to be this runner's
    compiles = False  # it builds what is in its folder, so no installed copy can run instead
    installed_from: tuple[str, ...] = ()  # files that list what is installed ahead of a run
    linked_folders: tuple[str, ...] = ()  # ignored folders of dependencies, shared whole
    package_folders: tuple[str, ...] = ()  # the same, but they may hold links into the checkout
    kept_folders: tuple[str, ...] = ()  # build output that is sound to keep between runs

    def __init__(self, folder: str, place: Place) -> None:
        self.folder, self.place = folder, place

    @classmethod
    def projects(cls, tree: Snapshot) -> Collection[str]:
        """The folders to run it in."""
        return ()

    @classmethod
    def environment(cls, place: Place, tree: Snapshot) -> Mapping[str, str]:
        """What makes it use the copy and leave the checkout alone, whoever starts it."""
        return {}

    def command(self) -> list[str]:
        """Runs every test."""
        raise NotImplementedError

    def narrowed(self, files: Sequence[str], tree: Snapshot) -> list[str]:
        """Runs at least the tests in `files`."""
        return [*self.command(), *(f"./{self.within(file)}" for file in files)]

    def results(self, output: str, status: int) -> Iterable[Case]:
        return read_reports([self.place.report])

    def locate(self, case: Case, tree: Snapshot) -> str | None:
        """The file that holds a test, where its group and path do not tell."""
        return None

    def found_none(self, output: str, status: int) -> bool:
        """Whether it failed only because there is no test."""
        return False

    def within(self, path: str) -> str:
        return path.removeprefix(f"{self.folder}/") if self.folder else path


def read_reports(files: Iterable[Path]) -> Iterator[Case]:
    """JUnit XML. A folder stands for the XML files below it."""
    for given in files:
        for file in sorted(given.rglob("*.xml")) if given.is_dir() else [given]:
            if file.is_file():
                if file.stat().st_size > MAX_BYTES:
                    raise Unreadable(file.name, "it is over the limit of 64 MiB")
                text = as_utf8(file.read_bytes()).decode(errors="replace")
                yield from junit_cases(parse_xml(text, file.name), file.name)


def files_named(tree: Snapshot, *starts: str) -> list[str]:
    """The project's own files whose names start so."""
    named = (path for path in tree.paths() if paths.file_name(path).startswith(starts))
    return [path for path in named if not (paths.is_brought_in(path) or paths.is_sample(path))]


def folders_with(tree: Snapshot, *names: str) -> set[str]:
    return {paths.folder_of(p) for p in files_named(tree, *names) if paths.file_name(p) in names}


def outermost(folders: Collection[str]) -> list[str]:
    return [f for f in folders if not any(above in folders for above in paths.ancestors(f))]


def is_under(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")
