"""What Rust's attributes say of an item."""

from pullproof.languages.api.facts import WILDCARD
from pullproof.languages.api.values import Symbol
from pullproof.languages.api.views import ProjectView
from pullproof.languages.packs.rust import modules
from pullproof.model.patterns import regex

_ATTRIBUTE = regex(r"#\[((?:[^\[\]]|\[[^\[\]]*\])*)\]")
_COMMENT = regex(r"(?m)^\s*//.*")


def _lines(path: str, project: ProjectView) -> list[bytes]:
    return project.cached(("rust lines", path), lambda: (project.read(path) or b"").split(b"\n"))


def source_of(symbol: Symbol, project: ProjectView) -> str:
    own = symbol.definition
    text = (project.read(symbol.path) or b"")[own.start : own.end].decode(errors="replace")
    return _COMMENT.sub("", text)


def written_on(symbol: Symbol, project: ProjectView) -> list[str]:
    """Its attributes, without their brackets and spaces."""
    own = symbol.definition
    *above, last = _lines(symbol.path, project)[own.first_line - 1 : own.line] or [b""]
    text = b"\n".join((*above, last[: own.column - 1])).decode(errors="replace")
    return ["".join(found.split()) for found in _ATTRIBUTE.findall(_COMMENT.sub("", text))]


def is_hidden(symbol: Symbol, project: ProjectView) -> bool:
    """`#[doc(hidden)]` takes an item and all that it holds out of the API, unless deprecated."""
    own, path = symbol.definition, symbol.path
    around = [Symbol(path, d) for d in project.enclosing(path, own.start)]
    if any(_is_deprecated(each, project) for each in around):
        return False
    hidden = {s.definition.kind for s in around if "doc(hidden)" in written_on(s, project)}
    if hidden - {"module"} or (hidden and own.kind == "module"):
        return True
    # What a hidden module holds is public all the same if something re-exports it.
    in_hidden_module = bool(hidden) or _is_hidden_file(path, project)
    return in_hidden_module and not _is_reexported(around, path, project)


def _is_deprecated(symbol: Symbol, project: ProjectView) -> bool:
    return any(attribute.startswith("deprecated") for attribute in written_on(symbol, project))


def _is_hidden_file(path: str, project: ProjectView) -> bool:
    for file, binding in modules.lineage(path, project):
        declaration = _lines(file, project)[max(binding.line - 2, 0) : binding.line]
        if b"#[doc(hidden)]" in b"".join(declaration):
            return True
    return False


def _is_reexported(around: list[Symbol], path: str, project: ProjectView) -> bool:
    names = {WILDCARD, *(s.definition.name for s in around if s.definition.kind != "module")}
    files = (path, *(file for file, _ in modules.lineage(path, project)))
    return any(
        binding.public and (binding.name in names or binding.chain[-1] in names)
        for file in files
        for binding in project.outline(file).imports
    )
