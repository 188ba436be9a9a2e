"""Whether a use suits the definition that it resolves to, apart from a call's arguments.

The impact judges ask here. They know what changed, and this module decides what is broken.
"""

from collections.abc import Sequence

from pullproof.analysis.resolve.project import Project
from pullproof.languages.api.facts import Definition, Reference, Trait
from pullproof.languages.api.sites import Judgement, broken, unproven
from pullproof.languages.api.values import Symbol


def verdict(fault: str, doubt: str) -> Judgement:
    """A fault makes a use broken only if nothing that we cannot see may mend it."""
    return unproven(f"{fault}, but {doubt}") if doubt else broken(fault)


def is_out_of_sight(symbols: Sequence[Symbol], path: str, project: Project) -> bool:
    """Whether the file surely may use none of these definitions."""
    return all(project.pack(s.path).scoping.can_use(s, path, project) is False for s in symbols)


def is_type_used_as_value(reference: Reference, symbol: Symbol, project: Project) -> bool:
    own, is_value = symbol.definition, project.pack(symbol.path).validation.is_value
    namesakes = project.facts(symbol.path).named(own.name, own.owner)
    return reference.role in ("read", "call") and not any(map(is_value, namesakes))


def sets_a_method(reference: Reference, definition: Definition) -> bool:
    """A method that is declared outside its type cannot be replaced on a value."""
    return reference.role == "write" and definition.kind == "method" and bool(definition.attached)


def sets_read_only(reference: Reference, definition: Definition) -> bool:
    return reference.role == "write" and Trait.READ_ONLY in definition.traits
