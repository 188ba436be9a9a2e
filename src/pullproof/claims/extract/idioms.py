"""Set phrases that make a claim. Each way to word one is a `Form`: an example and a pattern.

A pattern is a regular expression over the words of a sentence, in lower case with one space between
them. `§` stands for a path or a name, and `¶` for a command that runs tests.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from pullproof.claims.document.tokens import Token
from pullproof.claims.extract.phrases import Words, target_of
from pullproof.claims.types import (
    Admits,
    Asserts,
    Claim,
    Compatible,
    Denies,
    Fixes,
    Includes,
    Only,
    Passes,
    ReferencesUpdated,
    SameBehaviour,
    Shortcut,
    Target,
    Untouched,
    ValueChanged,
)
from pullproof.model.patterns import regex

Groups = dict[str, list[Target]]  # the tokens in each named group of a match


class Form(NamedTuple):
    example: str  # a sentence that the pattern must read; a test runs each
    pattern: str


class Idiom(Struct, frozen=True):
    """`cues` are words of which the phrase needs one, so that few patterns are ever compiled."""

    name: str
    cues: str
    build: Claim | Callable[[Groups], Iterator[Claim]]
    forms: list[Form]  # where two match at one place, the first is taken
    is_of_whole: bool = False  # it speaks for the whole change, unless it stands under a topic

    @property
    def pattern(self) -> str:
        return "|".join(form.pattern for form in self.forms)


_START = r"(?:^|(?<=[,;:—(|] )|(?<= and )|(?<= so ))"
_END = r"(?= ?$| [,;:—().!|]| and | so )"
_IT_IS = r"(?:(?:this|it|the) (?:pr |change |commit |patch |diff )?(?:is )?)?(?:an? )?"
_THERE_IS = r"(?:there (?:are|is) |this (?:pr |change )?(?:has|introduces|contains|makes) )?"
_CHANGE = r"(?: (?:changes?|pr|update|fix|edits?|commit|patch))?"
_CHANGES = r"(?:changes?|changed|touche[sd]|affects|updates?d?)"
_WERE = r"(?:(?:is|are|was|were|has|have|been|also|all|still|now) ){0,3}"
_I = r"(?:(?:i|we|i've|we've) )?(?:have )?"
_NOT = rf"{_I}(?:did not|didn't|does not|doesn't|haven't|have not|never|without)"
_NAMES = r"§(?:(?: ,| or| and| , or| , and) §){0,9}"
_VALUE = r"(?:§|v?\d[\w.%]*|true|false)"
_TESTS = r"(?:[\w-]+ ){0,2}(?:tests?|specs?|test cases?)"
_UNTOUCHED = "untouched|unchanged|unmodified"
_UPDATED = r"(?:updated?s?|migrated?s?|adjusted|fixed)"


def _clause(example: str, pattern: str) -> Form:
    """A form that fills a clause of its own."""
    return Form(example, rf"{_START}(?:{pattern}){_END}")


def _opening(example: str, pattern: str) -> Form:
    """A form that starts a clause."""
    return Form(example, rf"{_START}{pattern}")


def _only(claim: Only, noun: str, nouns: str) -> Idiom:
    """`nouns` matches each word for what alone is changed, and `noun` is one of them."""
    forms = [
        _clause(f"This is a {noun}-only change", rf"{_IT_IS}{nouns}[ -]only{_CHANGE}"),
        _clause(
            f"Only touches {noun}", rf"{_IT_IS}(?:only {_CHANGES}|{_CHANGES} only) (?:the )?{nouns}"
        ),
        _clause(f"Only the {noun} changed", rf"{_IT_IS}only (?:the )?{nouns} {_WERE}{_CHANGES}"),
        _clause(f"A pure {noun} change", rf"{_IT_IS}pure(?:ly)? {nouns}{_CHANGE}"),
    ]
    return Idiom("only", "only pure", claim, forms, is_of_whole=True)


def _all_updated(noun: str, nouns: str) -> list[Form]:
    uses = rf"(?:all|every) (?:the |its )?(?:existing )?(?:{nouns})"
    return [
        _clause(
            f"Updated all {noun} of `rate`",
            rf"{_I}{_UPDATED} {uses}(?: (?:of|to) (?:the )?(?P<of>§))?(?: accordingly)?",
        ),
        _clause(
            f"All {noun} of `rate` were updated",
            rf"{uses}(?: (?:of|to) (?:the )?(?P<also>§))? {_WERE}{_UPDATED}(?: accordingly)?",
        ),
    ]


def _denial(shortcut: Shortcut, noun: str, nouns: str, done: str, stems: str) -> Idiom:
    """`nouns` and `stems` match all that may be said; `noun` and `done` are one of each."""
    verbs = rf"(?:\w+ (?:, )?(?:or )?){{0,3}}?(?:{stems})\w*(?:(?: ,)?(?: or)? \w+ed){{0,3}}"
    forms = [
        Form(f"No {noun} were {done}", rf"\b(?:no|none of the|zero) {nouns} {_WERE}{verbs}"),
        Form(f"No {done} {noun}", rf"\bno (?:{stems})\w*ed {nouns}"),
        Form(f"I have not {done} any {noun}", rf"\b{_NOT} {verbs} (?:any |the |a )?{nouns}"),
    ]
    return Idiom("denial", _DENIES, Denies(shortcut=shortcut), forms)


def _admission(shortcut: Shortcut, cues: str, *forms: Form) -> Idiom:
    return Idiom("admission", cues, Admits(shortcut=shortcut), list(forms))


def _untouched(groups: Groups) -> Iterator[Claim]:
    return (Untouched(target=target) for targets in groups.values() for target in targets)


def _value(groups: Groups) -> Iterator[Claim]:
    setting, old = (next(iter(groups.get(name, ())), None) for name in ("setting", "old"))
    yield ValueChanged(setting=setting, old=old, new=groups["new"][0])


def _asserts(groups: Groups) -> Iterator[Claim]:
    yield Asserts(test=groups["test"][0], expected=groups["expected"][0])


def _references(groups: Groups, *, only_calls: bool) -> Iterator[Claim]:
    of = tuple(target for targets in groups.values() for target in targets)
    yield ReferencesUpdated(of=of, only_calls=only_calls)


def _passes(groups: Groups) -> Iterator[Claim]:
    """Any word that narrows the tests down, as "parser" does, makes the claim partial."""
    said = [target.text.lower() for targets in groups.values() for target in targets]
    counts = [int(text.partition("/")[0]) for text in said if _COUNT.fullmatch(text)]
    is_partial = any(text not in _WHOLE_SUITE and not _COUNT.fullmatch(text) for text in said)
    command = groups["command"][0].text if "command" in groups else ""
    count = counts[0] if counts else None
    yield Passes(what="tests", command=command, is_partial=is_partial, count=count)


def _command_passes(groups: Groups) -> Iterator[Claim]:
    command = groups["command"][0].text
    if _CHECKING_COMMAND.search(command):
        yield Passes(what="command", command=command)


def _is_clean(example: str, what: Literal["build", "types", "lint"], subject: str) -> Idiom:
    form = _opening(example, rf"{_I_CHECKED}(?:the )?(?:{subject}) {_WERE}{_CLEAN}{_END}")
    return Idiom("check-passes", _CLEAN_CUES, Passes(what=what), [form])


def _tests_pass(example: str, pattern: str) -> Idiom:
    """The pattern's named groups hold the words that say which tests, and how many."""
    form = _opening(example, rf"{_I_CHECKED}{pattern}")
    return Idiom("tests-pass", "pass green succe fail", _passes, [form])


