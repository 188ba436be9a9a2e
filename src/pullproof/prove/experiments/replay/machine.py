"""Has the project's own interpreter record calls, and make them again."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pullproof.ecosystems.runners.runner import Runner
from pullproof.ecosystems.tool import Command, Place, Selection, Tool
from pullproof.model.snapshot import Side
from pullproof.prove.experiments.replay.language import Language, Record
from pullproof.prove.experiments.replay.recipes import Recipe
from pullproof.prove.experiments.replay.targets import SIDES, Targets, text_at
from pullproof.prove.scenario import Run, Scenario
from pullproof.prove.session import Session
from pullproof.prove.versions import Version
from pullproof.toolfiles.tree import Unreadable

T = TypeVar("T")

QUICK_CALL = 0.1  # seconds for one call while searching
PATIENT_CALL = 2.0  # and while confirming
START_UP = 30.0  # seconds that a replayer may take to load the project
_FINDS_RECORDER = {"PULLPROOF_RECORDER": "$SCRATCH"}


class Outcome(Struct, frozen=True):
    """What one call did. `timeout` stands for too much memory too."""

    index: int
    kind: Literal["value", "error", "timeout", "unloaded"]
    text: str = ""
    reached: tuple[str, ...] = ()  # the labels of changed functions
    is_object: bool = False  # of a class that is not built in
    is_random: bool = False
    is_deliberate: bool = False  # the project's own code raised the error
    is_at_call: bool = False  # the error arose in the recipe itself

    @property
    def error(self) -> str:
        return self.text.partition(":")[0] if self.kind == "error" else ""


class _Replayer(Tool):
    title = "replay"

    def __init__(self, language: Language, like: Record) -> None:
        self._words = language.command(like)

    def command(self, place: Place, selection: Selection | None) -> Command:
        *program, script = self._words
        return Command([*program, str(place.scratch / script), str(place.scratch / "job.json")])


class Machine:
    """Every run is sealed, as made-up code must be."""

    def __init__(self, session: Session, language: Language, targets: Targets) -> None:
        self._session, self._language = session, language
        files = (each for each in language.programs.iterdir() if each.is_file())
        self._programs = {each.name: each.read_bytes() for each in files}
        self._plain = {"base": session.versions.base, "head": session.versions.head}
        self._marked = {side: self._mark(side, targets) for side in SIDES}

    @property
    def seconds_left(self) -> float:
        return self._session.budget.left

    def _mark(self, side: Side, targets: Targets) -> Version:
        version = self._plain[side]
        files = {
            path: self._language.marked(path, text_at(version.tree, path), marks).encode()
            for path, marks in targets.marks[side].items()
        }
        return version.edited(files, version.label)

    def record(
        self, side: Side, runner: Runner, selection: Selection | None, watched: Collection[str]
    ) -> list[Record]:
        """Runs the selected tests, and gives the calls that the `watched` files made."""
        files = self._language.marked_tests(self._plain[side].tree, watched)
        version = self._marked[side].edited({p: text.encode() for p, text in files.items()}, "")
        place = self._session.head_runs[runner].place
        scenario = Scenario(
            version,
            runner,
            selection,
            label="",
            seconds=max(1.0, self.seconds_left / 3),
            variables={
                **_FINDS_RECORDER,
                "PULLPROOF_ROOT": str(place.root if place else "").replace("$", "$$"),
            },
            inputs={**self._programs, "tests.json": json.dumps(sorted(watched)).encode()},
            is_made_up=True,
        )
        records = _lines(self._session.executor.run(scenario), "calls.jsonl", Record)
        return [self._without_secrets(record) for record in records if record.path in watched]

    def _without_secrets(self, record: Record) -> Record:
        """A variation of a secret would get past the mask."""
        mask = self._session.executor.environment.mask_secrets
        values = {name: text for name, text in record.values.items() if mask(text) == text}
        return replace(record, values=values)

    def replay(
        self,
        side: Side,
        recipes: Sequence[Recipe],
        like: Record,
        seconds: float,
        purpose: Literal["search", "confirm", "repeat"] = "search",
    ) -> dict[Recipe, list[Outcome]]:
        """Makes as many of the calls as fit in `seconds`, in the environment of a record.

        Only a search runs the marked code. `confirm` gives each call a process of its own, and
        `repeat` has hashes in another order.
        """
        job = {
            "calls": [
                {"imports": "\n".join(r.imports), "setup": r.setup, "expression": r.expression}
                for r in recipes
            ],
            "search_path": like.search_path,
            "seconds": seconds,
            "seconds_each": QUICK_CALL if purpose == "search" else PATIENT_CALL,
            "isolated": purpose == "confirm",
        }
        scenario = Scenario(
            (self._marked if purpose == "search" else self._plain)[side],
            _Replayer(self._language, like),
            label="",
            seconds=seconds + START_UP,
            variables={**_FINDS_RECORDER, "PYTHONHASHSEED": str(int(purpose == "repeat"))},
            inputs={**self._programs, "tests.json": b"[]", "job.json": json.dumps(job).encode()},
            is_made_up=True,
        )
        environment = self._session.executor.environment
        found: dict[Recipe, list[Outcome]] = {}
        for outcome in _lines(self._session.executor.run(scenario), "results.jsonl", Outcome):
            if 0 <= outcome.index < len(recipes):
                masked = replace(outcome, text=environment.mask_secrets(outcome.text))
                found.setdefault(recipes[outcome.index], []).append(masked)
        return found


def _lines(run: Run, name: str, kind: type[T]) -> Iterator[T]:
    """What a run wrote. The change's code could have put anything there."""
    try:
        text = run.read(name) or ""
    except Unreadable:
        return
    for line in text.split("\n"):
        try:
            yield msgspec.json.decode(line, type=kind)
        except msgspec.MsgspecError:
            continue  # cut short by a crash, or not valid Unicode
