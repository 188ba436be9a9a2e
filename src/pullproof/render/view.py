"""How a reader wants a report shown."""

from msgspec import Struct

from pullproof.model.subject import Subject


class View(Struct, frozen=True):
    colour: bool = False
    everything: bool = False  # no cap on advice; notes and waived findings in full
    subject: Subject | None = None  # for formats that show the diff and the description
