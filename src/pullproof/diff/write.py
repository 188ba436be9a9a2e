"""A change as a unified diff, for a reader. Binary content and modes are left out."""

from collections.abc import Iterator

from pullproof.model.change import Change, FileChange


def unified(change: Change) -> str:
    return "".join(f"{line}\n" for file in change.files for line in _file(file))


def _file(file: FileChange) -> Iterator[str]:
    old = f"a/{file.old_path}" if file.old_path else "/dev/null"
    new = f"b/{file.new_path}" if file.new_path else "/dev/null"
    yield f"diff --git a/{file.old_path or file.path} b/{file.path}"
    if file.status == "renamed":
        yield from (f"rename from {file.old_path}", f"rename to {file.new_path}")
    if file.binary:
        yield f"Binary files {old} and {new} differ"
    elif file.hunks:
        yield from (f"--- {old}", f"+++ {new}")
    for hunk in file.hunks:
        yield f"@@ -{hunk.old_start},{hunk.old_count} +{hunk.new_start},{hunk.new_count} @@"
        yield from hunk.lines
