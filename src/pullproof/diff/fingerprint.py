"""Tells whether two diffs make the same change."""

import hashlib

from pullproof.model.change import Change
from pullproof.model.snapshot import Snapshot


def change_print(change: Change, head: Snapshot) -> str:
    """Where in a file the lines fall does not count, nor does their context. Whitespace does."""
    digest = hashlib.sha256()
    for file in sorted(change.files, key=lambda file: file.path):
        lines = [line for hunk in file.hunks for line in hunk.lines if line[0] != " "]
        ends = any(hunk.new_lacks_newline for hunk in file.hunks)
        content = head.blob_id(file.path) if file.binary else None
        parts = (file.old_path, file.new_path, file.old_mode, file.new_mode, content, ends, lines)
        digest.update(ascii(parts).encode())
    return digest.hexdigest()[:32]
