"""A definition's own text."""

from pullproof.analysis.resolve.project import Project
from pullproof.languages.api.facts import Definition


def code_of(path: str, definition: Definition, side: Project) -> str:
    return (side.read(path) or b"")[definition.start : definition.end].decode(errors="replace")
