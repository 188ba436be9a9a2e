"""How bad a finding would be. Whether it stops a merge is a separate matter: its level."""

from typing import Literal

from msgspec import Struct

Severity = Literal["info", "low", "medium", "high", "critical"]

SEVERITIES: tuple[Severity, ...] = ("info", "low", "medium", "high", "critical")
_FLOORS = (0.1, 0.4, 0.7, 0.9)  # of each severity after the first
_TOLERANCE = 1e-9  # (0.7 + 0.1) / 2 is just under 0.4 in binary

# A defect under one of these is put to a person even when the change did not cause it.
GRAVE_GATES = frozenset({"G-FUNDS", "G-SECRET", "G-CRYPTO", "G-DATA"})


class Scores(Struct, frozen=True):
    """How likely the harm is, how great, and how closely it concerns the change. Each is 0 to 1."""

    likelihood: float
    impact: float
    relevance: float = 1.0

    @property
    def overall(self) -> float:
        return (self.likelihood + self.impact) / 2

    @property
    def severity(self) -> Severity:
        floors_reached = sum(self.overall + _TOLERANCE >= floor for floor in _FLOORS)
        return SEVERITIES[floors_reached]
