"""How bad a finding is. Whether it stops a merge is a separate matter: its merge class."""

from typing import Literal

Severity = Literal["info", "low", "medium", "high", "critical"]
MergeClass = Literal["blocking", "non_blocking", "out_of_scope_follow_up", "disputed"]

SEVERITIES: tuple[Severity, ...] = ("info", "low", "medium", "high", "critical")
_FLOORS = (0.1, 0.4, 0.7, 0.9)
_TOLERANCE = 1e-9  # (0.7 + 0.1) / 2 is just under 0.4 in binary


def overall(likelihood: float, impact: float) -> float:
    return (likelihood + impact) / 2


def band(likelihood: float, impact: float) -> Severity:
    score = overall(likelihood, impact) + _TOLERANCE
    return SEVERITIES[sum(score >= floor for floor in _FLOORS)]


# A defect under one of these is put to a person even when the change did not cause it.
GRAVE_GATES = frozenset({"G-FUNDS", "G-SECRET", "G-CRYPTO", "G-DATA"})
