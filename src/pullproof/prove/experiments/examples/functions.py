"""Finds the function that an example names. Only the project's own can be called."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pullproof.analysis.session import Analysis
from pullproof.files import paths
from pullproof.languages.api.facts import Definition, Trait
from pullproof.model.subject import Subject

MOST_FILES = 60  # that hold the name


class Function(NamedTuple):
    path: str
    definition: Definition


def find_function(
    name: Sequence[str], suffixes: tuple[str, ...], subject: Subject, analysis: Analysis
) -> Function | None:
    """The one function with this dotted name; of several, the one that the change edits."""
    holders = (
        path for path in subject.head.find([name[-1]]).get(name[-1], ()) if path.endswith(suffixes)
    )
    own = [path for path in holders if _is_product(path, analysis)]
    own.sort(key=lambda path: (path not in subject.change.paths, path))
    found = [
        Function(path, definition)
        for path in own[:MOST_FILES]
        for definition in analysis.definitions("head", path) or ()
        if definition.name == name[-1] and _needs_no_object(definition)
        if _fits(name[:-1], path, definition, subject)
    ]
    changed = {(change.path, change.after.qualified) for change in analysis.changes}
    edited = [each for each in found if (each.path, each.definition.qualified) in changed]
    chosen = edited or found
    is_one = len({(each.path, each.definition.qualified) for each in chosen}) == 1
    return chosen[-1] if is_one else None


def _is_product(path: str, analysis: Analysis) -> bool:
    return analysis.is_own(path) and not (paths.is_test(path) or paths.is_sample(path))


def _needs_no_object(definition: Definition) -> bool:
    if definition.traits & (Trait.LOCAL | Trait.TEST | Trait.PROTOTYPE):
        return False
    is_static = definition.kind == "method" and Trait.STATIC in definition.traits
    return is_static or definition.kind == "function"


def _fits(qualifiers: Sequence[str], path: str, definition: Definition, subject: Subject) -> bool:
    """Whether what is written before the name could lead to this definition.

    `json.loads` is not the project's `loads`, but the project's own name leads to anything.
    """
    if definition.kind == "method" and list(qualifiers[-1:]) != definition.owner.split(".")[-1:]:
        return False
    on_the_way = {*path.replace(".", "/").split("/"), *definition.owner.split("."), "crate"}
    unknown = [each for each in qualifiers if each not in on_the_way]
    return all(_is_project_name(each, path, subject) for each in unknown)


def _is_project_name(name: str, path: str, subject: Subject) -> bool:
    spelt = re.escape(name).replace("_", "[-_]")
    declares = re.compile(rf'(?m)^\W*(?:name"?\s*[:=]\s*"|module \S*/)(?:@\S+/)?{spelt}\b'.encode())
    manifests = (
        paths.join(folder, manifest)
        for folder in paths.ancestors(path)
        for manifest in ("package.json", "Cargo.toml", "go.mod")
    )
    return any(declares.search(subject.head.read(each) or b"") for each in manifests)
