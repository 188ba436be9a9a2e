"""What a checkout holds beside its tracked files: dependencies, settings and fixtures."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from pullproof.ecosystems import outputs
from pullproof.files import paths
from pullproof.git.repository import Repository, native, text
from pullproof.model.subject import Subject

MAX_COPIED_BYTES = 1 << 30  # of one ignored file, or of a folder that is not a dependency
_CREDENTIALS = re.compile(
    r"(?i)\.env(?:\..*)?|.*\.env|\.envrc|\.(?:npm|pypi|net|yarn)rc|.*\.(?:pem|key|p12|pfx|jks|tfstate)"
    r"|.*(?:secret|credential|token|\.local\b).*|id_[a-z0-9]+|\.(?:aws|ssh|claude|terraform)"
)


class Ignored(Struct, frozen=True):
    """Each by its path in the repository."""

    files: dict[str, Path]
    folders: dict[str, Path]
    links: dict[str, str]  # and where each leads
    too_large: list[str]


def find_ignored(
    repository: Repository, subject: Subject, is_own: bool, has_overlays: bool
) -> Ignored:
    """Someone else's code gets none of the files in which people keep their secrets."""
    found = Ignored({}, {}, {}, [])
    files = subject.head.paths()
    for path in _listed(repository, subject):
        if outputs.is_left_behind(path, files, has_overlays) or _holds_repository(repository, path):
            continue
        if is_own or not _CREDENTIALS.fullmatch(paths.file_name(path)):
            _add(found, path, repository.path / native(path), has_overlays)
    return found


def _add(found: Ignored, path: str, source: Path, has_overlays: bool) -> None:
    is_dependency = source.name in outputs.DEPENDENCY_FOLDERS and source.is_dir()
    if is_dependency:
        found.folders[path] = source.resolve()
    elif source.is_symlink():
        found.links[path] = os.readlink(source)
    elif not (source.is_dir() and has_overlays) and _is_too_large(source):
        found.too_large.append(path)
    elif source.is_dir():
        found.folders[path] = source
    elif source.is_file():  # and not a socket or a pipe
        found.files[path] = source


def _listed(repository: Repository, subject: Subject) -> Iterator[str]:
    """The topmost ignored paths, and the untracked files that were too long to be checked."""
    yield from (g.path for g in subject.gaps if g.path and g.reason == "untracked_file_too_large")
    if not repository.has_work_tree:
        return
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    rows = {
        row.rstrip("/") for row in text(repository.run("ls-files", *options)).split("\0") if row
    }
    # Git also names a folder that holds nothing but ignored files, which a tree may track.
    tracked = {
        folder
        for tree in (subject.base, subject.head)
        for folder in map(paths.folder_of, tree.paths())
    }
    tracked |= {above for folder in tracked for above in paths.ancestors(folder)}
    rows -= tracked
    yield from sorted(path for path in rows if rows.isdisjoint(paths.ancestors(path)))


def _holds_repository(repository: Repository, path: str) -> bool:
    """Another project, or another work tree of this one."""
    return os.path.exists(repository.path / native(path) / ".git")


def _is_too_large(source: Path) -> bool:
    size = 0 if source.is_dir() else source.lstat().st_size
    for parent, _, names in os.walk(source):
        size += sum(os.lstat(os.path.join(parent, name)).st_size for name in names)
        if size > MAX_COPIED_BYTES:
            break
    return size > MAX_COPIED_BYTES
