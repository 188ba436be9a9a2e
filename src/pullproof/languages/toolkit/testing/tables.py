"""The rows that a test runs through, and the things that it replaces with fakes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tree_sitter import Node

from pullproof.languages.api.facts import MODULE
from pullproof.languages.api.testing import Mock, Row, Tokens
from pullproof.languages.api.trees import line_of
from pullproof.languages.toolkit.testing.dialect import Dialect
from pullproof.languages.toolkit.testing.tokens import (
    Link,
    arguments_in,
    is_name,
    keyword,
    links,
    split,
    top_level,
)
from pullproof.model.patterns import regex

_COLLECTS = regex(r"(?i)(?:\w*(?:list|array|set|map)of|of|aslist|vec|array|list|tuple)")
_PASSES_ON = regex(r"items|iter|into_iter|entries|values|enumerate|sorted|list|keys")
_SKIPPED_ROW = regex(r"(?i)skip|xfail")


def rows_of(
    dialect: Dialect, node: Node | None, value_of: Callable[[str], Node | None]
) -> list[Row] | None:
    """None unless the expression is a table that is written out."""
    if node is None:
        return None
    return rows_in(dialect, dialect.tokens(node), node, value_of)


def rows_in(
    dialect: Dialect, tokens: Tokens, node: Node, value_of: Callable[[str], Node | None]
) -> list[Row] | None:
    """The rows of a table of test cases, given as `tokens`. None if they cannot be listed.

    `value_of` gives what a variable was assigned.
    """
    return _Table(dialect, node, value_of).rows(tokens)


class _Table(NamedTuple):
    dialect: Dialect
    node: Node  # holds the expression
    value_of: Callable[[str], Node | None]
    depth: int = 0

    def rows(self, expression: Tokens) -> list[Row] | None:
        tokens = _plain(expression)
        if not tokens or self.depth > 4:
            return None
        if _is_table_in_string(tokens):
            return self._of_string()
        if len(tokens) == 1 or (len(tokens) == 3 and tokens[1] == "."):
            return self._of_variable(tokens[-1])
        return self._of_brackets(tokens) if tokens[-1] in ")]}" else None

    def _inner(self, tokens: Tokens) -> list[Row] | None:
        return self._replace(depth=self.depth + 1).rows(tokens)

    def _of_string(self) -> list[Row]:
        lines = self.dialect.reader.text(self.node).splitlines()
        return [Row((" ".join(text.split()),), line_of(self.node)) for text in lines if "|" in text]

    def _of_variable(self, name: str) -> list[Row] | None:
        value = self.value_of(name)
        return self._replace(node=value)._inner(self.dialect.tokens(value)) if value else None

    def _of_brackets(self, tokens: Tokens) -> list[Row] | None:
        """A literal, a slice or a call."""
        outer = list(top_level(tokens))
        opened = outer[-2][0] if len(outer) > 1 else 0
        before, inside = tokens[:opened], tokens[opened + 1 : -1]
        if before and tokens[-1] == "]" and before[-1] not in ("vec", "!", "."):
            return _sliced(self._inner(before), inside)
        if before and tokens[-1] == ")":
            return self._of_call(before, inside)
        return self._of_items(inside)

    def _of_call(self, callee: Tokens, arguments: Tokens) -> list[Row] | None:
        if callee[-1] == "slice":
            return _sliced(
                self._inner(callee[:-2]), tuple(":" if t == "," else t for t in arguments)
            )
        if callee == ("range",) and arguments == ("0",):
            return []
        if _PASSES_ON.fullmatch(callee[-1]):
            return self._inner(arguments or callee[:-2])
        return self._of_items(arguments) if _COLLECTS.fullmatch(callee[-1]) else None

    def _of_items(self, items: Tokens) -> list[Row] | None:
        if len(split(items, ("for",))) > 1:
            return None  # a comprehension
        return _placed(
            self.dialect, [row for row in split(items) if not _is_skipped(row)], self.node
        )


def _plain(tokens: Tokens) -> Tokens:
    """Without a keyword or `&` before it, or a cast after it."""
    tokens = keyword(tokens)[1]
    tokens = tokens[1:] if tokens[:1] == ("&",) else tokens
    return tokens[: tokens.index("as", max(len(tokens) - 3, 0))] if "as" in tokens[-3:] else tokens


def _is_table_in_string(tokens: Tokens) -> bool:
    return len(tokens) == 1 and tokens[0][0] in '"`' and "|" in tokens[0]


def _sliced(rows: list[Row] | None, bounds: Tokens) -> list[Row] | None:
    pieces = "".join(bounds).replace("..", ":").split(":")
    if rows is None or len(pieces) < 2:
        return None
    try:
        return rows[slice(*(int(piece) if piece else None for piece in pieces[:3]))]
    except ValueError:
        return None


def _is_skipped(row: Tokens) -> bool:
    for index, token in enumerate(row):
        if token == "marks" and any(map(_SKIPPED_ROW.fullmatch, row[index : index + 9])):
            return True
        if token.lower() == "skip" and row[index + 1 : index + 3] == (":", "true"):
            return True
    return False


def _placed(dialect: Dialect, rows: Sequence[Tokens], table: Node) -> list[Row]:
    lines: dict[Tokens, int] = {}
    level = [table]
    for _ in range(5):
        level = [part for node in level for part in node.named_children]
        for part in level:
            lines.setdefault(dialect.tokens(part), line_of(part))
        if all(row in lines for row in rows):
            break
    return [Row(row, lines.get(row, line_of(table))) for row in rows]


def mocked(dialect: Dialect, chain: Sequence[Link], line: int) -> list[Mock]:
    """What a call such as `patch("a.b")`, `when(a.b())` or `allow(a).to receive(:b)` replaces."""
    given = arguments_in(chain)
    if not given or any(keyword(each)[0] == "wraps" for each in given):
        return []
    first = given[0][1:-1] if given[0][0] == "{" else given[0]
    if first and first[0][0] == '"':
        return _mocked_by_name(dialect, first[0].strip('"'), given[1:], line)
    return _mocked_member(first, given[1:], line)


def _mocked_by_name(dialect: Dialect, target: str, rest: list[Tokens], line: int) -> list[Mock]:
    """A dotted name, or what the file imports from a module, as far as a factory names it."""
    imports = dialect.reader.outline.imports if "/" in target else ()
    if names := [each.name for each in imports if each.chain[:2] == (MODULE, target)]:
        return [Mock(name, "", line) for name in names if not rest or name in rest[0]]
    *owners, name = target.split(".")
    return [Mock(name, owners[-1] if owners else "", line)]


def _mocked_member(first: Tokens, rest: list[Tokens], line: int) -> list[Mock]:
    """`when(a.b())` calls the member, and `spyOn(a, "b")` names it in its second argument."""
    names = [link.name for link in links(first)]
    if "(" in first and len(names) > 1:
        return [Mock(names[-1], names[-2], line)]
    member = next((t[1:].strip('"') for each in rest[:1] for t in each if t[0] in '":'), "")
    return [Mock(member, names[-1], line)] if names and is_name(member) else []
