"""The report as one page: the description, claim by claim, beside the diff."""

from collections.abc import Iterator, Sequence

from pullproof.model.brief import LABELS, BriefItem
from pullproof.model.probe import Reproduction
from pullproof.model.report import Claim, Evidence, Excerpt, Report
from pullproof.model.subject import Description
from pullproof.model.text import count
from pullproof.render import diagnostic, differences
from pullproof.render.causes import Cause, causes, gap_lines, is_worth_a_line
from pullproof.render.html.description import described
from pullproof.render.html.diff import Diff
from pullproof.render.html.graph import graph
from pullproof.render.html.tags import Content, Html, badge, link, page, prose, tag
from pullproof.render.probes import code_lines
from pullproof.render.promises import state_of
from pullproof.render.reach import edges
from pullproof.render.view import View
from pullproof.render.words import reason, verdict_word

_TONES = {
    **dict.fromkeys(("verified", "passed", "pass"), "good"),
    **dict.fromkeys(("contradicted", "failed", "fail", "error"), "bad"),
    **dict.fromkeys(("unverified", "open", "incomplete", "warning", "needs_review"), "doubt"),
}
_LONGEST_OUTCOME = 200
_MAX_EVIDENCE = 8
_MAX_PLACES = 100


def render(report: Report, view: View) -> str:
    diff = Diff(view.subject.change.files if view.subject else ())
    left = _what_was_found(report, view, diff)
    uses = edges(report)
    right = (
        _section("What the change reaches", [graph(uses, diff)] if uses else []),
        _section("Diff", diff.files),
    )
    title = report.subject.title or "This change"
    columns = tag("main.columns", tag("div", left), tag("div", right))
    return page(f"pullproof: {title}", _header(report, title), columns)


def _what_was_found(report: Report, view: View, diff: Diff) -> Sequence[Content]:
    """The left column."""
    found = causes(report)
    active = [_finding(cause, diff) for cause in found if cause.first.is_active]
    notes = [_finding(cause, diff) for cause in _notes_to_show(found, report, view)]
    brief = [_brief_item(item, diff) for item in differences.rest_of_brief(report)]
    gaps = [tag("li", prose(line)) for line in gap_lines(report)]
    text = view.subject.description if view.subject else None
    return (
        _section("Findings", active),
        _section("Behaviour", _differences(report, view)),
        _section("For the reviewer", [tag("ul.brief", brief)] if brief else []),
        _section("Description", list(_description(report, text, diff))),
        _section("Not checked", [tag("ul", gaps)] if gaps else []),
        _section("Notes", notes),
    )


def _notes_to_show(found: Sequence[Cause], report: Report, view: View) -> list[Cause]:
    notes = [cause for cause in found if not cause.first.is_active]
    return [cause for cause in notes if view.everything or is_worth_a_line(cause.first, report)]


def _section(title: str, content: Sequence[Content]) -> Content:
    return tag("section", tag("h2", title), content) if content else None


def _header(report: Report, title: str) -> Html:
    pull, base, head = report.subject.pull, report.subject.base, report.subject.head
    span = f"{base[:8]} → {head[:8] if head else 'uncommitted work'}" if base else ""
    name = [link(f"{pull.repository}#{pull.number}", pull.url), " · "] if pull else None
    checks = (
        tag(
            f"li.{_TONES.get(state_of(check, report), 'plain')}",
            f"{check.name}: {state_of(check, report)}",
            title=check.summary or check.reason,
        )
        for check in report.checks
    )
    return tag(
        "header",
        tag("h1", badge(verdict_word(report), _TONES[report.verdict]), " ", prose(reason(report))),
        tag("p", title, " ", tag("span.quiet", "· pullproof · ", name, span)),
        tag("ul.checks", checks),
    )


def _differences(report: Report, view: View) -> list[Html]:
    rows = [
        tag(
            "tr",
            tag("td", map(_code_line, row.difference.call.split("\n")), tag("p.quiet", row.remark)),
            tag("td", tag("code", row.before)),
            tag("td", tag("code", row.after)),
        )
        for row in differences.rows(report, _LONGEST_OUTCOME, view.everything)
    ]
    heading = tag("tr", (tag("th", title) for title in ("Call", "Before", "After")))
    return [tag("table.differences", heading, rows)] if rows else []


