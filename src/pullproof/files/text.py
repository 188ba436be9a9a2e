"""Bytes to text."""

from json import detect_encoding

from pullproof.model.errors import Error

_SNIFFED_BYTES = 8000  # as far as git looks for a NUL
# What a file may be in, where its first bytes do not settle that.
_SAVED_AS = {"utf-8": ["utf-8", "cp1252"], "utf-8-sig": ["utf-8"]}


def is_binary(data: bytes) -> bool:
    """Git's own test."""
    return data.find(b"\0", 0, _SNIFFED_BYTES) >= 0


def unicode_form(data: bytes) -> str:
    """Which of UTF-8, 16 and 32 `data` is in. It is cheap enough to ask of every file in a tree."""
    return detect_encoding(data)


def as_utf8(data: bytes) -> bytes:
    """A tracked file as parsers want it: UTF-8 with no byte order mark, and lines ending in LF."""
    if (form := unicode_form(data)) != "utf-8":
        data = data.decode(form, "replace").encode()
    # Where CR is not the usual line end, a lone one is content, as it is to git.
    if b"\r" in data and data.count(b"\r") >= 2 * data.count(b"\n"):
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


def lines_of(data: bytes) -> list[str]:
    return as_utf8(data).decode("utf-8", "replace").split("\n")


def decode(data: bytes, name: str = "the file") -> str:
    """A file that a person saved, as text with LF line ends. `name` is what an error calls it."""
    from charset_normalizer import from_bytes

    # Left to itself it judges by statistics, and misreads short texts. With one byte to judge and
    # no bar to pass, it takes the first of the encodings in which all of the data is valid.
    encodings = _SAVED_AS.get(unicode_form(data)) or [unicode_form(data)]
    found = from_bytes(
        data,
        cp_isolation=encodings,
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if found is None:
        raise Error("PARSE_ERROR", f"{name} is damaged or is not text; save it as UTF-8")
    text = str(found)
    if "\0" in text:
        raise Error("PARSE_ERROR", f"{name} is not text; save it as UTF-8")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
