"""The file names in diff headers, which come quoted, prefixed and dated in many ways."""

import re

from pullproof.model.patterns import regex

_QUOTED = regex(r'"(?:[^"\\]|\\.)*"')
_ESCAPE = regex(rb"\\([0-3][0-7]{2}|.)")
_NAMED = {b"a": 7, b"b": 8, b"t": 9, b"n": 10, b"v": 11, b"f": 12, b"r": 13}
# `diff -N` dates a missing file at the epoch, in the local time zone.
_EPOCH = regex(r"(1970-01-01|1969-12-31) \d\d:\d\d:00(\.0+)?( [-+]\d{4})?$")


def unquote(name: str) -> str:
    if not _QUOTED.fullmatch(name):
        return name
    data = _ESCAPE.sub(_unescape, name[1:-1].encode("utf-8", "surrogateescape"))
    return data.decode("utf-8", "surrogateescape")


def _unescape(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 8) if len(code) == 3 else _NAMED.get(code, code[0])])


def side_name(text: str) -> str | None:
    """The name on a `---` or `+++` line, with its prefix; None where there is no file."""
    name, _, date = text.partition("\t")
    return None if name == "/dev/null" or _EPOCH.match(date) else unquote(name)


def shared_path(old: str, new: str) -> str | None:
    """The path that two names have in common once each loses its prefix, if it has one."""
    if old == new:
        return old
    rest = old.partition("/")[2]
    return rest if rest and rest == new.partition("/")[2] else None


def git_header_path(names: str) -> str | None:
    """The path on a `diff --git` line that names one file twice. It may hold spaces."""
    if quoted := _QUOTED.match(names):
        return shared_path(unquote(quoted[0]), unquote(names[quoted.end() + 1 :]))
    for space in re.finditer(" ", names[:8192]):
        if path := shared_path(names[: space.start()], names[space.end() :]):
            return path
    return None


def plain_path(old_line: str, new_line: str) -> str:
    """The one file that the `---` and `+++` lines of a diff without git's header speak of."""
    old, new = (unquote(line.partition("\t")[0]) for line in (old_line, new_line))
    if "/dev/null" in (old, new):
        path = old.removeprefix("a/") if new == "/dev/null" else new.removeprefix("b/")
    else:
        # Else they are a file and its copy, such as `x.orig` and `x`, or `x` and `x.new`.
        path = shared_path(old, new) or (old if new.startswith(old) else new)
    return path.removeprefix("./")
