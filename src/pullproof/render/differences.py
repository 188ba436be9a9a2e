"""The table of calls whose outcome changes, as every format words it."""

from typing import NamedTuple

from pullproof.model.behaviour import Difference, most_telling
from pullproof.model.brief import BriefItem
from pullproof.model.report import Report

_REMARKS = {
    "behaviour-differs": "contradicts the description",
    "call-now-crashes": "now crashes",
    "unmentioned-difference": "not mentioned or tested",
}


class Row(NamedTuple):
    difference: Difference
    before: str
    after: str
    remark: str


def rows(report: Report, longest: int, everything: bool = False) -> list[Row]:
    """The most telling differences, with each outcome cut to `longest` characters."""
    found = report.differences or ()
    shown = found if everything else most_telling(found)
    return [Row(each, *_outcomes(each, longest), _remark(each, report)) for each in shown]


def rest_of_brief(report: Report) -> list[BriefItem]:
    """The brief without the facts that the table shows."""
    in_table = {each.sentence for each in report.differences or ()}
    return [item for item in report.brief if item.text not in in_table]


def _remark(difference: Difference, report: Report) -> str:
    about = (f for f in report.findings if f.message.startswith(difference.sentence))
    return next((_REMARKS.get(finding.rule, "") for finding in about), "")


def _outcomes(difference: Difference, longest: int) -> tuple[str, str]:
    """Both are cut alike, so that the place where they part stays in sight."""
    before, after = difference.before, difference.after
    if max(len(before), len(after)) <= longest:
        return before, after
    pairs = enumerate(zip(before, after, strict=False))
    parting = next((at for at, (old, new) in pairs if old != new), min(len(before), len(after)))
    start = parting - longest // 3 if parting > longest * 2 // 3 else 0
    return _cut(before, start, longest), _cut(after, start, longest)


def _cut(text: str, start: int, longest: int) -> str:
    rest = f"…{text[start:]}" if start else text
    return rest if len(rest) <= longest else f"{rest[: longest - 1]}…"
