"""What replay must know of a language."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from pullproof.model.snapshot import Snapshot
from pullproof.prove.experiments.replay.recipes import Recipe
from pullproof.prove.experiments.replay.syntax import Constant, Slot, Syntax


class Record(Struct, frozen=True):
    """A recorder's note that a statement of a test reached a changed function."""

    path: str
    function: str
    values: dict[str, str]  # the test's plain variables, as source text
    interpreter: str
    line: int
    scope: str = ""  # the name of the function that holds the line
    offset: Annotated[int, Meta(ge=0, lt=1 << 31)] = 0  # of the statement, if it is known
    search_path: tuple[str, ...] = ()  # for imports; relative where it lies in the repository


class Mark(NamedTuple):
    """A function that is to tell when it is reached, and when its edited statements are."""

    line: int  # of its name
    last_line: int
    label: str
    edited: frozenset[int]  # lines

    def of_statement(self, line: int) -> str:
        return f"{self.label}#{line}"


def function_of(label: str) -> str:
    """The label of the function, given that of the function or of one of its statements."""
    function, _, line = label.rpartition("#")
    return function if line.isdigit() else label


class Language(ABC):
    suffixes: tuple[str, ...]
    syntax: Syntax
    none: tuple[str, ...]  # the ways to write that there is no value
    booleans: tuple[str, str]
    has_keywords: bool  # whether an argument can be passed by name
    has_integers: bool  # whether a fraction is of another type than a whole number
    programs: Path  # the folder of files that run in the project's own interpreter

    @abstractmethod
    def write(self, value: Constant) -> str:
        """The literal for a value."""

    @abstractmethod
    def marked(self, path: str, code: str, marks: Sequence[Mark]) -> str:
        """The file, with its changed functions calling the recorder."""

    def marked_tests(self, tree: Snapshot, tests: Collection[str]) -> Mapping[str, str]:
        """The files to put in the tree, if the recorder cannot find its way to a test unaided."""
        return {}

    @abstractmethod
    def recipes(self, tree: Snapshot, records: Sequence[Record]) -> Iterator[tuple[Record, Recipe]]:
        """For the records of one test file: what the test looks at once it has made the call."""

    @abstractmethod
    def containers(self, slot: Slot) -> Iterator[str]:
        """The same items in other kinds of container."""

    @abstractmethod
    def operations(self, recipe: Recipe) -> Iterator[Recipe]:
        """What a caller might do with the object that the recipe gives."""

    @abstractmethod
    def printed(self, expression: str) -> str:
        """The expression that turns a value into text."""

    @abstractmethod
    def binding(self, name: str, value: str) -> str:
        """The statement that gives a variable a value."""

    @abstractmethod
    def command(self, record: Record) -> list[str]:
        """The interpreter that made the record, its options, and last the replayer's name."""

    @abstractmethod
    def program(self, recipe: Recipe, like: Record) -> str:
        """A whole program that prints the outcome, when run at the project's root."""
