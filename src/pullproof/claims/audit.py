"""Settles every statement of a description."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from pullproof.claims.facts import Facts
from pullproof.claims.paths import name_of, tidy
from pullproof.claims.reading.assertions import assertions
from pullproof.claims.reading.roles import Force, Mention
from pullproof.claims.reading.statements import Statement
from pullproof.claims.reading.transitions import dependency_claims, transitions
from pullproof.claims.settle import (
    compatibility,
    context,
    dependencies,
    everywhere,
    files,
    kinds,
    names,
    values,
)
from pullproof.claims.settle.outcome import Fault, Met, Outcome
from pullproof.claims.settle.stale import Past
from pullproof.model.report import ClaimStatus


class Settled(Struct):
    statement: Statement
    outcomes: list[Outcome]

    @property
    def faults(self) -> list[Fault]:
        return [outcome for outcome in self.outcomes if isinstance(outcome, Fault)]

    @property
    def status(self) -> ClaimStatus:
        if any(fault.proven for fault in self.faults):
            return "contradicted"
        met = self.outcomes and all(isinstance(outcome, Met) for outcome in self.outcomes)
        return "verified" if met else "unverified"


def settle_all(statements: Sequence[Statement], facts: Facts) -> list[Settled]:
    context.weigh(statements, facts)
    mentions = [m for s in statements for m in s.mentions if m.force >= Force.LIKELY]
    wanted = {
        name_of(tidy(m.text)) if files.is_path(m.text, facts) else names.name_in(m.text)
        for m in mentions
    }
    facts.expect({name for name in wanted if name})
    settler = _Settler(facts)
    return [Settled(statement, settler.settle(statement)) for statement in statements]


class _Settler:
    """Hands each claim to the module for its kind. One that is repeated is settled only once."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._past = Past(facts)
        self._known: dict[object, list[Outcome]] = {}

    def settle(self, statement: Statement) -> list[Outcome]:
        done: set[int] = set()  # tokens that a more exact kind of claim has settled
        outcomes = list(self._exact(statement, done)) if statement.ceiling == Force.FIRM else []
        for mention in statement.mentions:
            if mention.force and mention.token.start not in done:
                outcomes += self._once(mention.gist, self._mention(mention))
        named = frozenset(mention.text for mention in statement.mentions)
        for each in assertions(statement):
            key = each.kind, each.firm, each.boilerplate, each.kind == "callers" and named
            if each.kind in ("compatible", "callers"):
                outcomes += self._once(key, compatibility.settle(each, statement, self._facts))
            else:
                outcomes += self._once(key, kinds.settle(each, self._facts))
        return outcomes

    def _once(self, key: object, outcomes: Iterator[Outcome]) -> list[Outcome]:
        if key not in self._known:
            self._known[key] = [self._dated(outcome) for outcome in outcomes]
        return self._known[key]

    def _dated(self, outcome: Outcome) -> Outcome:
        return self._past.explain(outcome) if isinstance(outcome, Fault) else outcome

    def _exact(self, statement: Statement, done: set[int]) -> Iterator[Outcome]:
        for claim in dependency_claims(statement):
            if outcome := dependencies.settle(claim, self._facts):
                done.update(token.start for token in (claim.name, claim.version) if token)
                yield outcome
        yield from everywhere.settle(statement, self._facts)
        for transition in transitions(statement):
            if transition.new.start not in done:
                yield self._dated(values.settle(transition, self._facts))

    def _mention(self, mention: Mention) -> Iterator[Outcome]:
        kind = files if files.is_path(mention.text, self._facts) else names
        yield from kind.settle(mention, self._facts)
        if mention.unused and mention.force > Force.WEAK:
            yield from compatibility.settle_unused(mention, self._facts)
