"""Weighs each mention by its neighbours, now that we know which of them are changed paths."""

from collections import defaultdict
from collections.abc import Sequence

from pullproof.claims.facts import Facts
from pullproof.claims.purpose import may_be_test
from pullproof.claims.reading import lexicon as lex
from pullproof.claims.reading.grammar import announcement
from pullproof.claims.reading.lexicon import VERBS
from pullproof.claims.reading.roles import Force, Mention
from pullproof.claims.reading.statements import Statement
from pullproof.claims.settle.files import changed_by, is_path
from pullproof.model.patterns import regex

_COVERING = regex(r"cover\w*|un(?:tested|covered)|exercis\w+")
_NUMBER = regex(r"#\d+|https?://\S+/(?:pulls?|merge_requests)/\d+")
_LEAD = 20
_STAYING = lex.UNTOUCHED | lex.words("kept keep left no not already still remains stays")


def weigh(statements: Sequence[Statement], facts: Facts) -> None:
    siblings: dict[tuple[int, int], list[Statement]] = defaultdict(list)
    for statement in statements:
        if _labels(statement, facts):
            siblings[id(statement.parent), statement.block.depth].append(statement)
        _weigh_name_labels(statement, facts)
    for group in siblings.values():
        _weigh_labels(group, facts)
    _weigh_citations(statements)
    inside: set[int] = set()  # the starts of the blocks that are about one file
    for statement in statements:
        parent = statement.parent
        if parent and parent.block.start in inside:
            inside.add(statement.block.start)
        if _weigh_contents(statement, facts, statement.block.start in inside):
            inside.add(statement.block.start)


def _weigh_citations(statements: Sequence[Statement]) -> None:
    """Items that each end in another number list other changes: a release, a stack, a backport."""
    lists: dict[int, list[tuple[Statement, str]]] = defaultdict(list)
    for statement in statements:
        if statement.block.kind == "item" and (number := _cited(statement)):
            lists[id(statement.parent)].append((statement, number))
    for items in lists.values():
        if len({number for _, number in items}) > 1:
            for statement, _ in items:
                statement.limit(min(statement.ceiling, Force.WEAK))


def _cited(statement: Statement) -> str | None:
    tail = [token for token in statement.tokens[-4:] if token.kind != "mark"][-2:]
    is_issue = len(tail) < 2 or tail[0].word.startswith(("fix", "clos", "resolv", "issue"))
    return None if is_issue or not _NUMBER.fullmatch(tail[1].text) else tail[1].text


def _labels(statement: Statement, facts: Facts) -> list[Mention]:
    return [m for m in statement.mentions if m.role == "label" and is_path(m.text, facts)]


def _weigh_labels(group: Sequence[Statement], facts: Facts) -> None:
    """A list of paths claims them if it says that it lists changes, or if most of it does."""
    labels = [(statement, label) for statement in group for label in _labels(statement, facts)]
    met = sum(bool(changed_by(label.text, facts)) for _, label in labels)
    mostly_changed = met > 0 and met >= len(labels) - met
    for statement, label in labels:
        if statement.ceiling == Force.NONE:
            continue
        words = {token.word for token in statement.tokens}
        if _stays(statement) or _is_under_test(statement, label, facts):
            label.force = Force.WEAK
            continue
        verb = statement.verbs[0][0] if statement.verbs else None
        says_so = (verb and verb.form != "third") or bool(words & {"now", "new"})
        announced = _announces_changes(statement)
        # Several paths, none changed and none with a verb, are a list of something else.
        is_other_list = not met and not verb and (len(labels) > 1 or _describes(statement.parent))
        if is_other_list and not _lists_edits(statement.parent):
            label.force = Force.WEAK
        elif statement.ceiling < Force.FIRM:
            label.force = Force.LIKELY if mostly_changed and met > 1 else Force.WEAK
        elif label.force == Force.WEAK:
            label.force = Force.LIKELY if mostly_changed or announced else Force.WEAK
        elif says_so or (mostly_changed and announced) or met >= 0.75 * len(labels):
            label.force = Force.FIRM
        else:
            label.force = Force.LIKELY if mostly_changed or announced else Force.WEAK


