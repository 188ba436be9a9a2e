"""Values that go "from X to Y", and dependencies that come, go or move."""

from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import Literal

from msgspec import Struct

from pullproof.claims.reading import lexicon as lex
from pullproof.claims.reading.phrases import Words, opens_aside
from pullproof.claims.reading.statements import Statement
from pullproof.claims.reading.tokens import Token
from pullproof.model.patterns import regex

_VERSION = regex(r"[v^~>=]*\d+(?:\.\d+)+[\w.+-]*|v\d+")
_DEPENDENCY = lex.words("dependency dependencies dep deps devdependency devdependencies gem crate")
_QUALIFIERS = lex.ARTICLES | lex.words(
    "as on new unused dev development runtime optional peer direct explicit test build missing"
)
_REACH = 12


class Transition(Struct, frozen=True):
    subject: Token | None
    old: Token | None  # None for "set `x` to 5"
    new: Token


class DependencyClaim(Struct, frozen=True):
    name: Token
    action: Literal["added", "removed", "bumped"]
    version: Token | None = None


def _is_value(words: Words, index: int) -> bool:
    if not 0 <= index < len(words):
        return False
    token = words.tokens[index]
    return bool(token.text.strip()) and (token.kind in ("code", "quote") or _is_literal(token))


def _is_literal(token: Token) -> bool:
    return token.text.lower() in ("true", "false") or token.text.lstrip("v")[:1].isdigit()


def transitions(statement: Statement) -> Iterator[Transition]:
    words = Words(statement.tokens)
    opened = {token.start: verb for verb, token in statement.verbs}
    subject: Token | None = None
    governed = False
    for index, token in enumerate(words.tokens):
        if verb := opened.get(token.start):
            subject, governed = None, verb.action in ("edit", "apply")
        elif token.word in lex.ASIDES:
            governed = False
        elif token.word in lex.TOWARDS and governed and _is_value(words, index + 1):
            old = index - 1 - (words.is_plain(index - 1) and not _is_value(words, index - 1))
            if _is_value(words, old) and (token.word == "→" or words.at(old - 1) == "from"):
                own = subject if subject is not words.tokens[old] else None
                yield Transition(own, words.tokens[old], words.tokens[index + 1])
            elif subject is words.tokens[index - 1] and _is_literal(words.tokens[index + 1]):
                yield Transition(subject, None, words.tokens[index + 1])
        elif token.is_name and subject is None:
            subject = token


def dependency_claims(statement: Statement) -> Iterator[DependencyClaim]:
    words = Words(statement.tokens)
    positions = {token.start: index for index, token in enumerate(words.tokens)}
    for verb, token in statement.verbs:
        first = positions[token.start] + 1
        end = first
        while end < min(len(words), first + _REACH) and not opens_aside(words, end):
            if words.at(end) in (",", ";", ":", "—", "(", "and", "for", "."):
                break
            end += 1
        phrase = words.tokens[first:end]
        lead = next((i for i, t in enumerate(phrase) if not _is_filler(t)), None)
        if lead is None or phrase[lead].kind == "mark":
            continue
        name, rest = phrase[lead], phrase[lead + 1 :]
        if verb.action in ("add", "remove"):
            nouns = [*phrase[:lead], *takewhile(_is_filler, rest)]
            if any(t.text.lower() in _DEPENDENCY for t in nouns) and name.word not in lex.LINKS:
                yield DependencyClaim(name, "added" if verb.action == "add" else "removed")
        elif verb.lemma in ("bump", "upgrade", "update", "downgrade", "pin"):
            for before, after in pairwise(rest):
                if before.word in lex.TOWARDS and _VERSION.fullmatch(after.text):
                    yield DependencyClaim(name, "bumped", after)
                    break


def _is_filler(token: Token) -> bool:
    return token.word in _QUALIFIERS or token.text.lower() in _DEPENDENCY
