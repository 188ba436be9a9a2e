"""Follows a chain through scopes, imports and types to what it means."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from heapq import merge

from msgspec.structs import replace

from pullproof.analysis.index.sources import SourceIndex
from pullproof.analysis.resolve.hierarchy import Hierarchy
from pullproof.languages.api.facts import (
    APPLY,
    CALL,
    CALLABLE_KINDS,
    FIELD,
    INSTANCE,
    LITERAL,
    LOCAL,
    LOOKUP,
    MODULE,
    NAMESPACE,
    OPERANDS,
    PASSED,
    SUPER,
    THIS,
    THIS_TYPE,
    TYPE_KINDS,
    UNKNOWN,
    UNWRAP,
    VALUE_KINDS,
    WILDCARD,
    WRAP,
    Chain,
    Import,
    Reference,
    Trait,
)
from pullproof.languages.api.values import (
    Foreign,
    Instance,
    Missing,
    Module,
    Namespace,
    Scope,
    Symbol,
    Symbols,
    Unknown,
    Value,
    Wrapped,
)

_MAX_DEPTH = 60
_FEW_WILDCARDS = 8
_HOLDING_KINDS = VALUE_KINDS | {"type"}
_FOREIGN_MEMBER = Foreign(instance=True)


class Resolver:
    def __init__(self, project: SourceIndex) -> None:
        self.project = project
        self.types = Hierarchy(project, self)
        self._values: dict[object, Value] = {}
        self._open: set[object] = set()
        self._cycles = 0

    def meaning(self, path: str, reference: Reference) -> Value:
        """What the reference means. An implicit receiver that has the name comes first."""
        chain = reference.chain
        if chain[0] in (UNKNOWN, LOCAL, LITERAL) and len(chain) == 1:
            return Unknown() if chain[0] == UNKNOWN else Foreign()
        scope = self.project.scope_at(path, reference.offset)
        receiver = next((r for r in reference.receivers if self._supplies(r, chain[0], scope)), ())
        value = self.evaluate((*receiver, *chain), scope)
        return self._callee(value, chain, scope) if reference.role == "call" else value

    def _callee(self, value: Value, chain: Chain, scope: Scope) -> Value:
        """What a call reaches, where that is not what reading the same name would give."""
        path = scope.path
        if isinstance(value, Module):
            return self.export(value.path, "", CALL)
        if len(chain) == 1 and self._hides_type(value, scope):
            outer = self.in_file(chain[0], scope)
            value = outer if self.types.among(outer) else value
        if isinstance(value, Symbols) and self.project.pack(path).members.separates == "methods":
            fields = _all_of(value, VALUE_KINDS) and value.items[0].definition.name == chain[-1]
            return Missing() if fields else value
        return value

    def _hides_type(self, value: Value, scope: Scope) -> bool:
        """A field often bears its type's name, and where a type is wanted it is passed over."""
        shared = self.project.pack(scope.path).scoping.shared_namespaces
        return shared and isinstance(value, Symbols) and _all_of(value, {"field", "constant"})

    def _supplies(self, receiver: Chain, name: str, scope: Scope) -> bool:
        """Whether a bare name is a member of this implicit receiver."""
        owner = self.held(self.evaluate(receiver, scope))
        if not name[0].isidentifier() or isinstance(owner, Unknown | Missing):
            return False
        return isinstance(self.member(owner, name, scope), Symbols)

    def evaluate(self, chain: Chain, scope: Scope) -> Value:
        return self.once((chain, scope), lambda: self._evaluate(chain, scope))

    def once(self, key: object, compute: Callable[[], Value]) -> Value:
        """Memoise, and answer a question that depends on itself with `Missing`."""
        if key in self._values:
            return self._values[key]
        if key in self._open or len(self._open) > _MAX_DEPTH:
            self._cycles += 1
            return Missing() if key in self._open else Unknown()
        cycles = self._cycles
        self._open.add(key)
        try:
            value = compute()
        finally:
            self._open.remove(key)
        # A failure that met a cycle may not hold when asked afresh. Past a bound it is kept
        # anyway, since densely circular imports would otherwise take exponential time.
        if cycles == self._cycles or isinstance(value, Symbols) or self._cycles > 2000:
            self._values[key] = value
        return value

    def _evaluate(self, chain: Chain, scope: Scope) -> Value:
        if not chain or len(chain) <= OPERANDS.get(chain[0], 0):
            return Unknown()
        value, steps = self._root(chain, scope)
        if steps[:1] == (INSTANCE,) and self._hides_type(value, scope):
            value = self.in_file(chain[0], scope)
        unseen = steps and isinstance(value, Missing) and not value.imported
        if unseen and self.project.pack(scope.path).scoping.is_type_name(chain[0]):
            value = Foreign()  # a type that needs no import is the language's own
        return self._after_steps(value, steps, scope)

    def _after_steps(self, value: Value, steps: Chain, scope: Scope) -> Value:
        receiver: Value = Unknown()
        remaining = enumerate(steps)
        for index, step in remaining:
            if step == CALL and index and steps[index - 1].isidentifier():
                value = self._method_result(receiver, steps[index - 1], value, scope)
            elif step in (CALL, INSTANCE, WRAP, UNWRAP):
                value = self._step(value, step)
            elif step == APPLY:
                value = self._applied(next(remaining)[1], value, scope)
            elif step == PASSED:
                value = self._passed(value, int(next(remaining)[1]), int(next(remaining)[1]))
            else:
                receiver = self.held(value)
                value = self.member(receiver, step, scope)
                # What a foreign object holds or returns may well be one of ours.
                if value is _FOREIGN_MEMBER and index + 1 < len(steps):
                    value = Unknown()
        return value

    def _method_result(self, receiver: Value, name: str, method: Value, scope: Scope) -> Value:
        if isinstance(receiver, Instance) and _returns_receiver(method):
            return Instance(receiver.type)
        if isinstance(method, Symbols):
            return self._step(method, CALL)
        pack = self.project.pack(scope.path)
        return pack.members.built_in_result(self._as_container(receiver), name) or Unknown()

    def _as_container(self, value: Value) -> Value:
        """An instance of a type that derives from a built-in container, seen as that."""
        if isinstance(value, Instance) and value.type.definition.value[-1:] == (WRAP,):
            return self._result(value.type)
        return value

    def _root(self, chain: Chain, scope: Scope) -> tuple[Value, Chain]:
        """What the start of a chain means, and the steps that remain."""
        root = chain[0]
        if root == MODULE:
            pack = self.project.pack(scope.path)
            return pack.scoping.resolve_module(chain[1], scope, self.project), chain[2:]
        if root == LOOKUP:
            scoping = self.project.pack(scope.path).scoping
            return scoping.look_up(chain[1], chain[2], scope, self.project), chain[3:]
        if root == NAMESPACE:
            return Namespace(chain[1]), chain[2:]
        if root in (THIS, SUPER, THIS_TYPE):
            return self._self(root, scope), chain[1:]
        if root in (LOCAL, UNKNOWN):
            return Unknown(), chain[1:]
        if root == LITERAL:
            return Foreign(instance=True), chain[1:]
        return self.once((root, scope), lambda: self._lookup(root, scope)), chain[1:]

    def _self(self, root: str, scope: Scope) -> Value:
        owner = self.types.owner_of(scope)
        if not isinstance(owner, Symbols):
            return Foreign(instance=True) if isinstance(owner, Foreign) else Unknown()
        return owner if root == THIS_TYPE else Instance(owner.items[0], bases_only=root == SUPER)

    # Steps

    def _step(self, value: Value, step: str) -> Value:
        if step == WRAP:
            return Wrapped(self.held(value))
        if step == UNWRAP:
            return self._unwrapped(self.held(value))
        if step == CALL:
            return self._called(value)
        return self._instance_of(self.held(value))

    def _unwrapped(self, value: Value) -> Value:
        if _are_functions(value):
            return value  # a type argument, written as an index
        container = self._as_container(value)
        return container.inner if isinstance(container, Wrapped) else Unknown()

    def _called(self, value: Value) -> Value:
        """What a function returns, or the instance that calling a type makes."""
        if isinstance(value, Symbols) and not self.types.among(value):
            functions = [s for s in value.items if s.definition.kind in CALLABLE_KINDS]
            if functions:
                return self._agreed([self._result(symbol) for symbol in functions])
        types = self.types.among(self.held(value))
        return Instance(types[0]) if types else Unknown()

    def _instance_of(self, type_: Value) -> Value:
        if types := self.types.among(type_):
            return Instance(types[0])
        if isinstance(type_, Instance | Wrapped):
            return type_  # an alias of a type expression
        is_outside = isinstance(type_, Foreign) or (isinstance(type_, Missing) and type_.imported)
        return Foreign(instance=True) if is_outside else Unknown()

    def _applied(self, name: str, argument: Value, scope: Scope) -> Value:
        generic = self._step(self.evaluate((name,), scope), INSTANCE)
        open_alias = isinstance(generic, Wrapped) and not isinstance(generic.inner, Instance)
        return Wrapped(self.held(argument)) if open_alias else generic

    def _passed(self, callee: Value, argument: int, position: int) -> Value:
        """What a function gives the lambda that it takes, if its overloads agree on that."""
        if not (isinstance(callee, Symbols) and _are_functions(callee)):
            return Unknown()
        values = []
        for symbol in callee.items:
            own = symbol.definition
            if Trait.OPAQUE in own.traits or (callee.on_type and Trait.EXTENSION in own.traits):
                return Unknown()
            for parameter in (own.parameters or ())[argument:][:1]:
                chain = next(iter(parameter.passes[position:]), ())
                values.append(self.held(self.evaluate(chain, symbol.scope)))
        return self._agreed(values) if values else Unknown()

    def _result(self, symbol: Symbol) -> Value:
        if Trait.OPAQUE in symbol.definition.traits:
            return Unknown()
        return self.held(self.evaluate(symbol.definition.value, symbol.scope))

    def held(self, value: Value) -> Value:
        """What a variable holds or an alias stands for. Anything else is itself."""
        if not isinstance(value, Symbols):
            return value
        holders = [s for s in value.items if s.definition.kind != "method"]
        if _all_of(value, {"variant"}) and holders[0].definition.value:
            return self._result(holders[0])
        if not holders or not all(s.definition.kind in _HOLDING_KINDS for s in holders):
            return value
        return self.once(("held", value.items), lambda: self._agreed_content(holders))

    def _agreed_content(self, holders: Sequence[Symbol]) -> Value:
        """A declaration without a value says nothing, unless none has one."""
        valued = [symbol for symbol in holders if symbol.definition.value] or holders
        return self._agreed([self._result(symbol) for symbol in valued])

    def _agreed(self, values: Sequence[Value]) -> Value:
        first = values[0]
        settled = all(value == first for value in values) and not isinstance(first, Missing)
        return first if settled else Unknown()

    def member(self, receiver: Value, name: str, scope: Scope) -> Value:
        """What `receiver.name` means, as seen from `scope`."""
        match receiver:
            case Module():
                return self._of_module(receiver, name, scope)
            case Namespace(namespace):
                return self._of_namespace(namespace, name, scope)
            case Symbols():
                return self._of_definition(receiver, name, scope)
            case Instance(owner, bases_only):
                return self.types.member(owner, name, scope, bases_only=bases_only)
            case Wrapped():
                return self._of_container(receiver, name, scope)
            case Foreign(instance=True):
                return self._of_foreign_value(name, scope)
            case Foreign() | Missing(imported=True):
                return receiver
            case Unknown(module) if module:
                return receiver
        return self._of_unknown(name, scope)

    def _of_module(self, module: Module, name: str, scope: Scope) -> Value:
        if self.project.is_folder(module.path):
            return self.project.pack(scope.path).scoping.submodule(module, name, self.project)
        return self.export(module.path, "", name)

    def _of_namespace(self, namespace: str, name: str, scope: Scope) -> Value:
        below = f"{namespace}.{name}"
        if self.project.pack(scope.path).scoping.is_namespace(below, scope, self.project):
            return self._in_namespace(namespace, name, scope) or Namespace(below)
        return self._in_namespace(namespace, name, scope) or Missing(imported=True)

    def _of_definition(self, receiver: Symbols, name: str, scope: Scope) -> Value:
        """A member of an inline module, or one that is reached through a type's name."""
        if _all_of(receiver, {"module"}):
            module = receiver.items[0]
            return self.export(module.path, module.definition.qualified, name)
        if types := self.types.among(receiver):
            found = self.types.member(types[0], name, scope, on_type=True)
            return replace(found, on_type=True) if isinstance(found, Symbols) else found
        return self._of_unknown(name, scope)

    def _of_container(self, receiver: Wrapped, name: str, scope: Scope) -> Value:
        members = self.project.pack(scope.path).members
        inner = members.dereferenced(receiver)
        if inner and isinstance(self.types.member(inner, name, scope), Symbols):
            return Unknown()  # a smart pointer may pass it on to what it holds
        return members.built_in_result(receiver, FIELD + name) or self._of_foreign_value(
            name, scope
        )

    def _of_foreign_value(self, name: str, scope: Scope) -> Value:
        return self.types.extensions(name, scope) or _FOREIGN_MEMBER

    def _of_unknown(self, name: str, scope: Scope) -> Value:
        return self.types.extensions(name, scope, surely_foreign=False) or Unknown()

    # Scopes

    def _lookup(self, name: str, scope: Scope) -> Value:
        pack, doubt = self.project.pack(scope.path), ""
        candidates = self._candidates(name, scope)
        for value in candidates:
            if pack.members.extensions and _are_functions(value):
                return _merged([value, *candidates])  # the nearest that fits is the one called
            if not isinstance(value, Missing) or value.imported:
                return value
            doubt = doubt or value.doubt
        return pack.scoping.unbound(name, scope, self.project) or Missing(doubt)

    def _candidates(self, name: str, scope: Scope) -> Iterator[Value]:
        """What each enclosing scope makes of the name, innermost first."""
        pack, facts = self.project.pack(scope.path), self.project.facts(scope.path)
        owner = scope.owner
        while owner:
            outer, _, last = owner.rpartition(".")
            if any(definition.kind == "module" for definition in facts.named(last, outer)):
                yield self._declared(scope.path, owner, name, outward=False)
                yield self._wildcards(scope, owner, name, outward=False)
            elif pack.scoping.implicit_this:
                yield self._implicit_member(name, replace(scope, owner=owner), scope)
            owner = outer
        yield self.in_file(name, scope)

    def _implicit_member(self, name: str, owner_scope: Scope, scope: Scope) -> Value:
        owner = self.types.owner_of(owner_scope)
        if not isinstance(owner, Symbols):
            return Missing()
        on_type = (
            scope.static if self.project.pack(scope.path).members.separates == "statics" else False
        )
        found = self.types.declared(owner.items[0], name, on_type)
        return Missing("an enclosing type may supply it") if isinstance(found, Unknown) else found

    def in_file(self, name: str, scope: Scope) -> Value:
        """The name as the file's top level sees it: its own, imported, or of its namespace."""
        if self.project.pack(scope.path).scoping.shared_namespaces:
            return self._in_shared_namespaces(name, scope)
        found = self._declared(scope.path, "", name, outward=False)
        return found if _is_bound(found) else self._wildcards(scope, "", name, outward=False)

    def _in_shared_namespaces(self, name: str, scope: Scope) -> Value:
        """An import hides the namespaces, and they hide wildcards, but overloads add up."""
        pack = self.project.pack(scope.path)
        imported = self._imported(scope.path, "", name, outward=False)
        overloaded = pack.calls.overloads and _are_functions(imported)
        if _is_bound(imported) and not overloaded:
            return imported
        visible = pack.scoping.visible_namespaces(scope, self.project)
        shared = next(
            filter(None, (self._in_namespace(n, name, scope) for n in visible)), Missing()
        )
        if isinstance(shared, Symbols) and not (pack.calls.overloads and _are_functions(shared)):
            return imported if overloaded else shared
        return _merged([imported, shared, self._wildcards(scope, "", name, outward=False)])

    def _in_namespace(self, namespace: str, name: str, scope: Scope) -> Symbols | Unknown | None:
        pack = self.project.pack(scope.path)
        found = [
            symbol
            for symbol in self.project.definitions(name, scope.path, namespace)
            if not symbol.definition.owner and symbol.definition.kind != "impl"
        ]
        visible = pack.scoping.narrow(found, scope, self.project) if found else ()
        types = [symbol for symbol in visible if symbol.definition.kind in TYPE_KINDS]
        if len(types) > 1 and len({pack.scoping.unit_of(s.path, self.project) for s in types}) > 1:
            return Unknown(name)  # only the build knows which of them this file depends on
        return Symbols(tuple(visible)) if visible else None

    def export(self, path: str, owner: str, name: str) -> Value:
        """A member of a module, as its importers see it."""
        return self.once(("export", path, owner, name), lambda: self._export(path, owner, name))

    def _export(self, path: str, owner: str, name: str) -> Value:
        """What an importer gets by this name: a declaration, a submodule, or a wildcard's."""
        if self.project.language(path) is None:
            return Unknown(path)
        found = self._declared(path, owner, name, outward=True)
        if not isinstance(found, Missing):
            return found
        pack = self.project.pack(path)
        below = Missing() if owner else pack.scoping.submodule(Module(path), name, self.project)
        if not isinstance(below, Missing):
            return below
        starred = self._wildcards(Scope(path), owner, name, outward=True)
        if isinstance(starred, Missing):
            return Missing(found.doubt or starred.doubt, imported=True)
        return starred

    def _overriding_import(self, path: str, owner: str, name: str, outward: bool) -> Symbols | None:
        """What an import finds that hides the name's other bindings."""
        for binding in reversed(self._bindings(path, owner, name, outward)):
            value = self._follow(path, binding) if binding.latest else None
            if isinstance(value, Symbols) and value.items[0].definition.visibility == "public":
                return value
        return None

    def _declared(self, path: str, owner: str, name: str, *, outward: bool) -> Value:
        """What a module defines or imports by name. `outward` asks as an importer would."""
        if latest := self._overriding_import(path, owner, name, outward):
            return latest
        hidden = outward and not owner and self.project.outline(path).explicit_exports
        own = [] if hidden else self.project.facts(path).named(name, owner)
        symbols = tuple(Symbol(path, d) for d in own if d.kind != "impl" and not d.attached)
        imported = self._imported(path, owner, name, outward=outward)
        if not symbols:
            return imported
        if isinstance(imported, Symbols):
            return replace(imported, items=tuple(dict.fromkeys(symbols + imported.items)))
        return Symbols(symbols)

    def _imported(self, path: str, owner: str, name: str, *, outward: bool) -> Value:
        bindings = self._bindings(path, owner, name, outward)
        values = [self._follow(path, binding) for binding in bindings]
        return _merged(values) if values else Missing()

    def _bindings(self, path: str, owner: str, name: str, outward: bool) -> list[Import]:
        return [
            binding
            for binding in self.project.facts(path).imports.get(name, ())
            if binding.owner == owner and (binding.outward if outward else binding.inward)
        ]

    def _follow(self, path: str, binding: Import) -> Value:
        value = self.evaluate(binding.chain, self.scope_of_import(path, binding))
        if isinstance(value, Symbols):
            return replace(value, through=((path, binding), *value.through), on_type=False)
        return replace(value, imported=True) if isinstance(value, Missing) else value

    def scope_of_import(self, path: str, binding: Import) -> Scope:
        return Scope(path, self.project.outline(path).namespace, binding.owner)

    def _doubt_of_file(self, path: str, name: str, outward: bool) -> str:
        """Why the file may define a name that its outline lacks."""
        if outward and self.project.is_unparsed(path, name):
            return f"`{path}` did not parse"
        return (
            f"`{path}` may define names that cannot be seen"
            if self.project.outline(path).open
            else ""
        )

    def _wildcards(self, scope: Scope, owner: str, name: str, *, outward: bool) -> Value:
        """What a module's wildcard imports supply, or the doubt that one may."""
        doubt = self._doubt_of_file(scope.path, name, outward)
        found: list[Value] = []
        for binding in self._wildcards_for(scope.path, owner, name, outward):
            source = self.held(self._follow(scope.path, binding))
            value = self.member(source, name, scope)
            if isinstance(value, Symbols):
                found.append(replace(value, through=((scope.path, binding), *value.through)))
            elif isinstance(value, Module | Namespace):
                return value
            elif isinstance(source, Missing) or not isinstance(value, Missing):
                doubt = f"the wildcard import at {scope.path}:{binding.line} may supply it"
            else:
                doubt = doubt or value.doubt
        return _merged(found) if found else Missing(doubt)

    def _wildcards_for(self, path: str, owner: str, name: str, outward: bool) -> list[Import]:
        """Those that may supply the name. An index of many modules is read once, not per name."""
        if len(self.project.facts(path).imports.get(WILDCARD, ())) <= _FEW_WILDCARDS:
            return self._bindings(path, owner, WILDCARD, outward)

        def index() -> dict[str, list[tuple[int, Import]]]:
            suppliers = defaultdict(list)
            bindings = self._bindings(path, owner, WILDCARD, outward)
            sources = [self._follow(path, binding) for binding in bindings]
            self.project.prefetch((s.path, None) for s in sources if isinstance(s, Module))
            for place, (binding, source) in enumerate(zip(bindings, sources, strict=True)):
                for each in self._names_in(source):
                    suppliers[each].append((place, binding))
            return suppliers

        known = self.project.cached(("wildcards", path, owner, outward), index)
        return [binding for _, binding in merge(known.get(name, ()), known.get(WILDCARD, ()))]

    def _names_in(self, source: Value) -> set[str]:
        """All that a module declares, or `WILDCARD` alone if it may have any name."""
        if not isinstance(source, Module) or self.project.language(source.path) is None:
            return {WILDCARD}
        facts, scoping = self.project.facts(source.path), self.project.pack(source.path).scoping
        is_open = facts.outline.open or facts.outline.errors or WILDCARD in facts.imports
        if is_open or scoping.stands_for_folder(source.path):
            return {WILDCARD}
        return {*facts.definitions, *facts.imports}


