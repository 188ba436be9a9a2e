"""Reads and edits short pieces of code, given a table of one grammar's node names."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from tree_sitter import Node

from pullproof.languages.api.parsing import Grammar

Kind = Literal["number", "string", "boolean", "none", "list", "map", "other"]
Constant = str | int | float


class Edit(NamedTuple):
    """Puts `text` in place of the bytes from `start` to `end`."""

    start: int
    end: int
    text: str


class Slot(NamedTuple):
    """A value in a piece of code, which another could replace."""

    start: int
    end: int
    text: str
    kind: Kind
    value: Constant | None  # of a number or a string
    items: tuple[str, ...]  # of a list or a map
    place: tuple[str, str] | None  # of an argument: the function, and a position or a keyword


class Call(NamedTuple):
    """The arguments of a call, from bracket to bracket."""

    start: int
    end: int
    function: str
    arguments: tuple[str, ...]

    @property
    def keywords(self) -> set[str]:
        return {each.partition("=")[0] for each in self.arguments if re.match(r"\w+=", each)}


@dataclass(frozen=True, eq=False)
class Syntax:
    grammar: Grammar
    kinds: Mapping[str, Kind]  # by node type
    names: frozenset[str]  # the node types that use a variable
    arguments: str  # the node type of a call's arguments
    constant: Callable[[str], Constant]  # reads a literal; raises ValueError if it is computed

    def parse(self, code: str) -> Node:
        return self.grammar.parse(code.encode(errors="replace")).root_node


def walk(node: Node) -> Iterator[Node]:
    """The node and all that is under it, in the order of the text."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending += reversed(current.named_children)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def parts_of(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def edited(code: str, edits: Iterable[Edit]) -> str:
    """The code with the edits made. One that starts inside an earlier one is left out."""
    source, pieces, done = code.encode(errors="replace"), [], 0
    for start, end, text in sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start)):
        if start >= done:
            pieces += [source[done:start], text.encode(errors="replace")]
            done = end
    return b"".join([*pieces, source[done:]]).decode(errors="replace")


def variables(syntax: Syntax, node: Node) -> Iterator[Node]:
    """The names that are variables, as against those of members and keyword arguments."""
    for each in walk(node):
        if each.type in syntax.names and not _is_label(each):
            yield each


def _is_label(node: Node) -> bool:
    parent = node.parent
    field = parent and {"attribute": "attribute", "keyword_argument": "name"}.get(parent.type)
    return bool(parent and field and parent.child_by_field_name(field) == node)


@lru_cache(maxsize=4096)
def slots(syntax: Syntax, code: str) -> tuple[Slot, ...]:
    """Every literal and every argument in the code."""
    found = (_slot(syntax, node) for node in walk(syntax.parse(code)))
    return tuple(slot for slot in found if slot)


def _slot(syntax: Syntax, node: Node) -> Slot | None:
    if node.parent is None or node.type in ("comment", "keyword_argument") or _is_label(node):
        return None
    if node.has_error or not node.text:
        return None
    kind, value = _classify(syntax, node)
    place = _place(syntax, node)
    is_digits_of_negative = kind == "number" and _classify(syntax, node.parent)[0] == "number"
    if is_digits_of_negative or (kind == "other" and not place):
        return None
    items = tuple(map(text_of, parts_of(node))) if kind in ("list", "map") else ()
    return Slot(node.start_byte, node.end_byte, text_of(node), kind, value, items, place)


def _classify(syntax: Syntax, node: Node) -> tuple[Kind, Constant | None]:
    kind = syntax.kinds.get(node.type, "other")
    if kind not in ("number", "string"):
        return kind, None
    try:
        return kind, syntax.constant(text_of(node))
    except ValueError:
        return "other", None


def _place(syntax: Syntax, node: Node) -> tuple[str, str] | None:
    parent = node.parent
    assert parent
    if parent.type == "keyword_argument" and parent.parent:
        return _function_of(parent.parent), text_of(parent.child_by_field_name("name"))
    if parent.type == syntax.arguments and _function_of(parent):
        return _function_of(parent), str(parts_of(parent).index(node))
    return None


def _function_of(arguments: Node) -> str:
    """The last name of what is called. Empty for the bases of a class."""
    call = arguments.parent
    called = call and (
        call.child_by_field_name("function") or call.child_by_field_name("constructor")
    )
    return text_of(called).rpartition(".")[2]


@lru_cache(maxsize=4096)
def calls(syntax: Syntax, code: str) -> tuple[Call, ...]:
    """Every call in the code, the outer ones first."""
    lists = (node for node in walk(syntax.parse(code)) if node.type == syntax.arguments)
    return tuple(
        Call(node.start_byte, node.end_byte, name, tuple(map(text_of, parts_of(node))))
        for node in lists
        if (name := _function_of(node))
    )


def constants(syntax: Syntax, code: str, lines: Iterable[int]) -> list[Constant]:
    """The numbers and short strings that stand on these lines of a file."""
    wanted, found = set(lines), []
    for node in walk(syntax.parse(code)):
        if node.start_point.row + 1 in wanted:
            value = _classify(syntax, node)[1]
            if value is not None and len(str(value)) <= 24:
                found.append(value)
    return found
