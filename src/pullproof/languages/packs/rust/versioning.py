"""Rust's rules of compatibility."""

import re
from collections.abc import Iterator

from pullproof.ecosystems import cargo_projects
from pullproof.files import paths
from pullproof.languages.api.facts import CALLABLE_KINDS, TYPE_KINDS, Definition, Trait
from pullproof.languages.api.sites import SymbolChange
from pullproof.languages.api.values import Scope, Symbol, Symbols
from pullproof.languages.api.versioning import COMPATIBLE, Compatibility, Versioning, breaking
from pullproof.languages.api.views import ChangeView, ProjectView
from pullproof.languages.packs.rust import modules
from pullproof.languages.packs.rust.attributes import is_hidden, source_of, written_on
from pullproof.languages.toolkit import generics
from pullproof.languages.toolkit.versioning import owner_of
from pullproof.model.patterns import regex

_EXPORTED_MACRO = regex(rb"(?m)((?:^\s*(?:#\[.*\]|///.*)\s*\n)+)\s*(?:macro_rules! *|pub fn )(\w+)")
_OWED = regex(r"(?m)^\s*(?:type|const) (\w+)[^;={(]*;")
_FUTURE = regex(r"impl (?:\w+::)*Future<Output ?= ?(.*)>")
_LINKED = ("no_mangle", "export_name", "unsafe(")


class RustVersioning(Versioning):
    def judge(self, change: SymbolChange, comparison: ChangeView) -> Compatibility | None:
        was, now = Symbol(change.old_path, change.before), Symbol(change.path, change.after)
        base, head = comparison.base, comparison.head
        if change.after.kind == "impl":
            return _implementation(change, comparison)
        if change.kind == "added":
            return _added(now, comparison)
        if not base.is_api(was):
            return None
        if is_hidden(was, base):
            return COMPATIBLE
        if change.kind == "removed":
            return COMPATIBLE if _is_still_exported(was, comparison) else None
        if is_hidden(now, head):
            return breaking("is now hidden from the API")
        if reason := _attributes(was, now, comparison):
            return breaking(reason)
        old, new = was.definition, now.definition
        if old.kind != new.kind or not head.is_api(now) or len(change.old) > 1:
            return None
        if old.kind in CALLABLE_KINDS:
            return _function(was, now, comparison)
        return _type(was, now, comparison) if old.kind in {*TYPE_KINDS, "variant"} else None

    def lost_names(self, path: str, comparison: ChangeView) -> Iterator[str]:
        package = cargo_projects.package_of(path, comparison.base)
        if package and comparison.base.exists(package.library) and not paths.is_test(path):
            old, new = (_macros(path, side) for side in (comparison.base, comparison.head))
            for name in sorted(old - new):
                others = comparison.head.files_containing(name, package.library)
                if not any(name in _macros(other, comparison.head) for other in others):
                    yield f"{name}!"


def _macros(path: str, project: ProjectView) -> set[str]:
    source = project.read(path) or b""
    found = _EXPORTED_MACRO.findall(source) if b"#[macro_export" in source else ()
    return {n.decode() for above, n in found if b"macro_export" in above and b"hidden" not in above}


def _is_sealed(trait: Symbol, project: ProjectView) -> bool:
    """Whether no other crate can implement it, since it cannot name a supertrait."""
    bases = project.lineage(trait)[0][1:]
    owed = (d for d in project.members(trait) if Trait.ABSTRACT in d.traits)
    return any(not project.is_api(base) or is_hidden(base, project) for base in bases) or any(
        is_hidden(Symbol(trait.path, member), project) for member in owed
    )


def _added(member: Symbol, comparison: ChangeView) -> Compatibility | None:
    base = comparison.base
    if Trait.ABSTRACT not in member.definition.traits or not base.exists(member.path):
        return None
    trait = owner_of(member, base)
    if trait and base.is_api(trait) and not (is_hidden(trait, base) or _is_sealed(trait, base)):
        return breaking(f"is new, and every `{trait.definition.name}` must implement it")
    return None


