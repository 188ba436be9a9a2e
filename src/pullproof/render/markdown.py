"""The report as Markdown: a summary that fits a forge's comment, worst findings first."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct

from pullproof.model.brief import LABELS
from pullproof.model.marker import fingerprint
from pullproof.model.report import Evidence, Finding, Report
from pullproof.model.severity import GRAVE_GATES
from pullproof.model.text import count
from pullproof.render import differences, probes
from pullproof.render.causes import Cause, causes, gap_lines, is_worth_a_line
from pullproof.render.markup import code, link, prose
from pullproof.render.mermaid import mermaid
from pullproof.render.view import View
from pullproof.render.words import assessment, reason

FileUrl = Callable[[str, str, int | None], str]  # of a commit, a path and a line

_HEADLINES = {
    "pass": "✅ nothing blocks",
    "needs_review": "⚠️ needs review",
    "fail": "❌ blocked",
    "error": "❓ could not check",
}
_STATES = {
    "verified": "✅ verified",
    "contradicted": "❌ contradicted",
    "unverified": "❔ unverified",
    "delivered": "☑️ delivered, says the model",
    "preexisting": "☑️ preexisting, says the model",
    "partial": "⚠️ partial, says the model",
    "unfulfilled": "❌ unfulfilled, says the model",
    "cannot_tell": "❔ unverified",
}
_DOUBTS = {"likely": "likely, not proven", "model": "a model's opinion"}
_COLUMNS = "| Level | Severity | Where | Finding |\n|---|---|---|---|"
_DIFFERENCE_COLUMNS = "| Call | Before | After | |\n|---|---|---|---|"
_LONGEST_OUTCOME = 120
_MAX_EVIDENCE = 3
_LONGEST_NOTE = 1500  # more than a review keeps of a model's reasoning
_MAX_OTHER_PLACES = 5
_MAX_OTHER_ERRORS = 50
_SECTION_SHARE = 12  # beside the findings, a section gets a twelfth of the room


class Page(Struct, frozen=True, kw_only=True):
    """Where a summary will stand."""

    limit: int = 65_000  # bytes of UTF-8
    file_url: FileUrl | None = None
    before: Mapping[str, str] | None = None  # `claim_states` of the last run
    notes: Sequence[str] = ()  # plain text, about the posting itself
    decided: bool = False  # it stands under a review's own verdict, and gives no second one


class _Section(Struct, frozen=True):
    title: str
    rows: Sequence[str]
    columns: str = ""
    folded: bool = False

    def within(self, room: int) -> str:
        """As many whole rows as fit, and how many did not."""
        if not self.rows:
            return ""
        kept, room = [], room - 300
        for row in self.rows:
            if (room := room - _size(row) - 1) < 0:
                break
            kept.append(row)
        body = "\n".join(filter(None, [self.columns, *kept]))
        if omitted := len(self.rows) - len(kept):
            body += f"\n\n{omitted} more did not fit; `--format json` lists them all."
        if self.folded:
            title = f"<summary>{self.title} ({len(self.rows)})</summary>"
            return f"<details>{title}\n\n{body}\n\n</details>"
        return f"### {self.title}\n\n{body}"


def render(report: Report, view: View) -> str:
    return summary(report, Page(limit=1 << 40) if view.everything else Page())


def summary(report: Report, page: Page) -> str:
    """The report within `page.limit`. Each lesser section gets a share; the findings, the rest."""
    found = causes(report)

    def rows(wanted: Callable[[Finding], bool]) -> list[str]:
        return [_finding_row(cause, report, page) for cause in found if wanted(cause.first)]

    opening = _opening(report, page)
    rest = [
        _Section("Probes", _probe_rows(report)),
        _Section("Behaviour", _difference_rows(report), _DIFFERENCE_COLUMNS),
        _Section("For the reviewer", _brief(report, page)),
        _Section(
            "Claims", _claim_rows(report, page), "| State | Claim | Evidence |\n|---|---|---|"
        ),
        _Section("Deferred and pre-existing (not filed)", rows(_is_deferred), _COLUMNS),
        _Section("What is good", _bullets(report.review.positives if report.review else ())),
        _Section("Not checked", _unchecked(report)),
        _Section(
            "Waived, disputed and notes",
            rows(lambda finding: _is_minor(finding, report)),
            _COLUMNS,
            folded=True,
        ),
    ]
    closing = [section.within(page.limit // _SECTION_SHARE) for section in rest]
    if _size(graph := mermaid(report)) <= page.limit // _SECTION_SHARE:
        closing.insert(4, graph)
    if report.subject.pull and any(finding.blocks for finding in report.findings):
        closing.append("If a finding is wrong, a maintainer can comment `/pullproof waive ID`.")
    room = page.limit - sum(_size(part) + 2 for part in (*opening, *closing))
    active = rows(lambda f: f.blocks) + rows(lambda f: f.warns)
    findings = _Section("Findings", active, _COLUMNS).within(room)
    return "\n\n".join(filter(None, (*opening, findings, *closing)))


def _probe_rows(report: Report) -> list[str]:
    """A table cannot hold a block of code, so they stand below it."""
    found = [(f.message, f.probe) for f in report.findings if f.probe and f.is_active]
    found += [
        (claim.text, claim.probe)
        for claim in report.claims
        if claim.probe and claim.shown_by_running
    ]
    return [f"{prose(about, 200)}\n\n{probes.markdown(probe)}\n" for about, probe in found]


def _is_deferred(finding: Finding) -> bool:
    return finding.demoted == "out_of_scope" and not finding.waived


def _is_minor(finding: Finding, report: Report) -> bool:
    is_shown_above = finding.is_active or _is_deferred(finding)
    return not is_shown_above and is_worth_a_line(finding, report)


def _size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def _bullets(texts: Iterable[str]) -> list[str]:
    return [f"- {prose(text)}" for text in texts]


def _opening(report: Report, page: Page) -> list[str]:
    checks = ", ".join(check.name for check in report.checks if check.status != "skipped")
    by = f"pullproof ({prose(checks)})" if checks else "pullproof"
    if report.review:
        roles = ", ".join(dict.fromkeys(reviewer.role for reviewer in report.review.reviewers))
        by += f" with {code(report.review.model)}" + (f" (roles: {roles})" if roles else "")
    at = f" at {code(report.subject.head[:12])}" if report.subject.head else ""
    notes = [f"> {prose(note)}" for note in page.notes]
    if page.decided:
        return [f"{assessment(report)} Reviewed by {by}.", *notes]
    headline = f"## pullproof: {_HEADLINES[report.verdict]}: {prose(reason(report))}"
    return [headline, f"Reviewed by {by}{at}. {assessment(report)}", *notes]


def _difference_rows(report: Report) -> list[str]:
    rows = []
    for difference, before, after, remark in differences.rows(report, _LONGEST_OUTCOME):
        rows.append(
            f"| {code(difference.short_call)} | {code(before)} | {code(after)} | {remark} |"
        )
    return rows


def _brief(report: Report, page: Page) -> list[str]:
    rows = []
    for item in differences.rest_of_brief(report):
        at = Evidence(path=item.path, line=item.line, note="")
        where = item.place and f" ({place(at, report, page.file_url, base=item.side == 'base')})"
        rows.append(f"- **{LABELS[item.topic]}:** {prose(item.text)}{where}{item.rest}")
    return rows


def place(
    at: Finding | Evidence, report: Report, file_url: FileUrl | None, *, base: bool = False
) -> str:
    if not at.path:
        return code(at.source or "") if isinstance(at, Finding) else ""
    commit = report.subject.base if base else report.subject.head
    url = file_url(commit, at.path, at.line) if file_url and commit else None
    return link(code(f"{at.path}:{at.line}" if at.line else at.path, 200), url)


def reasons(evidence: Sequence[Evidence], report: Report, file_url: FileUrl | None) -> list[str]:
    lines = []
    for each in evidence[:_MAX_EVIDENCE]:
        where = place(each, report, file_url, base=each.side == "base")
        lines.append(prose(each.note, _LONGEST_NOTE) + (f" ({where})" if where else ""))
    return lines


def byline(finding: Finding) -> str:
    """What a reader needs to look a finding up, weigh it or waive it."""
    names = map(code, filter(None, (finding.label, finding.rule, *finding.tags)))
    parts = (*names, _DOUBTS.get(finding.confidence), finding.id and f"id {code(finding.id)}")
    return f"<sub>{' · '.join(filter(None, parts))}</sub>"


def class_of(finding: Finding) -> str:
    if finding.waived:
        return "waived"
    if finding.demoted == "out_of_scope":
        return "**needs a decision**" if GRAVE_GATES & set(finding.tags) else "follow-up"
    if finding.demoted == "disputed":
        return "disputed"
    return "**error**" if finding.level == "error" else finding.level


def other_places(cause: Cause, report: Report, file_url: FileUrl | None) -> list[str]:
    lines = []
    for other in cause.rest[: _MAX_OTHER_ERRORS if cause.first.blocks else _MAX_OTHER_PLACES]:
        why = f": {prose(detail, 200)}" if (detail := cause.detail(other)) else ""
        id_ = f" (id {code(other.id)})" if other.blocks else ""
        lines.append(f"Also at {place(other, report, file_url)}{why}{id_}")
    if more := len(cause.rest) - len(lines):
        lines.append(f"And at {count(more, 'more place')}; `--format json` lists them all.")
    return lines


def _finding_row(cause: Cause, report: Report, page: Page) -> str:
    finding = cause.first
    lines = [prose(finding.message), *reasons(finding.evidence, report, page.file_url)]
    lines += other_places(cause, report, page.file_url)
    if finding.fix:
        lines.append(f"**Fix:** {prose(finding.fix)}")
    text = "<br>".join((*lines, byline(finding)))
    where = place(finding, report, page.file_url)
    return f"| {class_of(finding)} | {finding.scores.severity} | {where} | {text} |"


def _claims(report: Report) -> dict[str, tuple[str, Sequence[Evidence]]]:
    """Each claim's state and evidence, by its text. A model speaks only of unverified ones."""
    claims: dict[str, tuple[str, Sequence[Evidence]]] = {
        claim.text: (claim.status, claim.evidence) for claim in report.claims
    }
    for promise in report.review.promises if report.review else ():
        evidence = Evidence(
            path=promise.path, line=promise.line, side=promise.side, note=promise.note
        )
        if promise.state != "cannot_tell":
            claims[promise.text] = (promise.state, [evidence])
        claims.setdefault(promise.text, ("unverified", ()))
    return claims


def claim_states(report: Report) -> dict[str, str]:
    return {fingerprint(text): state for text, (state, _) in _claims(report).items()}


def _claim_rows(report: Report, page: Page) -> list[str]:
    rows = []
    for text, (state, evidence) in _claims(report).items():
        was = state if page.before is None else page.before.get(fingerprint(text))
        change = "" if was == state else f" (was {prose(was)})" if was else " (new)"
        why = "<br>".join(reasons(evidence[:2], report, page.file_url))
        rows.append(f"| {_STATES[state]}{change} | {prose(text, 300)} | {why} |")
    return sorted(rows, key=lambda row: not row.startswith("| ❌"))


def _unchecked(report: Report) -> list[str]:
    idle: dict[str | None, list[str]] = {}
    for check in report.checks:
        if check.status == "skipped":
            idle.setdefault(check.reason, []).append(check.name)
    said = [f"{', '.join(names)}: {why}" for why, names in idle.items()]
    if report.review and report.review.dropped:
        dropped = count(report.review.dropped, "remark")
        said.append(f"Dropped {dropped} by the model that quoted no code at the place cited.")
    return _bullets([*gap_lines(report), *said])
