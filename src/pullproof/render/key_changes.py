"""The comparison of `key-changes`, for a person."""

from pullproof.model.key_changes import Comparison
from pullproof.model.text import count
from pullproof.render.terminal import inert, paint

_MOST_UNNAMED = 10


def render(comparison: Comparison, colour: bool) -> str:
    at = f" at {comparison.head[:8]}" if comparison.head else ""
    pull = f"#{comparison.number}: " if comparison.number else ""
    claims, files = (
        count(len(comparison.claims), "claim"),
        count(len(comparison.changed), "changed file"),
    )
    lines = [f"{pull}{claims} against {files}{at}", ""]
    for claim in comparison.unmet:
        lines.append(f"{paint('unmet:', 'red', colour)} {inert(claim.path)} is not in the diff")
        lines.append(f"  bullet {claim.bullet}: {inert(claim.preview)}")
    if not comparison.unmet:
        whole = " that is written in full" * bool(comparison.unresolved)
        lines.append(f"{paint('met:', 'green', colour)} every claimed path{whole} is in the diff")
    if unnamed := comparison.unnamed:
        these = count(len(unnamed), "file")
        lines += [
            "",
            f"{paint('unnamed:', 'yellow', colour)} no bullet reaches {these}",
        ]
        lines += [f"  {inert(path)}" for path in unnamed[:_MOST_UNNAMED]]
        if len(unnamed) > _MOST_UNNAMED:
            lines.append(f"  and {len(unnamed) - _MOST_UNNAMED} more")
    if comparison.unresolved:
        lines += [
            "",
            f"{paint('unresolved:', 'yellow', colour)} partial, and matching no changed file",
        ]
        lines += [
            f"  {inert(claim.path)} (bullet {claim.bullet})" for claim in comparison.unresolved
        ]
    return "\n".join(lines)
