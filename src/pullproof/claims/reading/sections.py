"""What a heading says about the text beneath it."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

Section = Literal[
    "changes",  # says what changed
    "other",  # a heading of the author's own, or none
    "tests",  # lists tests, perhaps new ones
    "testing",  # says how the change was tried
    "background",
    "out_of_scope",
    "operational",
    "ignored",
]

_HEADINGS: tuple[tuple[Section, str], ...] = (
    ("ignored", r"\b(?:summary|description|generated|overview) by\b|original (?:prompt|issue)"),
    ("out_of_scope", r"^(?:out.of.scope|not in (?:this pr|scope)|non.?goals?|deferred)\b"),
    ("operational", r"^operational context"),
    (
        "ignored",
        r"follow.?ups?\b|future|next steps?|\bto.?dos?\b|alternativ|considered|rejected|remaining"
        r"|\bnot\b|n't\b|unchanged|untouched|\bkept\b|left (?:alone|as)|out.of.scope|deferred"
        r"|known (?:issue|limit|gap)|limitations?|reproduc|\brepro\b|^usage|^examples?\b|^sample"
        r"|^how to\b|roll.?(?:back|out)|after merg|post.merge|^migration (?:guide|steps|path)"
        r"|upgrad(?:e|ing) (?:guide|steps|notes)|pre.?existing|instructions$|^commits$",
    ),
    ("tests", r"^(?:new |unit |added |regression )?(?:tests?|specs?|(?:test )?coverage)(?: \(|$)"),
    ("changes", r"^tests? (?:added|changes|updates)"),
    (
        "testing",
        r"\btest(?:ing|ed)\b|^test (?:plan|results?|evidence|steps)|^(?:\w+ )?verif(?:ication|ied)"
        r"|^(?:local |manual )?validation(?: \w+)?$"
        r"|^how .*(?:checked|verif|tried)|^qa\b|check.?list|\bchecks$|^type of change",
    ),
    ("changes", r"^(?:summary|description|what) (?:and|&|/) "),
    (
        "background",
        r"background|\bcontext\b|motivation|rationale|^why\b|problem|root.cause|^cause|^(?:the )?"
        r"(?:bug|issue)s?$|^before\b|current behaviou?r|investigat|analysis|^related|references?$"
        r"|\bnotes?\b|\brisks?\b|considerations|decisions?|trade.?offs?|what was|^impact|history"
        r"|^see also|^links?$|^evidence|how it works|^review|questions?"
        r"|(?:audit|inventory|findings|benefits)$",
    ),
    (
        "changes",
        r"summary|\bchange[sd]?\b|^description|^overview|^what\b|solution|^(?:the )?fix(?:es)?$"
        r"|implementation|\bfiles?\b|^new\b|^(?:added|removed|modified|updated|deleted)\b",
    ),
)
_SUMMARIES = ((2, "summary"), (3, "summary"), (2, "what changed"))


def plain(heading: str) -> str:
    return " ".join(re.sub(r"[^\w\s&/'(-]", " ", heading[:200].lower()).split()).lstrip(
        "0123456789 "
    )


def classify(heading: str, own: Mapping[str, Section]) -> Section | None:
    """None for a heading that says nothing: it is then part of the section around it."""
    text = plain(heading)
    if text in own:
        return own[text]
    return next((section for section, pattern in _HEADINGS if re.search(pattern, text)), None)


def summary_heading(headings: Sequence[tuple[int, str]]) -> int | None:
    """Which of the (level, text) headings opens the summary: by precedence, not by position."""
    for level, opening in _SUMMARIES:
        for index, (depth, text) in enumerate(headings):
            if depth == level and re.match(rf"{opening}\b", plain(text)):
                return index
    return None
