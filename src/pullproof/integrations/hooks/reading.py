"""Reads an agent's last message for what it says of its work on this tree.

Unlike a description, a message also answers questions, and tells of work done elsewhere.
"""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pullproof.claims.document.sentences import Sentence
from pullproof.claims.types import (
    Added,
    Claim,
    Listed,
    Modality,
    Passes,
    Removed,
    Statement,
    Work,
)
from pullproof.model.patterns import regex
from pullproof.model.words import words

_LISTS = ("list", "table", "heading")
_OPERATION = regex(
    r"\b(?:restart|reboot|reload|relaunch|(?:re|un)?install|kill|stopp|start|clear|flush|purg|prun"
    r"|rebuild|redeploy|re-?runn|export|resett|renew|rotat|free|chmod|logg)(?:ed|ing)\b"
    r"|\b(?:rebuilt|re-?ran|reset|no (?:code|file|source) changes?"
    r"|nothing in the (?:repo|code)\w*)\b"
    # Any means but an edit: "by pulling main", "with `git config x`".
    r"|\bby (?!add|chang|edit|remov|replac|rewrit|mak|mov|renam|us|check|guard|handl|return|wrap)"
    r"[\w-]+ing\b|\b(?:with|using|via) `[\w.-]+ [^`]+`"
)
_OUTSIDE_THE_TREE = regex(
    r"\b(?:to|in|into|from|on|inside) (?:the|your|my|this|our) (?:[\w'-]+ ){0,2}"
    r"`?(?:\.?venv|virtualenv|env|environment|path|shell|profile|session|system|machine|container"
    r"|database|db|cluster|dashboard|console|crontab|keychain|ticket|wiki|home \w+"
    r"|(?:github|gitlab|project|account|editor|ide|user) (?:settings|secrets)|vault|browser|bucket)"
    r"(?! (?:module|class|file|layer|code|schema|helper|handler|model|tests?)\b)\b"
    r"|\b(?:globally|system-wide|(?:on|in) (?:staging|production)|outside (?:of )?the repo\w*)\b"
    r"|\bas (?:an?|the) (?:\w+ )?(?:remote|secret|label|reviewer|collaborator|assignee)\b"
)
_TAKES_BACK = regex(
    r"\b(?:removed|deleted|dropped|reverted|cleaned up|took out|undid)\b.*"
    r"\b(?:i(?: had|'d)? (?:added|created|wrote|made|put|left|introduced|used)"
    r"|my|earlier|temporary|scratch|throwaway)\b"
    r"|\b(?:took|removed|deleted|reverted|backed|cleaned) (?:it|them|that)\b"
)
_OTHER_CHANGE = regex(
    r"\b(?:pr|mr|pull request|merge request) [#!]?\d+|^#\d+|\bin #\d+|/pull/\d+"
    r"|\bcommit [0-9a-f]{7,40}\b|\bthe author\b"
    r"|\b(?:that|other|another|their|his|her|previous|upstream|sibling|separate|\w+'s) (?:\w+ )?"
    r"(?:pr|mr|pull request|commit|branch|repo|repository|worktree|release)\b"
)
_OWN_CHANGE = regex(r"\b(?:opened|created|pushed|committed|submitted|is (?:up|open|ready))\b")
_BACK_TO_OWN = regex(r"^(?:\w+ (?:, )?)?i(?:'ve)?\b|\b(?:this|my|our) branch\b")
_DONE = regex(r"^(?:all )?(?:done|finished|completed?)\b|\b(?:is|are) (?:done|complete|in place)\b")
_NOT_YET = regex(
    r"\b(?:need\w*|requir\w+|suggest\w*|recommend\w*|affect\w*|relevant|involved|possible|i'd|i'll"
    r"|to \w+ :$|read\b|reviewed|looked|inspected|recent\w*|propos\w+|plan\w*"
    r"|(?:in|since) (?:version |release )?v?\d)"
)
_CONDITIONS = words("whether once until when ensure sure assuming")
_TICK = regex(r"(?m)^([ \t]{0,8})(?:[-*•] )?[✅✓✔☑]\ufe0f? *")
_TICKED_COMMAND = regex(r"(?m)(?<=[✅✓✔☑])\ufe0f? *`[^`\n]+`(?= *$)")


