"""Settles every statement of a description."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from pullproof.claims.facts import Facts
from pullproof.claims.paths import name_of, tidy
from pullproof.claims.reading.assertions import assertions
from pullproof.claims.reading.roles import Force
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
    past = Past(facts)
    return [
        Settled(s, [past.explain(o) if isinstance(o, Fault) else o for o in _settle(s, facts)])
        for s in statements
    ]


def _settle(statement: Statement, facts: Facts) -> Iterator[Outcome]:
    done: set[int] = set()  # tokens that a more exact kind of claim has settled
    if statement.ceiling == Force.FIRM:
        for claim in dependency_claims(statement):
            if outcome := dependencies.settle(claim, facts):
                done.update(token.start for token in (claim.name, claim.version) if token)
                yield outcome
        yield from everywhere.settle(statement, facts)
        for transition in transitions(statement):
            if transition.new.start not in done:
                yield values.settle(transition, facts)
    for mention in statement.mentions:
        if mention.force and mention.token.start not in done:
            kind = files if files.is_path(mention.text, facts) else names
            yield from kind.settle(mention, facts)
            if mention.unused and mention.force > Force.WEAK:
                yield from compatibility.settle_unused(mention, facts)
    for assertion in assertions(statement):
        if assertion.kind in ("compatible", "callers"):
            yield from compatibility.settle(assertion, statement, facts)
        else:
            yield from kinds.settle(assertion, facts)
