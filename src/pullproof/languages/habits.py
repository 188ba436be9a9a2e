"""Flags and blanket handlers, as far as they can be told without a grammar."""

from collections.abc import Iterator
from typing import NamedTuple

from pullproof.model.patterns import regex

_NAMED_FLAG = regex(r"""\.(?:add_argument|add_option)\((?:["']-\w["'], )?["']--([\w-]+)["'].*\)$""")
_CAMEL_FLAG = regex(r"""\.option\(["'](?:-\w,? )?--(?!no-)([\w-]+)[^"']*["'], ["'][^"']*["']\)""")
_BOUND_FLAG = regex(r"""\.\w+VarP?\(&(\w+), "([\w-]+)\"""")
_ACTS_BY_ITSELF = regex(
    r"""dest=|action=(?!["'](?:store|append|count))|SUPPRESS|(?i:ignored|no-op)"""
)
_READS_ALL_FLAGS = regex(
    r"\bvars\(|__dict__|getattr\(|\.\.\.(?:opt|arg|program)|Object\.|BindPFlag"
)
_READS_ALL_PARAMETERS = regex(
    r"\b(?:locals|vars)\(\)|\barguments\b|\bsuper\b(?![.(])|func_get_args"
)
_SWALLOWS = regex(
    r"""(?mx)
      ^[ \t]*except(?:\ (?:Base)?Exception(?:\ as\ \w+)?)?:\s+(?:pass|continue|\.\.\.)[ \t]*$
    | ^[ \t]*with\ (?:contextlib\.)?suppress\((?:Base)?Exception\):[ \t]*$
    | \bcatch\ ?(?:\((?:\w+(?::\ (?:any|unknown|Exception|Throwable))?
        |\\?(?:Exception|Throwable)\ \$?\w+|\.\.\.)\)\ ?)?\s?\{\s*\}
    | \.catch\(\(\w*\)\ =>\ \{\s*\}\)
    | \bdefer\ func\(\)\ \{\s*(?:_\ =\ )?recover\(\)\s*\}
    | ^[ \t]*rescue(?:\ (?:StandardError|Exception))?(?:\ =>\ \w+)?\s+(?:nil\s+)?end$
    """
)


class Flag(NamedTuple):
    name: str
    variable: str  # under which the code gets its value


def flag_in(line: str) -> Flag | None:
    """The flag that the line declares, if it does nothing until some code reads it."""
    if _ACTS_BY_ITSELF.search(line):
        return None
    if found := _NAMED_FLAG.search(line):
        return Flag(f"--{found[1]}", found[1].replace("-", "_"))
    if found := _CAMEL_FLAG.search(line):
        first, *rest = found[1].split("-")
        return Flag(f"--{found[1]}", first + "".join(map(str.capitalize, rest)))
    found = _BOUND_FLAG.search(line)
    return Flag(f"-{found[2]}", found[1]) if found else None


def may_read_any_flag(code: str) -> bool:
    return _READS_ALL_FLAGS.search(code) is not None


def may_read_any_parameter(code: str) -> bool:
    return _READS_ALL_PARAMETERS.search(code) is not None


def blanket_handlers(code: str) -> Iterator[tuple[int, str]]:
    """The line and the text of each handler that takes every error and does nothing."""
    for found in _SWALLOWS.finditer(code):
        yield code.count("\n", 0, found.start()) + 1, " ".join(found[0].split())
