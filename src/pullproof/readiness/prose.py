"""Reads the verdict in a review that is written in words. In doubt, it is not clean."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from pullproof.toolfiles.fences import without_fences

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_QUOTED = re.compile(r'`[^`\n]{0,300}`|["“](?:(?!\*\*)[^"“”\n]){0,300}["”]|~~[^~\n]{1,300}~~')
_BOLD_LABEL, _NO_HEADING = 7, 8  # levels below Markdown's six
_HEADING = re.compile(r"(#{1,6})\s+(.*)|\*\*([^*]{1,60})\*\*(?::|\s*$|(?<=:\*\*))(.*)")
_ITEM = re.compile(r"^(?:[-*+]|\d{1,3}[.)])[ \t]+(\S.*)", re.MULTILINE)
_TITLE_OF_FINDINGS = re.compile(
    r"\W*(?:\d+\W+)?(?:(?:open|new|other|critical|major|potential|review)\s)?(?:findings?|issues?"
    r"|remaining|(?:non-)?blocking|minor|could improve|consider|nit(?:pick)?s?|suggestions?"
    r"|concerns|problems|bugs)\b(?!.*\b(?:fixed|resolved|addressed|closed)\b)",
    re.IGNORECASE,
)
_NOTHING = re.compile(r"\W*(?:none|n/a|0|nothing|no \w+(?: \w+)?)(?: found| remaining)?\W*", re.I)
_CONCLUSION = re.compile(r"[#*_ ]{0,10}(?:verdict|lgtm|looks good|ready for merge)\b", re.I)
_LOCATION = re.compile(r"\*\*location:?\*\*:?(.*)", re.IGNORECASE)
_VERDICT = r"\bverdict(?:[*_ ]{0,4}:|[*_ ]{0,4}\n)[^\w]{0,16}"
_NEGATIVE = re.compile(
    r"\bneeds(?: (?!no\b|nothing\b|none\b)\w+){0,3} work\b|\bchanges requested\b"
    r"|\brequest(?:ing)? changes\b|\b(?:do not|don['\u2019]t) merge\b"
    rf"|{_VERDICT}(?:ready after addressing findings|actionable findings|block)",
    re.IGNORECASE,
)
_DENIED = re.compile(r"\b(?:no|not|nothing|none|never)(?: +\w+){0,2}[ *_]+$", re.IGNORECASE)
_STATED = re.compile(
    rf"{_VERDICT}(?:clean|approved|ready)\b|^[^\w\n]{{0,16}}(?:ready|approved) (?:for|to) merge\b",
    re.IGNORECASE | re.MULTILINE,
)
_CASUAL = re.compile(r"(?<![\w-])(?:looks good|no findings|approved|lgtm)(?![\w-])", re.IGNORECASE)
_NEGATION = re.compile(
    r"\b(?:not|never|cannot|almost|nearly|mostly|otherwise)\b|n['\u2019]t\b", re.I
)
_CONDITIONS = (
    "once|after|when|if|unless|until|pending|provided|assuming|subject to|as long as|but|however"
    "|except|although|though|apart from|aside from|other than|modulo|barring|so far|otherwise"
)
_CONDITION = re.compile(rf"\b(?:{_CONDITIONS})\b|\?|\bwith (?:one|two|a few|some)\b", re.I)
_LEADING_CONDITION = re.compile(
    r"\W*(?:once|if|when|unless|assuming|provided|apart from|aside from|other than|fix)\b"
    r"|.*\b(?:then|will be|would be)\b",
    re.IGNORECASE,
)
_AFTERTHOUGHT = re.compile(
    r"(?:^|[.!,;:] |\n)[^\w\n]{0,8}(?:but|however|except|(?:please|just) (?:fix|add|remove|change"
    r"|address|update|rename)|before merging|one (?:thing|nit))\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!](?:\s|$)|\n\s*\n")
_COMMIT = re.compile(
    r"(?:\bcommit|\breviewed at)[\s:*_`\[(]{1,8}([0-9a-f]{7,40})\b|`([0-9a-f]{7,40})`",
    re.IGNORECASE,
)


class ProseVerdict(Struct, frozen=True):
    """`withheld` is praise with a condition or a negation; `silent` gives no verdict at all."""

    verdict: Literal["clean", "open", "withheld", "silent"]
    findings: tuple[str, ...] = ()

    def approves(self, state: str) -> bool:
        """A formal approval counts where the words say nothing else."""
        return self.verdict == "clean" or (self.verdict, state) == ("silent", "approved")


def named_commits(body: str) -> list[str]:
    return [(after or alone).lower() for after, alone in _COMMIT.findall(without_fences(body))]


def read(body: str) -> ProseVerdict:
    text = _HIDDEN.sub("", without_fences(body))
    if findings := tuple(_findings(text)):
        return ProseVerdict("open", findings)
    text = re.sub(r"[ \t]+", " ", _QUOTED.sub("…", text))  # to quote a verdict is not to give it
    for match in _NEGATIVE.finditer(text):
        if not _DENIED.search(text, max(0, match.start() - 60), match.start()):
            return ProseVerdict("open", (" ".join(match[0].replace("*", "").split()),))
    text = re.sub(r"(?m)^ ?>.*", "", text)
    if stated := list(_STATED.finditer(text)):
        return ProseVerdict("withheld" if any(_is_hedged(text, m) for m in stated) else "clean")
    if not (casual := list(_CASUAL.finditer(text))):
        return ProseVerdict("silent")
    rest = text[casual[-1].end() :]
    if _ITEM.search(rest) or _AFTERTHOUGHT.search(rest) or any(_is_hedged(text, m) for m in casual):
        return ProseVerdict("withheld")
    return ProseVerdict("clean")


def _is_hedged(text: str, praise: re.Match[str]) -> bool:
    before = text[max(0, praise.start() - 120) : praise.start()].rpartition("\n")[2]
    before = _SENTENCE_END.split(before)[-1]
    after = _SENTENCE_END.split(text[praise.end() : praise.end() + 60])[0]
    return bool(
        _NEGATION.search(before) or _LEADING_CONDITION.match(before) or _CONDITION.search(after)
    )


def _findings(text: str) -> Iterator[str]:
    listed = False
    for title, lines in _sections_of_findings(text):
        content = "\n".join(lines).strip()
        if content and not _NOTHING.fullmatch(content[:200]):
            listed = True
            yield from _ITEM.findall(content) or [f"{title}: {content.splitlines()[0]}"]
    if not listed:
        yield from (place.strip() or "a located finding" for place in _LOCATION.findall(text))


def _heading_of(line: str) -> tuple[int, str, str]:
    """A line's level as a heading, its title, and the text that follows the title."""
    heading = _HEADING.match(line.strip())
    if heading is None:
        return _NO_HEADING, "", ""
    title, _, rest = (heading[2] or heading[3] or "").partition(":")
    level = len(heading[1]) if heading[1] else _BOLD_LABEL
    return level, title, rest + (heading[4] or "")


def _sections_of_findings(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each heading that announces findings, with its lines. A bold label is the lowest heading."""
    section: tuple[str, list[str]] | None = None
    depth = 0
    for line in text.split("\n"):
        level, title, rest = _heading_of(line)
        if section and level > depth and not _CONCLUSION.match(line):
            section[1].append(line)
            continue
        if section:
            yield section
        section, depth = None, level
        if level <= _BOLD_LABEL and _TITLE_OF_FINDINGS.match(title[:200]):
            section = (title.strip("* "), [rest])
    if section:
        yield section
