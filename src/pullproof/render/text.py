"""The report for a person: the verdict, findings worst first, the brief, and what was checked."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pullproof.model.brief import LABELS
from pullproof.model.probe import Reproduction
from pullproof.model.report import CheckStatus, Report
from pullproof.model.text import count
from pullproof.render import differences
from pullproof.render.causes import Cause, causes, gap_line, gap_lines, is_worth_a_line
from pullproof.render.diagnostic import diagnostic, header, place
from pullproof.render.probes import code_lines
from pullproof.render.promises import left_for_reviewer, state_of
from pullproof.render.terminal import inert, paint, width
from pullproof.render.view import View
from pullproof.render.words import reason, verdict_word

_MAX_WARNINGS = 10
_MAX_WARNINGS_PER_RULE = 4
_MAX_LINES = 5  # of notes, and of gaps
_LONGEST_CALL = 44
_LONGEST_OUTCOME = 36
_STYLES = {"pass": "green", "needs_review": "yellow", "fail": "red", "error": "red"}


def render(report: Report, view: View) -> str:
    found, colour = causes(report), view.colour
    full = found if view.everything else _worth_reading(found)
    minor = [] if view.everything else _worth_a_line(found, report)
    hidden = len(found) - len(full) - len(minor)
    verdict = paint(verdict_word(report), _STYLES[report.verdict], colour)
    paragraphs = [
        [f"{verdict}: {inert(reason(report))}"],
        *(diagnostic(cause, colour, view.everything) for cause in full),
        [_one_line(cause, colour) for cause in minor],
        _differences(report, view),
        _aligned(list(_brief(report)), colour),
        *_examples(report, view),
        _promises(report, view),
        _gaps(report, view),
        _aligned([*_checks(report, view), *_closing(report, hidden, verdict)], colour),
    ]
    if first := next((cause.first for cause in full if cause.first.blocks), None):
        hint = f"More: pullproof explain {first.rule}. If it is wrong: --waive {first.id}"
        paragraphs.append([paint(inert(hint), "dim", colour)])
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _worth_a_line(found: Sequence[Cause], report: Report) -> list[Cause]:
    """The first few notes and waived findings that tell a reader something."""
    minor = [cause for cause in found if not cause.first.is_active]
    return [cause for cause in minor if is_worth_a_line(cause.first, report)][:_MAX_LINES]


def _worth_reading(found: Sequence[Cause]) -> list[Cause]:
    """Whatever blocks, and as many warnings as a person will read."""
    per_rule: Counter[str] = Counter()
    warnings = []
    for cause in found:
        if cause.first.warns and per_rule[cause.first.rule] < _MAX_WARNINGS_PER_RULE:
            per_rule[cause.first.rule] += 1
            warnings.append(cause)
    return [cause for cause in found if cause.first.blocks] + warnings[:_MAX_WARNINGS]


def _one_line(cause: Cause, colour: bool) -> str:
    finding = cause.first
    details = [
        "" if f"`{place(finding)}`" in finding.message else place(finding),
        f"and {len(cause.rest)} more" if cause.rest else "",
        f"by {finding.waived}" if finding.waived else "",
    ]
    if finding.demoted == "disputed":
        details.append("disputed by the model")
    tail = ", ".join(filter(None, details))
    return header(finding, colour) + (f" ({tail})" if tail else "")


def _brief(report: Report) -> Iterator[tuple[str, str]]:
    for item in differences.rest_of_brief(report):
        yield LABELS[item.topic], inert(item.sentence)


def _differences(report: Report, view: View) -> list[str]:
    """A call that is too long for its column has a line of its own."""
    found = differences.rows(report, _LONGEST_OUTCOME, view.everything)
    if not found:
        return []
    rows = [
        [inert(text) for text in (f"  {r.difference.short_call}", r.before, r.after, r.remark)]
        for r in found
    ]
    above = [row[0] if width(row[0]) > _LONGEST_CALL else "" for row in rows]
    table = [["Behaviour", "before", "after", ""]]
    table += (
        ["" if long else call, *rest] for long, (call, *rest) in zip(above, rows, strict=True)
    )
    heading, *body = _columns(table)
    lines = (line for pair in zip(above, body, strict=True) for line in pair if line)
    return [paint(heading, "bold", view.colour), *lines]


def _columns(table: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(width, column)) + 3 for column in zip(*table, strict=True)]
    for row in table:
        cells = (cell + " " * (room - width(cell)) for cell, room in zip(row, widths, strict=True))
        yield "".join(cells).rstrip()


def _examples(report: Report, view: View) -> Iterator[list[str]]:
    """Each probe that shows some statements, under those statements."""
    shown: dict[Reproduction, list[str]] = {}
    for claim in report.claims:
        if claim.probe and claim.shown_by_running:
            shown.setdefault(claim.probe, []).append(f"  - {inert(claim.text)}")
    heading = paint("Shown by running, for this example", "bold", view.colour)
    for probe, statements in shown.items():
        code = (f"    {line}".rstrip() for line in code_lines(probe))
        yield [heading, *statements, "", *code]


def _promises(report: Report, view: View) -> list[str]:
    """Beside an error they can wait: the description may have to change anyway."""
    left = left_for_reviewer(report)
    if not left or (report.verdict == "fail" and not view.everything):
        return []
    lines = [f"  - {inert(claim.text)}" for claim in left]
    if not view.everything and len(lines) > _MAX_LINES:
        lines[_MAX_LINES - 1 :] = [
            f"  and {len(lines) - _MAX_LINES + 1} more; show them with --all"
        ]
    return [paint("Left for the reviewer", "bold", view.colour), *lines]


def _gaps(report: Report, view: View) -> list[str]:
    lines = list(map(gap_line, report.gaps)) if view.everything else gap_lines(report)
    if not view.everything and (more := len(lines[_MAX_LINES:])):
        lines[_MAX_LINES:] = [f"{more} more; show them with --all"]
    return [f"{paint('not checked:', 'yellow', view.colour)} {inert(line)}" for line in lines]


def _checks(report: Report, view: View) -> Iterator[tuple[str, str]]:
    """Of many checks, only the description's and those that ran code get a line of their own."""
    apart = view.everything or len(report.checks) <= 2
    names: dict[str, list[str]] = {}
    for check in report.checks:
        has_run = check.name in ("tests", "behaviour") and check.status != "skipped"
        if apart or has_run or check.name in ("claims", "review"):
            yield check.name, inert(_outcome(check, report))
        else:
            names.setdefault(check.status, []).append(check.name)
    for status in ("failed", "incomplete", "passed", "skipped"):
        if status in names:
            yield status, ", ".join(names[status])


