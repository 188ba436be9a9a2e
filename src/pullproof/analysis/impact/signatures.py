"""Whether a call survives a change of signature."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pullproof.analysis.validate.calls import Attempt, attempt
from pullproof.languages.api.facts import CALLABLE_KINDS, Definition, Parameter, Reference, Trait
from pullproof.languages.api.pack import Pack
from pullproof.languages.api.sites import FITS, Judgement, SymbolChange, broken, unproven
from pullproof.languages.api.values import Symbol

_ANY_TYPE = ("", "any", "Any", "object", "Object", "unknown")
_VISIBILITIES = ("private", "internal", "public")


class Call(NamedTuple):
    pack: Pack  # of the callee
    path: str
    reference: Reference
    edited: bool
    on_type: bool = False

    def attempt(self, callee: Symbol) -> Attempt:
        return attempt(self.reference, self.path, callee, self.pack, on_type=self.on_type)

    def judge(self, before: Sequence[Symbol], after: Sequence[Symbol]) -> Judgement:
        """`before` and `after` are all that the call could mean on each side."""
        now = list(map(self.attempt, after))
        then = [a for a in map(self.attempt, before) if a.judgement.fit != "broken"]
        fitting = [a for a in now if a.judgement.fit == "fits"]
        if not fitting and len(then) == len(now) == 1 and self._only_gains_options(then[0], now[0]):
            return FITS
        if not fitting:
            return self._misfit(now, bool(then))
        if len(fitting) < len(now) and not self._are_overloads(after):
            return unproven("it fits only some of the definitions that it may reach")
        if self.edited:
            return FITS  # its author has seen the new signature
        return self._untouched(then, fitting, is_only_callee=len(now) == 1)

    def _only_gains_options(self, old: Attempt, new: Attempt) -> bool:
        """Whether a call that cannot be counted still binds as it did, whatever it passes."""
        was, now = old.callee.definition, new.callee.definition
        if new.judgement != old.judgement:  # as where the caller's language sees no defaults
            return False
        if self.edited or was.parameters is None or now.parameters is None:
            return False
        kept, gained = now.parameters[: len(was.parameters)], now.parameters[len(was.parameters) :]
        is_extended = kept == was.parameters and all(each.optional for each in gained)
        return is_extended and was.traits == now.traits and not header_fault(self.pack, was, now)

    def _are_overloads(self, callees: Sequence[Symbol]) -> bool:
        """Whether the arguments choose among them, and not a platform or a run."""
        return self.pack.calls.overloads or all(
            Trait.PROTOTYPE in s.definition.traits for s in callees
        )

    def _untouched(
        self, then: Sequence[Attempt], fitting: Sequence[Attempt], is_only_callee: bool
    ) -> Judgement:
        """For a call that binds on both sides: whether its arguments still go where they did."""
        if is_only_callee and len(then) == 1 and (moved := _inserted_before(then[0], fitting[0])):
            return broken(moved)
        for old in then:
            faults = [self._fault(old, new) for new in fitting]
            if all(faults):
                return Judgement("unproven", faults[0], self._is_faint(old, fitting[0]))
        return FITS

    def _is_faint(self, old: Attempt, new: Attempt) -> bool:
        """Whether nothing is known to differ but hints on parameters, which nothing enforces."""
        was, now = old.callee.definition, new.callee.definition
        if was.parameters is None:
            return True
        names = [[taker.name for taker in each.slots.values()] for each in (old, new)]
        only_hints = names[0] == names[1] and not header_fault(self.pack, was, now)
        return only_hints and not self.pack.calls.is_compiled(self.path)

    def _misfit(self, now: Sequence[Attempt], did_fit: bool) -> Judgement:
        """For a call that fits no callee. It is broken only if the change made it so."""
        judgements = [a.judgement for a in now]
        if doubtful := [judgement for judgement in judgements if judgement.fit == "unproven"]:
            return doubtful[0]
        if not (did_fit or self.edited):
            return unproven(f"{judgements[0].reason}; it did not fit before the change either")
        return judgements[0]

    def _fault(self, old: Attempt, new: Attempt) -> str:
        """Why an untouched call that both definitions accept may still have stopped working."""
        was, now = old.callee.definition, new.callee.definition
        if was.parameters is None:
            return "what it used to call cannot be read"
        for slot, taker in new.slots.items():
            previous = old.slots.get(slot)
            if previous and _displaced(previous, taker, was, now):
                return f"the argument meant for `{previous.name}` now goes to `{taker.name}`"
            if previous and not self.pack.calls.widens(previous.type, taker.type):
                return f"`{taker.name}` was {_typed(previous.type)} and is now {_typed(taker.type)}"
        return header_fault(self.pack, was, now, result_used=not self.reference.discarded)


def _inserted_before(old: Attempt, new: Attempt) -> str:
    """A fault if another parameter takes an argument from one that is still there."""
    was, now = _by_name(old.callee.definition), _by_name(new.callee.definition)
    for slot, taker in new.slots.items():
        previous = old.slots.get(slot)
        if previous is None or previous.name not in now or previous.name == taker.name:
            continue
        if not {previous.kind, taker.kind} <= {"positional", "either"}:
            continue
        is_inserted = was.keys() < now.keys() and taker.name not in was
        if is_inserted or _wants_other_type(taker, previous, now[previous.name]):
            return f"the argument meant for `{previous.name}` now goes to `{taker.name}`"
    return ""


def _by_name(definition: Definition) -> dict[str, Parameter]:
    return {parameter.name: parameter for parameter in definition.parameters or ()}


def _wants_other_type(taker: Parameter, previous: Parameter, moved: Parameter) -> bool:
    """Whether `previous` keeps its type as `moved`, and the one in its place has another."""
    keeps_type = previous.type == moved.type != taker.type
    return keeps_type and bool(previous.type) and taker.type not in _ANY_TYPE


def _displaced(previous: Parameter, taker: Parameter, was: Definition, now: Definition) -> bool:
    """Whether another parameter now takes the argument, and not `previous` under a new name."""
    if previous.name == taker.name or previous.kind in ("rest", "keyword_rest"):
        return False
    if taker.kind in ("rest", "keyword_rest"):
        return any(parameter.kind == taker.kind for parameter in was.parameters or ())
    return taker.name in _by_name(was) or previous.name in _by_name(now)


def _typed(text: str) -> str:
    return f"`{text}`" if text else "untyped"


def header_fault(pack: Pack, was: Definition, now: Definition, *, result_used: bool = True) -> str:
    """What changed apart from the parameters, if users of the symbol may depend on it."""
    if (Trait.ASYNC in was.traits) != (Trait.ASYNC in now.traits):
        return f"it is {'now' if Trait.ASYNC in now.traits else 'no longer'} asynchronous"
    if result_used and not pack.calls.widens(now.type, was.type):
        what = "its result" if now.kind in CALLABLE_KINDS else "it"
        return f"{what} was {_typed(was.type)} and is now {_typed(now.type)}"
    if (was.generics, was.modifiers) != (now.generics, now.modifiers):
        return "its type parameters or modifiers changed"
    if (was.traits ^ now.traits) & Trait.STATIC:
        return f"it is {'now' if Trait.STATIC in now.traits else 'no longer'} static"
    return ""


def lost_accessor(was: Definition, now: Definition) -> str:
    gained = now.traits & ~was.traits if Trait.PROPERTY in was.traits else Trait.NONE
    if Trait.READ_ONLY in gained:
        return "setter"
    return "getter" if Trait.WRITE_ONLY in gained else ""


def narrows_visibility(was: Definition, now: Definition) -> bool:
    return _VISIBILITIES.index(now.visibility) < _VISIBILITIES.index(was.visibility)


def only_hides(pack: Pack, change: SymbolChange) -> bool:
    """Whether a use that can still see the symbol has nothing to fear."""
    was, now = change.before, change.after
    if len(change.old) > 1 or len(change.new) > 1 or not narrows_visibility(was, now):
        return False
    as_visible = replace(change, new=(replace(now, visibility=was.visibility),))
    return compatibility(pack, as_visible) == "equivalent_signature"


def compatibility(pack: Pack, change: SymbolChange) -> str | None:
    """Why no user of the old declaration can be broken by the new one, if that is so."""
    reasons = [
        next(filter(None, (_compatible(pack, was, now) for now in change.new)), None)
        for was in change.old
    ]
    return (
        min(filter(None, reasons), key=lambda r: r == "equivalent_signature")
        if all(reasons)
        else None
    )


def _compatible(pack: Pack, was: Definition, now: Definition) -> str | None:
    """Why `now` serves every user of `was`. None if it may not."""
    if _changes_more_than_parameters(pack, was, now):
        return None
    if was.kind not in CALLABLE_KINDS:
        kept = was.content == now.content or was.kind in ("constant", "variable", "field")
        return "equivalent_signature" if kept and set(was.bases) <= set(now.bases) else None
    if was.parameters is None or now.parameters is None:
        return "equivalent_signature" if was.signature == now.signature else None
    return _compatible_parameters(pack, was, now)


def _changes_more_than_parameters(pack: Pack, was: Definition, now: Definition) -> bool:
    if was.kind != now.kind or header_fault(pack, was, now) or narrows_visibility(was, now):
        return True
    is_wrapped = was.kind in CALLABLE_KINDS and Trait.OPAQUE in now.traits  # so we cannot tell
    return bool(is_wrapped or lost_accessor(was, now) or (was.traits ^ now.traits) & Trait.OPAQUE)


def _compatible_parameters(pack: Pack, was: Definition, now: Definition) -> str | None:
    """Each old parameter needs a successor that takes as much, and any others must be optional."""
    spare = list(now.parameters or ())
    for old in was.parameters or ():
        new = _successor(old, spare)
        if (
            new is None
            or _displaced(old, new, was, now)
            or not pack.calls.widens(old.type, new.type)
        ):
            return None
        spare.remove(new)
    if not spare:
        return "equivalent_signature"
    return "trailing_optional_params" if all(map(_may_be_left_out, spare)) else None


def _successor(old: Parameter, spare: Sequence[Parameter]) -> Parameter | None:
    """One that is passed by name may stand anywhere. Any other must be the next."""
    candidates = spare if old.kind in ("keyword", "keyword_rest") else spare[:1]
    return next((new for new in candidates if _succeeds(old, new)), None)


def _may_be_left_out(parameter: Parameter) -> bool:
    return parameter.optional or parameter.kind in ("rest", "keyword_rest")


def _succeeds(old: Parameter, new: Parameter) -> bool:
    if old.optional and not new.optional:
        return False
    if old.kind in ("either", "keyword"):
        return old.name == new.name and new.kind in (old.kind, "either")
    return new.kind == old.kind or (old.kind, new.kind) == ("positional", "either")
