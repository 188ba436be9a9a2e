"""Files that usually change together, exactly as they are written in JSON."""

from typing import Literal

from msgspec import Struct


class Pair(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`file_b` was in `co_changes` of the `denominator` commits that speak for `file_a`."""

    file_a: str
    file_b: str
    co_changes: int
    total_changes_a: int
    total_changes_b: int
    confidence: float
    denominator: int
    score: float
    evidence: Literal["blame", "history"] = "blame"


class MissingCochange(Struct, frozen=True):
    """`file` usually changes with `expected_with`, and this time did not."""

    file: str
    expected_with: str
    confidence: float
