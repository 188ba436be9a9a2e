"""From an import path to the package that it names. A package's namespace is `folder:name`."""

import re

from pullproof.languages import paths
from pullproof.languages.pack import World
from pullproof.languages.values import Foreign, Missing, Namespace, Unknown, Value

_MODULE = re.compile(rb'(?m)^\s*module\s+"?([^\s"]+)')
_PACKAGE = re.compile(rb"(?m)^\W{0,3}package (\w+)")


def resolve(specifier: str, importer: str, world: World) -> Value:
    key = ("go package", specifier, paths.folder_of(importer))
    return world.remember(key, lambda: _resolve(specifier, importer, world))


def _resolve(specifier: str, importer: str, world: World) -> Value:
    modules = _modules(world)
    own = next((folder for folder in paths.ancestors(importer) if folder in modules), None)
    holding = [f for f, name in modules.items() if f"{specifier}/".startswith(f"{name}/")]
    if not holding:
        return Foreign() if own is not None else _by_suffix(specifier, importer, world)
    module = max(holding, key=lambda folder: (len(modules[folder]), folder == own))
    if own not in (None, module) and not _uses_local_modules(own or "", world):
        return Unknown(specifier)  # it builds against a published version, not this one
    folder = paths.join(module, specifier[len(modules[module]) + 1 :]).rstrip("/")
    return _package_in(folder, importer, world)


def _modules(world: World) -> dict[str, str]:
    def find() -> dict[str, str]:
        files = (p for p in world.snapshot.paths() if p == "go.mod" or p.endswith("/go.mod"))
        named = ((path, _MODULE.search(world.read(path) or b"")) for path in files)
        return {
            paths.folder_of(path): match[1].decode(errors="replace")
            for path, match in named
            if match
        }

    return world.remember("go modules", find)


def _uses_local_modules(module: str, world: World) -> bool:
    manifest = paths.join(module, "go.mod")
    in_workspace = any(world.exists(paths.join(f, "go.work")) for f in paths.ancestors(manifest))
    return in_workspace or re.search(rb"=>\s*\.", world.read(manifest) or b"") is not None


def _by_suffix(specifier: str, importer: str, world: World) -> Value:
    """Without a `go.mod`, an import is the repository's address followed by a folder."""
    host, *parts = specifier.split("/")
    folders = ("/".join(parts[start:]) for start in range(2, len(parts)))
    folder = next(filter(world.is_folder, folders), None) if "." in host else None
    return Foreign() if folder is None else _package_in(folder, importer, world)


def _package_in(folder: str, importer: str, world: World) -> Value:
    for path in _files(importer, world).get(folder, ()):
        declared = _PACKAGE.search(world.read(path) or b"")
        if declared and declared[1] != b"main" and not declared[1].endswith(b"_test"):
            return Namespace(f"{folder}:{declared[1].decode()}")
    return Missing(imported=True)


def _files(importer: str, world: World) -> dict[str, list[str]]:
    def find() -> dict[str, list[str]]:
        by_folder: dict[str, list[str]] = {}
        for path in sorted(world.sources(importer)):
            by_folder.setdefault(paths.folder_of(path), []).append(path)
        return by_folder

    return world.remember("go files", find)
