"""What `Cargo.toml` files say: packages, their crates, and which can use which."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pullproof.files import paths
from pullproof.toolfiles.data import read_toml, table, tables
from pullproof.toolfiles.tree import Tree, Unreadable

_TARGET_FOLDERS = ("src/bin", "tests", "examples", "benches")


class Package(NamedTuple):
    folder: str
    manifest: dict[str, Any]

    @property
    def library(self) -> str:
        return paths.resolved(
            self.folder, str(table(self.manifest, "lib").get("path", "src/lib.rs"))
        )

    @property
    def crate_name(self) -> str:
        name = table(self.manifest, "lib").get("name") or table(self.manifest, "package").get(
            "name"
        )
        return str(name).replace("-", "_")

    def is_root(self, path: str) -> bool:
        inside = path.removeprefix(paths.join(self.folder, ""))
        folder = paths.folder_of(inside)
        in_own_folder = inside.endswith("/main.rs") and paths.folder_of(folder) in _TARGET_FOLDERS
        return (
            inside in ("src/main.rs", "build.rs")
            or folder in _TARGET_FOLDERS
            or in_own_folder
            or path in self.declared_roots
        )

    @property
    def declared_roots(self) -> list[str]:
        kinds = ("bin", "test", "example", "bench")
        targets = [target for kind in kinds for target in tables(self.manifest.get(kind))]
        named = [str(target["path"]) for target in targets if "path" in target]
        return [self.library, *(paths.resolved(self.folder, path) for path in named)]


def _manifest(folder: str, project: Tree) -> dict[str, Any]:
    """Empty if it is missing or broken."""

    def read() -> dict[str, Any]:
        try:
            return read_toml(paths.join(folder, "Cargo.toml"), project)
        except Unreadable:
            return {}

    return project.cached(("cargo manifest", folder), read)


def package_of(path: str, project: Tree) -> Package | None:
    packages = (Package(folder, _manifest(folder, project)) for folder in paths.ancestors(path))
    return next((package for package in packages if "package" in package.manifest), None)


def local_dependencies(package: Package, project: Tree) -> dict[str, Package | None]:
    """By crate name, those that are in the repository. None if its path cannot be followed."""
    return project.cached(("cargo needs", package.folder), lambda: dict(_local(package, project)))


def _local(package: Package, project: Tree) -> Iterator[tuple[str, Package | None]]:
    for name, entry, origin in _effective_dependencies(package, project):
        if "path" not in entry:
            continue
        folder = paths.resolved(origin, str(entry["path"]))
        other = Package(folder, _manifest(folder, project))
        if "package" not in other.manifest:
            yield name.replace("-", "_"), None
        elif "package" in entry:  # renamed, so code calls it by the entry's key
            yield name.replace("-", "_"), other
        else:
            yield other.crate_name, other


def _effective_dependencies(
    package: Package, project: Tree
) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Each name, the entry in force for it, and the folder of the manifest that has the entry."""
    folders = [package.folder, *paths.ancestors(package.folder)]
    root = next((f for f in folders if "workspace" in _manifest(f, project)), package.folder)
    shared = table(_manifest(root, project), "workspace", "dependencies")
    patched: dict[str, Any] = {}
    for registry in table(_manifest(root, project), "patch").values():
        patched |= table(registry)
    for name, entry in _dependencies(package.manifest):
        if name in patched or table(entry).get("workspace"):
            yield name, table(patched.get(name) or shared.get(name)), root
        else:
            yield name, table(entry), package.folder


def _dependencies(manifest: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for owner in (manifest, *table(manifest, "target").values()):
        for key in table(owner):
            if key.endswith("dependencies"):
                yield from table(owner, key).items()


def can_use(user: str, provider: str, project: Tree) -> bool:
    """Whether values from the file `provider` may reach the file `user`. In doubt, they may."""
    start, goal = package_of(user, project), package_of(provider, project)
    if start is None or goal is None or _is_redirected(user, project):
        return True
    seen, pending = {start.folder}, [start]
    while pending:
        for other in local_dependencies(pending.pop(), project).values():
            if other is None:
                return True
            if other.folder not in seen:
                seen.add(other.folder)
                pending.append(other)
    source = project.read(user) or b""
    return goal.folder in seen or b"include!" in source or b"#[path" in source


def _is_redirected(path: str, project: Tree) -> bool:
    """Whether Cargo's own configuration may put local code in a registry dependency's place."""
    names = (".cargo/config.toml", ".cargo/config")
    files = (paths.join(folder, name) for folder in paths.ancestors(path) for name in names)
    settings = b"".join(project.read(file) or b"" for file in files)
    return any(word in settings for word in (b"[patch", b"[source", b"paths", b"--extern"))
