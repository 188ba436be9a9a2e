"""Java lambdas, which implement an interface's one method without naming it."""

from collections.abc import Iterator

from tree_sitter import Node

from pullproof.languages.api.facts import Definition, Trait
from pullproof.languages.api.reader import Reader
from pullproof.languages.api.sites import Site, SymbolChange
from pullproof.languages.api.trees import field, line_of, type_of
from pullproof.languages.api.values import Symbols
from pullproof.languages.api.views import ChangeView, ProjectView
from pullproof.model.text import count

_FUNCTIONS = ("lambda_expression", "method_reference")


def left_behind(change: SymbolChange, comparison: ChangeView) -> Iterator[Site]:
    head, method = comparison.head, change.after
    wanted, interface = len(method.parameters or ()), method.owner.rpartition(".")[2]
    for path, reader, node, certain in _implementations(interface, change.path, head):
        edited = comparison.is_edited(path, line_of(node), line_of(node))
        given = field(node, "parameters")
        taken = 1 if given and given.type == "identifier" else len(reader.parts(given))
        if given and taken != wanted:
            reason = f"it takes {count(taken, 'parameter')}, and `{change.subject}` has {wanted}"
        elif given is None and not edited:
            reason, certain = f"it stands for `{change.subject}`, whose parameters changed", False
        else:
            continue
        use = reader.refer(given or node, "read", (method.name,))
        yield Site(
            path=path,
            line=use.line,
            column=use.column,
            offset=use.offset,
            name=use.name if given and given.type == "identifier" else method.name,
            role="lambda",
            fit="broken" if certain else "unproven",
            reason=reason,
            edited=edited,
        )


def is_only_abstract_method(method: Definition, path: str, head: ProjectView) -> bool:
    siblings = (d for d in head.outline(path).definitions if d.owner == method.owner)
    return [d for d in siblings if Trait.ABSTRACT in d.traits and d.kind == "method"] == [method]


def _implementations(
    interface: str, home: str, head: ProjectView
) -> Iterator[tuple[str, Reader, Node, bool]]:
    """Each lambda that has the type, and whether surely: an overload may take an argument."""
    takers: set[tuple[str, int, str]] = set()
    for path in sorted(head.files_containing(interface, home)):
        for reader, node in _declared_in(path, interface, home, head):
            yield path, reader, node, True
        takers.update((name, index, path) for name, index in _takers(path, interface, head))
    for name, index, declared_in in sorted(takers):
        for path in sorted(head.files_containing(name, home)):
            for reader, node in _passed(path, name, index, declared_in, head):
                yield path, reader, node, False


def _declared_in(
    path: str, interface: str, home: str, head: ProjectView
) -> Iterator[tuple[Reader, Node]]:
    """The lambdas that the file assigns, casts or returns as that type."""
    reader = head.reader(path) if path.endswith(".java") else None
    if reader is None:
        return
    for use in head.references(path, interface):
        meant = head.evaluate(use.chain, head.scope_at(path, use.offset))
        if isinstance(meant, Symbols) and meant.items[0].path == home:
            token = reader.root.descendant_for_byte_range(use.offset, use.offset + 1)
            yield from ((reader, node) for node in _declared_as(token, reader))


def _takers(path: str, interface: str, head: ProjectView) -> Iterator[tuple[str, int]]:
    """The name by which each function that takes the type is called, and the position."""
    for taker in head.outline(path).definitions:
        name = taker.owner.rpartition(".")[2] if taker.kind == "constructor" else taker.name
        for index, parameter in enumerate(taker.parameters or ()):
            if parameter.type.partition("<")[0].rpartition(".")[2] == interface:
                yield name, index


def _declared_as(token: Node | None, reader: Reader) -> Iterator[Node]:
    while token and type_of(token.parent) in ("generic_type", "scoped_type_identifier"):
        token = token.parent
    holder = token.parent if token else None
    if holder and field(holder, "type") == token:
        yield from (value for value in _values_of(holder, reader) if value.type in _FUNCTIONS)


def _values_of(declaration: Node, reader: Reader) -> Iterator[Node]:
    """What a cast or a variable is given, or what a method returns."""
    for part in (declaration, *declaration.children_by_field_name("declarator")):
        yield from part.children_by_field_name("value")[:1]
    for statement in reader.parts(field(declaration, "body")):
        if statement.type == "return_statement":
            yield from reader.parts(statement)


def _passed(
    path: str, name: str, index: int, declared_in: str, head: ProjectView
) -> Iterator[tuple[Reader, Node]]:
    for use in head.references(path, name) if path.endswith(".java") else ():
        meant = head.evaluate(use.chain, head.scope_at(path, use.offset))
        if use.role != "call" or (
            isinstance(meant, Symbols) and meant.items[0].path != declared_in
        ):
            continue
        if reader := head.reader(path):
            token = reader.root.descendant_for_byte_range(use.offset, use.offset + 1)
            call = token and reader.enclosing(
                token, ("method_invocation", "object_creation_expression")
            )
            given = reader.parts(field(call, "arguments"))[index : index + 1]
            yield from ((reader, node) for node in given if node.type in _FUNCTIONS)
