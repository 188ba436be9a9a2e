"""Strings in source code that a test library or a framework looks up by name."""

import re
from collections.abc import Iterable, Iterator

from pullproof.files import paths
from pullproof.model.patterns import regex
from pullproof.toolfiles.mention import Mention, Need
from pullproof.toolfiles.tree import matches

_BY_PATH = regex(
    r"\b(patch(?:\.dict|\.multiple)?|setattr|delattr|import_module|import_string|resolve_name"
    r"""|include|forName|stub_const)\(\s*(?:target=)?["']([A-Za-z_]\w*(?:(?:\.|::?)\w+)+)["']"""
)
_PATH_CALLS = "patch( patch. attr( import_ resolve_name( include( forName( stub_const("
_BY_OWNER = regex(
    r"\b(patch\.object|monkeypatch\.setattr|mocker\.spy|spyOn|sinon\.(?:stub|spy))"
    r"""\(\s*([A-Za-z_][\w.]*),\s*["'](\w+)["']"""
)
_BY_MODULE = regex(
    r"\b(jest|vi)\s*\.(?:mock|doMock|unmock|requireActual|importActual|unstable_mockModule)"
    r"""(?:<[^()]*>)?\(\s*["'`]([^"'`$\n]+)["'`]"""
)
_DOTTED = regex(r"""["']([A-Za-z_]\w*(?:[.:]\w+)+)["']""")
_MAY_BE_ABSENT = regex(r"create\s*=\s*True|raising\s*=\s*False|virtual\s*:\s*true")
_EXPECTS_FAILURE = regex(r"\btry\b|[Rr]aises|suppress|[Tt]hrow|\.skip|xfail")
_SETTING = regex(r"(?m)^([A-Z_]+)\b")
_LOADED_SETTING = regex(r"MIDDLEWARE|\w+_(?:APPS|BACKENDS?|URLCONF|APPLICATION)|REST_FRAMEWORK")
_MAX_CALL = 5000


def may_look_up(line: str) -> bool:
    """A quick test of one line of code."""
    return "patch" in line or "mock(" in line or "import_module(" in line


def mentions(path: str, text: str) -> Iterator[tuple[Mention, int, str]]:
    """Each with the line and the name of its call, by which to tell that it is code."""
    for line, found in _calls(_BY_PATH, text, _PATH_CALLS):
        if need := _need(text, found.start(), "needed" if found[1] != "include" else "used"):
            at, name = line + found[0].count("\n"), found[2].replace("::", ".")
            yield Mention("symbol", name, at, need), line, found[1].partition(".")[0]
    for line, found in _calls(_BY_OWNER, text, "patch. monkeypatch. mocker. spyOn( sinon."):
        if need := _need(text, found.start(), "needed"):
            at, name = line + found[0].count("\n"), f"{found[2]}.{found[3]}"
            yield Mention("member", name, at, need), line, found[1].partition(".")[0]
    for line, found in _calls(_BY_MODULE, text, ".mock .doMock .unmock Actual _mockModule"):
        # Vitest lets a module that is not there be mocked, to no effect.
        if need := _need(text, found.start(), "needed" if found[1] == "jest" else "used"):
            yield Mention("module", found[2], line + found[0].count("\n"), need), line, found[1]
    if "settings" in path or paths.file_name(path).startswith(("conf", "celery")):
        yield from _in_settings(text)


def _in_settings(text: str) -> Iterator[tuple[Mention, int, str]]:
    """Dotted names in a framework's settings, which it surely loads only from some of them."""
    for line, found in matches(_DOTTED, text):
        setting = "".join(_SETTING.findall(text, 0, found.start())[-1:])
        need: Need = "needed" if _LOADED_SETTING.fullmatch(setting) else "named"
        yield Mention("symbol", found[1], line, need), line, ""


def _calls(pattern: re.Pattern[str], text: str, cues: str) -> Iterable[tuple[int, re.Match[str]]]:
    """Every match holds one of the `cues`, which are far quicker to look for."""
    return matches(pattern, text) if any(cue in text for cue in cues.split()) else ()


def _need(text: str, start: int, most: Need) -> Need | None:
    """None where the call says that the name need not exist."""
    depth, call = 0, text[start : start + _MAX_CALL]
    for at, character in enumerate(call):
        depth += {"(": 1, ")": -1}.get(character, 0)
        if character == ")" and not depth:
            call = call[:at]
            break
    if _MAY_BE_ABSENT.search(call):
        return None
    lead = text[max(0, start - 500) : start].split("\n")[-3:]
    return "used" if _EXPECTS_FAILURE.search("\n".join(lead)) else most
