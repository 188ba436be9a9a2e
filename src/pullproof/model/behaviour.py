"""What calls of the changed code did, on the old code and on the new."""

from collections.abc import Sequence

from msgspec import Struct

MOST_SHOWN = 3
LONGEST_CALL = 160


class Difference(Struct, frozen=True, kw_only=True):
    """One call whose outcome the change alters, each time that it is run."""

    function: str  # the changed function that the call reaches
    path: str
    line: int
    call: str
    before: str
    after: str
    program: str  # prints the outcome, when run at the project's root
    through: tuple[str, ...] = ()  # every changed function on its way, and what it calls by name
    is_plausible: bool = False  # a caller could make it, and would notice the difference
    is_crash: bool = False  # it worked, and now fails with an error that the project did not raise
    is_tested: bool = False  # a test that the change adds or edits reaches the same function

    @property
    def short_call(self) -> str:
        """On one line. Of a long call it keeps the end, where the call itself is."""
        line = " ".join(self.call.split()) if "\n" in self.call else self.call
        return line if len(line) <= LONGEST_CALL else "..." + line[3 - LONGEST_CALL :]

    @property
    def sentence(self) -> str:
        return f"`{self.short_call}` gave `{self.before}`, and now gives `{self.after}`"


def most_telling(differences: Sequence[Difference]) -> list[Difference]:
    """Those that a reader is shown. An odd input adds nothing to a plausible one."""
    explained = {each.function for each in differences if each.is_plausible}
    kept = [each for each in differences if each.is_plausible or each.function not in explained]
    return kept[:MOST_SHOWN]


class Replay(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The calls that tests make, and variations of them, run on both sides."""

    differences: tuple[Difference, ...] = ()  # the most telling first
    agreed: int = 0  # calls that reached changed code, and had one outcome on both sides
    reached: tuple[str, ...] = ()  # the changed functions that those calls ran
    tested: tuple[str, ...] = ()  # those that the change's own tests run
    not_run: str = ""  # why there was no replay, or only a part of one

    @property
    def tally(self) -> str:
        """Empty if nothing was replayed."""
        agreed = f"{self.agreed:,} {'call' if self.agreed == 1 else 'calls'} agreed"
        if self.differences:
            return f"{agreed}, and some differ"
        return f"{agreed}, and none differed" if self.agreed else ""


class Answer(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one call of an example gave."""

    text: str  # the value as the language writes it, or the error with its message
    printed: str = ""  # the value as it is printed for a person
    errors: tuple[str, ...] = ()  # if it failed: the error's type, and the types above that
    is_misfit: bool = False  # the arguments do not fit the function, so its body did not run


class ExampleRun(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A call from the description. An answer is None where the call could not be made."""

    call: str  # as the description has it
    path: str | None = None
    line: int | None = None
    before: Answer | None = None
    after: Answer | None = None
    not_run: str = ""
