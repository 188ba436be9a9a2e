"""Judges the users of a symbol whose declaration changed."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from pullproof.analysis.impact.judge import Judge
from pullproof.analysis.impact.signatures import (
    Call,
    compatibility,
    header_fault,
    lost_accessor,
    narrows_visibility,
    only_hides,
)
from pullproof.analysis.validate import uses
from pullproof.languages.api.facts import CALLABLE_KINDS, Definition, Reference, Trait
from pullproof.languages.api.sites import (
    FITS,
    Judgement,
    Site,
    Weight,
    broken,
    unfollowed,
    unproven,
)
from pullproof.languages.api.values import Missing, Symbol, Symbols, Value


class SignatureJudge(Judge):
    def site(self, path: str, reference: Reference) -> Site | None:
        if reference.role in ("mention", "request"):
            return None
        value = self.head.resolver.meaning(path, reference)
        if (
            isinstance(value, Missing)
            and (hidden := self._hidden(path))
            and self._meant_it(path, reference)
        ):
            return self._site(path, reference, hidden)
        if not isinstance(value, Symbols):
            may_be_it = self._may_mean_it(path, reference, value)
            return self._guess(path, reference, value) if may_be_it else None
        if reference.role == "call" and self.change.after.kind in CALLABLE_KINDS:
            return self._resolved_call(path, reference, value)
        return self._use(path, reference) if self._holds_it(value.items) else None

    def _meant_it(self, path: str, reference: Reference) -> bool:
        """Whether a name that is now out of sight found this symbol at the base."""
        base = self.comparison.base
        if not (self.pack.scoping.shared_namespaces and base.exists(path)):
            return False
        then = base.evaluate(reference.chain, self.head.scope_at(path, reference.offset))
        return isinstance(then, Symbols) and any(s in self._sides[0] for s in then.items)

    def _holds_it(self, symbols: Sequence[Symbol]) -> bool:
        return any(s.path == self.change.path and s.definition in self.change.new for s in symbols)

    def _before(self, now: Sequence[Symbol]) -> list[Symbol]:
        others = [symbol for symbol in now if not self._holds_it([symbol])]
        return [*self._sides[0], *(old for s in others for old in self.comparison.former(s))]

    @cached_property
    def _sides(self) -> tuple[list[Symbol], list[Symbol]]:
        change = self.change
        old = [Symbol(change.old_path, definition) for definition in change.old]
        return old, [Symbol(change.path, definition) for definition in change.new]

    def _resolved_call(self, path: str, reference: Reference, value: Symbols) -> Site | None:
        callees = self._callees(value)
        if not callees or not self._holds_it(callees):
            return None
        call = self._call(path, reference, value)
        if self.head.resolver.types.among(value):
            call = call._replace(on_type=False)  # a constructor takes no receiver
        before = self._before(callees)
        if _never_fits(call, [*before, *callees]) and self._may_call_outside_overload(
            path, reference
        ):
            return None
        return self._site(path, reference, self._hidden(path) or call.judge(before, callees))

    def _callees(self, value: Symbols) -> Sequence[Symbol] | None:
        """What a call of the value runs, with the changed constructor if a type inherits it."""
        callees = self.head.resolver.types.callees(value)
        types = self.head.resolver.types.among(value)
        if types and self._shares_constructors(types[0], callees):
            functions = (s for s in value.items if s.definition.kind in CALLABLE_KINDS)
            return [*functions, *self._sides[1]]
        return callees

    def _shares_constructors(self, called: Symbol, callees: Sequence[Symbol] | None) -> bool:
        """Whether calling this type runs the changed type's constructor, even an inherited one."""
        if self.change.after.kind != "constructor" or (callees and self._holds_it(callees)):
            return False
        types = self.head.resolver.types
        owner = types.declaring_type(self.symbol)
        return (
            owner is not None
            and types.descends(called, owner)
            and types.constructors(called) == types.constructors(owner)
        )

    def _hidden(self, path: str) -> Judgement | None:
        """Broken if the change takes the symbol out of this file's sight."""
        is_narrowed = narrows_visibility(self.change.before, self.change.after)
        if is_narrowed and uses.is_out_of_sight(self._sides[1], path, self.head):
            return broken(f"it is now {self.change.after.visibility}")
        return None

    @cached_property
    def _only_hides(self) -> bool:
        return only_hides(self.pack, self.change)

    def may_concern(self, path: str) -> bool:
        return not (self._only_hides and self.pack.scoping.can_use(self.symbol, path, self.head))

    def _use(self, path: str, reference: Reference) -> Site:
        """A use that is not a call: an import, a type, a function passed as a value."""
        if hidden := self._hidden(path):
            return self._site(path, reference, hidden)
        if reference.role == "import":
            return self._site(path, reference, FITS, weight="informational")
        if judgement := self._changed_kind(path, reference) or self._lost_accessor(reference):
            return self._site(path, reference, judgement)
        edited = self.comparison.is_edited(path, reference.line, reference.last_line)
        if self.change.after.kind in CALLABLE_KINDS:
            judgement, weight = self._function_as_value(edited)
        else:
            judgement, weight = self._type_or_value(edited)
        return self._site(path, reference, judgement, weight=weight)

    def _lost_accessor(self, reference: Reference) -> Judgement | None:
        """None unless a property lost its setter or its getter, and that decides the matter."""
        was, now = self.change.before, self.change.after
        lost = lost_accessor(was, now)
        if lost == "setter" and uses.sets_read_only(reference, now):
            return broken("it no longer has a setter")
        if lost == "getter" and reference.role != "write":
            return unproven("it no longer has a getter")
        return FITS if lost and not header_fault(self.pack, was, now) else None

    def _type_or_value(self, edited: bool) -> tuple[Judgement, Weight]:
        was, now = self.change.before, self.change.after
        same_content = was.content == now.content
        if self._compatible or self._only_hides or (edited and same_content):
            return FITS, "impacted"
        if fault := header_fault(self.pack, was, now):
            return unproven(fault), "impacted"
        # New bases or modifiers rarely concern those who only name it.
        is_slight = same_content and was.kind not in CALLABLE_KINDS
        is_quiet = is_slight and self.pack.scoping.shared_namespaces
        return unproven("its declaration changed"), "informational" if is_quiet else "impacted"

    def _function_as_value(self, edited: bool) -> tuple[Judgement, Weight]:
        if self._compatible == "equivalent_signature":
            return FITS, "informational"
        same_count = self._compatible or _count(self.change.before) == _count(self.change.after)
        judgement = unfollowed("it is used as a value, so its calls cannot be followed")
        return judgement, "informational" if same_count or edited else "impacted"

    def _changed_kind(self, path: str, reference: Reference) -> Judgement | None:
        """Broken if the symbol became a kind of thing that a compiler rejects in this use."""
        was, now = self.change.before, self.change.after
        if not self.pack.calls.is_typed(path) or self.pack.members.open_objects:
            return None
        was_value = self.pack.validation.is_value(was)
        if was_value and uses.is_type_used_as_value(reference, self.symbol, self.head):
            return broken("it is now only a type, and is used as a value")
        if was.kind == "field" and uses.sets_a_method(reference, now):
            return broken("it is now a method, and cannot be set")
        return None

    @cached_property
    def _compatible(self) -> str | None:
        general = compatibility(self.pack, self.change)
        return self.pack.proofs.compatibility(self.change, self.comparison, general)

    def _guess(self, path: str, reference: Reference, value: Value) -> Site | None:
        """A reference that may be to this symbol. It is cleared only if it fits even then."""
        if self._compatible or reference.role in ("import", "write") or not self.may_concern(path):
            return None
        call = self._call(path, reference, value)
        if reference.role == "call" and self.change.after.kind in CALLABLE_KINDS:
            return self._guessed_call(call, value)
        if call.edited:
            return None
        return self._unresolved(
            path, reference, value, f"`{self.change.subject}` changed", faint=True
        )

    def _guessed_call(self, call: Call, value: Value) -> Site | None:
        (old, new), path, reference = self._sides, call.path, call.reference
        if not call.edited and all(call.attempt(s).judgement.fit == "broken" for s in old):
            return None  # it never could have been a call of this
        judgement = call.judge(old, new)
        if judgement.fit == "fits":
            return self._site(path, reference, FITS, "bare", "low_confidence")
        fault = f"if it is `{self.change.subject}`, {judgement.reason}"
        # Where no compiler will look, a call that cannot work on this symbol is worth a look.
        faint = judgement.fit != "broken" or self.pack.calls.is_compiled(path)
        return self._unresolved(path, reference, value, fault, faint=faint)

    def override(self, method: Symbol) -> Judgement | None:
        if self._holds_it([method]):
            return None
        base = self.head.resolver.types.overridden(method)
        if not isinstance(base, Symbols) or not self._holds_it(base.items):
            return None
        if method.definition.parameters is None or Trait.OPAQUE in method.definition.traits:
            return unfollowed("its parameters cannot be read")
        return self._still_overrides(method, base.items)

    def _still_overrides(self, method: Symbol, bases: Sequence[Symbol]) -> Judgement | None:
        """Judges a method against the changed ones that it overrides by name."""
        own, calls = method.definition, self.head.pack(method.path).calls
        did_match = _any_fits(calls.overrides(own, old) for old in self.change.old)
        verdicts = [calls.overrides(own, base.definition) for base in bases]
        if _any_fits(verdicts):
            is_left_behind = did_match and not (self._is_edited(method) or self._compatible)
            return self._same_types(own) if is_left_behind else FITS
        if calls.overloads and self._is_other_overload(method, did_match):
            return None
        return self._misfit(method, verdicts[0], did_match)

    def _misfit(self, method: Symbol, judgement: Judgement, did_match: bool) -> Judgement:
        """An untouched method that did not match before either is not this change's fault."""
        return judgement if did_match or self._is_edited(method) else unproven(judgement.reason)

    def _is_edited(self, method: Symbol) -> bool:
        former = self.comparison.former(method)
        return any(s.definition.signature != method.definition.signature for s in former)

    def _is_other_overload(self, method: Symbol, did_match: bool) -> bool:
        """Whether a method that matches no base is under no duty to."""
        own, types = method.definition, self.head.resolver.types
        if Trait.OVERRIDE in own.traits:
            holder = types.declaring_type(method)
            return not did_match and (holder is None or bool(types.foreign_base(holder)))
        siblings = self.head.facts(method.path).named(own.name, own.owner)
        served = any(
            self.pack.calls.overrides(s, self.change.after).fit == "fits" for s in siblings
        )
        return served or not did_match or Trait.STATIC in own.traits

    def _same_types(self, own: Definition) -> Judgement:
        was, now = self.change.before, self.change.after
        old_types, new_types = ([p.type for p in d.parameters or ()] for d in (was, now))
        retyped = not all(map(self.pack.calls.widens, new_types, old_types))
        if retyped or not self.pack.calls.widens(was.type, now.type):
            return unproven(f"the types of `{self.change.subject}` changed, and it did not follow")
        return FITS


def _count(definition: Definition) -> int:
    return -1 if definition.parameters is None else len(definition.parameters)


def _any_fits(judgements: Iterable[Judgement]) -> bool:
    return any(judgement.fit == "fits" for judgement in judgements)


def _never_fits(call: Call, callees: Sequence[Symbol]) -> bool:
    """Whether the call and all callees can be read in full, and it fits none of them."""
    arguments = call.reference.arguments
    if (arguments and arguments.spread) or any(s.definition.parameters is None for s in callees):
        return False
    return not _any_fits(call.attempt(callee).judgement for callee in callees)
