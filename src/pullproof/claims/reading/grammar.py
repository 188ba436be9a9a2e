"""The role of each path or name in its sentence.

A sentence is cut into segments at `:`, `;`, dashes and table cells. A segment is a label, a
statement about its subject ("`x` was removed"), or clauses of the form

    [author] VERB object [in | to | from  place] [anything else]

Whatever follows a relative pronoun, a participle or a word of comparison is a reference.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

from pullproof.claims.reading import lexicon as lex
from pullproof.claims.reading.lexicon import VERBS, Action, Verb
from pullproof.claims.reading.phrases import (
    Words,
    is_list,
    noun_after,
    opens_aside,
    skip_names,
    split_brackets,
)
from pullproof.claims.reading.roles import Force, Mention, Role
from pullproof.claims.reading.subjects import read_subject, read_untouched
from pullproof.claims.reading.tokens import Token

Slot = Literal["object", "place", "target", "means", "beside", "aside"]

_SEPARATORS = lex.words(": ; — |")
_OBJECT_ROLES: dict[Action, Role] = {
    "add": "added",
    "remove": "removed",
    "rename": "renamed",
    "move": "changed",
    "extract": "changed",
    "replace": "changed",
    "edit": "changed",
    "apply": "used",
}
_NEW = Verb("new", "add", "past")
_SUBJECT_LENGTH = 6
_TAKES_TO: frozenset[Action] = frozenset({"add", "move", "extract"})
_TAKES_FROM: frozenset[Action] = frozenset({"remove", "move", "extract"})


class Reading:
    """One sentence, read."""

    def __init__(self, tokens: Sequence[Token], *, heads_item: bool) -> None:
        self.mentions: list[Mention] = []
        self.verbs: list[tuple[Verb, Token]] = []  # those that open a clause about the change
        self.by_author = False  # "this PR adds", "I removed"
        self._clauses = 0
        self._carried: Verb | None = None
        self._hedged = False
        for index, (separator, segment) in enumerate(_segments(tokens)):
            labels = heads_item and (index == 0 or (separator == "|" and index == 1))
            self._read_segment(separator, segment, may_label=labels)

    def _read_segment(self, separator: str, tokens: Sequence[Token], *, may_label: bool) -> None:
        main, brackets = split_brackets(tokens)
        words = Words(main)
        mentions = {token.start: Mention(token=token) for token in tokens if token.is_name}
        self.mentions += mentions.values()
        self._clauses += 1
        carried, self._carried = self._carried, None
        if read_untouched(words, mentions):
            return
        if is_list(words) and (carried or may_label):
            self._read_list(words, mentions, carried)
        elif not self._hedged:
            read_subject(words, mentions)
            _Clauses(self, words, mentions, brackets, separator).read()
        if may_label and not self.verbs:
            _read_caption(words, mentions, brackets)
        if len(words) <= 2 and not mentions:
            self._carried = _announced(words)
        self._hedged = self._hedged or (
            len(words) <= 4 and any(w in lex.HEDGES or w in lex.NEGATIONS for w in words.all)
        )
        _read_novelties(Words(tokens), mentions, hedged=self._hedged)

    def _read_list(self, words: Words, mentions: dict[int, Mention], verb: Verb | None) -> None:
        for token in words.tokens:
            if mention := mentions.get(token.start):
                announced = verb and verb.action in ("add", "remove", "edit")
                mention.role = _OBJECT_ROLES[verb.action] if verb and announced else "label"
                mention.force = Force.FIRM if announced else Force.LIKELY

    def next_clause(self) -> int:
        self._clauses += 1
        return self._clauses


class _Clauses:
    """Walks a segment from left to right, keeping the open verb and the slot being filled."""

    def __init__(
        self,
        reading: Reading,
        words: Words,
        mentions: dict[int, Mention],
        brackets: dict[int, Sequence[Token]],
        separator: str,
    ) -> None:
        self.reading, self.words, self.mentions, self.brackets = reading, words, mentions, brackets
        # After "Add X:" or "Add X —", a verb in the present tense tells what X does.
        self.explains = bool(reading.verbs) and separator in (":", "—")
        self.verb: Verb | None = None
        self.force = Force.NONE
        self.slot: Slot = "aside"
        self.objects: list[Mention] = []
        self.clause = 0
        self.detours = 0  # prepositions passed since the object
        self.embedded = False  # inside a subordinate clause
        self.hedged = False
        self.calls_unused = not lex.UNUSED.isdisjoint(words.all)
        self.noun: tuple[int, str] = (0, "")

    def read(self) -> None:
        for index, token in enumerate(self.words.tokens):
            verb = VERBS.get(token.word)
            if token.word == "new" and index == (self.words.at(0) in lex.ARTICLES):
                verb = _NEW
            force = self._opening_force(index, verb) if verb else Force.NONE
            if verb and force:
                self._open(verb, token, force)
            elif token.is_name:
                self._fill(index, self.mentions[token.start])
            else:
                self._pass(index)
            if index in self.brackets:
                self._read_brackets(self.brackets[index])

    def _opening_force(self, index: int, verb: Verb) -> Force:
        """How surely the word at `index` is a verb whose subject is the change."""
        words = self.words
        before = words.before(index)
        if self.hedged or words.at(index + 1) in lex.AUXILIARIES | {"of"}:
            return Force.NONE
        if verb is _NEW:
            if len(words) == 1:
                return Force.NONE
            return Force.WEAK if words.has_own_verb(index) or self.explains else Force.LIKELY
        if before < 0:
            if verb.form == "gerund" or words.has_own_verb(index):
                return Force.WEAK
            return Force.WEAK if self.explains and verb.form != "past" else Force.FIRM
        previous = words.at(before)
        if words.names_the_change(before) or (previous in lex.AUTHORS and verb.form == "past"):
            self.reading.by_author = True
            return Force.FIRM
        if previous in lex.AUTHORS or (previous == "it" and before == 0):
            return Force.LIKELY if verb.lemma in ("add", "introduce", "rename") else Force.WEAK
        if previous == "by" and verb.form == "gerund":
            return Force.WEAK if self.embedded or not self.verb else self.force
        if previous in ("were", "been") and verb.form == "past" and not self.verb:
            is_put = verb.action in _TAKES_TO and words.at(index + 1) in lex.TOWARDS
            return Force.LIKELY if is_put and "new" in words.all[:_SUBJECT_LENGTH] else Force.NONE
        if previous in lex.JOINERS:
            return self._coordinated_force(index, verb)
        return Force.NONE

    def _coordinated_force(self, index: int, verb: Verb) -> Force:
        if not self.verb:
            introduced = self.words.at(0) in ("to", "in", "for", "as") and not self.embedded
            return Force.LIKELY if introduced and verb.form == "past" else Force.NONE
        if verb.form != self.verb.form:
            return Force.NONE
        if self.words.at(index + 1) in lex.LINKS | lex.JOINERS:
            return Force.NONE  # a participle or a noun: ", added in", "and updates to"
        return self.force if verb.form == "past" or not self.embedded else Force.WEAK

    def _open(self, verb: Verb, token: Token, force: Force) -> None:
        self.verb, self.force, self.slot = verb, force, "object"
        self.objects, self.detours, self.embedded = [], 0, False
        self.clause = self.reading.next_clause()
        if force > Force.WEAK:
            self.reading.verbs.append((verb, token))

    def _pass(self, index: int) -> None:
        """Moves to the slot that a word opens."""
        word = self.words.at(index)
        if not self.verb:
            self.hedged = self.hedged or word in lex.HEDGES
        elif word in lex.NEGATIONS and word != "without":
            self.slot, self.embedded = "aside", True
        elif word == "to" and self.words.starts_infinitive(index + 1):
            uses = self.words.at(index + 1) in ("use", "call") and not self.embedded
            self.slot, self.embedded = "means" if uses else "aside", True
        elif word == "to" and lex.singular(self.words.at(index - 1)) in lex.POINTERS:
            self.slot = "beside"
        elif opens_aside(self.words, index) or (self.verb is _NEW and self._ends_subject(index)):
            self.slot, self.embedded = "aside", True
        elif self.embedded:
            if word in lex.LINKS:
                self.slot = "aside"
        elif word == "," and self.slot != "object" and not self.words.lists_on(index):
            self.slot = "aside"
        elif slot := self._slot_after(word, self.verb):
            self.detours += self.slot in ("beside", "means", "aside")
            self.slot = slot
            if slot == "place" and self.words.at(index - 1) not in lex.JOINERS:
                for mention in self.objects:
                    mention.placed = True
                self.objects = []

    def _ends_subject(self, index: int) -> bool:
        """Whether the word here is the verb of "A new `x` reads ..."."""
        return self.words.at(index).endswith("s") and (bool(self.objects) or self.slot == "place")

    def _slot_after(self, word: str, verb: Verb) -> Slot | None:
        if word in lex.INSIDE:
            return "place"
        if word in lex.TOWARDS:
            if verb.action == "rename":
                return "target"
            return "place" if verb.action in _TAKES_TO else "beside"
        if word == "from" and verb.action in _TAKES_FROM and self.slot != "beside":
            return "place"
        if word == "from" and verb.action == "rename":
            return "object"
        if word == "from":
            self.detours += 1
        if (word, verb.action) in (("with", "replace"), ("as", "extract")):
            return "means"
        return "beside" if word in lex.PREPOSITIONS else None

    def _fill(self, index: int, mention: Mention) -> None:
        if not self.verb or mention.force:
            return
        if mention.token.kind == "name" and self.words.is_name(index - 1):
            return  # it says what kind of thing the name before it is
        if index >= self.noun[0]:
            end = skip_names(self.words, index)
            self.noun = end, noun_after(self.words, end)
        mention.clause, mention.verb, mention.noun = self.clause, self.verb.lemma, self.noun[1]
        if self.verb is _NEW:
            mention.noun = lex.singular(self.words.at(self.noun[0])) if mention.noun else ""
        if self.slot == "object":
            self._fill_object(index, mention, self.verb)
        elif self.slot == "place":
            mention.role = "place"
            mention.force = min(self.force, self._place_force(mention))
            self.objects.append(mention)
        elif self.slot == "target":
            mention.role, mention.force = "added", self.force
            if self.words.at(index + 1) in lex.JOINERS:
                self.slot = "object"
        elif self.slot == "means":
            mention.role, mention.force = "used", min(self.force, Force.LIKELY)
        else:
            mention.role, mention.force = "used", Force.WEAK

    def _fill_object(self, index: int, mention: Mention, verb: Verb) -> None:
        mention.role, mention.force = _OBJECT_ROLES[verb.action], self.force
        if verb.action in ("replace", "extract", "move") or verb.lemma == "make":
            mention.force = min(self.force, Force.LIKELY)
        if verb.lemma == "extract":
            mention.role = "used"
        if verb.action == "add" and self.words.at(index - 1) in lex.OLD:
            mention.role = "used"
        mention.unused = verb.action == "remove" and self.calls_unused
        self.objects.append(mention)

    def _place_force(self, mention: Mention) -> Force:
        if self.detours > 1 or (self.verb and self.verb.action == "apply" and self.detours):
            return Force.WEAK
        if self.detours or mention.noun or (self.verb and self.verb.action == "apply"):
            return Force.LIKELY
        return Force.FIRM

    def _read_brackets(self, tokens: Sequence[Token]) -> None:
        """A bare list in brackets names the thing just spoken of: "the parser (`parse.c`)"."""
        if not self.verb:
            return
        apposed = is_list(Words(tokens)) and self.slot in ("object", "place") and not self.detours
        for token in tokens:
            if mention := self.mentions.get(token.start):
                mention.clause, mention.verb = self.clause, self.verb.lemma
                mention.role = "place" if apposed else "used"
                mention.force = min(self.force, Force.LIKELY if apposed else Force.WEAK)


def _segments(tokens: Sequence[Token]) -> Iterator[tuple[str, Sequence[Token]]]:
    """The stretches between separators outside brackets, each with the separator before it."""
    first, depth, separator = 0, 0, ""
    for index, token in enumerate(tokens):
        depth = max(0, depth + (token.word == "(") - (token.word == ")"))
        if token.word in (".", "!", "?") and index == len(tokens) - 1:
            tokens = tokens[:index]
        elif token.word in _SEPARATORS and (not depth or token.word == "|"):
            if index > first:
                yield separator, tokens[first:index]
            first, depth, separator = index + 1, 0, token.word
    if first < len(tokens):
        yield separator, tokens[first:]


def _announced(words: Words) -> Verb | None:
    """The verb of "Removed:" or "New files:", which governs the list after it."""
    if words.at(0) == "new":
        return VERBS["added"]
    verbs = (VERBS.get(word) for word in words.all)
    return next((verb for verb in verbs if verb and verb.form == "past"), None)


def _read_caption(
    words: Words, mentions: dict[int, Mention], brackets: dict[int, Sequence[Token]]
) -> None:
    """A few words and then a bracketed list, at the head of an item: "Parser (`parse.c`)"."""
    tokens = brackets.get(len(words) - 1, ())
    if len(words) <= 6 and is_list(Words(tokens)):
        for token in tokens:
            if (mention := mentions.get(token.start)) and not mention.force:
                mention.role, mention.force = "label", Force.WEAK


def _read_novelties(words: Words, mentions: dict[int, Mention], *, hedged: bool) -> None:
    """Whatever is called new is said to be added, wherever it stands in the sentence."""
    index = 0
    while index < len(words) and not hedged:
        word = words.at(index)
        hedged = word in lex.HEDGES or word in lex.NEGATIONS
        index += 1
        if word != "new":
            continue
        first = words.name_within(index, 2)
        if first is None:
            continue
        index = skip_names(words, first)
        for token in words.tokens[first:index]:
            mention = mentions.get(token.start)
            if mention and mention.role not in ("added", "removed", "untouched"):
                mention.role, mention.force, mention.verb = "added", Force.LIKELY, "new"
                mention.noun = lex.singular(words.at(index)) if words.is_plain(index) else ""
