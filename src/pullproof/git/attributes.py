"""What a tree's `.gitattributes` files say of a path, read without a checkout."""

import re
from functools import cache

from pullproof.model.snapshot import Snapshot

_GENERATED = re.compile(r"([-!]?)linguist-generated(?:=(\w+))?")


def marked_generated(snapshot: Snapshot, path: str) -> bool | None:
    """The value of `linguist-generated`, or None where no line sets it."""
    parts = path.split("/")
    for depth in reversed(range(len(parts))):
        data = snapshot.read("/".join([*parts[:depth], ".gitattributes"])) or b""
        for pattern, value in reversed(_rules(data)):
            if pattern.match("/".join(parts[depth:])):
                return value
    return None


@cache
def _rules(data: bytes) -> list[tuple[re.Pattern[str], bool | None]]:
    rules = []
    for line in data.decode("utf-8-sig", "replace").splitlines():
        pattern, *attributes = line.split() or ["#"]
        for setting in filter(None, map(_GENERATED.fullmatch, attributes)):
            if not pattern.startswith("#") and (compiled := _compile(pattern)):
                on = not setting[1] and setting[2] != "false"
                rules.append((compiled, None if setting[1] == "!" else on))
    return rules


def _compile(pattern: str) -> re.Pattern[str] | None:
    from pathspec import GitIgnoreSpec

    try:
        patterns = GitIgnoreSpec.from_lines([pattern]).patterns
    except ValueError:
        return None
    return next((each.regex for each in patterns if each.include), None)
