"""Which differences matter, and in what order."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pullproof.prove.experiments.replay.language import function_of
from pullproof.prove.experiments.replay.machine import Outcome
from pullproof.prove.experiments.replay.variation import Variant, interleaved

MOST_OF_A_KIND = 3
_PRIVATE_NAME = re.compile(r"(?<![\w'\"])_[A-Za-z]\w*")
# How a call fails when it names something that one side does not have.
_MISSING = ("NameError", "ReferenceError", "ImportError", "AttributeError", "TypeError")


class Comparison(NamedTuple):
    """One call, on both sides."""

    variant: Variant
    old: Outcome
    new: Outcome
    origin_agrees: bool = True  # the recorded call that it was made from

    @property
    def reached(self) -> tuple[str, ...]:
        """The labels of the changed functions that it ran."""
        return tuple(sorted(set(map(function_of, (*self.new.reached, *self.old.reached)))))

    @property
    def is_comparable(self) -> bool:
        """False if the call misses the changed code, or uses what only one side offers."""
        if self.old.kind in ("unloaded", "timeout") or self.new.kind == "unloaded":
            return False
        is_missing = any(_misses_a_name(side) for side in (self.old, self.new))
        return bool(self.reached) and not is_missing

    @property
    def is_random(self) -> bool:
        return self.old.is_random or self.new.is_random

    @property
    def differs(self) -> bool:
        """Of a call that draws random numbers, only failing or not can be compared."""
        if self.old.kind != self.new.kind:
            return True
        return not self.is_random and self.old.text != self.new.text

    @property
    def worked(self) -> bool:
        return self.old.kind == "value"

    @property
    def is_worth_showing(self) -> bool:
        """Nobody cares how a value of an odd type was refused."""
        return self.differs and (self.worked or self.variant.is_usual)

    @property
    def is_public(self) -> bool:
        return not _PRIVATE_NAME.search(self.variant.recipe.expression)

    @property
    def is_crash(self) -> bool:
        return self.worked and self.new.kind != "value" and not self.new.is_deliberate

    @property
    def hangs(self) -> bool:
        return self.new.kind == "timeout"

    @property
    def is_wording(self) -> bool:
        """The same error, with another message."""
        return bool(self.old.error) and self.old.error == self.new.error

    @property
    def is_plausible(self) -> bool:
        """The old code had an answer for this input: a value, or a refusal of its own."""
        was_refused = self.old.is_deliberate and not self.is_wording
        is_clear = not (self.is_random and self.variant.how)
        return (
            self.variant.is_usual and self.is_public and (self.worked or was_refused) and is_clear
        )

    @property
    def kind(self) -> tuple[object, ...]:
        """Differences of one kind most likely have one cause."""
        return self.reached, self.old.error, self.new.error, self.new.kind, self.origin_agrees

    def rank(self) -> tuple[object, ...]:
        """The most telling is the least. If the recorded call differs too, that is likely meant."""
        return (
            not self.is_public,
            not self.worked,
            not self.variant.is_usual and self.variant.how != "container",
            not self.origin_agrees,
            not self.is_crash,
            not self.variant.is_usual,
            self.variant.steps,
            self.variant.recipe.size,
            self.variant.recipe.lines,
        )


def _misses_a_name(outcome: Outcome) -> bool:
    return outcome.is_at_call and outcome.error in _MISSING and not outcome.reached


def most_telling(differences: Iterable[Comparison], most: int) -> list[Comparison]:
    """The best of each kind; and then, if there is room, of each path and way to vary a call."""
    ranked = sorted(differences, key=Comparison.rank)
    by_kind: dict[object, Comparison] = {}
    by_variation: dict[object, Comparison] = {}
    by_path: dict[object, Comparison] = {}
    for each in ranked:
        by_kind.setdefault(each.kind, each)
        by_variation.setdefault((each.kind, each.variant.how), each)
        by_path.setdefault((each.kind, each.new.reached, each.old.reached), each)
    best = [each for each in by_kind.values() if each.worked]
    pairs = interleaved([iter(by_path.values()), iter(by_variation.values())])
    others = [each for each in pairs if each.worked]
    chosen: dict[object, Comparison] = {}
    per_kind: Counter[object] = Counter()
    for each in (*best, *others, *by_kind.values()):
        # One call is enough to show an error, whatever the others gave before.
        outcomes = each.reached, each.new.error or each.old.text, each.new.text
        if outcomes not in chosen and per_kind[each.kind] < MOST_OF_A_KIND:
            per_kind[each.kind] += 1
            chosen[outcomes] = each
    return list(chosen.values())[:most]
