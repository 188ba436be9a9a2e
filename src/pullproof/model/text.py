"""Text as people save it, and as we quote it."""

import codecs
from collections.abc import Iterable

from pullproof.model.errors import Error
from pullproof.model.report import Excerpt

_MARKS = (  # UTF-32's little-endian mark starts with UTF-16's, so it comes first
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SNIFFED_BYTES = 8000  # as far as git looks for a NUL
_EXCERPT_WIDTH = 160
_EXCERPT_LEAD = 40


def is_binary(data: bytes) -> bool:
    """Git's own test."""
    return data.find(b"\0", 0, _SNIFFED_BYTES) >= 0


def wide_encoding(data: bytes) -> str | None:
    """The UTF-16 or UTF-32 codec that `data` is written in, if it is."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    start = data[:_SNIFFED_BYTES]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if len(data) % 2 or max(even, odd) <= max(4 * min(even, odd), len(start) // 50):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def as_utf8(content: bytes) -> bytes:
    """Source as parsers want it: UTF-16 recoded, and without a byte order mark."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return content.decode("utf-16", errors="replace").encode()
    return content.removeprefix(b"\xef\xbb\xbf")


def decode(data: bytes, name: str = "the file") -> str:
    """A user's file as text with LF line ends. `name` is what an error calls it."""
    if encoding := wide_encoding(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            message = f"{name} looks like {encoding.upper()} but is damaged; save it as UTF-8"
            raise Error("PARSE_ERROR", message) from None
    else:
        text = _decode_narrow(data.removeprefix(codecs.BOM_UTF8))
    if "\0" in text:
        raise Error("PARSE_ERROR", f"{name} is not text; save it as UTF-8")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _decode_narrow(data: bytes) -> str:
    for encoding in ("utf-8", "cp1252"):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return data.decode("latin-1")


def excerpt(line: str, start: int = 0, end: int | None = None) -> Excerpt:
    """Quote `line`, marking `line[start:end]`. A long line is cut around the mark."""
    line = line.rstrip("\r\n")
    start = min(start, len(line))
    end = len(line) if end is None else max(start, min(end, len(line)))
    if len(line) > _EXCERPT_WIDTH:
        first = max(0, min(start - _EXCERPT_LEAD, len(line) - _EXCERPT_WIDTH))
        last = first + _EXCERPT_WIDTH
        before, after = "…" * (first > 0), "…" * (last < len(line))
        shift = len(before) - first
        line, start, end = before + line[first:last] + after, start + shift, min(end, last) + shift
    return Excerpt(line, start + 1, end + 1)


def count(number: int, noun: str, plural: str | None = None) -> str:
    """`1 file`, `2 files`."""
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """What to tell someone who wrote `word` where only `choices` will do."""
    from difflib import get_close_matches

    options = sorted(choices)
    close = get_close_matches(word.lower(), options, n=1)
    return f"did you mean `{close[0]}`?" if close else f"choose from {', '.join(options)}"
