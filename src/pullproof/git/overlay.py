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
    """Applies the diff to the tree, or undoes it. A file that does not fit stays as it is."""
    draft = _Draft(tree, loose)
    if forward:
        misfits = [file for file in files if not draft.apply(file)]
    else:
        misfits = [file for file in reversed(files) if not draft.undo(file)]
    other = tree.edited(draft.removed, draft.written)
    return _Fit(tree, other, forward, loose, (*misfits, *draft.false_copies(other)))


class _Draft:
    """A tree with some files of a diff applied or undone. Each step says whether it fitted."""

    def __init__(self, tree: Tree, loose: bool) -> None:
        self.written: Listing = {}
        self.removed: set[str] = set()
        self._tree, self._loose = tree, loose
        # Each undone copy, what that gave, and its original at that point.
        self._copies: list[tuple[FileChange, str, str | None]] = []

    def apply(self, file: FileChange) -> bool:
        source, target = file.old_path, file.new_path
        is_taken = target != source and self._exists(target)
        result = None if is_taken else self._result(file)
        if result is None:
            return False
        if source and file.status != "copied":
            self._remove(source)
        if target:
            self.written[target] = result if is_regular(file.new_mode) else None
        return True

    def undo(self, file: FileChange) -> bool:
        step = _reversed(file)
        if file.status != "copied":
            return self.apply(step)
        # Undoing a copy removes it and leaves the original alone.
        if (result := self._result(step)) is None:
            return False
        if file.old_path and result != _UNKNOWN:
            self._copies.append((file, result, self._blob(file.old_path)))
        self._remove(file.path)
        return True

    def false_copies(self, base: Tree) -> list[FileChange]:
        """The undone copies that did not turn out to be of their original."""
        return [
            f for f, got, then in self._copies if got not in (then, base.blob_id(f.old_path or ""))
        ]

    def _result(self, file: FileChange) -> str | None:
        source = file.old_path
        if not source:
            return _content(file, None, self._tree, self._loose)
        if not self._exists(source):
            return None
        # Git makes a copy from the file as it was before the whole diff.
        is_of_original = file.status == "copied" and source in self._tree.paths()
        blob = self._tree.blob_id(source) if is_of_original else self._blob(source)
        return _content(file, blob, self._tree, self._loose)

    def _exists(self, path: str | None) -> bool:
        return path in self.written or (path in self._tree.paths() and path not in self.removed)

    def _blob(self, path: str) -> str | None:
        return self.written.get(path) or self._tree.blob_id(path)

    def _remove(self, path: str) -> None:
        self.removed.add(path)
        self.written.pop(path, None)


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
    if not blob:
        return _created(file, tree, loose)
    if file.new_blob and blob.startswith(file.new_blob):
        return None  # it has been applied already, though its lines may match again
    if file.binary or not (is_regular(file.new_mode) or file.hunks):
        return _UNKNOWN
    if not file.hunks:
        return blob
    old = tree.blobs.read(blob)
    return None if old is None else _patched(file, old, tree, loose)


def _created(file: FileChange, tree: Tree, loose: bool) -> str | None:
    """The blob of a file whose old side has no content."""
    if file.binary or not is_regular(file.new_mode):
        return _UNKNOWN
    if not is_regular(file.old_mode):  # a link became a file, so every line is new
        lines = "".join(f"{line}\n" for _, line in file.added()).encode("utf-8", "surrogateescape")
        return tree.blobs.add(lines[:-1] if any(h.new_lacks_newline for h in file.hunks) else lines)
    return None if file.old_path else _patched(file, b"", tree, loose)


def _patched(file: FileChange, old: bytes, tree: Tree, loose: bool) -> str | None:
    new = apply(_loosened(file.hunks, old) if loose else file.hunks, old)
    is_partly_deleted = new and not file.new_path
    return None if new is None or is_partly_deleted else tree.blobs.add(new)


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
    differs = any((hunks, binary, first.old_mode != last.new_mode))
    if source == target and not (source and differs):
        return None  # the later patches undo the earlier ones
    return replace(
        last,
        status=_net_status(first, last),
        hunks=hunks,
        binary=binary,
        old_path=source,
        old_mode=first.old_mode,
        old_blob=first.old_blob,
    )


def _net_status(first: FileChange, last: FileChange) -> Status:
    if not first.old_path:
        return "added"
    if not last.new_path:
        return "deleted"
    if first.old_path == last.new_path:
        return "modified"
    return "copied" if first.status == "copied" else "renamed"
