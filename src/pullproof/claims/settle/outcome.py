"""What became of one thing that a statement says."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pullproof.claims.reading.tokens import Token
from pullproof.model.report import Evidence
from pullproof.model.rule import Rule
from pullproof.model.rules.description import CLAIM_STALE

# What was looked for in vain: a changed path, or text on an added or a removed line.
Sought = tuple[Literal["path", "added", "removed"], str]


class Met(Struct, frozen=True):
    """The change does this."""

    evidence: tuple[Evidence, ...]


class Open(Struct, frozen=True):
    """It was plainly claimed, and could be neither shown nor refuted."""

    note: str


class Fault(Struct, frozen=True, kw_only=True):
    """The change does not do this. Without `proven` it is a doubt, which only advises."""

    rule: Rule
    subject: str
    message: str
    fix: str
    token: Token | None = None
    evidence: tuple[Evidence, ...] = ()
    proven: bool = True
    scores: tuple[float, float] | None = None
    sought: Sought | None = None

    def already_true(self) -> "Fault":
        """The same fault, of a claim that the base had made true before the change began."""
        return replace(
            self,
            rule=CLAIM_STALE,
            message=f"{self.message}; the claim is stale, since the base has this already",
            fix="remove the claim from the description",
            sought=None,
        )


Outcome = Met | Open | Fault
