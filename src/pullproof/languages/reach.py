"""The files that a file brings in, however indirectly."""

from collections.abc import Callable
from functools import partial

from pullproof.languages.pack import World


def reached(path: str, world: World, direct: Callable[[str, World], set[str]]) -> set[str]:
    """The file itself, and all that `direct` leads to from it."""

    def walk() -> set[str]:
        seen, pending = {path}, [path]
        while pending:
            file = pending.pop()
            fresh = world.remember(("direct", direct, file), partial(direct, file, world)) - seen
            seen |= fresh
            pending += fresh
        return seen

    return world.remember((direct, path), walk)