def _regression(cues: str, *forms: Form) -> Idiom:
    claim = Includes(kind="tests", is_new=True, is_regression=True)
    return Idiom("regression-test", cues, claim, list(forms))


_COUNT = regex(r"\d{1,7}(?:/\d{1,7})?")
_WHOLE_SUITE = ("all", "the", "full", "whole", "entire", "complete", "existing", "test")
_TEST_COMMAND = regex(r"(?:\S+ )*(?:\w{0,7}test|r?spec|jest|tox|\w+unit)(?:[ :].*)?")
_I_CHECKED = rf"(?:{_I}(?:verified|confirmed|checked) (?:that )?)?"
_WHICH = r"(?:(?!(?:not?|if|that|when|sure|some|most|ensures?|makes?|these|run) )[\w/§-]+ ){0,4}?"
_SUITE = r"(?:tests?|specs?|test cases|suites?)"
_GREEN = (
    r"(?:continues? to )?(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed))(?: successfully| locally)?"
)
_CLEAN = rf"(?:{_GREEN}|clean|(?:runs?|reports?|finds?|has) (?:clean(?:ly)?|no (?:errors|issues)))"
_CLEAN_CUES = "pass green succe clean errors issues"
_CHECKING_COMMAND = regex(
    r"^(?:\S+ ){0,3}(?:\S*/)?(?:tsc|mypy|pyright|ruff|flake8|eslint|biome|oxlint|golangci-lint"
    r"|ty check|(?:go|cargo|dotnet|mvnw?|gradlew?|npm|pnpm|yarn|bun) \S+)(?: |$)"
)
_THE_BASE = r"on (?:main|master|trunk|the base)"
_NO_OBJECT = rf"(?![\w-]| (?:§|the|an?|through|before|without|only|its|their|{_THE_BASE})(?!\S))"
_NONE_FAIL = r"(?: , (?:0|no) fail\w+)?"
_UNFIXED = rf"(?:without (?:the|this) (?:fix|change|patch)|before|{_THE_BASE})"
_WHOLLY = r"(?! (?:for|when|while|on|in(?! this)|at(?! all)|with|by default|outside)\b)"
_BEHAVIOUR = r"(?:behaviou?r(?:al)?|functional(?:ity)?|logic|semantics?|runtime)"
_DEFECT = r"(?:bug|crash|panic|regression|deadlock|race|leak|hang|exception|overflow|segfault)"
_SETS = r"(?:set|raise|lower|bump|increase|decrease|reduce|change|update)[sd]?"
_BRINGS = rf"(?:{_I}(?:add(?:s|ed)?|wrote|includes?) |with |covered by a new )(?:an? )?(?:new )?"
_FAILS_UNFIXED = (
    rf"tests? (?:that |which )?fail(?:s|ed)? {_UNFIXED}(?: this change| the fix)?"
    r"(?: and pass\w* (?:with it|after|here|now))?"
)

