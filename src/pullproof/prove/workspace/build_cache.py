"""The folder in which one checkout's builds and installs outlast a `prove`."""

import contextlib
import hashlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from pullproof.prove.workspace.copy import remove_folder

MAX_BYTES = 10 << 30  # of all these folders together
MAX_IDLE_DAYS = 14
_DAY = 24 * 3600
_LOCK, _PRUNED = "lock", "pruned"


@contextlib.contextmanager
def build_cache(cache: Path, owner: str, scratch: Path) -> Iterator[Path]:
    """`owner` names a checkout, or someone else's pull request, whose builds no other may use.

    Two runs at once would mix their code, so the second gets a folder in `scratch`.
    """
    name = hashlib.sha256(owner.encode("utf-8", "surrogateescape")).hexdigest()[:16]
    folder = cache.resolve() / "builds" / name
    with _locked(folder) as is_ours:
        if not is_ours:
            folder = scratch / "builds"
            folder.mkdir()
        yield folder
    with contextlib.suppress(OSError):
        prune(cache / "builds")


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    with contextlib.ExitStack() as stack:
        try:
            import fcntl

            folder.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context((folder / _LOCK).open("w"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except (ImportError, OSError):
            is_ours = False
        yield is_ours


def prune(builds: Path) -> None:
    """Removes the folders that have long been idle, and then the oldest until the rest fit."""
    marker = builds / _PRUNED
    is_time_to_measure = not marker.exists() or time.time() - marker.stat().st_mtime > _DAY / 24
    if is_time_to_measure:  # walking a large build takes seconds
        marker.touch()
    newest_first = sorted(filter(Path.is_dir, builds.iterdir()), key=_last_used, reverse=True)
    total = 0
    for folder in newest_first:
        total += _size(folder) if is_time_to_measure else 0
        if total > MAX_BYTES or time.time() - _last_used(folder) > MAX_IDLE_DAYS * _DAY:
            with _locked(folder) as is_idle:
                if is_idle:
                    remove_folder(folder)


def _last_used(folder: Path) -> float:
    lock = folder / _LOCK
    return (lock if lock.exists() else folder).stat().st_mtime


def _size(folder: Path) -> int:
    files = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sum(os.lstat(file).st_size for file in files)
