"""A value changed "from X to Y"."""

import re

from pullproof.claims.facts import Facts
from pullproof.claims.lines import Hit, Lines
from pullproof.claims.purpose import purpose_of
from pullproof.claims.reading.tokens import Token
from pullproof.claims.reading.transitions import Transition
from pullproof.claims.settle.names import name_in
from pullproof.claims.settle.outcome import Fault, Met, Open, Outcome
from pullproof.model.patterns import regex
from pullproof.model.report import Evidence
from pullproof.model.rules.description import CLAIM_VALUE_UNMET

_QUANTITY = regex(r"v?(\d[\d.]*)(?:%|[a-zA-Z]{1,3})?")
_MOST_FILES = 20
_ONE_VALUE = regex(r"[\w.+-]+")


def settle(transition: Transition, facts: Facts) -> Outcome:
    new = _value(transition.new)
    name = name_in(transition.subject.text) if transition.subject else None
    come = _holding(facts.added, new, name)
    if transition.old is None:
        # The units may differ, so another number is no proof.
        return (
            Met((come[0].evidence(f"is now {new}"),)) if come else Open(f"no added line has {new}")
        )
    old = _value(transition.old)
    arrived = {hit.path: hit for hit in reversed(come)}
    for before in _holding(facts.removed, old, name):
        if after := arrived.get(before.path):
            return Met((before.evidence(f"was {old}"), after.evidence(f"is now {new}")))
    evidence = _otherwise(old, new, name, facts) or _left_as_it_was(old, new, name, facts)
    if not (evidence and facts.subject.change.complete):
        return Open(f"no changed lines go from {old} to {new}")
    what = f"`{name}`" if name else "a value"
    return Fault(
        rule=CLAIM_VALUE_UNMET,
        subject=name or new,
        message=f"the description says {what} goes from {old} to {new}, but it does not",
        fix="correct the value, in the code or in the description",
        token=transition.new,
        evidence=evidence,
        sought=("added", new),
    )


def _left_as_it_was(old: str, new: str, name: str | None, facts: Facts) -> tuple[Evidence, ...]:
    """A line that still gives the name its old value, when no changed line gives the new one."""
    if not name or facts.echoes(name) or facts.added.find(new):
        return ()
    holders = sorted(p for p in facts.holders(name) if purpose_of(p) in ("code", "config"))
    lines = Lines.of_files(facts.subject.head.read_many(holders[:_MOST_FILES]))
    return tuple(hit.evidence(f"is still {old}") for hit in _holding(lines, old, name)[:1])


def _value(token: Token) -> str:
    quantity = _QUANTITY.fullmatch(token.text)
    return quantity[1] if quantity else token.text


def _holding(lines: Lines, value: str, name: str | None) -> list[Hit]:
    """The lines with `value`: those that also hold `name`, if any line does."""
    hits = (lines.find(name) if name else []) or [*lines.find(value), *lines.find(f"v{value}")]
    whole = re.compile(rf"(?<![\d.]){re.escape(value)}(?!\.?\d)", re.IGNORECASE)
    marked = ((hit, whole.search(hit.text)) for hit in hits)
    return [
        Hit(hit.path, hit.line, hit.text, *found.span(), hit.side) for hit, found in marked if found
    ]


def _otherwise(old: str, new: str, name: str | None, facts: Facts) -> tuple[Evidence, ...]:
    """Proof that the value went another way: one line, rewritten in that value alone."""
    if not (_ONE_VALUE.fullmatch(old) and _ONE_VALUE.fullmatch(new)):
        return ()
    if name and not _holding(facts.added, new, name):
        for before in _holding(facts.removed, new, name)[:1]:
            for after in _holding(facts.added, old, name)[:1]:
                return before.evidence(f"was {new}"), after.evidence(f"is now {old}")
    for before in _holding(facts.removed, old, name)[:20]:
        lead, tail = before.text[: before.start], before.text[before.end :]
        named = bool(name and name in lead)
        if len(lead.strip()) < 3 or (not named and (name or facts.added.find(new))):
            continue
        for after in facts.added.find(lead.strip()):
            now = after.text.removeprefix(lead).removesuffix(tail)
            if after.path == before.path and _ONE_VALUE.fullmatch(now) and _differs(now, old, new):
                marked = Hit(after.path, after.line, after.text, len(lead), len(lead + now), "head")
                return before.evidence(f"was {old}"), marked.evidence(f"is now {now}")
    return ()


def _differs(now: str, old: str, new: str) -> bool:
    """Like is compared with like: `1.2` may be short for `1.2.0`, and a name may hold a number."""
    alike = now[0].isdigit() == new[0].isdigit()
    return (
        alike
        and now != old
        and not now.replace("_", "").lower().startswith(f"{new.lower()}.")
        and (now.replace("_", "").lower() != new.replace("_", "").lower())
    )
