"""How differences and unchecked promises read, in each format."""

from pullproof.model.behaviour import Difference
from pullproof.model.report import CheckStatus, Claim, Report, SubjectSummary
from pullproof.render import markdown, text
from pullproof.render.html.description import described
from pullproof.render.html.tags import tag
from pullproof.render.view import View


def report(*claims, **fields):
    checks = (CheckStatus("claims", "passed"),)
    return Report(subject=SubjectSummary(), verdict="pass", checks=checks, claims=claims, **fields)


def claim(status, **fields):
    return Claim(text="Round prices down", source="PR-body", status=status, **fields)


def test_a_pass_says_whether_anybody_checked_the_promise():
    unchecked = text.render(report(claim("unverified")), View()).splitlines()
    assert unchecked[0].endswith("but nobody checked the main promise")
    assert unchecked[2:4] == ["Left for the reviewer", "  - Round prices down"]
    assert "claims   open" in unchecked
    shown = text.render(report(claim("verified", shown_by_running="`f(1)` gives `0`")), View())
    assert shown.startswith("pass: shown to work: `f(1)` gives `0`")
    assert "Left for" not in shown and "claims   passed" in shown


def test_the_table_keeps_outcomes_as_text_and_shows_where_they_part():
    same = "x" * 200
    difference = Difference(
        function="f",
        path="f.py",
        line=1,
        call="f('|\x1b')",
        before=f"{same}old",
        after=f"{same}new",
        program="",
    )
    found = report(differences=(difference,))
    cut = "…" + "x" * 12
    assert f"  f('|\\x1b')   {cut}old   {cut}new" in text.render(found, View()).splitlines()
    row = next(line for line in markdown.render(found, View()).splitlines() if "xold" in line)
    assert row.count("|") == 5 and "\x1b" not in row


def test_a_description_is_set_as_markdown_and_nothing_in_it_acts():
    body = (
        "<!-- fill this in -->\n> A **quote**\n\n<script>alert(1)</script>\n\n"
        "[a](javascript:alert(1)) [b](https://example.com) ![c](https://example.com/c.png)"
    )
    page = tag("div", list(described(body, lambda first, last: ([], ""))))
    assert "<blockquote><p>A <strong>quote</strong></p></blockquote>" in page
    assert '<a href="https://example.com" rel="noreferrer">b</a>' in page
    assert not any(word in page for word in ("fill this", "<script", "<img", 'href="javascript'))
