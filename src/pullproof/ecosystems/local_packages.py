"""The packages that a lock file holds by path, each at the version that it had then."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from pullproof.files import paths
from pullproof.model.patterns import regex
from pullproof.toolfiles.data import read_json, read_toml, table, tables
from pullproof.toolfiles.tree import Tree, text_of

_GEM = regex(r"(?m)^PATH\n  remote: (\S+)\n(?:  \w.*\n)*    (\S+) \((\S+)\)")


class LocalPackage(NamedTuple):
    name: str
    version: str
    folder: str | None  # from the lock file's; None if the lock file does not say


def _gems(lock: str, tree: Tree) -> Iterator[LocalPackage]:
    for folder, name, version in _GEM.findall(text_of(lock, tree)):
        yield LocalPackage(name, version, folder)


def _node_packages(lock: str, tree: Tree) -> Iterator[LocalPackage]:
    for folder, entry in table(read_json(lock, tree), "packages").items():
        if folder and "node_modules/" not in folder:
            name = table(entry).get("name", folder)
            yield LocalPackage(str(name), str(table(entry).get("version")), folder)


def _toml_packages(lock: str, tree: Tree) -> Iterator[LocalPackage]:
    """Cargo gives a local package no source, and uv gives its folder."""
    for entry in tables(read_toml(lock, tree).get("package")):
        source = table(entry, "source")
        folder = source.get("editable") or source.get("directory") or source.get("virtual")
        if folder or "source" not in entry:
            yield LocalPackage(str(entry.get("name")), str(entry.get("version")), folder)


# By lock file: its reader, and the endings of the files that give a package's version.
_FORMATS: dict[str, tuple[Callable[[str, Tree], Iterator[LocalPackage]], tuple[str, ...]]] = {
    "Gemfile.lock": (_gems, (".gemspec", "version.rb")),
    "package-lock.json": (_node_packages, ("package.json",)),
    "Cargo.lock": (_toml_packages, ("Cargo.toml",)),
    "uv.lock": (_toml_packages, ("pyproject.toml",)),
}
VERSION_FILES = tuple(ending for _, endings in _FORMATS.values() for ending in endings)


def holding(versioned: str, version: str, tree: Tree) -> Iterator[tuple[str, LocalPackage]]:
    """The lock files that have, at `version`, the package whose version the file gives."""
    for name, (read, endings) in _FORMATS.items():
        if not versioned.endswith(endings):
            continue
        for lock in sorted(p for p in tree.snapshot.paths() if paths.file_name(p) == name):
            for package in read(lock, tree) if version in text_of(lock, tree) else ():
                if package.version == version and _is_of(package, lock, versioned, tree):
                    yield lock, package


def _is_of(package: LocalPackage, lock: str, versioned: str, tree: Tree) -> bool:
    if package.folder is None:
        return table(read_toml(versioned, tree), "package").get("name") == package.name
    folder = paths.resolved(paths.folder_of(lock), str(package.folder))
    is_constant = versioned.startswith(paths.join(folder, "lib/")) and versioned.endswith(".rb")
    return is_constant or paths.folder_of(versioned) == folder