def _code_line(line: str) -> Html:
    return tag("div", tag("code", line))


def _description(report: Report, text: Description | None, diff: Diff) -> Iterator[Content]:
    """The author's text, with each claim where it was made."""
    waiting = [claim for claim in report.claims if claim.line]

    def claims_on(first: int, last: int) -> tuple[list[Html], str]:
        here = [claim for claim in waiting if first <= (claim.line or 0) <= last]
        waiting[:] = [claim for claim in waiting if not first <= (claim.line or 0) <= last]
        return [_claim(claim, diff) for claim in here], " ".join(claim.text for claim in here)

    yield from (_claim(claim, diff) for claim in report.claims if not claim.line)
    if text and (blocks := list(described(text.body, claims_on))):
        yield tag("div.said", blocks)
    yield from (_claim(claim, diff) for claim in waiting)


def _claim(claim: Claim, diff: Diff) -> Html:
    tone = "bad" if claim.ruling == "unfulfilled" else _TONES[claim.status]
    why = _evidence(claim.evidence, diff) or tag("p.quiet", "Nothing in the diff settles this.")
    example = _probe(claim.probe) if claim.probe else None
    heading = tag("summary", badge(claim.standing, tone), " ", prose(claim.text))
    return tag(f"details.card.claim.{tone}", heading, why, example, name="chosen")


def _brief_item(item: BriefItem, diff: Diff) -> Html:
    at = Evidence(path=item.path, line=item.line, side=item.side, note="")
    where = _place(at, diff) if item.place else None
    more = tag("span.quiet", f"and {item.more} more") if item.more else None
    label = tag("strong", LABELS[item.topic])
    return tag("li", label, tag("span", prose(item.text), " ", where, more))


def _finding(cause: Cause, diff: Diff) -> Html:
    finding = cause.first
    also = [
        Evidence(path=f.path, line=f.line, note=cause.detail(f), excerpt=f.excerpt)
        for f in cause.rest
    ]
    where = diagnostic.place(finding) if finding.path else ""
    where += f" and {count(len(also), 'more place')}" if also else ""
    word = diagnostic.label(finding)[0]
    tone = _TONES.get(word, "plain")
    own = Evidence(path=finding.path, line=finding.line, note="", excerpt=finding.excerpt)
    return tag(
        f"details.card.finding.{tone}",
        tag(
            "summary", badge(word, tone), " ", prose(finding.message), " ", tag("span.quiet", where)
        ),
        _evidence([own] * bool(own.path or own.excerpt) + list(finding.evidence), diff),
        _evidence(also, diff, _MAX_PLACES),
        tag("p", tag("strong", "Fix: "), prose(finding.fix)) if finding.fix else None,
        _probe(finding.probe) if finding.probe else None,
        tag("p.quiet", f"{finding.rule} · {finding.confidence} · id {finding.id}"),
        name="chosen",
    )


def _probe(probe: Reproduction) -> Content:
    how = prose(f"save as `{probe.path}`, and run `{probe.command}`")
    return [
        tag("p", tag("strong", "Probe: "), how),
        tag("pre", [[line, Html("\n")] for line in code_lines(probe)]),
    ]


def _evidence(evidence: Sequence[Evidence], diff: Diff, most: int = _MAX_EVIDENCE) -> Content:
    items = [
        tag("li", _place(each, diff), prose(each.note), _quote(each.excerpt))
        for each in evidence[:most]
    ]
    if more := len(evidence) - len(items):
        items.append(tag("li.quiet", f"and {more} more"))
    return tag("ul.evidence", items) if items else None


def _place(at: Evidence, diff: Diff) -> Content:
    if not at.path:
        return None
    label = tag("code", f"{at.path}:{at.line}" if at.line else at.path)
    anchor = diff.anchor(at.path, at.line, at.side)
    return [tag("a", label, href=f"#{anchor}") if anchor else label, " "]


def _quote(quoted: Excerpt | None) -> Content:
    if quoted is None:
        return None
    text, start, end = quoted.text, quoted.column - 1, quoted.end_column - 1
    return tag("pre", text[:start].lstrip(), tag("mark", text[start:end]), text[end:])
