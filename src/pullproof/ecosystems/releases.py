"""What a manifest says of its own package: its version, and the features that it offers."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pullproof.ecosystems.manifests import nearest_manifests
from pullproof.files import paths
from pullproof.model.patterns import regex
from pullproof.toolfiles.data import read_json, read_toml, read_xml, strings, table
from pullproof.toolfiles.tree import Tree, Unreadable, text_of

_RELEASE = regex(r"v?(\d{1,3})\.(\d+)(?:\.(\d+))?")  # not a pre-release, and not a date
_ASSIGNED = regex(r"""(?mi)^\s*(?:\w+\.)?version(?:_?name)?\s*=\s*["']?([^"'\s,]+)""")
_APPLICATION = regex(r"(?m)^[^/\n]*android[.-]?[aA]pplication\b(?!.*apply false)")
_TOML_TABLES = (("project",), ("tool", "poetry"), ("package",), ("workspace", "package"))
_SCRIPTS = ("gradle.properties", "build.gradle", "build.gradle.kts", "setup.cfg", ".gemspec")


class Version(NamedTuple):
    major: int
    minor: int
    patch: int

    def __str__(self) -> str:
        return ".".join(map(str, self))

    def next_breaking(self) -> "Version":
        """The first number that is not zero is the one that announces a break."""
        if self.major:
            return Version(self.major + 1, 0, 0)
        return Version(0, self.minor + 1, 0) if self.minor else Version(0, 0, self.patch + 1)


def is_in_application(source: str, tree: Tree) -> bool:
    """Whether its module is built into an app, which nothing can depend on."""
    manifests = nearest_manifests(source, tree.snapshot.paths())
    return any(".gradle" in m and _APPLICATION.search(text_of(m, tree)) for m in manifests)


def version_of(manifest: str, tree: Tree) -> Version | None:
    with suppress(Unreadable):
        if match := _RELEASE.fullmatch(str(_written(manifest, tree))):
            return Version(*(int(part or 0) for part in match.groups()))
    return None


def _written(manifest: str, tree: Tree) -> object:
    name = paths.file_name(manifest)
    if name in ("package.json", "composer.json"):
        return read_json(manifest, tree).get("version")
    if name in ("pyproject.toml", "Cargo.toml"):
        found = (table(read_toml(manifest, tree), *keys).get("version") for keys in _TOML_TABLES)
        return next((version for version in found if isinstance(version, str)), None)
    if name == "pom.xml":
        return read_xml(manifest, tree).findtext("version")
    if name.endswith((".csproj", "Directory.Build.props")):
        return read_xml(manifest, tree).findtext("PropertyGroup/Version")
    assigned = _ASSIGNED.search(text_of(manifest, tree)) if name.endswith(_SCRIPTS) else None
    return assigned and assigned[1]


def lost_features(manifest: str, base: Tree, head: Tree) -> Iterator[str]:
    """The features of a Rust library that are gone, or that turn on fewer of the others."""
    library = paths.join(paths.folder_of(manifest), "src/lib.rs")
    if paths.file_name(manifest) != "Cargo.toml" or not (
        base.exists(library) and head.exists(library)
    ):
        return
    with suppress(Unreadable):
        old, new = _features(manifest, base), _features(manifest, head)
        for name in sorted(old):
            if not name.startswith(("_", "unstable", "nightly")) and not old[name] <= new.get(
                name, set()
            ):
                yield f"feature {name}"


def _features(manifest: str, tree: Tree) -> dict[str, set[str]]:
    """Each with all that it turns on, itself included. An optional dependency is one too."""
    data = read_toml(manifest, tree)
    direct = {name: list(strings(value)) for name, value in table(data, "features").items()}
    named = {entry for entries in direct.values() for entry in entries}
    for name, entry in table(data, "dependencies").items():
        if table(entry).get("optional") and f"dep:{name}" not in named:
            direct.setdefault(name, [])
    return {name: _turned_on_by(name, direct) for name in {*direct, "default"}}


def _turned_on_by(name: str, direct: dict[str, list[str]]) -> set[str]:
    """The public features, however indirectly."""
    reached = [name]
    for feature in reached:  # grows
        reached += [f for f in direct.get(feature, ()) if f in direct and f not in reached]
    return {feature for feature in reached if not feature.startswith("_")}