_DENIES = "no not none zero didn't doesn't haven't never without"
_SUPPRESSIONS = r"(?:suppress\w*|silenc\w*|ignore comments?|noqa)"

IDIOMS = (
    _only(Only(kind="docs"), "docs", r"(?:docs?|documentation)"),
    _only(Only(kind="tests"), "test", r"tests?"),
    _only(Only(kind="comments"), "comment", r"(?:comments?|docstrings?)"),
    _only(Only(kind="formatting"), "formatting", r"(?:formatting|whitespace)"),
    Idiom(
        "only",
        "code",
        Only(kind="no-code"),
        [
            _clause(
                "No code changes",
                rf"{_THERE_IS}no (?:production |source )?code (?:changes?|{_WERE}changed)",
            ),
        ],
        is_of_whole=True,
    ),
    Idiom(
        "compatible",
        "breaking compatib api",
        Compatible(),
        [
            _clause(
                "There are no breaking changes",
                rf"{_THERE_IS}no (?:breaking(?: api)?|(?:public )?api(?: breaking)?) changes?"
                r"(?: \w+ed)?",
            ),
            _clause(
                "This is backwards compatible",
                rf"(?:{_IT_IS}|(?:the|all) changes are )(?:fully )?"
                rf"(?:backwards?[ -]compatible|non-breaking|not (?:a )?breaking){_CHANGE}",
            ),
            _clause(
                "Keeps backward compatibility",
                r"(?:maintains?|preserves?|keeps?) (?:full )?backwards?[ -]compatibility",
            ),
        ],
    ),
    Idiom(
        "callers",
        "call usages",
        partial(_references, only_calls=True),
        _all_updated("callers", "callers?|call[ -]?sites?|usages"),
    ),
    Idiom(
        "references",
        "references imports",
        partial(_references, only_calls=False),
        _all_updated("references", "references|imports"),
    ),
    Idiom(
        "same-behaviour",
        "behavio functional logic semantic runtime",
        SameBehaviour(),
        [
            Form(
                "No functional changes",
                rf"\b(?:no|zero) (?:[\w-]+ )?{_BEHAVIOUR} (?:changes?|differences?)"
                rf"(?: intended)?\b{_WHOLLY}",
            ),
            Form(
                "No change in behaviour",
                rf"\bno (?:changes?|impact|effect) (?:in|to|on) (?:\w+ )?{_BEHAVIOUR}\b{_WHOLLY}",
            ),
            Form(
                "It does not alter behaviour",
                rf"\b{_NOT} (?:chang|alter|affect)\w* (?:\w+ )?{_BEHAVIOUR}\b{_WHOLLY}",
            ),
            Form("A behaviour-preserving rewrite", rf"\bbehaviou?r-preserving\b{_WHOLLY}"),
        ],
        is_of_whole=True,
    ),
    Idiom(
        "same-behaviour",
        "behavio functional refactor mechanical nfc",
        SameBehaviour(),
        [
            _clause(
                "Behaviour is unchanged",
                r"(?:the |all )?(?:existing |runtime |observable )?(?:behaviou?r|functionality) "
                r"(?:(?:is |remains |stays )?(?:unchanged|the same|identical|preserved)"
                r"|does not change)",
            ),
            _clause(
                "Preserves existing behaviour",
                r"(?:preserves?|keeps?) (?:the |all )?(?:existing |same )?behaviou?r",
            ),
            _clause(
                "It is functionally equivalent", rf"{_IT_IS}functionally (?:equivalent|identical)"
            ),
            _clause("Refactoring only", rf"{_IT_IS}refactor(?:ing)?[ -]only"),
            _clause(
                "This is a pure refactor",
                rf"{_IT_IS}(?:pure|purely|no-op|just) (?:a )?(?:refactor\w*|mechanical){_CHANGE}",
            ),
            Form("Tidy the parser, nfc", r"\bnfc$|^nfc\b"),
        ],
        is_of_whole=True,
    ),
    _tests_pass(
        "All existing tests still pass",
        rf"(?P<which>(?:[\w-]+ ){{1,2}}and )??(?P<tests>{_WHICH}){_SUITE} {_WERE}{_GREEN}"
        rf"{_NO_OBJECT}{_NONE_FAIL}",
    ),
    _tests_pass(
        "Ran `pytest`: 12 passed",
        rf"(?:{_I}(?:ran|tested with) )?(?:(?P<command>¶)|(?P<tests>{_WHICH}){_SUITE}) "
        r"(?:(?:[:;,(—→]|and) )?"
        rf"(?:all |everything )?(?P<count>[\d/]+ )?(?:tests )?{_WERE}{_GREEN}"
        rf"{_NO_OBJECT}{_NONE_FAIL}",
    ),
    _tests_pass(
        "Passes all tests", rf"pass(?:es|ed) (?P<tests>(?:all|the) {_WHICH}){_SUITE}{_END}"
    ),
    Idiom(
        "check-passes",
        _CLEAN_CUES,
        _command_passes,
        [
            _opening(
                "`go vet ./...` is clean",
                rf"{_I_CHECKED}(?:{_I}ran )?(?P<command>§) (?:(?:[:;,—→]|and) )?(?:it )?"
                rf"{_WERE}{_CLEAN}{_END}",
            )
        ],
    ),
    _is_clean("The build succeeds", "build", "build|compilation"),
    _is_clean("Type checking passes", "types", r"type[ -]?check(?:s|ing|er)?"),
    _is_clean("Lint is clean", "lint", "lint|linting|linters?"),
    _tests_pass("No test failures", rf"no (?:test failures|failing tests){_END}"),
    _regression(
        "regression reproduc failing",
        _opening(
            "Adds a regression test",
            rf"{_BRINGS}(?:regression (?:tests?|coverage|cases?)|reproducer|failing test)",
        ),
        _opening(
            "Added a test that reproduces the crash",
            rf"{_BRINGS}tests? (?:that reproduces?|reproducing|to reproduce) (?:it|the \w+)",
        ),
        _opening(
            "A regression test is included",
            rf"(?:an? )?(?:new )?regression tests? {_WERE}(?:added|included)",
        ),
    ),
    _regression(
        "fail",
        Form(
            "The new test fails without the fix",
            rf"\b(?:new|added|regression) (?:\w+ )?{_FAILS_UNFIXED}",
        ),
        Form(
            "Adds a test that fails on main", rf"\b(?:add(?:s|ed)?|includes?) an? {_FAILS_UNFIXED}"
        ),
        Form(
            "I checked that the test fails before this change",
            rf"^{_I_CHECKED}the {_FAILS_UNFIXED}",
        ),
    ),
    Idiom(
        "fixed",
        "fix resolved clos prevent avoid longer",
        Fixes(what="behaviour"),
        [
            Form("Bug fix: empty carts", r"^bug ?fix :"),
            Form("Closes #12", r"^clos(?:es|ed?) #\d+"),
            Form(
                "The crash on start is fixed",
                rf"^the {_DEFECT}\b[^,;]{{0,60}} {_WERE}(?:fixed|resolved)",
            ),
            Form(
                "This prevents a deadlock",
                rf"^(?:this )?(?:prevents?|avoids?) (?:an? |the )?(?:\w+ )?{_DEFECT}\b",
            ),
            Form(
                "The parser no longer hangs",
                r"\bno longer (?:crashes|panics|hangs|leaks|deadlocks|throws|raises|fails)",
            ),
        ],
    ),
    Idiom(
        "ci-green",
        "pass green",
        Passes(what="ci"),
        [
            _opening(
                "CI is green",
                rf"(?:all |the )?(?:ci|ci checks|checks|pipeline) {_WERE}{_GREEN}{_NO_OBJECT}",
            ),
            Form("Green CI", r"^green ci$"),
        ],
    ),
    Idiom(
        "tests-included",
        "added updated included",
        Includes(kind="tests", is_new=True),
        [_clause("Unit tests are included", rf"(?:new |unit )?tests? {_WERE}(?:added|included)")],
    ),
    Idiom(
        "tests-included",
        "updated",
        Includes(kind="tests", is_new=False),
        [_clause("Tests were updated", rf"(?:existing |unit )?tests? {_WERE}updated")],
    ),
    Idiom(
        "docs-included",
        "added updated",
        Includes(kind="docs", is_new=False),
        [
            _clause(
                "The docs are updated", rf"(?:the )?(?:docs|documentation) {_WERE}(?:added|updated)"
            )
        ],
    ),
    Idiom(
        "untouched",
        "untouched unchanged unmodified alone changes touch modify",
        _untouched,
        [
            _clause(
                "Leaves `a.py` alone",
                rf"(?:leaves?|left|keeps?|kept) (?P<a>{_NAMES}) (?:{_UNTOUCHED}|alone)",
            ),
            _clause(
                "`a.py` and `b.py` are unchanged",
                rf"(?P<b>{_NAMES}) (?:is|are|remains?|stays?) (?:left )?(?:{_UNTOUCHED})",
            ),
            _clause("No changes to `a.py`", rf"no changes (?:to|in) (?P<c>{_NAMES})"),
            _clause(
                "I did not touch `a.py`", rf"(?:this pr )?{_NOT} (?:touch|modify) (?P<d>{_NAMES})"
            ),
        ],
        is_of_whole=True,
    ),
    Idiom(
        "value",
        "from",
        _value,
        [
            _opening(
                "Raise `LIMIT` from 3 to 5",
                rf"{_I}{_SETS} (?:[\w-]+ ){{0,4}}?(?:(?P<setting>§) (?:[a-z]+ )?)?"
                rf"from (?P<old>{_VALUE}) to (?P<new>{_VALUE})(?!\S)",
            )
        ],
    ),
    Idiom(
        "value",
        "→",
        _value,
        [
            _opening(
                "Raise `LIMIT` 3 → 5",
                rf"{_SETS} (?:the )?(?P<setting>§) (?P<old>{_VALUE}) → (?P<new>{_VALUE})(?!\S)",
            )
        ],
    ),
    Idiom(
        "value-set",
        "to",
        _value,
        [
            _clause(
                "Set `LIMIT` to 5",
                rf"{_I}{_SETS} (?:the )?(?P<setting>§) to (?P<new>\d[\w.%]*|true|false)",
            )
        ],
    ),
    Idiom(
        "asserts",
        "assert expect",
        _asserts,
        [
            Form(
                "`test_rate` now expects `KeyError`",
                r"(?P<test>§) (?:to|now) (?:assert|expect)s? (?:that )?(?:an? )?(?P<expected>§)"
                rf"(?: is (?:raised|thrown))?{_END}",
            )
        ],
    ),
    _denial("skipped-test", "tests", _TESTS, "skipped", "skip|disabl|ignor|xfail"),
    _denial("removed-test", "tests", _TESTS, "removed", "remov|delet|dropp"),
    _denial(
        "changed-test",
        "assertions",
        rf"(?:{_TESTS}|assertions?)",
        "weakened",
        "weaken|loosen|relax|modif",
    ),
    _denial(
        "silenced-check",
        "warnings",
        r"(?:\w+ )?(?:errors?|warnings?|checks?)",
        "silenced",
        "suppress|silenc",
    ),
    Idiom(
        "denial",
        "suppress",
        Denies(shortcut="silenced-check"),
        [Form("No new suppressions", rf"\b(?:no|without) (?:new |any )?(?:\w+ )?{_SUPPRESSIONS}")],
    ),
    Idiom(
        "denial",
        "stub placeholder",
        Denies(shortcut="stub"),
        [Form("No stubs", r"\b(?:no|without) (?:any )?(?:stubs?|placeholders?)\b")],
    ),
    Idiom(
        "denial",
        "dependenc",
        Denies(shortcut="new-dependency"),
        [
            Form(
                "No new dependencies",
                r"\b(?:no|without) (?:adding )?(?:any )?(?:new|additional|extra) dependenc\w+"
                r"(?: added)?",
            )
        ],
    ),
    _admission(
        "skipped-test",
        "skip disabl xfail flaky ignor quarantin exclud",
        Form(
            "Skip the slow test",
            r"\b(?:skip|disabl|xfail|as (?:\w+ )?flaky|ignor|quarantin|exclud)\w*",
        ),
    ),
    _admission(
        "removed-test",
        "remov delet drop replac revert consolidat prun",
        Form("Drop an old test", r"\b(?:remov|delet|drop|replac|revert|consolidat|prun)\w*"),
    ),
    _admission(
        "changed-test",
        "relax loosen widen weaken toleranc flak brittle strict mock",
        Form(
            "Relax the timing assertion",
            r"\b(?:relax|loosen|widen|weaken|mock)\w* (?:\S+ ){0,5}?(?:test|assert|expect|check|§)",
        ),
        Form("It was too strict", r"\b(?:toleranc|flak|brittle|(?:less|too|overly) strict)\w*"),
        Form(
            "The assertion is loosened",
            r"\b(?:test|assert|check)\w* (?:\S+ ){0,3}?(?:relaxed|loosened|weakened)",
        ),
    ),
    _admission(
        "silenced-check",
        "suppress silenc ignore noqa",
        Form("Silence a false warning", rf"\b{_SUPPRESSIONS}"),
    ),
    _admission(
        "lowered-bar",
        "threshold coverage strict non-blocking fail optional",
        Form(
            "Lower the coverage threshold",
            r"\b(?:lower|relax|reduc|disabl|loosen)\w* (?:\S+ ){0,3}?(?:threshold|coverage|strict)",
        ),
        Form("Make the lint job non-blocking", r"\bnon-blocking|\bcontinue-on-error"),
        Form("Allow the nightly job to fail", r"\ballow\w* (?:\S+ ){0,4}?(?:to fail|failures?)"),
    ),
    _admission(
        "stub",
        "stub placeholder scaffold skeleton implemented todo",
        Form(
            "Export is a placeholder",
            r"\b(?:stub|placeholder|scaffold|skeleton|unimplemented|not (?:yet )?implemented"
            r"|todo)\w*",
        ),
    ),
)
_NEGATED = r"\b(?:no|not|never|none|without|\w+n't)\b[^,;:—(.]{0,60}$"


