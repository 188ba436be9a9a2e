"""Statements about the change as a whole: "adds tests", "docs only", "no breaking changes"."""

import itertools
import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from pullproof.claims.reading import lexicon as lex
from pullproof.claims.reading.lexicon import VERBS
from pullproof.claims.reading.phrases import Words, opens_aside
from pullproof.claims.reading.roles import Force
from pullproof.claims.reading.statements import Statement
from pullproof.claims.reading.tokens import Token

Kind = Literal[
    "tests", "docs", "docs-only", "tests-only", "cosmetic", "no-code", "compatible", "callers"
]


class Assertion(Struct, frozen=True):
    """One that is not `firm` is hedged, or about a part of the change: it can only be verified."""

    kind: Kind
    token: Token
    firm: bool
    boilerplate: bool


_NOUNS: dict[str, Kind] = {
    **dict.fromkeys(("test", "tests", "specs", "testcase", "testcases", "coverage"), "tests"),
    **dict.fromkeys(("docs", "documentation", "documented"), "docs"),
}
_TEST_TAILS = lex.words("case cases coverage suite")
_PROVISOS = lex.words("if where when as or / n/a applicable needed necessary any existing no not")
_BRINGS = lex.words("add update extend include write expand introduce improve create")

_DOCS = r"(?:docs?|documentation)"
_LOOKS = r"(?:comments?|formatting|whitespace|docstrings?)"
_IT_IS = r"(?:(?:this|it|the) (?:pr |change |commit |patch |diff )?(?:is )?)?(?:an? )?"
_CHANGE = r"(?: (?:changes?|pr|update|fix|edits?|commit|patch))?"
_VERB = r"(?:changes?|changed|touche[sd]|affects|updates?d?)"


def _only(what: str) -> str:
    return (
        rf"{_IT_IS}(?:{what}[ -]only{_CHANGE}|(?:only {_VERB}|{_VERB} only) (?:the )?{what}"
        rf"|only (?:the )?{what} (?:is |are |was |were )?{_VERB}|pure(?:ly)? {what}{_CHANGE})"
    )


_WHOLE: tuple[tuple[Kind, str], ...] = (
    ("docs-only", _only(_DOCS)),
    ("tests-only", _only("tests?")),
    ("cosmetic", _only(rf"{_LOOKS}(?:(?: and| or| /) {_LOOKS})?")),
    (
        "no-code",
        r"(?:there are )?no (?:production |source )?code (?:changes?|(?:was |is )?changed)",
    ),
    (
        "compatible",
        r"(?:there (?:are|is) |this (?:pr |change )?(?:has|introduces|contains|makes) )?"
        r"no (?:breaking(?: api)?|(?:public )?api(?: breaking)?) changes?(?: \w+ed)?"
        rf"|(?:{_IT_IS}|(?:the|all) changes are )(?:fully )?(?:backwards?[ -]compatible"
        rf"|non-breaking|not (?:a )?breaking){_CHANGE}"
        r"|(?:maintains?|preserves?|keeps?) (?:full )?backwards?[ -]compatibility",
    ),
    (
        "callers",
        r"(?:i |we )?(?:(?:updated?s?|migrated?s?|adjusted|fixed) (?:all|every) (?:the |its )?"
        r"(?:existing )?(?:callers?|call[ -]?sites?|usages)(?: .*)?|(?:all|every) (?:the |its )?"
        r"(?:existing )?(?:callers?|call[ -]?sites?|usages) (?:\w+ ){0,2}(?:updated|migrated).*)",
    ),
)
# Each phrase holds one of these, so most descriptions need none of the patterns compiled.
_CUES = ("only", "pure", "no ", "compatible", "breaking", "call", "usages")
_BREAKS = lex.words(", ; : — ( ) . ! | and so")
_LONGEST_PHRASE = 14


