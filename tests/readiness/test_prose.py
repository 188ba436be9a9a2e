import pytest

from pullproof.readiness import copilot, prose

CASES = {
    "clean": [
        "LGTM",
        "lgtm, thanks!",
        "Looks good to me.\r\n\r\nI ran it on my machine.",
        "**Verdict:** Ready",
        "### Verdict\n\nClean\n\n- I read the parser\n- I read the tests",
        "**Ready for merge**",
        "No changes requested. Approved.",
        "This needs no more work. LGTM",
        "## Findings\n\nNone.\n\nVerdict: Approved",
        "**Findings:** none\n**Verdict:** clean",
        "## Issues fixed since round 1\n- the leak\n\nVerdict: Clean",
        'Round 1 said "needs work". LGTM now.',
        "```\nVerdict: Block\n```\nNo findings.",
    ],
    "withheld": [
        "LGTM once you fix the rounding",
        "Once the rounding is fixed, LGTM",
        "Ready for merge once CI passes",
        "Looks good, but the timeout worries me",
        "LGTM. Please fix the rounding first.",
        "LGTM with one nit",
        "This is not approved",
        "I can't say it looks good",
        "Does this mean it's approved?",
        "LGTM\n\n- rename `x`",
        "The API looks good. The rest is LGTM after a rebase.",
    ],
    "open": [
        "Needs a bit more work",
        "LGTM overall. Changes requested on the tests.",
        "Verdict: Ready after addressing findings",
        '"**Verdict: Block**"',
        "### Minor\n- a typo\n\nVerdict: Ready",
        "**Consider:** caching this.\n\nLGTM",
        "**Location:** `a.py:3`\nOff by one.",
    ],
    "silent": [
        "",
        "Interesting.",
        "> LGTM\n\nWho said that?",
        "`LGTM`",
        "<!-- LGTM -->",
        "~~LGTM~~",
    ],
}


@pytest.mark.parametrize(("verdict", "body"), [(v, b) for v in CASES for b in CASES[v]])
def test_verdicts(verdict, body):
    assert prose.read(body).verdict == verdict


def test_findings_are_the_items_under_their_headings():
    body = (
        "## Findings\n### High\n1. leak\n   - detail\n2. race\n## Good\n- tests\n## Minor\n* typo"
    )
    assert prose.read(body).findings == ("leak", "race", "typo")


def test_commits_are_named_in_three_ways():
    body = "Commit `ABCDEF1`, reviewed at 1234567, and `fedcba9`; not deadbeef or `abc`."
    assert prose.named_commits(body) == ["abcdef1", "1234567", "fedcba9"]


NONE = "## Pull request overview\n\nCopilot read 2 files and generated no new comments.\n"
ENTRY = "\n**shop/tax.py:9**\n* The rate is never rounded.\n```\n</details>\n# suppressed\n```\n"


def folded(summary, content):
    return f"<details>\n<summary>{summary}</summary>\n\n{content}\n</details>\n"


@pytest.mark.parametrize(
    ("body", "clean", "shown", "hidden", "doubtful"),
    [
        (NONE, True, 0, 0, False),
        (NONE.replace("no new comments", "2 comments"), False, 2, 0, False),
        (NONE + folded("Comments suppressed due to low confidence (3)", ENTRY), False, 0, 3, False),
        (NONE + folded("SUPPRESSED comments", ENTRY * 2), False, 0, 2, False),
        (NONE + folded("Details", "### Suppressed comments (1)\n" + ENTRY), False, 0, 1, False),
        (NONE + "It lists suppressed warnings.\n### Suppressed output\n", True, 0, 0, False),
        (NONE + folded("Files", "| a.py | Logs suppressed errors |"), False, 0, 0, True),
        (NONE + folded("Files", "```\n# suppressed\n```"), True, 0, 0, False),
        (
            "### 🟢 Approval recommended\n" + folded("x", "**Comments generated:** 0"),
            True,
            0,
            0,
            False,
        ),
        ("### 🟡 Changes recommended\n**Findings:** None", False, 1, 0, False),
        ("### 🔵 Needs a closer look\n**0 open findings**", False, 0, 0, False),
        (
            "### 🟡 Changes recommended\n**Findings:** 2\n" + folded("Open (2)", ""),
            False,
            2,
            0,
            False,
        ),
        (
            "### 🟢 Approval recommended\n**Findings:** None\n"
            + folded(
                "<strong>Previously missed (1)</strong>", folded("Rounding", "`a/\u200bb.py:4`")
            )
            + folded("Resolved since last review (5)", ""),
            *(False, 0, 1, False),
        ),
        ("### 🟢 Approval recommended\n**No open issues**", True, 0, 0, False),
        ("Copilot was unable to review this, and generated no comments.", False, 0, 0, False),
        ("", False, 0, 0, False),
        ("A layout from the future.", False, 0, 0, False),
    ],
)
def test_copilot_layouts(body, clean, shown, hidden, doubtful):
    for text in (body, body.replace("\n", "\r\n")):
        read = copilot.read(text, "url")
        assert (read.clean, read.shown, read.hidden, read.doubtful) == (
            clean,
            shown,
            hidden,
            doubtful,
        )


def test_a_folded_finding_keeps_its_place_and_words():
    [entry] = copilot.read(folded("Suppressed comments (1)", ENTRY), "url").entries
    assert (entry.path, entry.line, entry.text) == ("shop/tax.py", 9, "The rate is never rounded.")
