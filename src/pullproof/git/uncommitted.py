"""Changes that are not commits yet: the index, and the working tree.

The head snapshot is built from the base and the diff, not read again from disk, so the two
cannot disagree, and later edits do not reach a run that has begun.
"""

import os
import stat
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from pullproof.diff.apply import apply, compare
from pullproof.files.text import is_binary
from pullproof.git import changes
from pullproof.git.bulk import MAX_FILE_BYTES
from pullproof.git.repository import Repository, native, text
from pullproof.git.snapshots import Listing, Tree, is_regular
from pullproof.model.change import SYMLINK_MODE, Change, FileChange
from pullproof.model.errors import Error
from pullproof.model.report import Gap

MAX_UNTRACKED_BYTES = 256 << 10
MAX_UNTRACKED_LINES = 5000
_ATTEMPTS = 3
_NO_INTENT = "--ita-invisible-in-index"  # `git add -N` stages nothing
# What git says when a file changes while it reads it.
_RACES = ("short read", "cannot hash", "No such file or directory")


class Uncommitted(Struct, frozen=True):
    change: Change
    tree: Tree
    untracked: frozenset[str] = frozenset()
    gaps: tuple[Gap, ...] = ()
    same_as_head: bool = False
    only_untracked: bool = False  # whether nothing else sets it apart from HEAD


class _Moment(Struct, frozen=True):
    """Equal for two moments only if neither the index nor the working tree changed between."""

    head: str
    rows: tuple[str, ...]
    stamps: tuple[tuple[int, ...], ...]

    @classmethod
    def now(cls, repository: Repository, untracked: Sequence[str] | None = None) -> "_Moment":
        """Given `untracked` rows, it spares the walk that looks for others."""
        options = ("--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=dirty")
        more = ("--branch", "--no-ahead-behind", "-uall" if untracked is None else "-uno")
        output = text(repository.run("status", *options, *more)).split("\0")
        head = next(row.split()[2] for row in output if row.startswith("# branch.oid "))
        rows = (*(row for row in output if row[:1] in ("1", "u", "?")), *(untracked or ()))
        paths = (row.split(" ", {"1": 8, "u": 10, "?": 1}[row[0]])[-1] for row in rows)
        return cls(head, rows, tuple(_stamp(repository.path / native(path)) for path in paths))

    def lasts(self, repository: Repository) -> bool:
        return self == self.now(repository, [row for row in self.rows if row[0] == "?"])


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.lstat()
    except OSError:
        return ()
    return (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)


def staged(repository: Repository, commit: str, base: Tree) -> Uncommitted:
    """The index against `commit`, whose tree is `base`."""
    change = changes.diff(repository, base.blobs, "diff-index", "--cached", _NO_INTENT, commit)
    return Uncommitted(change, base.after(change))


def working(repository: Repository, commit: str, base: Tree) -> Uncommitted:
    """The working tree, untracked files included, against `commit`, as it was at one moment."""
    for _ in range(_ATTEMPTS):
        before = _Moment.now(repository)
        if not before.rows:
            change = changes.between(repository, base.blobs, commit, before.head)
            return Uncommitted(change, base.after(change), same_as_head=True)
        try:
            result = _read_working(repository, commit, base, before)
        except Error as error:
            if not any(race in error.message for race in _RACES):
                raise
            result = None
        if result and before.lasts(repository):
            return result
    message = "files kept changing while they were read; run again when they are at rest"
    raise Error("REVIEW_INPUT_CHANGED", message)


def read_regular(path: Path) -> bytes | None:
    """A regular file's bytes. Never follows a symlink or opens a pipe."""
    try:
        status = path.lstat()
        if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES:
            return path.read_bytes()
    except OSError:
        pass
    return None


