"""Java's checked exceptions."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from pullproof.languages.api.sites import Site, SymbolChange
from pullproof.languages.api.values import Symbol, Symbols
from pullproof.languages.api.views import ChangeView, ProjectView
from pullproof.languages.toolkit import generics
from pullproof.model.patterns import regex

_CHECKED = regex(
    r"Exception|Throwable|(?:IO|SQL|SAX|EOF|ClassNotFound|CloneNotSupported|Execution|FileNotFound"
    r"|GeneralSecurity|IllegalAccess|Instantiation|Interrupted|InvocationTarget|MalformedURL"
    r"|NoSuch(?:Algorithm|Field|File|Method)|ObjectStream|Parse|ReflectiveOperation|Socket\w*"
    r"|Timeout|UnknownHost|UnsupportedEncoding|URISyntax)Exception"
)
_UNCHECKED = regex(
    r"\w*Error|(?:Arithmetic|ArrayStore|ClassCast|ConcurrentModification|Illegal(?:Argument|State)"
    r"|\w*IndexOutOfBounds|NoSuchElement|NullPointer|NumberFormat|Runtime|Security|UncheckedIO"
    r"|UnsupportedOperation)Exception"
)
_MAY_HANDLE = regex(rb"\b(?:try|throws)\b|->|SneakyThrows")


def thrown(method: Symbol, project: ProjectView) -> dict[str, bool | None]:
    """What it declares, each with whether it is checked, if that is known."""
    listed = generics.split(method.definition.signature.rpartition(") throws ")[2])
    if ") throws " not in method.definition.signature:
        return {}
    return {text.rpartition(".")[2]: _is_checked(text, method, project) for text in listed}


def _is_checked(written: str, method: Symbol, project: ProjectView) -> bool | None:
    value = project.evaluate(tuple(written.split(".")), method.scope)
    names = [written.rpartition(".")[2]]
    if isinstance(value, Symbols):
        names = [base[-1] for base in project.lineage(value.items[0])[1]]
    else:
        imports = project.outline(method.path).imports
        source = next((b.chain[1] for b in imports if b.name == written), written)
        if "." in source and not source.startswith(("java.", "javax.")):
            return None  # a library's, which may only share a name with one that we know
    if any(map(_CHECKED.fullmatch, names)):
        return True
    return False if any(map(_UNCHECKED.fullmatch, names)) else None


def unhandled(method: Symbol, caller: str, offset: int, project: ProjectView) -> str:
    """Why a call fails to compile, where nothing around it could catch or pass on anything."""
    checked = [name for name, is_checked in thrown(method, project).items() if is_checked]
    around = _method_around(caller, offset, project) if checked else None
    if around is None or _MAY_HANDLE.search(around):
        return ""
    return f"it neither catches nor declares the checked `{checked[0]}`"


def _method_around(path: str, offset: int, project: ProjectView) -> bytes | None:
    for own in project.enclosing(path, offset) if path.endswith(".java") else ():
        if own.parameters is not None:
            return (project.read(path) or b"")[own.start : own.end]
    return None


def refine_sites(change: SymbolChange, sites: Sequence[Site], comparison: ChangeView) -> list[Site]:
    """Judge the calls of a method that declares a new exception."""
    head, now = comparison.head, Symbol(change.path, change.after)
    before = thrown(Symbol(change.old_path, change.before), comparison.base)
    new = [
        n for n, checked in thrown(now, head).items() if n not in before and checked is not False
    ]
    if not new or len(change.new) > 1 or before.keys() & {"Exception", "Throwable"}:
        return list(sites)
    return [_judged(site, now, new[0], head) for site in sites]


def _judged(site: Site, callee: Symbol, exception: str, head: ProjectView) -> Site:
    handles = rf"(?:catch|throws)[^{{]*\b(?:{exception}|Exception|Throwable)\b".encode()
    around = _method_around(site.path, site.offset, head)
    if site.role != "call" or site.fit == "broken" or around is None or re.search(handles, around):
        return site
    if site.link != "bare" and (reason := unhandled(callee, site.path, site.offset, head)):
        return replace(site, fit="broken", reason=reason)
    return replace(site, fit="unproven", reason=f"it may not handle the new `{exception}`")
