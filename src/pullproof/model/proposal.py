"""A run that a check or a model asks for, before there is a verdict."""

from msgspec import Struct


class Proposal(Struct, frozen=True, kw_only=True):
    """Asks that something be run on the old and the new code. Subclass it to say what.

    Proposing runs nothing. Only a command that may run the change's code acts on a proposal, and
    what it learns comes back to the checks as evidence.
    """

    by: str  # the check or the model that asks
    reason: str  # what the run would show, in a few words
