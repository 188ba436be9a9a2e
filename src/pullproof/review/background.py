"""The text that opens every question to a reviewer or an auditor."""

from collections.abc import Iterable, Sequence

from pullproof.model.change import Change
from pullproof.model.report import Finding, Report
from pullproof.model.review import Digest, Sourced
from pullproof.review.asking import as_data
from pullproof.review.briefing import Briefing

_EDITED = (
    "An earlier round reviewed this same commit. The description has changed since, and the "
    "code has not. Judge by the description as it is now."
)


def background(
    digest: Digest, report: Report, change: Change, briefing: Briefing, prompt_room: int
) -> str:
    share = min(prompt_room // 8, 4000)  # characters for the lesser parts
    settled = (f"- {_place(f)}: {f.message}" for f in report.findings if f.merge_class)
    failed = (f"- {run.name}: {run.description}" for run in briefing.failed_runs)
    earlier = (line for text in briefing.earlier[::-1] for line in text.splitlines())
    changed = (f"{file.path} ({file.status})" for file in change.files)
    parts = {
        "Digest": _spelt_out(digest, share * 3),
        "Already reported by tools": _within(settled, share),
        "Your earlier reviews, latest first": _within(earlier, share),
        "Failed checks": _within(failed, share // 2),
        "All changed files": _within(changed, share // 2),
    }
    return as_data(parts) + f"\n\n{_EDITED}" * briefing.description_edited


def _place(finding: Finding) -> str:
    if finding.path and finding.line:
        return f"{finding.path}:{finding.line}"
    return finding.path or finding.source or "the change"


def _spelt_out(digest: Digest, room: int) -> str:
    """Each field gets a share of `room` characters."""
    fields: dict[str, Sequence[Sourced] | str] = {
        "Goal": digest.goal if isinstance(digest.goal, str) else [digest.goal],
        "Promises": digest.promises,
        "Non-goals": digest.non_goals,
        "Operational profile": digest.operational_profile,
        "Rationale and guidelines": digest.rationale,
    }
    share = room // max(1, sum(not isinstance(entries, str) for entries in fields.values()) - 1)
    return "\n".join(
        f"{name}: unknown"
        if isinstance(entries, str)
        else f"{name}:\n" + _within((f"- [{e.source}] {e.text}" for e in entries), share)
        for name, entries in fields.items()
    )


def _within(lines: Iterable[str], room: int) -> str:
    text = "\n".join(lines)
    return text if len(text) <= room else text[:room] + " [cut]"