def _all_of(value: Symbols, kinds: frozenset[str] | set[str]) -> bool:
    return all(symbol.definition.kind in kinds for symbol in value.items)


def _are_functions(value: Value) -> bool:
    return isinstance(value, Symbols) and _all_of(value, CALLABLE_KINDS)


def _returns_receiver(value: Value) -> bool:
    return isinstance(value, Symbols) and all(
        symbol.definition.kind == "method" and symbol.definition.value == (THIS,)
        for symbol in value.items
    )


def _is_bound(value: Value) -> bool:
    """Whether the name is defined or imported, even if the import leads nowhere."""
    return not isinstance(value, Missing) or value.imported


def _merged(values: Sequence[Value]) -> Value:
    """One name, bound several times. The first binding decides, but overloads add up."""
    bound = list(filter(_is_bound, values))
    ours = [value for value in bound if isinstance(value, Symbols)]
    if not ours:
        return _most_telling(bound or values)
    if ours[0].items[0].definition.kind in TYPE_KINDS:
        return bound[0]
    items = [item for value in ours for item in value.items]
    return replace(ours[0], items=tuple(dict.fromkeys(items)))


def _most_telling(values: Sequence[Value]) -> Value:
    """Of values that hold none of our symbols: one that exists, a dead import, or a doubt."""
    missing = [value for value in values if isinstance(value, Missing)]
    if len(missing) < len(values):
        return next(value for value in values if not isinstance(value, Missing))
    return next((value for value in missing if value.imported or value.doubt), Missing())
