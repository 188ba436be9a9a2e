"""What `package.json` and `tsconfig.json` files say."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pullproof.languages import paths
from pullproof.languages.pack import World

SUFFIXES = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".vue")
_EMITTED = {
    ".js": (".ts", ".tsx", ".d.ts"),
    ".jsx": (".tsx",),
    ".mjs": (".mts",),
    ".cjs": (".cts",),
}
_NOISE = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[}\]])')
_OUTPUT_FOLDER = re.compile(r"^(?:dist|build|lib|out)(?:/(?:esm|cjs|types|src))?/")
_MAX_EXTENDS = 16


class Package(NamedTuple):
    folder: str
    manifest: dict[str, Any]

    @property
    def dependencies(self) -> set[str]:
        tables = (
            table for key, table in self.manifest.items() if key.lower().endswith("dependencies")
        )
        return {name for table in tables if isinstance(table, dict) for name in table}


class Resolution(NamedTuple):
    """The compiler options that bear on imports. Folders are relative to the repository."""

    base_url: str | None = None
    aliases: tuple[tuple[str, tuple[str, ...]], ...] = ()
    strict_nulls: bool = False
    unclear: bool = False  # options that we do not follow may redirect an import


def read_json(path: str, world: World) -> dict[str, Any] | None:
    """JSON as tools accept it, with comments and trailing commas."""

    def read() -> dict[str, Any] | None:
        text = (world.read(path) or b"").decode("utf-8-sig", "replace")
        try:
            data = json.loads(_TRAILING_COMMA.sub(r"\1", _NOISE.sub(r"\1", text)))
        except (ValueError, RecursionError):
            return None
        return data if isinstance(data, dict) else None

    return world.remember(("json", path), read)


def source_file(stem: str, world: World) -> str | None:
    """The file that a path in an import means, tried in the compiler's order."""
    root, suffix = posixpath.splitext(stem)
    candidates = [root + source for source in _EMITTED.get(suffix, ())]
    candidates += [stem, *(stem + source for source in SUFFIXES)]
    candidates += [paths.join(stem, f"index{source}") for source in SUFFIXES]
    return next(filter(world.exists, candidates), None)


# Packages


def package_of(path: str, world: World) -> Package | None:
    for folder in paths.ancestors(path):
        if world.exists(file := paths.join(folder, "package.json")):
            return Package(folder, read_json(file, world) or {})
    return None


def workspace(world: World) -> dict[str, list[Package]]:
    """The repository's own packages, by name."""

    def find() -> dict[str, list[Package]]:
        found: dict[str, list[Package]] = {}
        for path in world.snapshot.paths():
            if path.endswith("package.json") and not paths.is_vendored(path):
                manifest = read_json(path, world) or {}
                if isinstance(name := manifest.get("name"), str):
                    found.setdefault(name, []).append(Package(paths.folder_of(path), manifest))
        return found

    return world.remember("packages", find)


def targets(value: object) -> Iterator[str]:
    """Every path in a manifest's value, however its conditions are nested."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from targets(inner)


def source_of(package: Package, target: str, world: World) -> str | None:
    """The source behind a path that a manifest names, which is often a build's output."""
    relative = paths.resolved("", target)
    stem = re.sub(r"(?:\.d)?\.[cm]?[jt]sx?$", "", relative)
    tries = (_OUTPUT_FOLDER.sub("src/", stem), relative, _OUTPUT_FOLDER.sub("", stem))
    ordered = (relative, *tries) if not paths.is_build_output(relative) else tries
    return next(
        filter(None, (source_file(paths.resolved(package.folder, t), world) for t in ordered)), None
    )


def entry_files(package: Package, world: World) -> set[str]:
    def find() -> set[str]:
        keys = ("exports", "main", "module", "types", "bin", "browser")
        named = list(targets([package.manifest.get(key) for key in keys])) or ["index"]
        return {file for target in named if (file := source_of(package, target, world))}

    return world.remember(("entry files", package.folder), find)


# Compiler options


def resolution(importer: str, world: World) -> Resolution:
    for folder in paths.ancestors(importer):
        for name in ("tsconfig.json", "jsconfig.json"):
            if world.exists(config := paths.join(folder, name)):
                return world.remember(("tsconfig", config), lambda: _with_references(config, world))
    return Resolution()


def _with_references(config: str, world: World) -> Resolution:
    """A solution file often leaves its options to the projects beside it that it refers to."""
    own = _options(config, world, 0)
    folder = paths.folder_of(config)
    for target in targets((read_json(config, world) or {}).get("references")):
        other = paths.resolved(folder, target)
        if not own.aliases and other.endswith(".json") and paths.folder_of(other) == folder:
            own = _options(other, world, 0)._replace(unclear=own.unclear)
    return own


def _options(config: str, world: World, depth: int) -> Resolution:
    data, folder = read_json(config, world), paths.folder_of(config)
    if data is None or depth > _MAX_EXTENDS:
        return Resolution(unclear=True)
    found = Resolution()
    for parent in targets(data.get("extends")):
        if inherited := _parent_config(parent, folder, world):
            more = _options(inherited, world, depth + 1)
            base_url = found.base_url if more.base_url is None else more.base_url
            found = Resolution(
                base_url,
                more.aliases or found.aliases,
                more.strict_nulls or found.strict_nulls,
                more.unclear or found.unclear,
            )
    options = data.get("compilerOptions")
    options = options if isinstance(options, dict) else {}
    strict = options.get("strictNullChecks", options.get("strict", found.strict_nulls))
    found = found._replace(strict_nulls=strict is True)
    if isinstance(written := options.get("baseUrl"), str):
        found = found._replace(base_url=paths.resolved(folder, written))
    if isinstance(aliases := options.get("paths"), dict):
        root = folder if found.base_url is None else found.base_url
        mapped = (
            (k, tuple(paths.resolved(root, t) for t in targets(v))) for k, v in aliases.items()
        )
        found = found._replace(aliases=tuple(mapped))
    return found._replace(
        unclear=found.unclear or "rootDirs" in options or "moduleSuffixes" in options
    )


def _parent_config(name: str, folder: str, world: World) -> str | None:
    if name.startswith("."):
        stems = [paths.resolved(folder, name)]
    else:
        package, rest = split_package(name)
        stems = [
            paths.resolved(p.folder, rest or "tsconfig") for p in workspace(world).get(package, ())
        ]
    return next(
        (path for stem in stems for path in (stem, f"{stem}.json") if world.exists(path)), None
    )


def split_package(specifier: str) -> tuple[str, str]:
    parts = specifier.split("/")
    length = 2 if specifier.startswith("@") else 1
    return "/".join(parts[:length]), "/".join(parts[length:])
