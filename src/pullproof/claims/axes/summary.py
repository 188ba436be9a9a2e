"""Do the statements that could not be settled have anything to do with the diff?"""

from collections.abc import Iterator, Sequence

from pullproof.claims.audit import Settled
from pullproof.claims.facts import Facts, file_evidence
from pullproof.claims.paths import name_of, tidy
from pullproof.claims.reading.roles import Force
from pullproof.claims.reading.statements import TITLE, Statement
from pullproof.claims.settle.files import changed_by, is_path
from pullproof.claims.settle.names import name_in
from pullproof.claims.settle.outcome import Fault, Met
from pullproof.claims.vocabulary import terms
from pullproof.model.report import Evidence
from pullproof.model.rules.description import CLAIM_UNSUPPORTED

_FEWEST_TERMS = 2
_ENOUGH = 0.36  # about one honest description in twenty falls below this
_ON_TOPIC = ("changes", "other", "background")


def faults(settled: Sequence[Settled], facts: Facts) -> Iterator[tuple[Statement, Fault]]:
    body = [each for each in settled if each.statement.location != TITLE]
    if not body or not facts.subject.change.complete:
        return
    bullets = [each.statement for each in body if _is_missing(each, facts)]
    for statement in bullets:
        message = "nothing in the diff matches this bullet"
        sought = Evidence(note="none of its words is in a changed path or hunk")
        yield statement, _fault(statement.text[:80], message, (sought,))
    if bullets or any(each.faults for each in settled):
        return
    if note := _unrelated(settled, facts):
        message = "the description has little in common with the diff"
        evidence = (Evidence(note=note), *map(file_evidence, facts.files[:2]))
        first = next((s for s in body if s.statement.ceiling == Force.FIRM), body[0])
        yield first.statement, _fault("description", message, evidence)


def _is_missing(settled: Settled, facts: Facts) -> bool:
    statement = settled.statement
    listed = "summary-bullet" in statement.location or statement.section == "changes"
    if not (listed and statement.block.kind == "item" and statement.opens_block):
        return False
    if settled.faults or any(isinstance(outcome, Met) for outcome in settled.outcomes):
        return False
    if statement.ceiling < Force.FIRM or statement.block.depth > 1 or not statement.verbs:
        return False
    wanted = terms(statement.tokens)
    return len(wanted) >= _FEWEST_TERMS and wanted.isdisjoint(facts.vocabulary)


def _unrelated(settled: Sequence[Settled], facts: Facts) -> str | None:
    """Why the text as a whole seems to be about another change."""
    statements = [each.statement for each in settled if each.statement.block.ticked is None]
    mentions = [m for s in statements if s.section in _ON_TOPIC for m in s.mentions]
    if any(m.force and is_path(m.text, facts) and changed_by(m.text, facts) for m in mentions):
        return None
    names = {
        name_of(tidy(m.text)) if is_path(m.text, facts) else name_in(m.text) or m.text
        for m in mentions
    }
    title = terms(t for s in statements if s.location == TITLE for t in s.tokens)
    named, titled = sum(map(facts.is_near, names)), len(title & facts.vocabulary)
    if (2 * _share(named, len(names)) + _share(titled, len(title))) / 3 >= _ENOUGH:
        return None
    return (
        f"the diff holds {named} of the {len(names)} names and paths that it mentions, "
        f"and {titled} of the {len(title)} telling words of its title"
    )


def _share(part: int, whole: int) -> float:
    """Drawn towards a half, since a few words tell little either way."""
    return (part + 0.5) / (whole + 1)


def _fault(subject: str, message: str, evidence: tuple[Evidence, ...]) -> Fault:
    return Fault(
        rule=CLAIM_UNSUPPORTED,
        subject=subject,
        message=message,
        fix="check that this was written for this change, and that all of it was pushed",
        evidence=evidence,
        proven=False,
    )
