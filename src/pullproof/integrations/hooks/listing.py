"""Findings as a short list for an agent."""

from collections.abc import Sequence

from pullproof.model.report import Finding
from pullproof.model.secrets import mask
from pullproof.render.diagnostic import place
from pullproof.render.terminal import inert

_MAX_FINDINGS = 10
_MAX_LINE = 400


def listing(findings: Sequence[Finding]) -> str:
    """Quotes no source line, because some agents take the list as their user's own words."""
    lines = [_line(finding) for finding in findings[:_MAX_FINDINGS]]
    if more := len(findings) - len(lines):
        lines.append(f"- and {more} more; `pullproof check` lists them all")
    return "\n".join(lines)


def _line(finding: Finding) -> str:
    fix = f"; {finding.fix}" if finding.fix else ""
    text = inert(mask(f"{place(finding) or 'description'}: {finding.message}{fix}"))
    return f"- {text[:_MAX_LINE]} [{finding.rule}]"
