"""Writes tracked files as a checkout has them: filtered, and with their own line ends."""

import os
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from pullproof.git.repository import Repository, native, text
from pullproof.git.snapshots import Tree

_POINTER = re.compile(rb"version https://git-lfs\.\S+\s+oid sha256:([0-9a-f]{64})")


class Content:
    """Git's filters are programs that the repository chooses, so none is run for the copy.

    A file that the checkout holds is taken from there, where they have run already.
    """

    def __init__(self, repository: Repository, own: Repository, trees: Collection[Tree]) -> None:
        """`own` is the copy's repository, in which nothing has run yet."""
        self._repository = repository
        self._checked_out = _checked_out(repository)
        paths = {path for tree in trees for path in tree.paths()}
        is_elsewhere = {
            path for tree in trees for path in paths if not self._is_checked_out(path, tree)
        }
        has_attributes = any(path.endswith(".gitattributes") for path in paths)
        self._crlf = _with_crlf(own, is_elsewhere) if has_attributes else set()

    def _is_checked_out(self, path: str, tree: Tree) -> bool:
        return self._checked_out.get(path, "") == tree.blob_id(path)

    def write(self, files: Collection[str], tree: Tree, top: Path) -> set[str]:
        """Writes `files` below `top`, where none exists yet. Gives those that it could write."""
        written = {p for p in files if self._is_checked_out(p, tree) and self._copy(p, top)}
        for path, data in tree.read_many(set(files) - written):
            if self._write_blob(path, data, top / native(path)):
                written.add(path)
        return written

    def _copy(self, path: str, top: Path) -> bool:
        try:
            shutil.copyfile(self._repository.path / native(path), top / native(path))
        except OSError:  # as in a sparse checkout
            return False
        return True

    def _write_blob(self, path: str, data: bytes, target: Path) -> bool:
        if pointer := _POINTER.match(data):
            name = pointer[1].decode()
            stored = common_folder(self._repository) / "lfs/objects" / name[:2] / name[2:4] / name
            if not stored.is_file():
                return False
            shutil.copyfile(stored, target)
        elif path in self._crlf and b"\0" not in data:
            target.write_bytes(re.sub(rb"\r?\n", b"\r\n", data))
        else:
            target.write_bytes(data)
        return True


def common_folder(repository: Repository) -> Path:
    """The `.git` folder that all of a repository's work trees share."""
    said = repository.run("rev-parse", "--path-format=absolute", "--git-common-dir")
    return Path(os.fsdecode(said.rstrip(b"\n")))


def _checked_out(repository: Repository) -> dict[str, str]:
    """The blob that each regular file of the working tree stands for."""
    if not repository.has_work_tree:
        return {}
    # `H` leaves out the files that git has been told not to look at.
    rows = text(repository.run("ls-files", "--stage", "-v", "-z")).split("\0")
    entries = (row.split("\t", 1) for row in rows if row.startswith("H 100"))
    blobs = {path: entry.split()[2] for entry, path in entries}
    changed = repository.run("diff-files", "--name-only", "-z", "--ignore-submodules")
    edited = [path for path in text(changed).split("\0") if blobs.pop(path, None)]
    present = [p for p in edited if "\n" not in p and _is_regular(repository.path / native(p))]
    if present:
        listing = "\n".join(present).encode("utf-8", "surrogateescape")
        hashes = repository.attempt("hash-object", "--stdin-paths", stdin=listing).stdout
        blobs.update(zip(present, text(hashes).split(), strict=False))
    return blobs


def _is_regular(file: Path) -> bool:
    return file.is_file() and not file.is_symlink()


def _with_crlf(repository: Repository, paths: Collection[str]) -> set[str]:
    listing = "\0".join(paths).encode("utf-8", "surrogateescape")
    said = repository.attempt("check-attr", "--cached", "--stdin", "-z", "eol", stdin=listing)
    fields = text(said.stdout).split("\0")
    return {path for path, value in zip(fields[::3], fields[2::3], strict=False) if value == "crlf"}
