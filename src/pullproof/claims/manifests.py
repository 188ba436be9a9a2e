"""The dependencies that a change adds to a manifest."""

import re
from collections.abc import Iterator

from pullproof.claims.paths import name_of
from pullproof.model.change import FileChange
from pullproof.model.patterns import regex
from pullproof.model.subject import Subject

_TABLE = regex(r"(?i)dependenc|^require(?:s|-dev)?$|^(?:dev-)?packages$|^libraries$")
_REQUIREMENT = regex(r"\s*([A-Za-z0-9][\w.-]*)")
# Formats that declare one dependency on a line, by the end of the manifest's name.
_LINE_FORMATS = {
    (".txt", ".in"): r"^([A-Za-z0-9][\w.-]*)",
    ("go.mod",): r"^(?:require)?[ \t]+([\w.-]+\.\w+/\S+) v\S+[ \t]*\r?$",
    ("Gemfile", ".gemspec", "Podfile", ".podspec"): (
        r"^[ \t]*(?:gem|pod|\w+\.(?:add_\w*)?dependency)[ (]+[\"']([\w./-]+)"
    ),
    ("pom.xml",): r"<dependency>(?:\s*<groupId>[^<]*</groupId>)?\s*<artifactId>([^<]+)<",
    (".gradle", ".gradle.kts"): r"[\"'][\w.-]+:([\w.-]+):[^\"'\n]+[\"']",
    (".csproj", ".props"): r"<Package(?:Reference|Version) +Include=\"([^\"]+)\"",
    ("Package.swift",): r"\.package\(\s*url:\s*\"[^\"]*/([\w-]+)",
}


def new_dependencies(file: FileChange, subject: Subject) -> Iterator[tuple[str, int | None]]:
    """Each with the line that declares it. A manifest that does not parse yields none."""
    before = _declared(file.path, subject.base.read(file.old_path) if file.old_path else b"")
    after = _declared(file.path, subject.head.read(file.path))
    if before is None or after is None:
        return
    lines = file.added()
    for name in sorted(after - before):
        yield name, next((number for number, text in lines if name in text), None)


def _declared(path: str, data: bytes | None) -> set[str] | None:
    text, name = (data or b"").decode("utf-8-sig", "replace"), name_of(path)
    try:
        if name.endswith(".json"):
            import json

            return set(_in_tables(json.loads(text or "{}")))
        if name.endswith((".toml", "Pipfile")):
            import tomllib

            return set(_in_tables(tomllib.loads(text)))
    except (ValueError, RecursionError):
        return None
    patterns = (pattern for endings, pattern in _LINE_FORMATS.items() if name.endswith(endings))
    return {found for pattern in patterns for found in re.findall(pattern, text, re.MULTILINE)}


def _in_tables(value: object) -> Iterator[str]:
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield from _entries(inner) if _TABLE.search(key) else _in_tables(inner)


def _entries(table: object) -> Iterator[str]:
    """A list of requirements, a table of names, or a table of such lists."""
    if isinstance(table, list):
        matches = (_REQUIREMENT.match(item) for item in table if isinstance(item, str))
        yield from (match[1] for match in matches if match)
    elif isinstance(table, dict):
        for key, inner in table.items():
            yield from _entries(inner) if isinstance(inner, list) else (key,)