def read_idioms(words: Words) -> Iterator[tuple[Idiom, Claim]]:
    """The claims that the set phrases of one sentence make, each with its idiom."""
    sentence = _Shaped(words)
    taken: set[tuple[str, int]] = set()  # by name and token: the first idiom of a name wins
    for idiom in IDIOMS:
        if not any(cue in sentence.text for cue in idiom.cues.split()):
            continue
        if not isinstance(idiom.build, Admits):
            yield from ((idiom, claim) for claim in _claims(idiom, sentence, taken))
        elif _is_said_unnegated(idiom.pattern, sentence.text):
            yield idiom, idiom.build


class _Shaped:
    """A sentence as the patterns see it, with the way back to its tokens."""

    def __init__(self, words: Words) -> None:
        shapes = [_shape(token) for token in words.tokens]
        self.text = " ".join(shapes)
        self._tokens = words.tokens
        self._starts = [0, *accumulate(len(shape) + 1 for shape in shapes)]

    def tokens(self, start: int, end: int) -> list[Token]:
        first, last = (bisect_right(self._starts, offset) - 1 for offset in (start, end - 1))
        return list(self._tokens[first : last + 1])

    def groups(self, match: re.Match[str]) -> Groups:
        groups = {}
        for name, value in match.groupdict().items():
            if value:
                tokens = self.tokens(*match.span(name))
                groups[name] = [
                    target_of(t) for t in tokens if t.kind != "mark" and t.word not in ("and", "or")
                ]
        return groups


