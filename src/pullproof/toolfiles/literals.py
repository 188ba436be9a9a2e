"""Literal values and calls of them, as people write them in the common languages.

Nothing else is accepted, and the source is written anew from what was read. So text from a
stranger can be put in a program, and still do no more than call one named function.
"""

import ast
import json
import re
import warnings
from typing import NamedTuple

LONGEST = 4000
_DEEPEST = 12
_SPACE = re.compile(r"\s*")
_NUMBER = re.compile(r"[-+]?(?:0[xob][\da-fA-F_]+|\d[\d_]*(?:\.\d*)?(?:[eE][-+]?\d+)?)(?![\w.])")
_STRING = re.compile(r"""[rb]?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')""")
_WORD = re.compile(r"(?:[Tt]rue|[Ff]alse|None|null|nil|undefined)\b")
_WRAPPER = re.compile(r"(?:Some|Ok|Err)\(")
_LIST = re.compile(r"(?:&|vec!)?\[(?!\]\w)|\(|\[\]\w+\{")
_KEYWORD = re.compile(r"[A-Za-z_]\w*\s*=(?!=)")
_KEY = re.compile(r"[A-Za-z_$][\w$]*(?=\s*:)")
_CALLED = re.compile(r"[A-Za-z_$][\w$]*(?:(?:\.|::)[A-Za-z_$][\w$]*)*(?=\()", re.ASCII)
_CLOSING = {"[": "]", "(": ")", "{": "}"}


class Wrapped(NamedTuple):
    """A value inside `Some`, `Ok` or `Err`."""

    wrapper: str
    value: object


class Literal(NamedTuple):
    value: object  # every sequence is a list, and every way to write "nothing" is None
    source: str


class LiteralCall(NamedTuple):
    name: tuple[str, ...]  # with the modules or types that it is written under
    arguments: str  # as source, without the brackets


def read_literal(text: str) -> Literal | None:
    """None unless the whole text is one literal."""
    reader = _Reader(text)
    try:
        found = reader.literal(0)
        reader.finish()
    except ValueError:
        return None
    return found


def read_call(text: str) -> LiteralCall | None:
    """None unless the whole text is one call whose arguments are all literals."""
    reader = _Reader(text.strip().removeprefix("await ").removesuffix(";"))
    try:
        name = reader.expect(_CALLED)
        reader.skip("(")
        arguments = reader.items(")", 0)
        reader.finish()
    except ValueError:
        return None
    parts = tuple(re.split(r"\.|::", name))
    return LiteralCall(parts, ", ".join(each.source for each in arguments))


class _Reader:
    """Each method raises ValueError where the text is not what it reads."""

    def __init__(self, text: str) -> None:
        self._text, self._at = text if len(text) <= LONGEST else "?", 0

    def take(self, pattern: re.Pattern[str]) -> str:
        """The text that matches here, after any spaces; empty if none does."""
        spaces = _SPACE.match(self._text, self._at)
        found = pattern.match(self._text, spaces.end() if spaces else self._at)
        if found:
            self._at = found.end()
        return found[0] if found else ""

    def expect(self, pattern: re.Pattern[str]) -> str:
        if found := self.take(pattern):
            return found
        raise ValueError(self._text)

    def skip(self, mark: str) -> bool:
        return bool(self.take(re.compile(re.escape(mark))))

    def finish(self) -> None:
        if self._text[self._at :].strip():
            raise ValueError(self._text)

    def literal(self, depth: int) -> Literal:
        if depth > _DEEPEST:
            raise ValueError(self._text)
        if number := self.take(_NUMBER):
            return Literal(_evaluated(number), number)
        if word := self.take(_WORD):
            return Literal({"true": True, "false": False}.get(word.lower()), word)
        if opening := self.take(_WRAPPER):
            inner = self.items(")", depth + 1)
            value = inner[0].value if len(inner) == 1 else [each.value for each in inner]
            return Literal(Wrapped(opening[:-1], value), f"{opening}{_joined(inner)})")
        if opening := self.take(_LIST):
            return self._list(opening, depth + 1)
        if self.skip("{"):
            return self._map(depth + 1)
        return _string(self.expect(_STRING))

    def items(self, closing: str, depth: int) -> list[Literal]:
        """At depth 0 they are arguments, which may have keywords."""
        found: list[Literal] = []
        while not self.skip(closing):
            keyword = self.take(_KEYWORD) if depth == 0 else ""
            item = self.literal(depth + 1)
            found.append(item._replace(source="".join(keyword.split()) + item.source))
            if not self.skip(","):
                self.expect(re.compile(re.escape(closing)))
                break
        return found

    def _list(self, opening: str, depth: int) -> Literal:
        closing = _CLOSING[opening[-1]]
        items = self.items(closing, depth)
        has_comma = self._text[: self._at - 1].rstrip().endswith(",")
        if opening == "(" and len(items) == 1 and not has_comma:
            return items[0]
        comma = "," if opening == "(" and len(items) == 1 else ""
        return Literal([each.value for each in items], f"{opening}{_joined(items)}{comma}{closing}")

    def _map(self, depth: int) -> Literal:
        values, sources = {}, []
        while not self.skip("}"):
            name = self.take(_KEY)
            key = _string(f'"{name}"') if name else self.literal(depth)
            self.expect(re.compile(":"))
            item = self.literal(depth)
            values[str(key.value)] = item.value
            sources.append(f"{key.source}: {item.source}")
            if not self.skip(","):
                self.expect(re.compile(r"\}"))
                break
        return Literal(values, f"{{{', '.join(sources)}}}")


def _joined(items: list[Literal]) -> str:
    return ", ".join(each.source for each in items)


def _evaluated(token: str) -> object:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(token)
    except SyntaxError as error:
        raise ValueError(token) from error


def _string(token: str) -> Literal:
    value = _evaluated(token)
    if isinstance(value, bytes):
        escaped = "".join(chr(b) if chr(b).isalnum() and b < 128 else f"\\x{b:02x}" for b in value)
        return Literal(value, f'b"{escaped}"')
    # In single quotes, one letter is a character to Go and Rust.
    is_character = re.fullmatch(r"'[\w -&(-/]'", token)
    return Literal(value, token if is_character else json.dumps(value, ensure_ascii=False))
