"""The modules that a script imports, re-exports or requires."""

from collections.abc import Iterator

from tree_sitter import Node

from pullproof.ecosystems.ecosystem import Import
from pullproof.languages.api.reader import Reader
from pullproof.languages.api.trees import child, field, line_of

_MAY_NOT_RUN = ("statement_block", "arrow_function", "if_statement", "ternary_expression")


def imported_modules(reader: Reader) -> Iterator[Import]:
    statements = (
        *reader.opened_by("import", "import_statement"),
        *reader.opened_by("from", "export_statement"),
        *reader.opened_by("require", "import_require_clause"),
    )
    for statement in statements:
        if source := field(statement, "source"):
            yield Import(reader.text(source)[1:-1], line_of(source))
    for call in _loading_calls(reader):
        arguments = field(call, "arguments")
        source = child(arguments, "string")
        if source and source == reader.parts(arguments)[0]:
            yield Import(reader.text(source)[1:-1], line_of(call), _may_not_run(call, reader))


def _loading_calls(reader: Reader) -> Iterator[Node]:
    yield from reader.opened_by("require", "call_expression")
    for token in reader.tokens("import"):
        callee = token if token.is_named else token.parent
        if callee and callee.parent and callee.type == "import":
            yield callee.parent


def _may_not_run(call: Node, reader: Reader) -> bool:
    """Whether it is nested in other code, as in a function or in a table of lazy routes."""
    around = list(reader.ancestors(call))[:-1]  # without the file itself
    return any(node.type in _MAY_NOT_RUN or line_of(node) < line_of(call) for node in around)
