"""Sentences in which the name comes first: "`x` was removed", "`x` is untouched"."""

from pullproof.claims.reading import lexicon as lex
from pullproof.claims.reading.lexicon import VERBS
from pullproof.claims.reading.phrases import Words, noun_after, skip_names
from pullproof.claims.reading.roles import Force, Mention, Role

_PASSIVE_ROLES: dict[str, Role] = {"add": "added", "remove": "removed", "rename": "renamed"}
# In the present tense only these speak of an edit; "is removed" may be what the program does.
_EDITORIAL = lex.words("rename replace refactor rewrite regenerate introduce extend update add")
_FILE_NOUNS = lex.words("file page doc guide workflow template folder directory package")
_CIRCUMSTANCES = lex.words("in by upstream after before when on as during earlier last recently")
_PURPOSES = lex.words("order favor favour this")
_EDITS = lex.words("change changes changed touch touches touched modify modifies modified edits")
_QUALIFIERS = lex.words("otherwise except other than apart besides beyond but when if only else")


def read_subject(words: Words, mentions: dict[int, Mention]) -> None:
    first = words.name_within(int(words.at(0) in lex.ARTICLES), 2)
    if first is None or words.at(0) in VERBS:
        return
    end = index = skip_names(words, first)
    while lex.singular(words.at(index)) in lex.SYMBOL_NOUNS | _FILE_NOUNS and index < end + 2:
        index += 1
    places = range(0)
    if words.at(index) == "in" and words.is_name(index + 1):
        places = range(index + 1, skip_names(words, index + 1))
        index = places.stop
    predicate = _predicate(words, index)
    if not predicate:
        return
    role, force, verb, after = predicate
    if first > 1 or (first == 1 and words.at(0) not in lex.ARTICLES):
        force = min(force, Force.WEAK)
    if words.at(after) in lex.INSIDE | lex.TOWARDS | {"from"} and words.is_name(after + 1):
        target = range(after + 1, skip_names(words, after + 1))
        for mention in mentions_at(words, target, mentions):
            mention.role = "added" if role == "renamed" else "place"
            mention.force = min(force, Force.LIKELY)
    for mention in mentions_at(words, range(first, end), mentions):
        mention.role, mention.force, mention.verb = role, force, verb
        mention.noun = lex.singular(words.at(index - 1)) if index > end and not places else ""
        mention.placed = bool(places) or words.at(after) in ("from", "to")
    for mention in mentions_at(words, places, mentions):
        mention.role, mention.force = "place", min(force, Force.LIKELY if verb else Force.WEAK)
    if verb == "gain" and (gained := words.name_within(after + 1, 2)) is not None:
        for mention in mentions_at(words, range(gained, gained + 1), mentions):
            mention.role, mention.force = "added", Force.LIKELY
            mention.noun, mention.placed = noun_after(words, gained + 1), True


def _predicate(words: Words, index: int) -> tuple[Role, Force, str, int] | None:
    """The role and force that the words at `index` give their subject, the verb, and its end."""
    start = index
    while words.at(index) in lex.COPULAS | lex.ADVERBS and index < start + 4:
        index += 1
    helpers = set(words.all[start:index])
    if words.at(index) in lex.GAINS and not helpers & lex.COPULAS:
        return "changed", Force.FIRM if "gain" in words.at(index) else Force.WEAK, "gain", index + 1
    verb = VERBS.get(words.at(index))
    if verb and verb.form == "past" and verb.action != "apply":
        present = bool(helpers & {"is", "are"})
        active = not helpers & lex.COPULAS and not (
            index + 1 == len(words) or words.at(index + 1) in ("to", "with", "for")
        )
        # "Was added in #12" and "was removed upstream" tell history.
        history = words.at(index + 1) in _CIRCUMSTANCES and words.at(index + 2) not in _PURPOSES
        final = index + 1 == len(words) and verb.action == "remove"
        editorial = verb.lemma in _EDITORIAL or final or "now" in helpers
        weak = active or history or (present and not editorial)
        force = Force.WEAK if weak else Force.FIRM if final else Force.LIKELY
        return _PASSIVE_ROLES.get(verb.action, "changed"), force, verb.lemma, index + 1
    if "now" in helpers or (words.at(index), words.at(index + 1)) == ("no", "longer"):
        return "changed", Force.WEAK if helpers & lex.COPULAS else Force.LIKELY, "", len(words)
    return None


def read_untouched(words: Words, mentions: dict[int, Mention]) -> bool:
    """Marks what a segment says was left alone. True if that is all that the segment says."""
    found = _left_alone(words)
    if found is None:
        return False
    names, whole = found
    plain = whole and not _QUALIFIERS.intersection(words.all)
    for mention in mentions_at(words, names, mentions):
        mention.role, mention.force = "untouched", Force.FIRM if plain else Force.WEAK
    return whole


def _left_alone(words: Words) -> tuple[range, bool] | None:
    """Where the names are, and whether the statement is about them alone."""
    for index, word in enumerate(words.all):
        if word in _EDITS and words.at(words.before(index)) in lex.NEGATIONS:
            first = index + 1 + (words.at(index + 1) in ("to", "in"))
            if words.is_name(first):
                end = skip_names(words, first)
                return range(first, end), _opens(words, index - 1) and _closes(words, end)
        if not (word in lex.UNTOUCHED or (word in _EDITS and words.at(index - 1) == "not")):
            continue
        first = int(words.at(0) in ("leave", "leaves", "left", "keep", "keeps", "kept"))
        end = skip_names(words, first)
        between = set(words.all[end:index]) if index - end < 5 else {""}
        if end > first and between <= _STAYS and (word != "alone" or first or between):
            return range(first, end), _closes(words, index + 1)
    return None


_STAYS = lex.COPULAS | lex.words("left not remain remains stay stays deliberately intentionally")


def _opens(words: Words, index: int) -> bool:
    """Whether the negation at `index` has the change itself for its subject."""
    if words.at(index - 1) in ("do", "does", "did"):
        index -= 1
    return index == 0 or words.names_the_change(index - 1) or words.at(index - 1) in lex.AUTHORS


def _closes(words: Words, index: int) -> bool:
    return index == len(words) or words.at(index + (words.at(index) == ",")) in ("since", "because")


def mentions_at(words: Words, indexes: range, mentions: dict[int, Mention]) -> list[Mention]:
    return [mentions[words.tokens[index].start] for index in indexes if words.is_name(index)]
