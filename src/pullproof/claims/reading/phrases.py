"""Small questions about the words around a position. None looks further than a fixed reach."""

from collections.abc import Sequence

from pullproof.claims.reading import lexicon as lex
from pullproof.claims.reading.lexicon import VERBS
from pullproof.claims.reading.tokens import Token

_REACH = 8
_PHRASE_ENDS = lex.LINKS | lex.ASIDES | lex.JOINERS | lex.AUXILIARIES | lex.ADVERBS | lex.ARTICLES
_CLAUSE_BREAKS = lex.ASIDES | lex.AUXILIARIES | lex.NEGATIONS | lex.words("temporary temporarily")
_NOT_PARTICIPLES = lex.words(
    """string thing nothing something everything setting logging warning mapping binding heading
    tooling testing handling parsing padding spacing formatting encoding caching wording naming
    timing routing tracking linting loading rendering ordering listing tracing spelling"""
)
_NOT_INFINITIVES = lex.ARTICLES | lex.OLD | lex.words("each every this these new root top-level")


class Words:
    """Tokens that can be asked for the word at any index, in range or not."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        self.all = [token.word for token in tokens]

    def __len__(self) -> int:
        return len(self.all)

    def at(self, index: int) -> str:
        return self.all[index] if 0 <= index < len(self.all) else ""

    def is_name(self, index: int) -> bool:
        return 0 <= index < len(self.all) and self.tokens[index].is_name

    def is_plain(self, index: int) -> bool:
        """Whether there is a noun or an adjective here, as far as we can tell."""
        return (
            0 <= index < len(self.all)
            and self.tokens[index].kind == "word"
            and self.all[index] not in _PHRASE_ENDS
        )

    def before(self, index: int) -> int:
        """The nearest index to the left that is no adverb; negative at the start."""
        for earlier in range(index - 1, max(index - _REACH, -1), -1):
            opening_comma = earlier == 1 and self.at(1) == "," and self.at(0) in lex.ADVERBS
            if self.at(earlier) not in lex.ADVERBS and not opening_comma:
                return earlier
        return -1

    def names_the_change(self, index: int) -> bool:
        """Whether "this PR", "this pull request" or an opening "This" ends at `index`."""
        if self.at(index) == "this":
            return index == 0
        if self.at(index - 1) == "pull":
            index -= 1
        elif self.at(index) not in lex.THE_CHANGE:
            return False
        return self.at(index - 1) in ("this", "the") and self.at(index - 2) not in lex.LINKS

    def has_own_verb(self, index: int) -> bool:
        """Whether the word here only begins a subject: "Generated files are ignored"."""
        for later in range(index + 1, index + _REACH):
            word = self.at(later)
            if word in lex.ASIDES or word in lex.TOWARDS or word in (",", "and"):
                return False
            if word in lex.AUXILIARIES:
                return True
        return False

    def starts_infinitive(self, index: int) -> bool:
        """After "to": a verb, rather than a place."""
        word = self.at(index)
        if word == "be" or word in lex.ADVERBS - {"both"}:
            return True
        if not self.is_plain(index) or word in _NOT_INFINITIVES:
            return False
        return word in VERBS or not self.tokens[index].text[0].isupper()

    def lists_on(self, index: int) -> bool:
        """Whether the comma here is followed by one more name."""
        index += 1 + (self.at(index + 1) == "and")
        return self.is_name(index + (self.at(index) in lex.ARTICLES))

    def name_within(self, index: int, reach: int) -> int | None:
        """The first name from `index` on, if at most `reach` plain words come before it."""
        for later in range(index, index + reach + 1):
            if self.is_name(later):
                return later
            if not self.is_plain(later) or opens_aside(self, later):
                break
        return None


def skip_names(words: Words, index: int) -> int:
    """The index after the run of joined names that starts at `index`."""
    end = index
    while words.is_name(index):
        end = index = index + 1
        while index - end < 2 and words.at(index) in lex.JOINERS:
            index += 1
    return end


def noun_after(words: Words, index: int, reach: int = 4) -> str:
    """The head of the nouns that start at `index`, in the singular; empty if there are none."""
    noun = ""
    for later in range(index, index + reach):
        if not words.is_plain(later) or opens_aside(words, later):
            break
        word = words.at(later)
        if word.endswith("s") and (words.at(later + 1) in lex.ARTICLES or words.is_name(later + 1)):
            break  # a verb with its object
        noun = word
    return lex.singular(noun)


def is_list(words: Words) -> bool:
    """Whether there is nothing here but names."""
    return len(words) > 0 and skip_names(words, 0) == len(words)


def opens_aside(words: Words, index: int) -> bool:
    """Whether the word here starts a subordinate clause, a comparison or a participle's phrase."""
    word, previous = words.at(index), words.at(index - 1)
    if word in _CLAUSE_BREAKS:
        return True
    verb = VERBS.get(previous)
    if previous in lex.ARTICLES or previous == "new" or (verb and words.before(index - 1) < 0):
        return False
    if words.tokens[index].text[:1].isupper():
        return False
    following = words.at(index + 1)
    if word.endswith("ing") and word not in lex.OLD and word != "missing":
        takes_object = words.is_name(index + 1) or following in lex.ARTICLES
        return takes_object or word not in _NOT_PARTICIPLES
    participle = word.endswith("ed") or word in ("found", "built", "written", "shown", "kept")
    return participle and following in lex.LINKS


def split_brackets(tokens: Sequence[Token]) -> tuple[list[Token], dict[int, Sequence[Token]]]:
    """The tokens outside round brackets, and those inside by the index of the token before."""
    main: list[Token] = []
    inside: dict[int, list[Token]] = {}
    depth = 0
    for token in tokens:
        if token.word in ("(", ")"):
            depth = max(0, depth + (1 if token.word == "(" else -1))
        elif depth:
            inside.setdefault(len(main) - 1, []).append(token)
        else:
            main.append(token)
    return main, dict(inside)
