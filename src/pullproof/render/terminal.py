"""Puts other people's text on a terminal, or in a CI log, where it must stay text."""

import re
import unicodedata

from pullproof.model.patterns import regex

# Controls, line and paragraph separators, direction overrides, and bytes that were not UTF-8.
_ACTIVE = regex("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LOG_COMMAND = regex(r"##(?=(vso)?\[)|^(\s*):(?=:)")
_STYLES = {
    "bold": "1",
    "dim": "2",
    "red": "1;31",
    "green": "1;32",
    "yellow": "1;33",
    "blue": "1;34",
}


def inert(text: str) -> str:
    """`text` on one line, with whatever a terminal or a CI runner would act on spelt out."""
    return _LOG_COMMAND.sub(r"\g<0>\\", spelt_out(text))


def spelt_out(text: str) -> str:
    """`text` with its control characters made visible."""
    return text if text.isprintable() else _ACTIVE.sub(_spell, text.replace("\t", "    "))


def _spell(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code - 0xDC00:02x}" if 0xDC80 <= code <= 0xDCFF else ascii(match[0])[1:-1]


def width(text: str) -> int:
    """How many terminal cells `text` takes."""
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )


def paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour and text else text
