"""The results of one run, and how to find the same test in another."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from pullproof.files.paths import is_under
from pullproof.model.evidence import FAILING, State
from pullproof.toolfiles.results import Case

_WORST_FIRST = ("failed", "unloaded", "flaky", "passed", "skipped")
# A parameter, or anything like a number or an id, may be another on each run.
_MAY_VARY = re.compile(r"\[.*\]$|(?=[0-9a-fA-F.:-]*\d)[0-9a-fA-F.:-]+", re.DOTALL)

Key = tuple[str, str, int]


def key_of(case: Case) -> Key:
    return (case.group, case.name, case.twin) if case.name else (case.path, "", 0)


def worst(states: Iterable[State | None]) -> State | None:
    return min(filter(None, states), key=_WORST_FIRST.index, default=None)


class Results:
    """A case with no name stands for a whole file or folder, or for the whole command."""

    def __init__(self, cases: Iterable[Case] = ()) -> None:
        self._cases: dict[Key, Case] = {}
        seen: Counter[tuple[str, str]] = Counter()
        for case in cases:
            numbered = case._replace(twin=seen[case.group, case.name]) if case.name else case
            seen[case.group, case.name] += 1
            self._cases.setdefault(key_of(numbered), numbered)

    def __iter__(self) -> Iterator[Case]:
        return iter(self._cases.values())

    def __len__(self) -> int:
        return len(self._cases)

    def having(self, *states: State) -> list[Case]:
        return [case for case in self if case.state in states]

    def tally(self) -> Counter[State]:
        return Counter(case.state for case in self)

    def find(self, case: Case, of: "Results | None" = None) -> Case | None:
        """What became here of `case`, which is one of the results `of` another run."""
        if found := self._cases.get(key_of(case)):
            return found
        if case.name and of is not None and (found := self._in_same_position(case, of)):
            return found
        if around := next((c for c in self._wholes if is_under(case.path, c.path)), None):
            return around
        if case.name:
            return None
        inside = [each.state for each in self if is_under(each.path, case.path)]
        return case._replace(state="passed", message="") if "passed" in inside else None

    def state(self, case: Case, of: "Results | None" = None) -> State | None:
        return found.state if (found := self.find(case, of)) else None

    def fails(self, case: Case, of: "Results | None" = None) -> bool:
        return self.state(case, of) in FAILING

    def _in_same_position(self, case: Case, other: "Results") -> Case | None:
        """A test with a random parameter has another name on each run, in the same place."""
        family = _family_of(case)
        ours = [key for key in self._families[family] if key not in other._cases]
        theirs = [key for key in other._families[family] if key not in self._cases]
        if len(ours) != len(theirs) or key_of(case) not in theirs:
            return None
        return self._cases[ours[theirs.index(key_of(case))]]

    @cached_property
    def _families(self) -> dict[tuple[str, str], list[Key]]:
        families = defaultdict(list)
        for key, case in self._cases.items():
            families[_family_of(case)].append(key)
        return families

    @cached_property
    def _wholes(self) -> list[Case]:
        """The files and folders in which no test could give a result of its own."""
        return [case for case in self if not case.name and case.state in ("unloaded", "skipped")]

    def mark(self, case: Case, state: State, message: str | None = None) -> None:
        said = case.message if message is None else message
        self._cases[key_of(case)] = case._replace(state=state, message=said)


def _family_of(case: Case) -> tuple[str, str]:
    return case.group, _MAY_VARY.sub("#", case.name)