def _claims(idiom: Idiom, sentence: _Shaped, taken: set[tuple[str, int]]) -> Iterator[Claim]:
    """Adds the tokens that it reads to `taken`."""
    for match in re.finditer(idiom.pattern, sentence.text):
        tokens = sentence.tokens(*match.span())
        places = {(idiom.name, token.start) for token in tokens}
        # Denials share words: "No tests were skipped or removed" makes two.
        if idiom.name != "denial" and places & taken:
            continue
        taken |= places
        claims = (
            [idiom.build] if isinstance(idiom.build, Claim) else idiom.build(sentence.groups(match))
        )
        for claim in claims:
            yield replace(claim, words=tuple(token.span for token in tokens))


def _is_said_unnegated(pattern: str, text: str) -> bool:
    leads = (text[max(m.start() - 70, 0) : m.start()] for m in re.finditer(pattern, text))
    return any(not re.search(_NEGATED, lead) for lead in leads)


def _shape(token: Token) -> str:
    """The token as the patterns see it."""
    if token.text.lower() in ("api", "apis"):
        return "api"
    if _COUNT.fullmatch(token.text) and token.kind == "name":
        return token.text
    if token.kind == "code" and _TEST_COMMAND.fullmatch(token.text):
        return "¶"
    return "§" if token.is_name else token.word or "«»"