def _implementation(change: SymbolChange, comparison: ChangeView) -> Compatibility | None:
    block, base = change.before, comparison.base
    lost = change.kind == ("added" if " !" in block.signature else "removed")
    if not (lost and block.bases and base.exists(change.old_path)) or Trait.TEST in block.traits:
        return None
    scope, trait = Symbol(change.old_path, block).scope, block.bases[0][-1]
    ours = [base.evaluate(chain, scope) for chain in (block.attached, block.bases[0])]
    named = [value.items[0] for value in ours if isinstance(value, Symbols)]
    if not named or trait == "Drop" or paths.is_test(change.path):
        return None
    if not all(base.is_api(s) and not is_hidden(s, base) for s in named):
        return None
    for other in comparison.changes:
        now = other.after
        if other is change or now.name not in (block.name, trait) or now.kind == "field":
            continue
        if other.kind == "removed" and now.kind in TYPE_KINDS:
            return None  # it goes with its type
        derived = now.kind in TYPE_KINDS and trait in _derives(
            Symbol(other.path, now), comparison.head
        )
        if derived or (other.kind == "added" and _implemented(now) == _implemented(block)):
            return None
    return breaking(f"no longer implements `{_implemented(block)}`")


def _implemented(block: Definition) -> str:
    """The trait with its arguments, however their paths and lifetimes are spelt."""
    header = block.signature.partition("impl")[2].strip()
    if header.startswith("<"):
        header = header[len(generics.bracketed(header)) + 2 :]
    return re.sub(r"\w+::|::|<'\w+>|'\w+ ?", "", header.partition(" for ")[0]).strip(" !")


def _listed(name: str, symbol: Symbol, project: ProjectView) -> set[str]:
    """The entries of all its attributes of one name, such as `derive`."""
    found = (re.search(rf"\b{name}\((.*)\)", a) for a in written_on(symbol, project))
    entries = (entry for match in found if match for entry in generics.split(match[1]))
    return {entry.rpartition("::")[2].rstrip(")") for entry in entries}


def _derives(type_: Symbol, project: ProjectView) -> set[str]:
    return _listed("derive", type_, project)


def _attributes(was: Symbol, now: Symbol, comparison: ChangeView) -> str:
    base, head = comparison.base, comparison.head
    old, new = written_on(was, base), written_on(now, head)
    if old == new:
        return ""
    written = (c.after for c in comparison.changes if c.kind == "added" and c.after.kind == "impl")
    by_hand = {d.bases[0][-1] for d in written if d.bases and d.name == now.definition.name}
    if lost := sorted(_derives(was, base) - _derives(now, head) - by_hand):
        return f"no longer implements `{lost[0]}`"
    if "non_exhaustive" in new and _is_exhaustive(was, base):
        return "is now `non_exhaustive`"
    before, after = _listed("repr", was, base), _listed("repr", now, head)
    if before - after - {"Rust"} or any(entry.startswith("packed") for entry in after - before):
        return "has another layout"
    if any(a.startswith(_LINKED) and a not in new for a in old):
        return "is no longer exported under its name"
    if _target_features(new) - _target_features(old):
        return "needs more of the processor"
    return ""


def _target_features(attributes: list[str]) -> set[str]:
    text = " ".join(a for a in attributes if a.startswith("target_feature"))
    return set(re.findall(r"[\w.]+", text))


def _fields(type_: Symbol, project: ProjectView) -> list[tuple[str, bool]]:
    """In order, each with whether other crates may use it. A tuple's go by their types."""
    own = type_.definition
    if named := project.members(type_):
        offered = (Symbol(type_.path, d) for d in named)
        return [
            (s.definition.name, project.is_api(s) and not is_hidden(s, project)) for s in offered
        ]
    inside = re.search(r"(?s)[({](.*)[)}]", source_of(type_, project).partition(own.name)[2])
    entries = generics.split(inside[1]) if inside and own.fields else []
    return [
        (
            "".join(re.sub(r"#\[.*?\]|^pub ", "", entry).split()),
            (own.kind == "variant" or "pub " in entry) and "doc(hidden)" not in entry,
        )
        for entry in entries
    ]


def _is_exhaustive(type_: Symbol, project: ProjectView) -> bool:
    """Whether other crates can list all that it has, to build it or to match it."""
    complete = type_.definition.kind == "enum" or all(shown for _, shown in _fields(type_, project))
    return complete and "non_exhaustive" not in written_on(type_, project)


