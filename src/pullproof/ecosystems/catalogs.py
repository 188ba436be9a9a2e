"""The ranges that a pnpm workspace shares, against what its lock file has recorded."""

from collections.abc import Iterator

from pullproof.ecosystems.ecosystem import Dependency
from pullproof.files import paths
from pullproof.toolfiles.data import read_yaml
from pullproof.toolfiles.tree import Tree


def lock_of(path: str) -> str | None:
    """The lock file that records the catalogs, if this is a file that holds them."""
    is_workspace = paths.file_name(path) == "pnpm-workspace.yaml"
    return paths.join(paths.folder_of(path), "pnpm-lock.yaml") if is_workspace else None


def ranges(path: str, tree: Tree) -> dict[tuple[str, str], str]:
    """By catalog and package."""
    root = read_yaml(path, tree)
    catalogs = {"default": root["catalog"], **root["catalogs"].entries()}
    return {
        (catalog, name): entry.text
        for catalog, packages in catalogs.items()
        for name, entry in packages.entries().items()
    }


def unlocked(path: str, lock: str, base: Tree, head: Tree) -> Iterator[Dependency]:
    """The changed ranges that the lock file has otherwise. It lacks those that nothing uses."""
    before = ranges(path, base)
    for (catalog, name), wanted in ranges(path, head).items():
        if before.get((catalog, name)) != wanted:
            recorded = read_yaml(lock, head)["catalogs"][catalog][name]["specifier"].text
            if recorded not in ("", wanted):
                yield Dependency(name, wanted)
