"""Clauses of the form `VERB object [in | to | from  place] [anything else]`."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pullproof.claims.reading import lexicon as lex
from pullproof.claims.reading.lexicon import Action, Verb
from pullproof.claims.reading.openings import NEW, Opening, Setting, opening
from pullproof.claims.reading.phrases import Words, is_list, noun_after, opens_aside, skip_names
from pullproof.claims.reading.roles import Force, Mention, Role
from pullproof.claims.reading.tokens import Token

Slot = Literal["object", "place", "target", "means", "beside", "aside"]

OBJECT_ROLES: dict[Action, Role] = {
    "add": "added",
    "remove": "removed",
    "rename": "renamed",
    "move": "changed",
    "extract": "changed",
    "replace": "removed",
    "edit": "changed",
    "apply": "used",
    "other": "used",
}
_TAKES_FROM: frozenset[Action] = frozenset({"remove", "move", "extract"})
_MEANS = {("with", "replace"), ("by", "replace"), ("with", "add"), ("as", "extract")}
_CONDITIONS = lex.words("when whenever if unless during automatically")
_USING = lex.words("use call export expose include provide register extract replace add")
# These verbs take "from X to Y" or "X with Y" as their own arguments: a place can still follow.
_ARGUMENTS: dict[Action, frozenset[str]] = {
    "edit": lex.words("from to →"),
    "apply": lex.words("to →"),
    "replace": lex.words("with by"),
}


class Clauses:
    """Walks a segment from left to right, keeping the open verb and the slot being filled."""

    def __init__(
        self, words: Words, mentions: dict[int, Mention], brackets: dict[int, Sequence[Token]]
    ) -> None:
        self.words, self.mentions, self.brackets = words, mentions, brackets
        self.verb: Verb | None = None
        self.force = Force.NONE
        self.slot: Slot = "aside"
        self.link = ""  # the preposition that followed the object
        self.place_link = ""
        self.last_condition = max(
            (i for i, w in enumerate(words.all) if w in _CONDITIONS), default=0
        )
        self.unplaced: list[Mention] = []
        self.clause = 0
        self.detours = 0  # prepositions passed that a place could belong to instead
        self.embedded = False
        self.calls_unused = not lex.UNUSED.isdisjoint(words.all)
        self.run: tuple[int, str] = (0, "")  # where the run of names ends, and the noun after it

    def read(self, *, explains: bool, heads_item: bool) -> Iterator[tuple[Opening, Token]]:
        """Gives each mention its role, and yields the verbs that open clauses."""
        for index, token in enumerate(self.words.tokens):
            if not self.verb and token.word in lex.HEDGES:
                return
            setting = Setting(self.verb, self.force, self.embedded, explains, heads_item)
            if found := opening(self.words, index, setting):
                self.verb, self.force, self.clause = found.verb, found.force, token.end
                self._expect_object()
                yield found, token
            elif self.verb and token.is_name:
                self._fill(index, self.mentions[token.start], self.verb)
            elif self.verb:
                self._pass(index, self.verb)
            if self.verb and index in self.brackets:
                self._read_brackets(self.brackets[index], self.verb)

    def _expect_object(self) -> None:
        self.slot, self.link, self.unplaced = "object", "", []
        self.detours, self.embedded = 0, False

    def _pass(self, index: int, verb: Verb) -> None:
        """Moves to the slot that a word opens."""
        words, word = self.words, self.words.at(index)
        if word in lex.JOINERS and self._has_another_object(index, verb):
            self.force = min(self.force, Force.LIKELY if self.embedded else Force.FIRM)
            self._expect_object()
        elif word == "to" and words.starts_infinitive(index + 1):
            uses = words.at(index + 1) in ("use", "call") and not self.embedded
            self.slot, self.embedded = "means" if uses else "aside", True
        elif word == "to" and self._points(index):
            self.slot = "beside"
        elif opens_aside(words, index) or (verb is NEW and self._ends_subject(index)):
            self.slot, self.embedded = "aside", True
        elif self.embedded:
            self.slot = "aside" if word in lex.LINKS else self.slot
        elif word == "," and self.slot != "object" and not words.lists_on(index):
            self.slot, self.detours = "aside", self.detours + 1
        elif word in lex.LINKS:
            self._follow_link(index, verb)

    def _points(self, index: int) -> bool:
        """Whether this is the "to" of "a link to `x`", which puts nothing in `x`."""
        before = self.words.at(index - 1)
        return (
            lex.singular(before) in lex.POINTERS and self.words.tokens[index - 1].end != self.clause
        )

    def _has_another_object(self, index: int, verb: Verb) -> bool:
        """The verb is left out of "Add A to X and B to Y", and of "Add A that ..., plus a B"."""
        words = self.words
        if self.slot == "object" or verb.action not in ("add", "remove", "rename"):
            return False
        article = words.at(index + 1) in lex.ARTICLES
        name = words.name_within(index + 1 + article, 1)
        if name is None:
            return False
        if words.at(index + 1) in ("a", "an") and verb.action == "add":
            return not self.embedded or words.at(index) == "plus" or words.at(index - 1) == ","
        following = name + 1 + words.is_plain(name + 1)
        return not self.embedded and bool(self.link) and words.at(following) == self.link

    def _ends_subject(self, index: int) -> bool:
        """Whether the word here is the verb of "A new `x` reads ..."."""
        return self.words.at(index).endswith("s") and bool(self.unplaced)

    def _follow_link(self, index: int, verb: Verb) -> None:
        word = self.words.at(index)
        self.link, self.place_link = self.link or word, word
        self.slot = self._slot_after(index, verb)
        if self.slot in ("beside", "means") and word not in _ARGUMENTS.get(verb.action, ()):
            self.detours += 1 + (word == "from")
        if self.slot == "place" and self.words.at(index - 1) not in lex.JOINERS:
            for mention in self.unplaced:
                mention.placed = True
            self.unplaced = []

    def _slot_after(self, index: int, verb: Verb) -> Slot:
        word = self.words.at(index)
        if word in lex.INSIDE:
            return "place"
        if word in lex.TOWARDS:
            if verb.action == "rename":
                return "target"
            is_noun = verb.action == "edit" and self.words.tokens[index - 1].end == self.clause
            puts = verb.action in lex.TAKES_TO or verb.lemma in ("apply", "wire", "integrate")
            return "place" if puts or is_noun else "beside"
        if word == "from" and verb.action == "rename":
            return "object"
        if word == "from" and verb.action in _TAKES_FROM and self.slot != "beside":
            return "place"
        return "means" if (word, verb.action) in _MEANS else "beside"

    def _fill(self, index: int, mention: Mention, verb: Verb) -> None:
        if mention.force or (mention.token.kind == "name" and self.words.is_name(index - 1)):
            return  # a bare name after a name says what kind of thing that is
        if index >= self.run[0]:
            end = skip_names(self.words, index)
            self.run = end, noun_after(self.words, end, 1 if verb is NEW else 4)
        mention.clause, mention.verb, mention.noun = self.clause, verb.lemma, self.run[1]
        mention.role, limit = self._role(index, mention, verb)
        mention.force = min(self.force, limit)
        mention.link = self.place_link if self.slot == "place" else ""
        mention.conditional = index < self.last_condition
        mention.unused = mention.role == "removed" and self.calls_unused
        if self.slot in ("object", "place"):
            self.unplaced.append(mention)

    def _role(self, index: int, mention: Mention, verb: Verb) -> tuple[Role, Force]:
        if self.slot == "object":
            return self._object_role(index, mention, verb)
        if self.slot == "place":
            loose = verb.action in ("apply", "other")
            if self.detours > 1 or (loose and self.detours) or verb.action == "other":
                return "place", Force.WEAK
            qualifies = mention.noun not in ("", "file")
            return "place", Force.LIKELY if self.detours or qualifies or loose else Force.FIRM
        if self.slot == "target":
            return "added", Force.FIRM
        return "used", Force.LIKELY if self.slot == "means" else Force.WEAK

    def _object_role(self, index: int, mention: Mention, verb: Verb) -> tuple[Role, Force]:
        role = OBJECT_ROLES[verb.action]
        if role == "used" or verb.lemma == "extract":
            return "used", Force.LIKELY if verb.lemma in _USING else Force.WEAK
        # An interface is implemented, and an existing thing added to a list, without being new.
        qualified = "::" in mention.text or mention.text.rpartition(".")[0].islower()
        foreign = verb.lemma == "implement" and qualified and "/" not in mention.text
        if foreign or (role == "added" and self.words.at(index - 1) in lex.OLD):
            return "used", Force.WEAK
        indirect = verb.action in ("replace", "extract", "move") or verb.lemma in lex.INDIRECT
        return role, Force.LIKELY if indirect else Force.FIRM

    def _read_brackets(self, tokens: Sequence[Token], verb: Verb) -> None:
        """A bare list in brackets names the thing just spoken of: "the parser (`parse.c`)"."""
        inside = Words(tokens[1:] if tokens[0].word == "in" else tokens)
        apposed = is_list(inside) and self.slot in ("object", "place") and not self.detours
        apposed = apposed and verb.action != "other"
        for token in tokens:
            if mention := self.mentions.get(token.start):
                mention.clause, mention.verb = self.clause, verb.lemma
                mention.role = "place" if apposed else "used"
                mention.force = min(self.force, Force.LIKELY if apposed else Force.WEAK)
