"""Reads the body of a Copilot review, which may say "no comments" and fold findings away."""

import re
from collections.abc import Iterator

from msgspec import Struct

from pullproof.model.board import Point
from pullproof.model.pull import Account
from pullproof.toolfiles.fences import without_fences

NAME = "Copilot"

_LOGINS = ("copilot-pull-request-reviewer[bot]", "copilot", "copilot[bot]")
_STRUCTURE = re.compile(
    r"<(?P<tag>/?details)\b[^<>]{0,80}>"
    r"|<summary\b[^<>]{0,80}>(?P<summary>(?:(?!</?summary).){0,400})</summary>"
    r"|^ {0,3}#{1,6} (?P<heading>[^\n]*)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_HIDING = re.compile(r"suppressed|previously missed", re.IGNORECASE)
_ENTRY = re.compile(r"(?:\*\*|`)([^\s*`]{1,300}):(\d{1,9})(?:\*\*|`)(?:\s{0,8}[*-] (.*))?")
_COUNTS = re.compile(
    r"\bgenerated (no|\d{1,6}) (?:new )?comments?\b"
    r"|\*\*(?:comments generated|findings):\*\* *(none|\d{1,6})"
    r"|(?:\*\*|>)(no|\d{1,6}) open (?:finding|issue)s?\b"
    r"|>open \((\d{1,6})\)",
    re.IGNORECASE,
)
_FAILED = re.compile(r"unable to review|ineligible|quota limit|encountered an error", re.I)


class CopilotReview(Struct, frozen=True, kw_only=True):
    """`shown` findings have threads, and `hidden` ones do not."""

    clean: bool
    shown: int
    hidden: int
    entries: tuple[Point, ...]
    doubtful: bool  # "suppressed" stands in a folded region, but not as a title


def is_copilot(account: Account | None) -> bool:
    return account is not None and account.is_bot and account.login.lower() in _LOGINS


def read(body: str, url: str) -> CopilotReview:
    text = without_fences(body).replace("\u200b", "")
    counts = [_number("".join(groups)) for groups in _COUNTS.findall(text)]
    first_heading = re.search(r"(?m)^### (.*)", text)
    verdict = first_heading[1].lower() if first_heading else ""
    hidden, entries, doubtful = _hidden_findings(text, url)
    shown = max([int("changes recommended" in verdict and not hidden), *counts])
    is_unsure = doubtful or "needs a closer look" in verdict or bool(_FAILED.search(text))
    return CopilotReview(
        clean=bool(counts) and not (shown or hidden or is_unsure),
        shown=shown,
        hidden=hidden,
        entries=tuple(entries),
        doubtful=doubtful and not hidden,
    )


def _hidden_findings(text: str, url: str) -> tuple[int, list[Point], bool]:
    """How many findings are folded away, those that can be read, and whether there may be more."""
    hidden, entries, doubtful = 0, [], False
    for title, region in _folded(text):
        if _HIDING.search(title):
            found = [
                Point(source=NAME, path=path, line=int(line), text=words or "folded away", url=url)
                for path, line, words in _ENTRY.findall(region)
            ]
            stated = re.search(r"\((\d{1,6})\)", title)
            hidden += int(stated[1]) if stated else max(1, len(found))
            entries += found
        elif "suppressed" in region.lower():
            doubtful = True
    return hidden, entries, doubtful


def _number(word: str) -> int:
    return int(word) if word.isdecimal() else 0


def _depth_after(mark: re.Match[str], depth: int) -> int:
    if not mark["tag"]:
        return depth
    return max(0, depth - 1) if mark["tag"].startswith("/") else depth + 1


def _title_of(mark: re.Match[str], depth: int) -> str:
    """A summary is a title anywhere; a heading only inside `<details>`."""
    heading = mark["heading"] if depth else None
    return mark["summary"] or heading or ""


def _folded(text: str) -> Iterator[tuple[str, str]]:
    """Each stretch inside `<details>`, with its title. One that hides findings runs to its end."""
    depth, title, start, title_depth = 0, "", 0, 0
    for mark in _STRUCTURE.finditer(text):
        was_inside = depth > 0 or bool(title)
        depth = _depth_after(mark, depth)
        is_nested = depth > title_depth or (depth == title_depth and mark["tag"])
        if _HIDING.search(title) and depth and is_nested:
            continue
        if was_inside:
            yield title, text[start : mark.start()]
        title = _title_of(mark, depth)
        start, title_depth = mark.end(), depth
    if depth or title:
        yield title, text[start:]