def _closing(report: Report, hidden: int, verdict: str) -> Iterator[tuple[str, str]]:
    """A long report scrolls its first line away, so the verdict is repeated."""
    if hidden:
        yield "hidden", f"{count(hidden, 'lesser finding')}; show with --all"
    tally = [
        count(number, noun, plural)
        for number, noun, plural in (
            (sum(f.blocks for f in report.findings), "error", None),
            (sum(f.warns for f in report.findings), "warning", None),
            (sum(bool(f.waived) for f in report.findings), "waived", "waived"),
            (len(report.gaps), "gap", None),
        )
        if number
    ]
    yield "verdict", verdict + (f": {', '.join(tally)}" if tally else "") + _scope(report)


def _aligned(rows: Sequence[tuple[str, str]], colour: bool) -> list[str]:
    column = max((len(name) for name, _ in rows), default=0) + 2
    return [paint(f"{name:{column}}", "bold", colour) + text for name, text in rows]


def _outcome(check: CheckStatus, report: Report) -> str:
    if check.status == "skipped":
        return f"skipped: {check.reason}"
    detail = check.summary or check.reason
    state = state_of(check, report)
    return f"{state}: {detail}" if detail else state


def _scope(report: Report) -> str:
    subject = report.subject
    if subject.files is None or (not subject.files and report.findings):  # as of a whole tree
        return ""
    since = f" since {subject.base[:8]}" if subject.base else ""
    return f" ({count(subject.files, 'file')} changed{since})"
