"""The commands of a script that an agent is about to run, on this machine's file system."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from pullproof.config.files import read_file
from pullproof.files.text import decode
from pullproof.toolfiles.mention import TOP, UNKNOWN
from pullproof.toolfiles.shell import Shell


class Command(Struct, frozen=True):
    """A word, the input or the folder is None when only running the script would tell.

    Output that goes to a file shows as the command `>`.
    """

    words: tuple[str | None, ...]
    stdin: str | None
    folder: Path | None


class Script(Shell):
    """Also follows the files that the script writes from here-documents."""

    enters_functions = False
    longest_variable = 200_000  # it may hold a whole description

    def __init__(self, source: str, folder: Path) -> None:
        super().__init__(1, str(folder))
        self._source = source
        self._written: dict[Path, str | None] = {}
        self._earlier_words: list[str] = []

    def commands(self) -> Iterator[Command]:
        for found in self.run(f"{self._source}\n"):
            words = tuple(_known(word.text) for word in found.words)
            if words[0] == ">" and _is_discarded(words[1]):
                continue
            folder = None if found.folder is None else Path(found.folder)
            command = Command(words, _known(found.stdin), folder)
            yield command
            self._note_files(command)

    def _note_files(self, command: Command) -> None:
        match command.words:
            case (">", str(name)) if command.folder:
                self._written[command.folder / Path(name).expanduser()] = command.stdin
            case (program, *_) if program != "cat":
                self._earlier_words += filter(None, command.words)

    def read(self, name: str) -> str | None:
        """What the file will hold by now, unless an earlier command may have changed it."""
        if self.folder is None:
            return None
        path = self.folder / Path(name).expanduser()
        if path in self._written:
            return self._written[path]
        if any(path.name in word for word in self._earlier_words) or not path.is_file():
            return None
        return decode(read_file(path, "--body-file"), name)

    def folder_after(self, folder: str | None, target: str) -> str | None:
        if folder is None or not _known(target) or target == "-":
            return None
        return str(folder / Path(target).expanduser())

    def absolute(self, folder: str) -> str:
        return folder

    def file_text(self, name: str) -> str:
        text = self.read(name) if _known(name) else None
        return UNKNOWN if text is None else text


def _known(text: str) -> str | None:
    return None if UNKNOWN in text or TOP in text else text


def _is_discarded(target: str | None) -> bool:
    """As in `> /dev/null` and `2>&1`."""
    return target is not None and (target == "/dev/null" or target.isdecimal())
