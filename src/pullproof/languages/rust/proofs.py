"""What can be proven of a change to Rust code, beyond the general rules."""

import re
import sys
from collections.abc import Sequence

from msgspec.structs import replace

from pullproof.languages.facts import CALLABLE_KINDS, WILDCARD, Definition, Trait
from pullproof.languages.namespaces import doubted
from pullproof.languages.pack import Study, World
from pullproof.languages.rust import cargo, shapes
from pullproof.languages.sites import Site, SymbolChange
from pullproof.languages.values import Scope, Symbols


def compatibility(change: SymbolChange, study: Study, general: str | None) -> str | None:
    was, now = change.before, change.after
    if _rebound_type(change, study) or _may_collide(change, study):
        return None
    if general or len(change.new) > 1:
        return general
    if was.kind == now.kind == "type" and _same_alias(change, study):
        return "transparent_rust_type_alias"
    plain = replace(
        now, modifiers=" ".join(word for word in now.modifiers.split() if word != "const")
    )
    gained_const = plain.modifiers != now.modifiers and _callers_view(plain) == _callers_view(was)
    return "rust_const_fn_added" if gained_const else None


def _callers_view(function: Definition) -> object:
    types = [parameter.type for parameter in function.parameters or ()]
    return (
        types,
        function.type,
        function.generics,
        function.modifiers,
        function.traits,
        function.visibility,
    )


def _same_alias(change: SymbolChange, study: Study) -> bool:
    """Whether an alias is respelt through another alias of its file that means what it meant."""
    was, now = change.before, change.after
    others = study.head.outline(change.path).definitions
    same = (d for d in others if d.kind == "type" and (d.name, d.type) == (now.type, was.type))
    return not (was.generics or now.generics) and was.visibility == now.visibility and any(same)


def audit(change: SymbolChange, sites: Sequence[Site], study: Study) -> Sequence[Site]:
    head, was, now = study.head, change.before, change.after
    sites = [s for s in sites if s.link != "bare" or cargo.can_use(s.path, change.path, head)]
    if change.kind != "signature":
        doubt = _macro_doubt(change, study) if any(s.fit == "broken" for s in sites) else ""
        return doubted(sites, doubt) if doubt else sites
    same_header = (was.kind, was.generics) == (now.kind, now.generics) and set(was.bases) <= set(
        now.bases
    )
    if (
        now.kind in ("struct", "enum", "variant")
        and same_header
        and set(was.modifiers.split()) <= set(now.modifiers.split())
    ):
        sites = list(shapes.audit(change, sites, study))
    if Trait.STATIC in now.traits and Trait.STATIC not in was.traits:
        sites = [_without_receiver(site, head) for site in sites]
    if name := _rebound_type(change, study):
        reason = f"`{name}` in its signature is now imported from elsewhere"
        sites = [
            _doubted(site, reason) if site.role != "import" and not site.edited else site
            for site in sites
        ]
    if _may_collide(change, study):
        reason = "a glob import may now bring in two items of this name"
        sites = [_doubted(site, reason) if _is_ambiguous(site, head) else site for site in sites]
    if now.kind in CALLABLE_KINDS and compatibility(change, study, None):
        sites = [replace(s, fit="fits", reason="") if s.fit == "unproven" else s for s in sites]
    return sites


def _macro_doubt(removed: SymbolChange, study: Study) -> str:
    """A new `fn` of its name that no outline shows, as in a macro's body or arguments."""
    head, name = study.head, removed.before.name
    header = re.compile(rb"fn +%b\b" % re.escape(name.encode()))
    for path in sorted(head.holders(name, removed.path)):
        if not study.is_edited(path, 0, sys.maxsize):
            continue
        shown = {d.line for d in head.outline(path).definitions if d.name == name}
        for line, text in enumerate((head.read(path) or b"").split(b"\n"), 1):
            unseen = line not in shown and header.search(text)
            if unseen and not text.lstrip().startswith(b"//") and study.is_edited(path, line, line):
                return f"a macro may define it at {path}:{line}"
    return ""


def _without_receiver(site: Site, head: World) -> Site:
    reader = head.reader(site.path)
    by_dot = reader is not None and reader.source[: site.offset].rstrip().endswith(b".")
    if site.role == "call" and site.link != "bare" and by_dot:
        return replace(site, fit="broken", reason="it no longer takes `self`")
    return site


def _doubted(site: Site, reason: str) -> Site:
    return replace(site, fit="unproven", reason=reason) if site.fit == "fits" else site


def _rebound_type(change: SymbolChange, study: Study) -> str | None:
    """A type that both signatures spell alike, and that no longer means the same."""
    was, now = change.before, change.after
    words = [set(re.findall(r"\b[A-Z]\w*", definition.signature)) for definition in (was, now)]
    for name in map(str, sorted(words[0] & words[1])):
        old = _import_of(name, change.old_path, study.base)
        if old != _import_of(name, change.path, study.head) and not _has_moved(name, study):
            before = _home(name, Scope(change.old_path, owner=was.owner), study.base)
            if before is None or before != _home(
                name, Scope(change.path, owner=now.owner), study.head
            ):
                return name
    return None


def _import_of(name: str, path: str, world: World) -> list[object]:
    return [binding.chain for binding in world.outline(path).imports if binding.name == name]


def _home(name: str, scope: Scope, world: World) -> str | None:
    value = world.evaluate((name,), scope)
    return value.items[0].path if isinstance(value, Symbols) else None


def _has_moved(name: str, study: Study) -> bool:
    return {"added", "removed"} <= {c.kind for c in study.changes if c.after.qualified == name}


def _may_collide(change: SymbolChange, study: Study) -> bool:
    """An item that becomes visible may meet a namesake in a file that imports both by glob."""
    was, now = change.before, change.after
    if was.visibility == now.visibility or now.attached or now.kind in ("field", "variant"):
        return False
    return any(
        sum(binding.name == WILDCARD for binding in study.head.outline(path).imports) > 1
        for path in study.head.holders(now.name, change.path)
    )


def _is_ambiguous(site: Site, head: World) -> bool:
    globs = [b for b in head.outline(site.path).imports if b.name == WILDCARD]
    chains = (r.chain for r in head.references(site.path, site.name) if r.offset == site.offset)
    return len(globs) > 1 and len(next(chains, ())) == 1
