"""A report's findings and gaps, one entry for each cause."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pullproof.model.report import Finding, Gap, Report
from pullproof.model.text import count

# The brief says what the notes of these rules do, and in fewer words.
_IN_THE_BRIEF = ("undocumented-change", "expectation-rewritten", "api-breaking", "api-unclosed")
# Notes of these rules come with many sound changes, and are seldom acted on.
_SELDOM_USEFUL = (
    "call-tree-cut",
    "caller-left-behind",
    "possible-caller",
    "missing-cochange",
    "title-off-target",
)
_PATHS_SHOWN = 3


class Cause(NamedTuple):
    first: Finding
    rest: Sequence[Finding]

    def detail(self, other: Finding) -> str:
        """What one of the rest says that the first does not."""
        if other.message == self.first.message:
            return ""
        (ours, _, _), (theirs, _, why) = (f.message.partition(": ") for f in (self.first, other))
        return why if ours == theirs else other.message


def causes(report: Report) -> list[Cause]:
    """Worst first. Where the first of a cause was waived afterwards, the next stands for it."""
    groups: dict[object, list[Finding]] = defaultdict(list)
    for number, finding in enumerate(report.findings):
        key = None if finding.waived else finding.cause or finding.id
        groups[key or number].append(finding)
    return [Cause(first, rest) for first, *rest in groups.values()]


def is_worth_a_line(note: Finding, report: Report) -> bool:
    if note.waived:
        return True
    return note.rule not in _SELDOM_USEFUL and not (report.brief and note.rule in _IN_THE_BRIEF)


def gap_line(gap: Gap) -> str:
    is_named = not gap.path or gap.path in gap.message
    return gap.message if is_named else f"{gap.path}: {gap.message}"


def gap_lines(report: Report) -> list[str]:
    """One for each reason."""
    by_reason: dict[str, list[Gap]] = defaultdict(list)
    for gap in report.gaps:
        by_reason[gap.reason].append(gap)
    lines: list[str] = []
    for first, *rest in by_reason.values():
        paths = list(dict.fromkeys(g.path for g in rest if g.path and g.path != first.path))
        if not all(gap.path for gap in rest):
            lines += map(gap_line, (first, *rest))  # nothing shorter tells them apart
        elif rest:
            shown = ", ".join(paths[:_PATHS_SHOWN]) + (", ..." if paths[_PATHS_SHOWN:] else "")
            where = f", in {shown}" if shown else ""
            lines.append(
                f"{gap_line(first)}; and {count(len(rest), 'more', 'more')} like it{where}"
            )
        else:
            lines.append(gap_line(first))
    return lines
