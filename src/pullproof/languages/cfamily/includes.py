"""Which files a file includes. Search paths belong to the build, so a path's end must do."""

import posixpath
import re
from collections import defaultdict

from pullproof.languages import paths
from pullproof.languages.pack import World
from pullproof.languages.reach import reached

_HEADERS = (".h", ".hh", ".hpp", ".hxx")
SUFFIXES = (*_HEADERS, ".c", ".cc", ".cpp", ".cxx")
_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<]([^">\n]+)')


def is_header(path: str) -> bool:
    return path.lower().endswith(_HEADERS)


def resolve(specifier: str, includer: str, world: World) -> list[str]:
    """The file beside the includer, or else the nearest of those whose path ends so."""
    beside = posixpath.normpath(paths.join(paths.folder_of(includer), specifier))
    named = world.remember("c files", lambda: _by_name(includer, world)).get(
        paths.file_name(specifier), []
    )
    if beside in named:
        return [beside]
    matches = [path for path in named if f"/{path}".endswith(f"/{specifier.lstrip('./')}")]
    for folder in paths.ancestors(includer):
        if near := [path for path in matches if path.startswith(paths.join(folder, ""))]:
            return near
    return []


def _by_name(like: str, world: World) -> dict[str, list[str]]:
    files = defaultdict(list)
    for path in world.sources(like):
        files[paths.file_name(path)].append(path)
    return files


def closure(path: str, world: World) -> set[str]:
    """The file and all that it includes, however indirectly."""
    return reached(path, world, _direct)


def _direct(path: str, world: World) -> set[str]:
    written = _INCLUDE.findall(world.read(path) or b"")
    return {f for name in written for f in resolve(name.decode(errors="replace"), path, world)}
