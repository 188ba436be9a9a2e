"""Tells the prose of a Markdown text from its fenced code."""

from pullproof.model.patterns import regex

_OPENS = regex(r"[ \t>]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?(`{3,}+(?!.*`)|~{3,})")
_CLOSES = regex(r"[ \t>]*(`{3,}|~{3,})\s*")


def without_fences(text: str) -> str:
    """The text with LF line ends, and an empty line for each line of fenced code or fence.

    A fence may stand in a quotation or a list. One that is never closed runs to the end.
    """
    lines, fence = [], ""
    for line in text.replace("\r\n", "\n").split("\n"):
        if fence:
            lines.append("")
            closing = _CLOSES.fullmatch(line)
            if closing and closing[1].startswith(fence):
                fence = ""
        elif opening := _OPENS.match(line):
            lines.append("")
            fence = opening[1]
        else:
            lines.append(line)
    return "\n".join(lines)
