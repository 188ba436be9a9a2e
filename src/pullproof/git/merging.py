"""What the target's tip would be with a change merged into it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from pullproof.diff.apply import compare
from pullproof.git.snapshots import Listing, Tree
from pullproof.model.change import Change, FileChange


class _Conflict(Exception):
    """The change and the target edit the same thing in different ways."""


def merge(change: Change, base: Tree, head: Tree, tip: Tree) -> tuple[Change, Tree] | None:
    """The change as it would read against the tip, and the result. None if they conflict."""
    files = []
    written: Listing = {}
    for file in change.files:
        try:
            result = _merge_file(file, base, head, tip)
        except _Conflict:
            return None
        if result is None:
            continue
        against_tip, blob = result
        files.append(against_tip)
        if file.new_path:
            written[file.new_path] = blob
    merged = Change(tuple(files), change.complete)
    return merged, tip.edited(merged.paths, written)


def _merge_file(
    file: FileChange, base: Tree, head: Tree, tip: Tree
) -> tuple[FileChange, str | None] | None:
    """The file's change against the tip, and its merged blob. None if the tip has it already."""
    old, new = file.old_path or "", file.new_path or ""
    if new != old and new in tip.paths():  # both sides create it
        if tip.blob_id(new) != head.blob_id(new):
            raise _Conflict
        return None
    if tip.blob_id(old) == base.blob_id(old) or file.status == "copied":
        return file, head.blob_id(new)
    if not new and old not in tip.paths():  # both sides delete it
        return None
    return _merge_contents(file, base.read(old), head.read(new), tip.read(old), tip)


def _merge_contents(
    file: FileChange, original: bytes | None, ours: bytes | None, theirs: bytes | None, tip: Tree
) -> tuple[FileChange, str]:
    """Has git merge a file that both sides edit. It runs none of the repository's drivers."""
    repository = tip.blobs.repository
    if original is None or ours is None or theirs is None or file.binary or repository is None:
        raise _Conflict
    with TemporaryDirectory(prefix="pullproof-merge-") as folder:
        versions = [Path(folder, name) for name in ("ours", "original", "theirs")]
        for path, content in zip(versions, (ours, original, theirs), strict=True):
            path.write_bytes(content)
        done = repository.attempt("merge-file", "--stdout", *map(str, versions))
    if done.returncode:
        raise _Conflict
    against_tip = replace(file, hunks=compare(theirs, done.stdout), old_blob=None, new_blob=None)
    return against_tip, tip.blobs.add(done.stdout)
