"""A name said to be renamed, replaced or removed everywhere."""

from collections.abc import Iterator

from pullproof.claims.facts import Facts
from pullproof.claims.purpose import purpose_of
from pullproof.claims.reading import lexicon as lex
from pullproof.claims.reading.roles import Force
from pullproof.claims.reading.statements import Statement
from pullproof.claims.settle.files import is_path
from pullproof.claims.settle.names import is_distinctive, name_in
from pullproof.claims.settle.outcome import Fault
from pullproof.model.rules.description import CLAIM_PARTIAL
from pullproof.model.text import count

_EVERYWHERE = lex.words("everywhere codebase repo-wide project-wide globally")
_ALL_OF = lex.words("uses usages references calls occurrences instances")


def settle(statement: Statement, facts: Facts) -> Iterator[Fault]:
    words = {token.word for token in statement.tokens}
    sweeping = words & _EVERYWHERE or (
        words & {"all", "every"} and words & _ALL_OF and "in" not in words
    )
    if not sweeping or words & lex.words("except remaining but other most"):
        return
    for mention in statement.mentions[:1]:
        name = name_in(mention.text)
        goes = mention.verb in ("rename", "remove", "replace", "drop", "delete")
        if not (name and goes and mention.force >= Force.WEAK) or is_path(mention.text, facts):
            continue
        if not is_distinctive(name) or not facts.removed.find(name) or mention.role == "added":
            continue
        left = {
            p for p in facts.holders(name) if purpose_of(p) == "code" and p not in facts.by_path
        }
        if left:
            where = count(len(left), "unchanged source file")
            yield Fault(
                rule=CLAIM_PARTIAL,
                subject=name,
                message=f"`{name}` is said to go everywhere, but is still in {where}",
                fix="finish the change, or say which uses stay",
                token=mention.token,
                evidence=facts.sighting(name, "still here", left),
                proven=False,
            )
