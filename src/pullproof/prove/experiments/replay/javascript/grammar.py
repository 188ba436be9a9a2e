"""The parts of the JavaScript and TypeScript grammars that replay goes by."""

import ast
import re
import warnings
from collections.abc import Iterator

from tree_sitter import Node

from pullproof.languages.api.parsing import Grammar
from pullproof.prove.experiments.replay.syntax import Constant, Edit, Syntax, edited, text_of, walk

FUNCTIONS = frozenset({
    "arrow_function", "function_declaration", "function_expression", "method_definition",
    "generator_function", "generator_function_declaration",
})  # fmt: skip
_TYPESCRIPT = Grammar("tree_sitter_typescript:language_typescript")
_WITH_MARKUP = Grammar("tree_sitter_typescript:language_tsx")
_TYPES = frozenset(
    {"type_annotation", "type_arguments", "type_parameters", "accessibility_modifier"}
)
_CASTS = frozenset({"as_expression", "satisfies_expression", "non_null_expression"})


def _constant(literal: str) -> Constant:
    """The two languages write numbers and strings alike, but for what is refused here."""
    if literal.startswith("`") and not re.search(r'\$\{|\\`|"""|"`$', literal):
        literal = f'"""{literal[1:-1]}"""'
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(literal)
    except (SyntaxError, TypeError) as error:
        raise ValueError(literal) from error
    if not isinstance(value, str | int | float):
        raise ValueError(literal)
    return value


SYNTAX = Syntax(
    grammar=_TYPESCRIPT,
    kinds={
        "number": "number",
        "unary_expression": "number",
        "string": "string",
        "template_string": "string",
        "true": "boolean",
        "false": "boolean",
        "null": "none",
        "undefined": "none",
        "array": "list",
        "object": "map",
    },
    names=frozenset({"identifier", "shorthand_property_identifier"}),
    arguments="arguments",
    constant=_constant,
)


def parse(path: str, code: str) -> Node:
    grammar = _TYPESCRIPT if path.endswith("ts") else _WITH_MARKUP
    return grammar.parse(code.encode()).root_node


def untyped(node: Node) -> str:
    """The node's text as plain JavaScript."""
    at = node.start_byte
    cuts = (Edit(start - at, end - at, "") for start, end in _type_spans(node))
    return edited(text_of(node), cuts)


def _type_spans(node: Node) -> Iterator[tuple[int, int]]:
    for each in walk(node):
        if each.type in _TYPES:
            yield each.start_byte, each.end_byte
        elif each.type in _CASTS:
            yield each.children[0].end_byte, each.end_byte
        elif each.type == "optional_parameter":
            yield from ((c.start_byte, c.end_byte) for c in each.children if c.type == "?")


def declared(pattern: Node | None) -> list[str]:
    """The variables that a list of parameters or a pattern declares."""
    if pattern is None or pattern.type in _TYPES:
        return []
    if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
        return [text_of(pattern)]
    fields = ("pattern", "left", "name") + (("value",) if pattern.type == "pair_pattern" else ())
    own = next(filter(None, map(pattern.child_by_field_name, fields)), None)
    return [name for part in ([own] if own else pattern.named_children) for name in declared(part)]


def root_name(node: Node | None) -> str:
    """The variable that a chain of members and calls starts from."""
    while node and node.type != "identifier":
        inner = node.child_by_field_name("function") or node.child_by_field_name("object")
        node = inner or (node.named_children[0] if node.type == "await_expression" else None)
    return text_of(node)


def callee_of(function: Node) -> Node | None:
    """What is called, if the function is an argument of a call."""
    arguments = function.parent
    if arguments and arguments.type == "arguments" and arguments.parent:
        return arguments.parent.child_by_field_name("function")
    return None
