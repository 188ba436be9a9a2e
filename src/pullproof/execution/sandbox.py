"""What a sandbox is asked to allow, and the interface that each kind has."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct


class Mount(Struct, frozen=True):
    """The file or folder `source`, seen at `target`."""

    source: Path
    target: Path
    is_writable: bool = False


class Overlay(Struct, frozen=True):
    """Folders seen as one at `target`, the last on top. Writes go to `upper` and nowhere else."""

    lower: tuple[Path, ...]
    upper: Path
    work: Path  # the kernel's own folder, on the same file system as `upper`
    target: Path


class Access(Struct, frozen=True, kw_only=True):
    """All that a program may touch, beside the system's own programs and libraries."""

    mounts: tuple[Mount | Overlay, ...] = ()
    network: bool = False


class Sandbox:
    name = ""
    # With overlays, a folder can be shown at another path, and written to without being changed.
    # Without them every mount's target must be its source.
    has_overlays = False

    def wrap(self, words: Sequence[str], folder: Path, access: Access, home: Path) -> list[str]:
        """The command that runs `words` in `folder`, with nothing but `access`."""
        raise NotImplementedError

    def protecting(self, words: Sequence[str], folders: Sequence[Path]) -> list[str]:
        """The command that runs `words` with the user's rights, except to write to `folders`."""
        raise NotImplementedError

    def group_of(self, process: int) -> int:
        """The process group of the program, given the process that `wrap`'s command became."""
        return process

    def restrict_child(self) -> None:
        """Runs in the new process, before `wrap`'s command does."""


class Unavailable(Struct, frozen=True):
    """No sandbox can be had here."""

    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.cause}; {self.remedy}"