def _weigh_name_labels(statement: Statement, facts: Facts) -> None:
    """The names in a list headed "New" or "Adds these:" are said to be added."""
    parent = statement.parent
    if parent is None or statement.ceiling < Force.FIRM or parent.mentions:
        return
    verb = (
        parent.verbs[-1][0] if parent.verbs else announcement([t.word for t in parent.tokens[:2]])
    )
    leads_in = parent.tokens[-1].word == ":" or parent.block.kind == "heading"
    if verb and verb.action == "add" and leads_in:
        for mention in statement.mentions:
            if mention.role == "label" and not is_path(mention.text, facts):
                mention.role, mention.force, mention.verb = "added", Force.LIKELY, verb.lemma


def _is_under_test(statement: Statement, label: Mention, facts: Facts) -> bool:
    """In an account of new tests, a label can name the code that they cover."""
    if may_be_test(label.text) or facts.having("code") or not facts.having("test"):
        return False
    lead = statement.parent.tokens[-_LEAD:] if statement.parent else ()
    title = facts.subject.description.title if facts.subject.description else ""
    words = [token.word for token in (*lead, *statement.tokens[:_LEAD])]
    return any(map(_COVERING.fullmatch, (*words, *title[:200].lower().split())))


def _stays(statement: Statement) -> bool:
    """Whether what follows a label begins by saying that nothing was done."""
    words = [token.word for token in statement.tokens if token.kind == "word"]
    return not _STAYING.isdisjoint(words[:3]) or not lex.UNTOUCHED.isdisjoint(words[-1:])


def _describes(lead: Statement | None) -> bool:
    """Whether a lead-in says how things are: "The search order is:"."""
    if lead is None or lead.verbs or lead.block.kind == "heading":
        return False
    return any(token.word in ("is", "are") for token in lead.tokens[-_LEAD:])


def _lists_edits(lead: Statement | None) -> bool:
    """Whether the heading or lead-in itself says that changes follow."""
    words = [token.word for token in lead.tokens[-_LEAD:]] if lead else []
    return "new" in words or any(word in VERBS and VERBS[word].action != "apply" for word in words)


def _announces_changes(statement: Statement) -> bool:
    parent = statement.parent
    if parent is None and statement.block.kind == "item":
        return True
    if parent is None or parent.block.kind == "heading":
        return statement.section in ("changes", "tests")
    return any(t.word in VERBS and VERBS[t.word].action != "apply" for t in parent.tokens[:3])


def _weigh_contents(statement: Statement, facts: Facts, inside: bool) -> bool:
    """Paths in the account of one file are that file's business. True if one is the topic."""
    settled: set[int] = set()  # clauses whose place is known
    previous: Mention | None = None
    last_place = {
        m.clause: m.token.start
        for m in statement.mentions
        if m.role == "place"
        and not m.placed
        and is_path(m.text, facts)
        and changed_by(m.text, facts)
    }
    topic = inside
    for mention in statement.mentions:
        if not is_path(mention.text, facts):
            continue
        listed = previous and (previous.clause, previous.role) == (mention.clause, mention.role)
        if mention.role == "label":
            topic = True
        elif mention.placed and last_place.get(mention.clause, 0) > mention.token.start:
            moves = mention.verb in VERBS and VERBS[mention.verb].action in ("move", "extract")
            mention.force = mention.force if moves and mention.role == "place" else Force.WEAK
        elif (topic and mention.role != "untouched") or (mention.clause in settled and not listed):
            mention.force = min(mention.force, Force.LIKELY if inside else Force.WEAK)
        if mention.role in ("changed", "added", "place") and changed_by(mention.text, facts):
            settled.add(mention.clause)
        previous = mention
    return topic
