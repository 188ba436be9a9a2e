"""Which words are verbs whose subject is the change itself, and how surely."""

from typing import NamedTuple

from pullproof.claims.reading import lexicon as lex
from pullproof.claims.reading.lexicon import VERBS, Form, Verb
from pullproof.claims.reading.phrases import Words
from pullproof.claims.reading.roles import Force

NEW = Verb("new", "add", "past")  # "A new flag in `x`" claims as much as "Added a flag in `x`"
_SUBJECT_LENGTH = 6
_NOT_OBJECTS = lex.AUXILIARIES | {"of"}
_NOT_COORDINATED = lex.LINKS | lex.JOINERS
_PLAINLY_EDITS = lex.words("add introduce rename update refactor rewrite fix")


class Setting(NamedTuple):
    """What has gone before a word in its sentence."""

    verb: Verb | None  # of the open clause
    force: Force  # of that clause
    embedded: bool  # a subordinate clause has begun since
    explains: bool  # the segment follows "Add X:", so the present tense tells what X does
    heads_item: bool


class Opening(NamedTuple):
    verb: Verb
    force: Force
    by_author: bool = False


def opening(words: Words, index: int, setting: Setting) -> Opening | None:
    word = words.at(index)
    if not word or words.at(index + 1) in _NOT_OBJECTS:
        return None
    if word == "new":
        if index != (words.at(0) in lex.ARTICLES) or len(words) == 1:
            return None
        weak = words.has_own_verb(index) or setting.explains
        return Opening(NEW, Force.WEAK if weak else Force.LIKELY)
    verb = VERBS.get(word) or _unlisted(words, index, setting)
    if verb is None:
        return None
    before = words.before(index)
    if before < 0:
        return Opening(verb, _first_force(words, index, verb, setting))
    if words.names_the_change(before) or (words.at(before) in lex.AUTHORS and verb.form == "past"):
        return Opening(
            verb, Force.FIRM, by_author=words.at(before) != "this" or verb.action == "add"
        )
    force = _later_force(words, index, before, verb, setting)
    return Opening(verb, force) if force else None


def _unlisted(words: Words, index: int, setting: Setting) -> Verb | None:
    """A verb that we do not know, where only a verb can stand. Others may be joined to it."""
    word = words.at(index)
    form: Form | None = "past" if word.endswith("ed") else "third" if word.endswith("s") else None
    if form is None or setting.verb or not words.is_plain(index) or word in lex.REPORTING:
        return None
    opens_item = index == 0 and setting.heads_item and not words.is_plain(1)
    opens_item = opens_item and (words.is_name(1) or words.at(1) in lex.ARTICLES)
    return Verb("", "other", form) if opens_item or words.names_the_change(index - 1) else None


def _first_force(words: Words, index: int, verb: Verb, setting: Setting) -> Force:
    if words.has_own_verb(index) or (setting.explains and verb.form != "past"):
        return Force.WEAK
    if verb.form == "gerund":
        terse = setting.heads_item and lex.AUXILIARIES.isdisjoint(words.all)
        return Force.LIKELY if terse else Force.WEAK
    return Force.FIRM


def _later_force(words: Words, index: int, before: int, verb: Verb, setting: Setting) -> Force:
    previous = words.at(before)
    if previous in lex.AUTHORS or (previous == "it" and before == 0):
        also = words.at(before + 1) == "also"
        is_edit = verb.lemma in _PLAINLY_EDITS and previous != "it"
        return Force.LIKELY if (also or is_edit) and not setting.explains else Force.WEAK
    if previous == "by" and verb.form == "gerund":
        limit = Force.LIKELY if setting.embedded else Force.FIRM
        return Force.WEAK if not setting.verb else min(setting.force, limit)
    if previous in ("were", "been", "was") and verb.form == "past" and not setting.verb:
        is_put = verb.action in lex.TAKES_TO and words.at(index + 1) in lex.TOWARDS
        return Force.LIKELY if is_put and "new" in words.all[:_SUBJECT_LENGTH] else Force.NONE
    if previous not in lex.JOINERS or words.at(index + 1) in _NOT_COORDINATED:
        return Force.NONE  # not a verb, or a participle: ", added in"
    if setting.verb is None:
        introduced = words.at(0) in ("to", "in", "for", "as") and previous == ","
        imperative = verb.form == "base" and setting.heads_item and verb.action != "apply"
        return Force.LIKELY if introduced and (verb.form == "past" or imperative) else Force.NONE
    if verb.form != setting.verb.form:
        return Force.NONE
    if verb.form == "past" or not setting.embedded:
        return setting.force
    # ", and adds" returns to the main clause; a bare "and adds" may continue the subordinate one.
    resumes = previous == "and" and words.at(before - 1) == "," and verb.lemma in _PLAINLY_EDITS
    return min(setting.force, Force.LIKELY if resumes else Force.WEAK)
