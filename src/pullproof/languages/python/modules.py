"""From a dotted import to the file that it loads."""

import re
import sys
from collections import defaultdict

from pullproof.languages import paths
from pullproof.languages.pack import World
from pullproof.languages.values import Foreign, Missing, Module, Unknown, Value

_SOURCE_FOLDERS = ("", "src", "lib", "python")
_COMPILED = (".pyx", ".so", ".pyd", ".c", ".cpp", ".rs", ".py.in")
_MANIFESTS = ("pyproject.toml", "requirements.txt", "setup.cfg", "setup.py")


def resolve(specifier: str, importer: str, world: World) -> Value:
    key = ("python module", specifier, paths.folder_of(importer))
    return world.remember(key, lambda: _resolve(specifier, importer, world))


def below(module: Module, name: str, world: World) -> Value:
    if world.is_folder(module.path):
        return _at(paths.join(module.path, name), world)
    if paths.file_name(module.path).startswith("__init__."):
        return _at(paths.join(paths.folder_of(module.path), name), world)
    return Missing()


def _resolve(specifier: str, importer: str, world: World) -> Value:
    dotted = specifier.lstrip(".")
    relative = dotted.replace(".", "/")
    if level := len(specifier) - len(dotted):
        folders = paths.ancestors(importer)
        if level > len(folders):
            return Unknown(specifier)
        return _at(paths.join(folders[level - 1], relative).rstrip("/"), world)
    top = dotted.partition(".")[0]
    if top in sys.stdlib_module_names:
        return Foreign()
    roots = [root for root in _near_roots(importer, world) if _holds(root, top, world)]
    if not roots:
        roots = _package_roots(importer, world).get(top, [])
        if len(roots) > 1:
            return Unknown(specifier)
    if not roots:
        doubt = f"`{top}` is a dependency" if _is_dependency(top, importer, world) else ""
        return Missing(doubt, imported=True)
    found = [_at(paths.join(root, relative), world) for root in roots]
    return next((value for value in found if not isinstance(value, Missing)), found[0])


def _at(stem: str, world: World) -> Value:
    package = paths.join(stem, "__init__")
    for path in (f"{package}.py", f"{stem}.py", f"{package}.pyi", f"{stem}.pyi"):
        if world.exists(path):
            return Module(path)
    if any(world.exists(stem + suffix) for suffix in _COMPILED):
        return Unknown(stem)
    return Module(stem) if world.is_folder(stem) else Missing(imported=True)


def _is_package(folder: str, world: World) -> bool:
    return world.exists(paths.join(folder, "__init__.py"))


def _near_roots(importer: str, world: World) -> list[str]:
    """The folders that may be on the importer's path, nearest first: none inside a package."""
    outside: list[str] = []
    for folder in reversed(paths.ancestors(importer)):
        if folder and _is_package(folder, world):
            break
        outside.insert(0, folder)
    roots = (paths.join(folder, name).rstrip("/") for folder in outside for name in _SOURCE_FOLDERS)
    return list(dict.fromkeys(roots))


def _holds(root: str, top: str, world: World) -> bool:
    found = _at(paths.join(root, top), world)
    if isinstance(found, Module) and world.is_folder(found.path):
        return found.path in _source_folders(world)
    return not isinstance(found, Missing)


def _source_folders(world: World) -> set[str]:
    def find() -> set[str]:
        folders = {paths.folder_of(path) for path in world.sources("any.py")}
        return folders.union(*map(paths.ancestors, folders))

    return world.remember("python folders", find)


def _package_roots(importer: str, world: World) -> dict[str, list[str]]:
    """Where each top-level package of the repository is installed from."""

    def find() -> dict[str, list[str]]:
        roots = defaultdict(list)
        for path in world.sources(importer):
            if path.endswith("/__init__.py"):
                root, _, name = paths.folder_of(path).rpartition("/")
                if not any(_is_package(folder, world) for folder in paths.ancestors(path)[1:]):
                    roots[name].append(root)
        return roots

    return world.remember("python packages", find)


def _is_dependency(top: str, importer: str, world: World) -> bool:
    name = re.escape(top).replace("_", "[-_]")
    listed = re.compile(rf"""(?im)(?:^|["']){name}\s*(?:[<>~!\[;]|==|$|["']\s*[,\]])""".encode())
    files = (paths.join(folder, m) for folder in paths.ancestors(importer) for m in _MANIFESTS)
    return any(listed.search(world.read(file) or b"") for file in files)
