"""One parsed file's text, tokens and nodes, whatever they mean."""

import re
from collections.abc import Container, Iterator
from functools import cached_property
from hashlib import blake2s
from typing import Self

from tree_sitter import Node, Parser, Tree

from pullproof.languages.api.parsing import Grammar

_WORD_BYTES = frozenset(b"_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
_PADDING = re.compile(r"(?<=[(\[<]) |,? (?=[)\]])|,(?=[)\]])")
_WORD = re.compile(rb"\w+")
_SCANS_BEFORE_INDEX = 100  # indexing every word costs about as much as that many scans
_COMMENT_OPENER = re.compile(rb"//|/\*|#")
_MAX_CONTENT = 200


class ParsedFile:
    def __init__(self, path: str, source: bytes, tree: Tree) -> None:
        self.path = path
        self.source = source
        self._tree = tree
        self.root = tree.root_node
        self._scans = 0

    @classmethod
    def parse(cls, path: str, source: bytes, grammar: Grammar) -> Self:
        return cls(path, source, grammar.parse(source))

    def reparse(self, source: bytes) -> Self:
        """Other source in the same language."""
        return type(self)(self.path, source, Parser(self._tree.language).parse(source))

    def is_comment(self, node: Node) -> bool:
        return "comment" in node.type

    def is_docstring(self, node: Node) -> bool:
        """Whether it is documentation that the grammar takes for code."""
        return False

    def is_text(self, node: Node) -> bool:
        """Whether the token is literal text, in which a name is only mentioned."""
        return "string" in node.type or "content" in node.type or "text" in node.type

    def _token_at(self, start: int, end: int) -> Node | None:
        """A soft keyword that serves as a name comes as a keyword inside an identifier."""
        node = self.root.descendant_for_byte_range(start, end)
        parent = node.parent if node and not node.is_named else None
        return parent if parent and parent.type.endswith("identifier") else node

    def spans(self, word: str) -> Iterator[tuple[int, int]]:
        """Where `word` stands whole in the source."""
        source, needle = self.source, word.encode()
        self._scans += 1
        if self._scans > _SCANS_BEFORE_INDEX and _WORD.fullmatch(needle):
            yield from ((start, start + len(needle)) for start in self._word_index.get(needle, ()))
            return
        start = source.find(needle) if needle else -1
        while start >= 0:
            end = start + len(needle)
            joined = start and source[start - 1] in _WORD_BYTES and needle[0] in _WORD_BYTES
            if not joined and (end == len(source) or source[end] not in _WORD_BYTES):
                yield start, end
            start = source.find(needle, end)

    @cached_property
    def _word_index(self) -> dict[bytes, list[int]]:
        index: dict[bytes, list[int]] = {}
        for match in _WORD.finditer(self.source):
            index.setdefault(match[0], []).append(match.start())
        return index

    def tokens(self, word: str) -> Iterator[Node]:
        """The tokens of code, not of strings or comments, that are exactly `word`."""
        for start, end in self.spans(word):
            node = self._token_at(start, end)
            if node and (node.start_byte, node.end_byte) == (start, end) and not self.is_text(node):
                yield node

    def opened_by(self, word: str, *types: str) -> Iterator[Node]:
        """The nodes of these types that have `word` as one of their own tokens."""
        for token in self.tokens(word):
            if token.parent and token.parent.type in types:
                yield token.parent

    def ancestors(self, node: Node) -> Iterator[Node]:
        """Innermost first. One descent from the root, where `parent` makes one for each step."""
        above: list[Node] = []
        current: Node | None = self.root
        while current is not None and current.id != node.id:
            above.append(current)
            current = current.child_with_descendant(node)
        return reversed(above)

    def enclosing(self, node: Node, types: Container[str]) -> Node | None:
        return next((above for above in self.ancestors(node) if above.type in types), None)

    def text(self, node: Node | None) -> str:
        if node is None:
            return ""
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def flat(self, node: Node | None, until: Node | None = None) -> str:
        """The node's text before `until`, without comments and however it was laid out."""
        if node is None:
            return ""
        start, end = node.start_byte, until.start_byte if until else node.end_byte
        if (whole := self.source[start:end]).isalnum():
            return whole.decode()
        pieces = []
        for comment in self._comments_in(node, end) if self._may_hold_comment(start, end) else ():
            pieces.append(self.source[start : comment.start_byte])
            start = comment.end_byte
        pieces.append(self.source[start:end])
        return _PADDING.sub("", b" ".join(b" ".join(pieces).split()).decode(errors="replace"))

    def digest(self, node: Node | None) -> str:
        """Equal for equal code. Short text stands for itself, long text by its hash."""
        text = self.flat(node)
        return text if len(text) <= _MAX_CONTENT else blake2s(text.encode()).hexdigest()

    def _comments_in(self, node: Node, end: int) -> Iterator[Node]:
        pending = [node]
        while pending:
            current = pending.pop()
            if self.is_comment(current):
                yield current
            elif self._may_hold_comment(current.start_byte, min(current.end_byte, end)):
                pending += reversed([c for c in current.named_children if c.start_byte < end])

    def _may_hold_comment(self, start: int, end: int) -> bool:
        return _COMMENT_OPENER.search(self.source, start, end) is not None

    def parts(self, node: Node | None) -> list[Node]:
        """The named children, without comments."""
        return [child for child in node.named_children if not child.is_extra] if node else []

    def _column(self, offset: int) -> int:
        if self._is_ascii:
            return offset - self.source.rfind(b"\n", 0, offset)
        line = self.source[self.source.rfind(b"\n", 0, offset) + 1 : offset]
        return len(line.decode(errors="replace")) + 1

    @cached_property
    def _is_ascii(self) -> bool:
        return self.source.isascii()

    @cached_property
    def error_nodes(self) -> list[Node]:
        found, pending = [], [self.root]
        while pending:
            node = pending.pop()
            if node.is_error or node.is_missing:
                found.append(node)
            elif node.has_error:
                pending += reversed(node.children)
        return found

    def _is_damaged(self, token: Node, call: Node | None) -> bool:
        if not self.root.has_error:
            return False
        parent = token.parent
        return bool((call and call.has_error) or (parent and parent.is_error))

    def lines_naming(self, name: str) -> dict[int, bool]:
        """The lines that hold `name` outside comments, and whether as code rather than text."""
        lines: dict[int, bool] = {}
        for start, end in self.spans(name):
            node = self.root.descendant_for_byte_range(start, end)
            if node is None or any(self.is_comment(each) for each in (node, node.parent or node)):
                continue
            line = line_of(node) + self.source.count(b"\n", node.start_byte, start)
            lines[line] = lines.get(line, False) or not self.is_text(node)
        return lines

    def code_tokens(self) -> list[bytes]:
        """The file's syntax without comments or layout: equal lists mean the same program."""
        tokens, pending = [], [self.root]
        while pending:
            node = pending.pop()
            if self.is_comment(node) or self.is_docstring(node):
                continue
            if node.child_count and not self.is_text(node):
                tokens.append(node.type.encode())
                pending += reversed(node.children)
            elif node.type not in (",", ";"):
                tokens.append(self.source[node.start_byte : node.end_byte].replace(b"\r\n", b"\n"))
        return tokens


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def last_line_of(node: Node) -> int:
    row, column = node.end_point
    return max(row + (column > 0), line_of(node))


def type_of(node: Node | None) -> str:
    return node.type if node else ""


def fills(node: Node, parent_type: str, name: str) -> bool:
    """Whether the node is the field `name` of a parent of this type."""
    parent = node.parent
    return parent is not None and parent.type == parent_type and is_field(node, parent, name)


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def child(node: Node | None, *types: str) -> Node | None:
    """The first child of one of these types, keywords and punctuation included."""
    for candidate in node.children if node else ():
        if candidate.type in types:
            return candidate
    return None


def is_field(node: Node, parent: Node | None, name: str) -> bool:
    return parent is not None and node in parent.children_by_field_name(name)
