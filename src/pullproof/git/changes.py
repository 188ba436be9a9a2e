"""Asks git what changed."""

from collections.abc import Callable

from msgspec.structs import replace

from pullproof.diff.parse import parse
from pullproof.files.text import is_binary
from pullproof.git.blobs import Blobs
from pullproof.git.repository import Repository
from pullproof.model.change import Change, FileChange

# Plumbing ignores most of the user's diff settings; these options fix the rest.
_OPTIONS = (
    *("--patch", "--unified=3", "--full-index", "--no-color", "--no-ext-diff", "--no-textconv"),
    *("--find-copies", "-l2000", "--diff-algorithm=myers", "--indent-heuristic"),
    *("--submodule=short", "--ignore-submodules=dirty"),
)
_PATHS_PER_CALL = 100

ReadNew = Callable[[FileChange], bytes | None]


def between(repository: Repository, blobs: Blobs, base: str, head: str) -> Change:
    """The change from one commit to another."""
    return diff(repository, blobs, "diff-tree", "-r", base, head)


def diff(
    repository: Repository, blobs: Blobs, command: str, *args: str, read_new: ReadNew | None = None
) -> Change:
    """Run one of git's diff commands. Content alone, never an attribute, makes a file binary."""

    def files_of(*more: str) -> tuple[FileChange, ...]:
        return parse(repository.run(command, *_OPTIONS, *args, *more)).files

    files = {file.path: _without_binary_hunks(file) for file in files_of("--")}
    hidden = [file for file in files.values() if file.binary and _is_text(file, blobs, read_new)]
    for start in range(0, len(hidden), _PATHS_PER_CALL):
        batch = {file.path: file for file in hidden[start : start + _PATHS_PER_CALL]}
        paths = {
            path for file in batch.values() for path in filter(None, (file.old_path, file.new_path))
        }
        files |= {f.path: f for f in files_of("--text", "--", *paths) if f.path in batch}
    return Change(tuple(files.values()))


def _without_binary_hunks(file: FileChange) -> FileChange:
    first = file.hunks[0] if file.hunks else None
    if first and first.old_start <= 1:
        for other_side in "+-":
            start = "".join(line for line in first.lines[:100] if line[0] != other_side)
            if is_binary(start[:8000].encode("utf-8", "surrogateescape")):
                return replace(file, hunks=(), binary=True)
    return file


def _is_text(file: FileChange, blobs: Blobs, read_new: ReadNew | None) -> bool:
    """Whether both sides can be read, and neither is binary."""
    sides = []
    if file.old_blob:
        sides.append(blobs.read(file.old_blob))
    if file.new_blob:
        sides.append(read_new(file) if read_new else blobs.read(file.new_blob))
    return all(content is not None and not is_binary(content) for content in sides)
