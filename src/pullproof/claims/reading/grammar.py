"""The role of each path or name in its sentence.

A sentence is cut into segments at `:`, `;`, dashes and table cells. A segment is a label, a
statement about its subject ("`x` was removed"), or clauses that open with a verb of change.
Whatever follows a relative pronoun, a participle or a word of comparison claims nothing.
"""

from collections.abc import Iterator, Sequence

from pullproof.claims.reading import lexicon as lex
from pullproof.claims.reading.clauses import OBJECT_ROLES, Clauses
from pullproof.claims.reading.lexicon import VERBS, Verb
from pullproof.claims.reading.phrases import Words, is_list, noun_after, skip_names, split_brackets
from pullproof.claims.reading.roles import Force, Mention
from pullproof.claims.reading.subjects import mentions_at, read_subject, read_untouched
from pullproof.claims.reading.tokens import Token

_SEPARATORS = lex.words(": ; — |")
_DISOWNS = lex.HEDGES | lex.NEGATIONS
_OFFERS = lex.words("has have accepts accept takes take exposes expose provides exports gets is")
_EDITS = lex.words("improvements enhancements additions modifications cleanup")
_BY_MEANS_OF = lex.words("via using with by")
_CAPTION_LENGTH = 6


class Reading:
    """One sentence, read. `heads_item` says that it opens a list item, a row or a heading."""

    def __init__(self, tokens: Sequence[Token], *, heads_item: bool) -> None:
        self.mentions: list[Mention] = []
        self.verbs: list[tuple[Verb, Token]] = []  # those that open a clause about the change
        self.by_author = False  # "this PR adds", "I removed"
        self._heads_item = heads_item
        self._announced: Verb | None = None
        self._disowned = False
        self._introduced = False  # something new has been named, which what follows may describe
        for index, (separator, segment) in enumerate(_segments(tokens)):
            may_label = heads_item and (index == 0 or (separator == "|" and index == 1))
            self._read_segment(separator, segment, may_label=may_label)

    def _read_segment(self, separator: str, tokens: Sequence[Token], *, may_label: bool) -> None:
        main, brackets = split_brackets(tokens)
        words = Words(main)
        mentions = {token.start: Mention(token=token) for token in tokens if token.is_name}
        self.mentions += mentions.values()
        announced, self._announced = self._announced, None
        if self._disowned or read_untouched(words, mentions):
            return
        if is_list(words) and (announced or may_label):
            _read_list(words, mentions, announced)
        else:
            read_subject(words, mentions)
            self._read_clauses(Clauses(words, mentions, brackets), separator)
        if may_label:
            _read_caption(words, mentions, brackets, has_verb=bool(self.verbs))
        if len(words) <= 2 and not mentions:
            self._announced = announcement(words.all)
        self._disowned = len(words) <= 4 and not self.verbs and not _DISOWNS.isdisjoint(words.all)
        _read_novelties(Words(tokens), mentions)
        self._introduced |= len(words) > 1 and any(v.action == "add" for v, _ in self.verbs[-1:])

    def _read_clauses(self, clauses: Clauses, separator: str) -> None:
        explains = self._introduced and separator in (":", "—")
        for opening, token in clauses.read(explains=explains, heads_item=self._heads_item):
            self.by_author |= opening.by_author
            if opening.force > Force.WEAK:
                self.verbs.append((opening.verb, token))


def _segments(tokens: Sequence[Token]) -> Iterator[tuple[str, Sequence[Token]]]:
    """The stretches between separators outside brackets, each with the separator before it."""
    if tokens and tokens[-1].word in (".", "!", "?"):
        tokens = tokens[:-1]
    first, depth, separator = 0, 0, ""
    for index, token in enumerate(tokens):
        depth = max(0, depth + (token.word == "(") - (token.word == ")"))
        if token.word in _SEPARATORS and (not depth or token.word == "|"):
            if index > first:
                yield separator, tokens[first:index]
            first, depth, separator = index + 1, 0, token.word
    if first < len(tokens):
        yield separator, tokens[first:]


def announcement(words: Sequence[str]) -> Verb | None:
    """The verb of "Removed:" or "New files:", which governs the list after it."""
    if words and words[0] == "new":
        return VERBS["added"]
    verbs = (VERBS.get(word) for word in words)
    return next((verb for verb in verbs if verb and verb.form == "past"), None)


def _read_list(words: Words, mentions: dict[int, Mention], verb: Verb | None) -> None:
    for mention in mentions_at(words, range(len(words)), mentions):
        if verb and verb.action in ("add", "remove", "edit"):
            mention.role, mention.force = OBJECT_ROLES[verb.action], Force.FIRM
        else:
            mention.role, mention.force = "label", Force.LIKELY


def _read_caption(
    words: Words,
    mentions: dict[int, Mention],
    brackets: dict[int, Sequence[Token]],
    *,
    has_verb: bool,
) -> None:
    """Looser labels: "In `x`, ...", "Parser (`x`)", "Unit tests in `x`", "`x` adds ..."."""
    found: Sequence[Mention] = ()
    force = Force.WEAK
    bracketed = brackets.get(len(words) - 1, ())
    if words.at(0) == "in" and words.is_name(1):
        end = skip_names(words, 1)
        if end == len(words) or has_verb:
            found, force = mentions_at(words, range(1, end), mentions), Force.LIKELY
    elif has_verb:
        return
    elif len(words) <= _CAPTION_LENGTH and is_list(Words(bracketed)):
        found = [mentions[token.start] for token in bracketed if token.is_name]
    elif words.is_name(0):
        end = skip_names(words, 0)
        verb = VERBS.get(words.at(end))
        acts = verb and verb.form == "third" and verb.action not in ("apply", "other")
        if acts or (end == len(words) - 1 and words.at(end) in _EDITS):
            found = mentions_at(words, range(end), mentions)
    elif "in" in words.all[1:_CAPTION_LENGTH]:
        link = words.all.index("in")
        if all(map(words.is_plain, range(link))) and words.at(link - 1).endswith("s"):
            found = mentions_at(words, range(link + 1, skip_names(words, link + 1)), mentions)
    for mention in found:
        if not mention.force:
            mention.role, mention.force = "label", force


def _read_novelties(words: Words, mentions: dict[int, Mention]) -> None:
    """What is called new, or is said to be there now, is added, wherever it stands."""
    index = 0
    while index < len(words) and words.at(index) not in _DISOWNS:
        offered = words.at(index) in ("a", "an") and "now" in words.all[max(index - 2, 0) : index]
        offered = offered and not _OFFERS.isdisjoint(words.all[max(index - 2, 0) : index])
        is_new = words.at(index) == "new"
        # "The new `x`" may be new somewhere else, when it is only the means of the change.
        borrowed = words.at(index - 1) == "the" and words.at(index - 2) in _BY_MEANS_OF
        index += 1
        first = words.name_within(index, 2) if (is_new or offered) and not borrowed else None
        if first is None:
            continue
        index = skip_names(words, first)
        for mention in mentions_at(words, range(first, index), mentions):
            defined = mention.verb == "new" and words.at(index) == "is"  # "New `x` is the ..."
            if defined or mention.role not in ("added", "removed", "untouched"):
                mention.role, mention.force, mention.verb = "added", Force.LIKELY, "new"
                mention.noun = noun_after(words, index, 1)
