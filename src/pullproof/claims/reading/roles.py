"""What the grammar finds in a sentence."""

from enum import IntEnum
from typing import Literal

from msgspec import Struct

from pullproof.claims.reading.tokens import Token

Role = Literal[
    "added",
    "removed",
    "renamed",  # the old name; the new one is added
    "changed",
    "place",  # where the change was made
    "label",  # heads a list item or a row
    "used",  # put to work by the change
    "untouched",
    "reference",
]


class Force(IntEnum):
    """How surely the sentence says this of the change. Even a weak claim can be verified."""

    NONE = 0
    WEAK = 1
    LIKELY = 2
    FIRM = 3


class Mention(Struct, kw_only=True):
    """A path or name, and its role."""

    token: Token
    role: Role = "reference"
    force: Force = Force.NONE
    clause: int = 0  # mentions of one clause share it
    verb: str = ""
    noun: str = ""  # what it is called, or what it only qualifies: `x` flag, `x` support
    placed: bool = False  # its clause goes on to say where: it may be mere text in that place
    link: str = ""  # the preposition before a place
    conditional: bool = False  # "when", "if" or the like follows: it may happen at run time
    unused: bool = False  # said to be removed because nothing uses it

    @property
    def text(self) -> str:
        return self.token.text

    @property
    def gist(self) -> tuple[object, ...]:
        """Equal for two mentions that claim the same, wherever they stand."""
        grammar = self.role, self.force, self.verb, self.noun, self.link
        return self.text, self.token.kind, *grammar, self.placed, self.conditional, self.unused
