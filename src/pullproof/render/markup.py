"""Puts other people's text into Markdown, where it must stay text on every forge.

Forges look for mentions, references and addresses after undoing backslashes, so a word that could
be one goes into a code span. Bots read the raw text, so a zero-width space also breaks mentions
and comment openers there.
"""

import re
from collections.abc import Sequence
from urllib.parse import quote

from pullproof.model.secrets import mask
from pullproof.render.terminal import inert

_BREAK = "\u200b"
_READ_RAW = re.compile(r"@(?=\w)|<(?=!--)")
# A decorator or an annotation opens its line, and must survive being pasted.
_READ_RAW_IN_CODE = re.compile(r"(?<=\S )@(?=\w)|<(?=!--)")
_PIECE = re.compile(r"`(?P<code>[^`]+)`|[^\s`]+|`")
_ACTIVE_WORD = re.compile(r"@|[#!%&~$^][\w\"']|:\S|www\.|[A-Z]-\d|\bgh-\d|^/|\[\[", re.IGNORECASE)
_PUNCTUATION = re.compile(r"[\\`*_\[\]<>|~&$#{}]")
_OPENS_A_BLOCK = re.compile(r"^(\d*)([-+=:]|(?<=\d)[.)](?= |$))")
_COMMAND_LINE = re.compile(r"^\s*(/\w|::|`{3}|~{3})", re.MULTILINE)
_BULLET = re.compile(r"\s*[-*+] +")
_LONGEST = 600


def _plain(text: str, limit: int) -> str:
    flat = " ".join(mask(text[: limit * 4]).split())
    clipped = flat if len(flat) <= limit else flat[: limit - 1] + "…"
    return _defused(clipped)


def _defused(line: str) -> str:
    return _READ_RAW.sub(rf"\g<0>{_BREAK}", inert(line))


def _span(text: str) -> str:
    # A bar would end a table's cell, and its escape would show anywhere else.
    text = text.replace("`", "'").replace("|", "\u2223").strip()
    return f"`{text}`" if text else ""


def code(text: str, limit: int = _LONGEST) -> str:
    """`text` as a code span."""
    return _span(_plain(text, limit))


def prose(text: str, limit: int = _LONGEST) -> str:
    """`text` as one line that keeps its code spans and nothing else of Markdown."""

    def piece(match: re.Match[str]) -> str:
        if match["code"] or _ACTIVE_WORD.search(match[0]):
            return _span(match["code"] or match[0])
        return "'" if match[0] == "`" else _PUNCTUATION.sub(r"\\\g<0>", match[0])

    line = _PIECE.sub(piece, _plain(text, limit)).replace("``", "` `")
    return _OPENS_A_BLOCK.sub(r"\1\\\2", line)


def paragraphs(text: str, limit: int) -> str:
    """`text` as `prose`, but keeping its lines and its list items."""
    lines = []
    for line in text[:limit].splitlines():
        bullet = _BULLET.match(line)
        lines.append(f"- {prose(line[bullet.end() :], limit)}" if bullet else prose(line, limit))
    return "\n".join(lines).strip()


def link(label: str, url: str | None) -> str:
    """`label` is Markdown already."""
    return f"[{label}]({address})" if (address := safe_url(url)) else label


def safe_url(url: str | None) -> str | None:
    """A web address that can neither end its link nor run anything. Anyone may set a check's."""
    if not url or not url.lower().startswith(("https://", "http://")):
        return None
    return quote(url, safe="%/:=&?~#+,;", errors="replace")


def _defused_code(line: str) -> str:
    return _COMMAND_LINE.sub(rf"{_BREAK}\g<0>", _READ_RAW_IN_CODE.sub(rf"\g<0>{_BREAK}", line))


def block(lines: Sequence[str], language: str) -> str:
    """Lines of code in a fence that none of them can close. None reads as a command to a bot."""
    return "\n".join((f"```{language}", *map(_defused_code, lines), "```"))


def suggestion(replacement: str, fence: str | None) -> str | None:
    """A block that a forge can commit, or None if the text cannot stand there unchanged."""
    lines = replacement.replace("\t", " ").split("\n")
    is_safe = mask(replacement) == replacement and all(_defused(line) == line for line in lines)
    if not is_safe or _COMMAND_LINE.search(replacement) or len(replacement) > _LONGEST * 2:
        return None
    return f"```{fence or 'text'}\n{replacement}\n```"
