"""What one check hands to the pipeline."""

from msgspec import Struct

from pullproof.model.report import Claim, Finding, Truncation


class CheckResult(Struct, frozen=True, kw_only=True):
    findings: tuple[Finding, ...]
    gaps: tuple[Truncation, ...]  # no default: each check must say what it missed
    claims: tuple[Claim, ...] = ()
    sections: dict[str, object] = {}  # further fields of the report, by name
    skipped: str | None = None  # why there was nothing to check
    summary: str | None = None  # what was checked, in a few words for the closing line