def _read_working(repository: Repository, commit: str, base: Tree, moment: _Moment) -> Uncommitted:
    def on_disk(file: FileChange) -> bytes | None:
        return read_regular(repository.path / native(file.path))

    tracked = changes.diff(repository, base.blobs, "diff-index", commit, read_new=on_disk)
    written = {file.path: _new_blob(file, base, on_disk) for file in tracked.files if file.new_path}
    files = {file.path: file for file in tracked.files}
    untracked = [row[2:] for row in moment.rows if row[0] == "?" and not row.endswith("/")]
    gaps = _add_untracked(repository.path, base, untracked, files, written)
    change = Change(tuple(files[path] for path in sorted(files)), complete=not gaps)
    tree = base.edited(change.paths, written)
    only_new = all(row[0] == "?" for row in moment.rows)
    return Uncommitted(change, tree, frozenset(untracked), tuple(gaps), only_untracked=only_new)


def _new_blob(file: FileChange, base: Tree, on_disk: changes.ReadNew) -> str | None:
    """The base's file with the hunks applied, so that the diff and the tree cannot disagree."""
    if not is_regular(file.new_mode):
        return None
    if not (file.hunks or file.binary or file.new_blob):
        return base.blob_id(file.old_path or "")
    old = base.read(file.old_path) if file.old_path else b""
    new = on_disk(file) if file.binary or old is None else apply(file.hunks, old)
    return file.new_blob if new is None else base.blobs.add(new)


def _add_untracked(
    top: Path, base: Tree, paths: list[str], files: dict[str, FileChange], written: Listing
) -> list[Gap]:
    """Add each to `files` and `written`: as new, or as a deleted file that was only moved."""
    gaps = []
    deleted = {file.old_blob: path for path, file in files.items() if file.status == "deleted"}
    for path in paths:
        if path in files:  # `git rm --cached`: the next commit deletes it
            continue
        if (top / native(path)).is_symlink():
            hunks = compare(b"", os.fsencode(os.readlink(top / native(path))))
            files[path] = FileChange(None, path, "added", hunks, new_mode=SYMLINK_MODE)
            written[path] = None
            continue
        data = _read_untracked(top, path)
        if isinstance(data, Gap):
            gaps.append(data)
            continue
        if len(data) > MAX_UNTRACKED_BYTES:  # binary, so its content would tell nothing
            files[path], written[path] = FileChange(None, path, "added", binary=True), None
            continue
        blob = written[path] = base.blobs.add(data)
        if data and blob in deleted:
            files[path] = FileChange(files.pop(deleted.pop(blob)).path, path, "renamed")
            continue
        files[path] = _new_file(top, path, data, blob)
    return gaps


def _new_file(top: Path, path: str, data: bytes, blob: str) -> FileChange:
    binary = is_binary(data)
    mode = "100755" if _mode(top / native(path)) & stat.S_IXUSR else "100644"
    hunks = () if binary else compare(b"", data)
    return FileChange(None, path, "added", hunks, new_mode=mode, binary=binary, new_blob=blob)


def _mode(path: Path) -> int:
    try:
        return path.stat().st_mode
    except OSError:  # it has just gone, so this attempt will be repeated
        return 0


def _read_untracked(top: Path, path: str) -> bytes | Gap:
    try:
        with (top / native(path)).open("rb") as stream:
            data = stream.read(MAX_UNTRACKED_BYTES + 1)
    except OSError as error:
        message = f"cannot read this untracked file ({error.strerror})"
        return Gap(path=path, reason="file_unreadable", message=message)
    if is_binary(data):
        return data
    lines = data.count(b"\n") + (not data.endswith(b"\n"))
    if len(data) > MAX_UNTRACKED_BYTES:
        excess = "is larger than 256 KiB"
    elif lines > MAX_UNTRACKED_LINES:
        excess = f"has {lines} lines, over the limit of {MAX_UNTRACKED_LINES}"
    else:
        return data
    message = f"this untracked file {excess}; `git add` it to have it checked, or ignore it"
    return Gap(path=path, reason="untracked_file_too_large", message=message)
