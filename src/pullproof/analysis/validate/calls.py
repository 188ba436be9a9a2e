"""Whether a call's arguments fit one definition."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pullproof.languages.api.calls import Slots
from pullproof.languages.api.facts import Arguments, Definition, Reference, Trait
from pullproof.languages.api.pack import Pack
from pullproof.languages.api.sites import Judgement, broken, unfollowed
from pullproof.languages.api.values import Symbol


class Attempt(NamedTuple):
    callee: Symbol
    judgement: Judgement
    slots: Slots


def attempt(call: Reference, path: str, callee: Symbol, pack: Pack, *, on_type: bool) -> Attempt:
    """Binds the call's arguments to the callee's parameters, and judges the result.

    `pack` is the callee's. `on_type` says that the callee was reached through its type.
    """
    definition = callee.definition
    if definition.parameters is None:
        return Attempt(callee, unfollowed("its parameters cannot be read"), {})
    if Trait.OPAQUE in definition.traits:
        return Attempt(callee, unfollowed("a decorator or macro may change how it is called"), {})
    arguments = call.arguments or Arguments(spread=True, keyword_spread=True)
    literals = call.literals
    if arguments.positional and _passes_receiver(call, definition, pack, on_type):
        arguments, literals = replace(arguments, positional=arguments.positional - 1), literals[1:]
    judgement, slots = pack.calls.bind(arguments, callee, path)
    if judgement.fit == "fits" and (fault := _literal_fault(literals, slots, pack, path)):
        judgement = broken(fault)
    if judgement.fit != "broken" and (fault := pack.validation.result_fault(call, definition)):
        judgement = broken(fault)
    return Attempt(callee, judgement, slots)


def _passes_receiver(call: Reference, callee: Definition, pack: Pack, on_type: bool) -> bool:
    """Whether the first argument is the receiver, as in `Cart.total(cart)`."""
    needs_receiver = callee.kind != "function" and Trait.STATIC not in callee.traits
    is_bare_extension = Trait.EXTENSION in callee.traits and len(call.chain) == 1
    return pack.calls.unbound_calls and needs_receiver and (on_type or is_bare_extension)


def _literal_fault(literals: Sequence[str], slots: Slots, pack: Pack, path: str) -> str:
    """What is wrong with the last literal that is of another kind than its parameter."""
    if len(literals) - 1 not in slots or not pack.calls.is_typed(path):
        return ""
    for position, kind in reversed(list(enumerate(literals))):
        taker = slots[position]
        if kind and pack.validation.literal_kinds.get(taker.type, kind) != kind:
            return f"it passes a {kind} for `{taker.name}`, which is `{taker.type}`"
    return ""
