"""A program that `prove` runs on a tree: how to start it, and how to read what it says."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from pullproof.files import paths
from pullproof.files.text import as_utf8
from pullproof.model.diagnostic import Diagnostic
from pullproof.model.snapshot import Snapshot
from pullproof.toolfiles.results import MAX_BYTES, Case
from pullproof.toolfiles.tree import Unreadable


class Place(Struct, frozen=True, kw_only=True):
    """Where one run happens.

    Commands name files by the checkout's own path, `root`. The executor sees to it that this
    leads to the copy.
    """

    tree: Snapshot
    root: Path
    copy: Path  # where we find the files that the run wrote
    scratch: Path  # empty at first, and this run's alone
    environ: Mapping[str, str]
    fails_fast: bool = False  # only the first failure is wanted

    def relative(self, text: str) -> str:
        """`text` with its paths written from the top of the repository."""
        for top in (self.copy, self.root):
            text = text.replace(f"file://{top}/", "").replace(f"{top}{os.sep}", "")
        return text.replace(str(self.scratch), "SCRATCH")

    def path_of(self, written: str, folder: str) -> str:
        """The file that a tool names, when it was run in `folder`."""
        inside = self.relative(written)
        if inside != written or os.path.isabs(written):
            return paths.resolved("", inside.replace("\\", "/"))
        return paths.resolved(folder, written.replace("\\", "/"))

    def read(self, file: Path) -> str | None:
        """A report that the run wrote. Its code could have left a link to any file of ours."""
        if not file.is_file() or file.resolve() != file:
            return None
        if file.stat().st_size > MAX_BYTES:
            raise Unreadable(file.name, "it is over the limit of 64 MiB")
        return as_utf8(file.read_bytes()).decode(errors="replace")


class Selection(Struct, frozen=True):
    """Some of the tests. A runner may run more than these, and never fewer."""

    files: tuple[str, ...]
    tests: tuple[Case, ...] = ()  # if given, only these are wanted of those files


class Command(Struct, frozen=True):
    words: Sequence[str]
    variables: Mapping[str, str] = {}


class Output(Struct, frozen=True, kw_only=True):
    """What a tool reported."""

    cases: Sequence[Case] = ()
    diagnostics: Sequence[Diagnostic] = ()


class Tool:
    """All paths are from the top of the repository."""

    folder = ""  # where it runs
    title = ""  # the command as a person would type it
    script = ""  # the name of the package's script that consists of this command, if any
    suffixes: tuple[str, ...] = ()  # of the source files that it reads; none stands for any

    def command(self, place: Place, selection: Selection | None) -> Command:
        raise NotImplementedError

    def read(self, place: Place, output: str, status: int) -> Output:
        """May raise `Unreadable`."""
        return Output()

    def owns(self, path: str) -> bool:
        return paths.is_under(path, self.folder) and path.endswith(self.suffixes or "")

    def within(self, path: str) -> str:
        """`path` from the folder where it runs."""
        return path.removeprefix(f"{self.folder}/") if self.folder else path

    def __str__(self) -> str:
        return f"cd {self.folder} && {self.title}" if self.folder else self.title


class Shell(Tool):
    """Any command, of which only the status and the output are wanted."""

    def __init__(self, text: str, folder: str = "", title: str = "") -> None:
        self._text, self.folder, self.title = text, folder, title or text

    def command(self, place: Place, selection: Selection | None) -> Command:
        return in_shell(self._text)


def in_shell(text: str, variables: Mapping[str, str] | None = None) -> Command:
    words = ["sh", "-c", text] if os.name == "posix" else ["cmd", "/c", text]
    return Command(words, variables or {})
