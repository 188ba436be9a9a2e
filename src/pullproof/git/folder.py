"""The snapshot of a plain folder, for a diff that comes without a repository."""

import os
from pathlib import Path

from pullproof.files.text import is_binary
from pullproof.git.blobs import Blobs
from pullproof.git.repository import text
from pullproof.git.snapshots import Listing, Tree
from pullproof.git.uncommitted import read_regular
from pullproof.model.errors import Error

_MAX_FILES = 50_000
_MAX_BYTES = 512 << 20
_INSTALLED = frozenset({".git", ".venv", "venv", ".tox", "node_modules", "__pycache__"})


def folder_tree(root: Path) -> Tree:
    blobs = Blobs(None)
    listing: Listing = {}
    size = 0
    for path in _files_below(root):
        data = read_regular(path)
        if data is not None and is_binary(data) and len(data) > 1 << 20:
            data = None
        size += len(data or b"")
        if size > _MAX_BYTES:
            raise _too_large(root, "512 MiB")
        name = text(os.fsencode(path.relative_to(root).as_posix()))
        listing[name] = None if data is None else blobs.add(data)
    return Tree(blobs, lambda: listing)


def _files_below(root: Path) -> list[Path]:
    paths = []
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(set(folders) - _INSTALLED)
        paths += [Path(folder, name) for name in sorted(names)]
        if len(paths) > _MAX_FILES:
            raise _too_large(root, "50,000 files")
    return paths


def _too_large(root: Path, limit: str) -> Error:
    message = f"{root} is no git repository and holds over {limit}; point --root at the project"
    return Error("INVALID_REQUEST", message)
