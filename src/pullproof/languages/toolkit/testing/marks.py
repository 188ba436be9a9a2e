"""Stubs, suppressions and debugger calls, told apart from text that only mentions them."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator

from tree_sitter import Node

from pullproof.languages.api.testing import Lines, Mark
from pullproof.languages.api.trees import field, last_line_of, line_of
from pullproof.languages.toolkit.testing.dialect import Dialect
from pullproof.languages.toolkit.testing.tokens import is_name, shortened
from pullproof.model.patterns import regex

_THINGS = r"(?:code|function|method|class|file|implementation|logic|body|tests?|module|imports)s?"
_SAME = r"(?:unchanged|the same|as before|as is|omitted|here)"
_ELISION = regex(
    rf"(?i)(?:#|//|/\*)\s*[(\[]?(?:(?:\.\.\.|…)\s*\(?(?:(?:the )?rest|remaining|existing|other"
    rf"|previous|same as|unchanged|keep)\b[\w ,()]{{0,60}}(?:\.\.\.|…)?"
    rf"|(?:the )?(?:rest|remainder)(?: of)?(?: the| this| your)?(?: \w+)??(?: {_THINGS})?"
    rf"(?: (?:is|are|remains?|stays?|goes))? {_SAME}"
    rf"|(?:existing|remaining|other|previous) {_THINGS}"
    rf"(?:(?: (?:is|are|remains?|stays?|goes))? {_SAME}| ?\.\.\.)"
    rf"|{_THINGS} omitted for brevity)[\s.…)\]*/]*$"
)
_UNFINISHED = regex(
    r"(?i)\b(?:todo|fixme)\b\W*(?:$|implement|fill|write|finish|add (?:real|actual))"
    r"|not (?:yet )?implemented|\bplaceholder\b|in a real (?:implementation|app)"
)
_BY_DESIGN = regex(
    r"(?i)sub-?class|overrid|abstract|must (?:be )?implement"
    r"|supported\b|\bsupport|no-?op|instead|intentional"
)
_TRIVIAL = frozenset({"pass", "return", "Ok", "Default", "default", "Unit", "Promise", "resolve"})


class Wanted:
    def __init__(self, lines: Lines) -> None:
        self._lines = sorted(lines)
        self._ends = [last for _, last in self._lines]

    def touch(self, first: int, last: int) -> bool:
        index = bisect_left(self._ends, first)
        return not self._lines or (index < len(self._lines) and self._lines[index][0] <= last)


_MAX_DEPTH = 100  # no declaration stands so deep in an expression


def marks_in(dialect: Dialect, is_wanted: Callable[[int, int], bool]) -> tuple[Mark, ...]:
    found = [*_in_lines(dialect, is_wanted), *_stubs(dialect, dialect.reader.root, is_wanted, "")]
    return tuple(found)


def _in_lines(dialect: Dialect, is_wanted: Callable[[int, int], bool]) -> Iterator[Mark]:
    for row, raw in enumerate(dialect.reader.source.split(b"\n")):
        if len(raw) <= 1000 and is_wanted(row + 1, row + 1):
            line = raw.decode(errors="replace").rstrip()
            yield from _on_line(dialect, line, row)


def _on_line(dialect: Dialect, line: str, row: int) -> Iterator[Mark]:
    def find(pattern: re.Pattern[str], *places: str) -> str:
        match = pattern.search(line)
        return match[0] if match and _place(dialect, match, row) in places else ""

    if found := find(dialect.suppressions, "comment", "code", "unknown"):
        yield Mark("suppression", row + 1, shortened(found, 60))
    if found := find(dialect.debuggers, "code"):
        yield Mark("debugger", row + 1, shortened(found))
    if find(dialect.test_aware, "code"):
        yield Mark("test-aware", row + 1, shortened(line))
    if find(dialect.runner_hooks, "code"):
        yield Mark("runner-hook", row + 1, shortened(line))
    if found := find(_ELISION, "comment"):
        yield Mark("elision", row + 1, shortened(found))


def _place(dialect: Dialect, match: re.Match[str], row: int) -> str:
    """Where a match starts: in "code", a "comment", or "text", which documentation is too."""
    reader, before = dialect.reader, match.string[: match.start()]
    column = len(before.encode())
    node = reader.root.descendant_for_point_range((row, column), (row, column + 1))
    if node is None:
        return "unknown"
    if any(map(reader.is_comment, filter(None, (node, node.parent)))):
        is_quoted = before.count("`") % 2
        is_doc = match.string.lstrip().startswith(("///", "//!", "*"))
        return "text" if is_quoted or is_doc else "comment"
    in_string = node.parent and dialect.kind(node.parent) == "string"
    return "text" if in_string or reader.is_text(node) else "code"


def _stubs(
    dialect: Dialect,
    parent: Node,
    is_wanted: Callable[[int, int], bool],
    around: str,
    depth: int = 0,
) -> Iterator[Mark]:
    """`around` holds the heads of the enclosing classes."""
    for node, annotations in _annotated_parts(dialect, parent):
        if not is_wanted(line_of(node), last_line_of(node)):
            continue
        kind = dialect.kind(node)
        body = dialect.body_of(node) if kind in ("function", "lambda", "class") else None
        if body is None:
            if kind not in ("call", "string") and depth < _MAX_DEPTH:
                yield from _stubs(dialect, node, is_wanted, around, depth + 1)
            continue
        heads = around + annotations + dialect.start(node, body.start_byte - node.start_byte)
        if kind == "class":
            yield from _stubs(dialect, body, is_wanted, heads, depth + 1)
        elif (name := _name(dialect, node, parent)) and not dialect.abstract_marks.search(heads):
            yield from _stub(dialect, node, body, name)


def _name(dialect: Dialect, function: Node, parent: Node) -> str:
    """A lambda goes by the variable that it is assigned to."""
    return dialect.name_of(function) or dialect.reader.text(field(parent, "name"))


def _annotated_parts(dialect: Dialect, parent: Node) -> Iterator[tuple[Node, str]]:
    """Each child that has parts of its own, with the annotations that stand before it."""
    annotations = ""
    for node in parent.named_children:
        if dialect.kind(node) == "annotation":
            annotations += dialect.start(node)
            continue
        if node.named_child_count:
            yield node, annotations
        annotations = ""


def _stub(dialect: Dialect, node: Node, body: Node, name: str) -> Iterator[Mark]:
    """A mark if the function only says that it is not implemented, or does next to nothing."""
    if body.end_byte - body.start_byte > 4000 or len(statements := _statements(dialect, body)) > 2:
        return
    if statements and dialect.stubs.match(last := dialect.start(statements[-1])):
        is_only = len(statements) == 1 or len(dialect.tokens(statements[0])) < 12
        if is_only and not _is_by_design(dialect.reader.text(node)):
            yield Mark("stub", line_of(statements[-1]), shortened(last), name)
    else:
        yield from _trivial(dialect, node, statements, name)


def _statements(dialect: Dialect, body: Node) -> list[Node]:
    statements = [body]
    while len(statements) == 1 and dialect.kind(statements[0]) in ("body", "try"):
        statements = dialect.reader.parts(statements[0])
    return [each for each in statements if not _is_docstring(dialect, each)]


def _trivial(dialect: Dialect, node: Node, statements: list[Node], name: str) -> Iterator[Mark]:
    tokens = [token for each in statements for token in dialect.tokens(each)]
    if len(tokens) > 8 or not all(token in _TRIVIAL for token in filter(is_name, tokens)):
        return
    text = dialect.reader.text(node)
    if any(map(_says_unfinished, text.splitlines())):
        yield Mark("stub", line_of(node), "a placeholder", name)
    elif set(tokens) <= {"pass", "...", "return"} and not _is_by_design(text):
        yield Mark("empty", line_of(node), "an empty body", name)


def _says_unfinished(line: str) -> bool:
    return bool(_UNFINISHED.search(line)) and any(opener in line for opener in ("//", "#", "/*"))


def _is_by_design(function: str) -> bool:
    """Whether its text, below its first line, says that it is meant to do nothing."""
    return _BY_DESIGN.search(function.partition("\n")[2] or function) is not None


def _is_docstring(dialect: Dialect, node: Node) -> bool:
    return dialect.start(node, 4).lstrip("r").startswith(('"""', "'''"))
