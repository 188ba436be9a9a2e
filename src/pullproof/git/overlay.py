"""Works out both sides of a supplied diff from a tree that is before it, or after it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from pullproof.diff.apply import apply, compare, relocate, reverse, with_line_ends
from pullproof.git.snapshots import Listing, Tree, is_regular
from pullproof.model.change import Change, FileChange, Hunk, Status
from pullproof.model.report import Gap

_UNKNOWN = "0" * 40  # the id of content that we do not have


class Overlay(Struct, frozen=True):
    change: Change
    base: Tree
    head: Tree
    gaps: tuple[Gap, ...]


class _Fit(Struct, frozen=True):
    tree: Tree
    other: Tree  # the tree at the far end of the diff
    forward: bool
    loose: bool  # whether hunks were allowed to move
    misfits: tuple[FileChange, ...]


def overlay(change: Change, trees: Iterable[Tree]) -> Overlay:
    """Lay `change` on the first of `trees` that it fits, else on the one that it fits best."""
    best = _best_fit(change.files, trees)
    base, head = (best.tree, best.other) if best.forward else (best.other, best.tree)
    message = (
        "the diff matches this file neither before nor after; pass the --base it was made on, "
        "and see that no editor or mailer has changed its spaces"
    )
    paths = dict.fromkeys(file.path for file in best.misfits)
    gaps = tuple(Gap(path=p, reason="diff_base_mismatch", message=message) for p in paths)
    files = change.files if gaps else _squash(change.files, base, head)
    if best.loose:
        files = tuple(_renumbered(file, base) for file in files)
    return Overlay(Change(files, change.complete and not gaps), base, head, gaps)


def _best_fit(files: Sequence[FileChange], trees: Iterable[Tree]) -> _Fit:
    # Where both directions fit, the one that had more lines to match is the better proven.
    shrinks = sum(h.old_count - h.new_count for file in files for h in file.hunks) > 0
    tried: list[Tree] = []
    fits = []
    for loose in (False, True):
        for tree in tuple(tried) if loose else trees:
            tried.append(tree)
            for forward in (shrinks, not shrinks):
                fits.append(_fit(files, tree, forward, loose))
                if not fits[-1].misfits:
                    return fits[-1]
    return min(fits, key=lambda fit: len(fit.misfits))


def _renumbered(file: FileChange, base: Tree) -> FileChange:
    old = base.read(file.old_path) if file.old_path and file.hunks else None
    return file if old is None else replace(file, hunks=_loosened(file.hunks, old))


def _loosened(hunks: Sequence[Hunk], old: bytes) -> tuple[Hunk, ...]:
    """The hunks with the line ends and line numbers of `old`, if they do not fit as they are."""
    for attempt in (tuple(hunks), with_line_ends(hunks, crlf=b"\r\n" in old)):
        if apply(moved := relocate(attempt, old), old) is not None:
            return moved
    return tuple(hunks)


def _fit(files: Sequence[FileChange], tree: Tree, forward: bool, loose: bool) -> _Fit:
    written: Listing = {}
    removed: set[str] = set()
    misfits = []
    copies = []  # each undone copy, what that gave, and its original at that point

    def exists(path: str) -> bool:
        return path in written or (path in tree.paths() and path not in removed)

    for file in files if forward else reversed(files):
        step = file if forward else _reversed(file)
        source, target = step.old_path, step.new_path
        # Git makes a copy from the file as it was before the whole diff.
        original = file.status == "copied" and source in tree.paths()
        blob = source and (tree.blob_id(source) if original else written.get(source))
        blob = blob or (source and tree.blob_id(source))
        placed = (not source or exists(source)) and not (
            target and target != source and exists(target) and (forward or file.status != "copied")
        )
        result = _content(step, blob, tree, loose) if placed else None
        if result is None:
            misfits.append(file)  # it stays as it is on both sides, so it proves nothing
            continue
        if file.status == "copied" and not forward and target and result != _UNKNOWN:
            copies.append((file, result, written.get(target) or tree.blob_id(target)))
        if source and (file.status != "copied" or not forward):
            removed.add(source)
            written.pop(source, None)
        if target and (file.status != "copied" or forward):
            written[target] = result if is_regular(step.new_mode) else None
    other = tree.edited(removed, written)
    misfits += [f for f, got, then in copies if got not in (then, other.blob_id(f.old_path or ""))]
    return _Fit(tree, other, forward, loose, tuple(misfits))


def _reversed(file: FileChange) -> FileChange:
    return FileChange(
        file.new_path,
        file.old_path,
        file.status,
        reverse(file.hunks),
        file.new_mode,
        file.old_mode,
        file.binary,
        file.new_blob,
        file.old_blob,
    )


def _content(file: FileChange, blob: str | None, tree: Tree, loose: bool) -> str | None:
    """The blob that `file` makes of `blob`, or None if it does not fit."""
    if blob and file.new_blob and blob.startswith(file.new_blob):
        return None  # it has been applied already, though its lines may match again
    if file.binary or not (is_regular(file.new_mode) or (blob and file.hunks)):
        return _UNKNOWN
    if not (is_regular(file.old_mode) or blob):  # a link became a file, so every line is new
        lines = "".join(f"{line}\n" for _, line in file.added()).encode("utf-8", "surrogateescape")
        return tree.blobs.add(lines[:-1] if any(h.new_lacks_newline for h in file.hunks) else lines)
    if not file.hunks and blob:
        return blob
    old = tree.blobs.read(blob) if blob else None if file.old_path else b""
    if old is None:
        return None
    new = apply(_loosened(file.hunks, old) if loose else file.hunks, old)
    return None if new is None or (new and not file.new_path) else tree.blobs.add(new)


def _squash(files: Sequence[FileChange], base: Tree, head: Tree) -> tuple[FileChange, ...]:
    """One entry for each file, where a series of patches touches some more than once."""
    touched = Counter(path for file in files for path in file.paths)
    chains: dict[str, list[FileChange]] = {}
    for file in files:
        earlier = chains.pop(file.old_path or file.path, []) if file.status != "copied" else []
        chains[file.path] = [*earlier, file]
    if max(touched.values(), default=0) < 2:
        return tuple(files)
    joined = (_join(chain, base.read, head.read) for chain in chains.values())
    return tuple(file for file in joined if file)


def _join(
    chain: list[FileChange], old: Callable[[str], bytes | None], new: Callable[[str], bytes | None]
) -> FileChange | None:
    first, last = chain[0], chain[-1]
    if first is last:
        return first
    source, target = first.old_path, last.new_path
    binary = any(file.binary for file in chain)
    hunks = () if binary else compare(old(source or "") or b"", new(target or "") or b"")
    if source == target and not (source and (hunks or binary or first.old_mode != last.new_mode)):
        return None
    moved: Status = "copied" if first.status == "copied" else "renamed"
    kept: Status = "modified" if source == target else moved
    return replace(
        last,
        status="added" if not source else "deleted" if not target else kept,
        hunks=hunks,
        binary=binary,
        old_path=source,
        old_mode=first.old_mode,
        old_blob=first.old_blob,
    )
