"""Makes changed functions and test statements tell the recorder of themselves.

Editing the text works alike under every test runner and compiler, which no loader hook does.
"""

import json
import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from pullproof.prove.experiments.replay.javascript.grammar import (
    FUNCTIONS,
    callee_of,
    declared,
    parse,
)
from pullproof.prove.experiments.replay.language import Mark
from pullproof.prove.experiments.replay.syntax import Edit, edited, parts_of, text_of, walk

RECORDER = ".pullproof-recorder.cjs"
_TEST_CALL = re.compile(
    r"(?:\w+\.)?(?:test|it|specify|describe|suite|context)\b|[^=]*\.forEach$", re.S
)
_DIRECTIVE = re.compile(r"""["']use \w+["'];?""")
_STATEMENTS = frozenset(
    {"expression_statement", "lexical_declaration", "variable_declaration", "return_statement"}
)


def marked_source(path: str, code: str, marks: Sequence[Mark]) -> str:
    root = parse(path, code)
    edits = [_without_type_checks(root)]
    functions = [node for node in walk(root) if node.type in FUNCTIONS]
    for mark in marks:
        inside = (f for f in functions if mark.line <= f.start_point.row + 1 <= mark.last_line)
        function = next(inside, None)
        if body := function and function.child_by_field_name("body"):
            edits += _at_start(body, _reached(mark.label))
            for statement in _edited_statements(body, mark):
                label = mark.of_statement(statement.start_point.row + 1)
                edits.append(_insert(statement.start_byte, f";{_reached(label)};"))
    return edited(code, edits)


def _reached(label: str) -> str:
    return f"globalThis.__pullproof && globalThis.__pullproof.reached({json.dumps(label)})"


def _edited_statements(body: Node, mark: Mark) -> Iterator[Node]:
    for block in (node for node in walk(body) if node.type == "statement_block"):
        for statement in parts_of(block):
            first = statement.start_point.row + 1
            last = statement.end_point.row + 1 if statement.type in _STATEMENTS else first
            if mark.edited.intersection(range(first, last + 1)):
                yield statement


def _at_start(body: Node, call: str) -> list[Edit]:
    if body.type != "statement_block":
        return [_insert(body.start_byte, f"({call}, "), _insert(body.end_byte, ")")]
    first = _first_statement(body)
    return [_insert(first.start_byte if first else body.end_byte - 1, f";{call};")]


def marked_test(path: str, code: str) -> str:
    root = parse(path, code)
    first = _first_statement(root)
    if first is None:
        return code
    is_module = any(node.type == "import_statement" for node in root.children)
    loading = f'import "./{RECORDER}";' if is_module else f'require("./{RECORDER}");'
    edits = [_without_type_checks(root), _insert(first.start_byte, loading)]
    for node, is_in_helper in _test_statements(root):
        place = {"path": path, "line": node.start_point.row + 1, "offset": node.start_byte}
        where = ", ".join(map(json.dumps, (place, is_in_helper)))
        call = f"globalThis.__pullproof.at({where}, {{{', '.join(_given_names(node))}}})"
        if node.type in _STATEMENTS:
            edits.append(_insert(node.start_byte, f";{call};"))
        else:
            edits += _at_start(node, call)
    return edited(code, edits)


def _test_statements(root: Node) -> Iterator[tuple[Node, bool]]:
    """The statements of tests and of their helpers, but not of callbacks that they pass on."""
    pending = [(root, False)]
    while pending:
        node, is_in_helper = pending.pop()
        if node.type in FUNCTIONS:
            if _is_helper(node):
                is_in_helper = True
            elif not _TEST_CALL.match(text_of(callee_of(node))):
                continue
            body = node.child_by_field_name("body")
            if body and body.type != "statement_block":
                yield body, is_in_helper
        if node.type in ("program", "statement_block"):
            children = [child for child in node.children if not _DIRECTIVE.match(text_of(child))]
            yield from ((child, is_in_helper) for child in children if child.type in _STATEMENTS)
        pending += ((child, is_in_helper) for child in node.named_children)


def _is_helper(function: Node) -> bool:
    is_named = function.parent and function.parent.type == "variable_declarator"
    return function.type == "function_declaration" or bool(is_named)


def _given_names(node: Node) -> list[str]:
    """The parameters and loop variables around a node. No statement of the test gives those."""
    names: list[str] = []
    scope = node.parent
    while scope:
        names += given_by(scope)
        scope = scope.parent
    return list(dict.fromkeys(names))


def given_by(scope: Node) -> list[str]:
    field = scope.child_by_field_name
    if scope.type in FUNCTIONS:
        return declared(field("parameters") or field("parameter"))
    if scope.type == "for_in_statement":
        return declared(field("left"))
    start = field("initializer") if scope.type == "for_statement" else None
    return declared(start) if start and start.type.endswith("declaration") else []


def _first_statement(block: Node) -> Node | None:
    statements = (node for node in parts_of(block) if node.type != "hash_bang_line")
    return next((node for node in statements if not _DIRECTIVE.fullmatch(text_of(node))), None)


def _without_type_checks(root: Node) -> Edit:
    first = next((node for node in parts_of(root) if node.type != "hash_bang_line"), root)
    return _insert(first.start_byte, "\n// @ts-nocheck\n")


def _insert(at: int, text: str) -> Edit:
    return Edit(at, at, text)