def assertions(statement: Statement) -> Iterator[Assertion]:
    if statement.section in ("ignored", "out_of_scope", "operational"):
        return
    if statement.tokens[-1].word == "?" or statement.block.kind == "heading":
        return
    words = Words(statement.tokens)
    seen: set[Kind] = set()
    for assertion in (*_brought(statement, words), *_whole(statement, words)):
        if assertion.kind not in seen:
            seen.add(assertion.kind)
            yield assertion


def _brought(statement: Statement, words: Words) -> Iterator[Assertion]:
    """ "Adds tests", "docs were updated", "with a regression test"."""
    ticked = bool(statement.block.ticked)
    opened = {token.start: verb for verb, token in statement.verbs}
    hedged = not _PROVISOS.isdisjoint(words.all) or not lex.HEDGES.isdisjoint(words.all)
    may_insist = not hedged and (ticked or statement.ceiling == Force.FIRM)
    governed = direct = False
    for index, token in enumerate(words.tokens):
        if token.start in opened or (token.word in ("new", "added") and words.before(index) < 0):
            verb = VERBS["add"] if token.word == "new" else opened.get(token.start, VERBS["add"])
            governed, direct = verb.action != "remove", verb.lemma in _BRINGS
        elif (kind := _NOUNS.get(token.word)) and words.at(index - 1) not in lex.NEGATIONS:
            end = index + 1 + (words.at(index + 1) in _TEST_TAILS)
            passive = _is_brought(words, end)
            is_head = not (words.is_plain(end) or words.is_name(end)) or opens_aside(words, end)
            if passive or (governed and is_head):
                sure = (passive and index < 3) or (direct and token.word != "coverage")
                firm = may_insist and sure and token.word != "documented"
                yield Assertion(kind, token, firm, statement.templated)
        elif token.word in lex.LINKS or token.word in lex.ASIDES:
            direct = False
            governed = governed and token.word not in lex.ASIDES


def _is_brought(words: Words, index: int) -> bool:
    start = index
    while words.at(index) in lex.COPULAS | lex.ADVERBS and index < start + 3:
        index += 1
    verb = VERBS.get(words.at(index))
    return bool(verb and verb.form == "past" and verb.lemma in _BRINGS) and (
        words.at(index + 1) not in ("in", "by")
    )


def _whole(statement: Statement, words: Words) -> Iterator[Assertion]:
    """A set phrase. It speaks for the whole change unless it stands under or after a topic."""
    sentence = " ".join(words.all)
    if not any(cue in sentence for cue in _CUES):
        return
    topical = bool(statement.mentions or statement.verbs) or statement.block.kind == "row"
    parent = statement.parent
    nested = statement.block.depth > 1 or bool(parent and parent.mentions)
    follows = statement.block.kind == "item" and not statement.opens_block
    cuts = [-1, *(i for i, word in enumerate(words.all) if word in _BREAKS), len(words)]
    spans = [(a + 1, b) for a, b in itertools.pairwise(cuts)]
    spans += [(a + 1, c) for a, b, c in zip(cuts, cuts[1:], cuts[2:], strict=False)]
    excepts = not lex.words("except but apart other besides if unless").isdisjoint(words.all)
    for first, end in spans:
        if not 0 < end - first <= _LONGEST_PHRASE:
            continue
        phrase = " ".join(t.word or t.text.lower() for t in words.tokens[first:end])
        for kind, pattern in _WHOLE:
            if re.fullmatch(pattern, phrase):
                opens = first == 0 or (first == 2 and words.at(0) in ("no", "none", "yes"))
                partial = nested or follows or (topical and not opens)
                labels = words.at(end) in (":", "—") and statement.block.kind == "item"
                firm = not excepts and (
                    kind in ("compatible", "callers") or not (partial or labels)
                )
                start, last = words.tokens[first], words.tokens[end - 1]
                span = Token("word", phrase, "", start.start, last.end)
                yield Assertion(kind, span, firm, statement.templated)