def as_markdown(message: str) -> str:
    """Writes ticked lines as list items. A command that has only a tick is said to pass."""
    return _TICK.sub(r"\1- ", _TICKED_COMMAND.sub(r"\g<0> passes", message))


def reread(statements: Sequence[Statement]) -> list[Statement]:
    """Sets aside what is not about the agent's edits, and takes in its list of changed files."""
    own = list(_without_other_work(_without_undone_additions(statements)))
    reports_work = any(map(_reports_work, own))
    return [_with_listed_files(statement, reports_work) for statement in own]


def _without_other_work(statements: Sequence[Statement]) -> Iterator[Statement]:
    has_operation = any(_OPERATION.search(_text(each.sentence)) for each in statements)
    is_of_others = False
    for statement in statements:
        text = _text(statement.sentence)
        is_of_others = _tells_of_another_change(text, is_of_others)
        if is_of_others:
            yield _set_aside(statement, "release")
        elif _TAKES_BACK.search(text):
            yield _set_aside(statement, "undone")
        else:
            kept = (c for c in statement.claims if _is_of_the_tree(c, statement, has_operation))
            yield replace(statement, claims=tuple(kept))


def _is_of_the_tree(claim: Claim, statement: Statement, has_operation: bool) -> bool:
    if isinstance(claim, Passes):
        return _is_a_result(claim, statement)
    if has_operation and isinstance(claim, Work):  # a fix may have needed no edit
        return False
    return not _OUTSIDE_THE_TREE.search(_text(statement.sentence))


def _without_undone_additions(statements: Sequence[Statement]) -> list[Statement]:
    """What one sentence adds and a later one removes is not in the tree."""
    removed_later: set[str] = set()
    result = []
    for statement in reversed(statements):
        claims = statement.claims
        kept = (c for c in claims if not (isinstance(c, Added) and c.target.text in removed_later))
        result.append(replace(statement, claims=tuple(kept)))
        removed_later.update(claim.target.text for claim in claims if isinstance(claim, Removed))
    return result[::-1]


def _is_a_result(claim: Passes, statement: Statement) -> bool:
    """Unlike "once the tests pass" or "whether all tests pass"."""
    end = claim.span[1] if claim.span else 0
    clause: list[str] = []
    for token in statement.sentence.tokens:
        if token.end <= end:
            clause = [] if token.word in (",", ";") and token.end < end else [*clause, token.word]
    return _CONDITIONS.isdisjoint(clause)


def _tells_of_another_change(text: str, did_before: bool) -> bool:
    """An account of another pull request goes on until the agent speaks of itself again."""
    if _OTHER_CHANGE.search(text):
        return not _OWN_CHANGE.search(text)
    return did_before and not _BACK_TO_OWN.search(text)


def _set_aside(statement: Statement, modality: Modality) -> Statement:
    claims = tuple(replace(claim, modality=modality) for claim in statement.claims)
    return Statement(statement.sentence, modality, claims)


def _reports_work(statement: Statement) -> bool:
    if statement.modality != "asserted":
        return False
    has_work = any(isinstance(c, Work) and c.modality == "asserted" for c in statement.claims)
    return has_work or bool(_DONE.search(_text(statement.sentence)))


def _with_listed_files(statement: Statement, reports_work: bool) -> Statement:
    """An answer lists files too, so a list counts only in a report, or if it is one of changes."""
    lead = statement.sentence.parent
    if statement.modality != "asserted" or (lead and _NOT_YET.search(_text(lead))):
        return statement

    def counts(claim: Claim) -> bool:
        is_of_changes = not isinstance(claim, Listed) or claim.lead == "changes"
        return claim.pattern in _LISTS and (reports_work or is_of_changes)

    claims = (replace(c, modality="asserted") if counts(c) else c for c in statement.claims)
    return replace(statement, claims=tuple(claims))


def _text(sentence: Sentence) -> str:
    return " ".join(
        f"`{token.text}`" if token.kind == "code" else token.text.lower()
        for token in sentence.tokens
    )
