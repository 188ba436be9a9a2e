"""How a reader wants a report shown."""

from msgspec import Struct


class View(Struct, frozen=True):
    colour: bool = False
    everything: bool = False  # no cap on advice; notes and waived findings in full