def _type(was: Symbol, now: Symbol, comparison: ChangeView) -> Compatibility | None:
    base, head = comparison.base, comparison.head
    old, new = was.definition, now.definition
    if old.kind == "trait":
        return _trait(was, now, comparison)
    if not generics.accepts_all(old, new) or _where(new) - _where(old):
        return breaking("has other type parameters or bounds")
    before, after = _fields(was, base), _fields(now, head)
    if _is_exhaustive(was, base) and (
        len(after) > len(before) or old.content[:1] != new.content[:1]
    ):
        return breaking(f"has a new {'variant' if old.kind == 'enum' else 'field or form'}")
    is_tuple = old.content.startswith("(")
    for index, field in enumerate(before):
        kept = after[index : index + 1] == [field] if is_tuple else field in after
        if field[1] and not kept and (is_tuple or old.kind == "variant"):
            return breaking("has lost or changed a field")
    shared = [
        [name for name, _ in ours if name in dict(theirs)]
        for ours, theirs in ((before, after), (after, before))
    ]
    is_ordered = "PartialOrd" in _derives(was, base) or _listed("repr", was, base) - {"Rust"}
    if is_ordered and not is_tuple and shared[0] != shared[1]:
        return breaking("has its members in another order")
    if old.kind == "variant" and "=" in old.signature and old.signature != new.signature:
        return None  # its discriminant
    same_keyword = ("union " in old.signature) == ("union " in new.signature)
    return COMPATIBLE if same_keyword else None


def _where(own: Definition) -> set[str]:
    return set(generics.split(own.signature.partition(" where ")[2]))


def _trait(was: Symbol, now: Symbol, comparison: ChangeView) -> Compatibility | None:
    base, head = comparison.base, comparison.head
    old, new = (set(_OWED.findall(source_of(*side))) for side in ((was, base), (now, head)))
    kept = source_of(now, head)
    if lost := sorted(name for name in old if not re.search(rf"\b{name}\b", kept)):
        return breaking(f"no longer has `{lost[0]}`")
    if _is_sealed(was, base):
        return None
    if new - old:
        return breaking(f"now requires `{min(new - old)}` of those that implement it")
    if _is_sealed(now, head):
        return breaking("can no longer be implemented outside its crate")
    if ("unsafe " in was.definition.signature) != ("unsafe " in now.definition.signature):
        return breaking("has gained or lost `unsafe`")
    supertraits = [
        set(re.findall(r"\w+", own.signature.partition(own.name)[2])) - {"where", "Self"}
        for own in (was.definition, now.definition)
    ]
    if supertraits[0] == supertraits[1] and generics.accepts_all(was.definition, now.definition):
        return COMPATIBLE
    return None


def _function(was: Symbol, now: Symbol, comparison: ChangeView) -> Compatibility | None:
    old, new = was.definition, now.definition
    holder = owner_of(was, comparison.base)
    in_trait = holder is not None and holder.definition.kind == "trait"
    if holder and in_trait and Trait.ABSTRACT in new.traits & ~old.traits:
        sealed = _is_sealed(holder, comparison.base)
        return None if sealed else breaking("no longer has a default")
    safer = old.modifiers if in_trait else " ".join(old.modifiers.replace("unsafe", "").split())
    taken = [[p.type for p in own.parameters or ()] for own in (old, new)]
    same = taken[0] == taken[1] and old.generics == new.generics and _result(old) == _result(new)
    respelt = (old.modifiers, old.type) != (new.modifiers, new.type)
    return COMPATIBLE if same and respelt and new.modifiers in (old.modifiers, safer) else None


def _result(function: Definition) -> tuple[bool, str]:
    """Whether it is awaited, and what comes of it."""
    if future := _FUTURE.fullmatch(function.type):
        return True, future[1]
    return Trait.ASYNC in function.traits, function.type or "()"


def _is_still_exported(was: Symbol, comparison: ChangeView) -> bool:
    """Whether each public path that led to it still leads to an item of its kind."""
    base, head, own = comparison.base, comparison.head, was.definition
    places = [(was.path, own.owner, own.name)] if modules.is_public_in_place(was, base) else []
    for file in (was.path, *(file for file, _ in modules.lineage(was.path, base))):
        imports = base.outline(file).imports
        places += [(file, b.owner, b.name) for b in imports if b.public and b.chain[-1] == own.name]

    def leads(file: str, module: str, name: str) -> bool:
        imports = head.outline(file).imports if head.exists(file) else ()
        offered = any(b.public and b.owner == module and b.name in (name, "*") for b in imports)
        found = head.evaluate((name,), Scope(file, owner=module)) if offered else None
        return isinstance(found, Symbols) and found.items[0].definition.kind == own.kind

    return bool(places) and all(leads(*place) for place in places)
