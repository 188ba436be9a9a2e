"""Looks for calls that the old and the new code answer differently.

Recorded calls run first as they are, then varied. What differs is made smaller, and then run
several more times on the untouched trees: it counts only if both sides repeat themselves.
"""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from pullproof.prove.experiments.replay.judging import Comparison, most_telling
from pullproof.prove.experiments.replay.language import Record
from pullproof.prove.experiments.replay.machine import Machine, Outcome
from pullproof.prove.experiments.replay.recipes import Recipe
from pullproof.prove.experiments.replay.variation import Variant, Variation, interleaved

MOST_VARIANTS = 10_000
MOST_SHOWN = 6
SECONDS = 4.0  # for one side of one round
SHRINKING_ROUNDS = 3
SHORT_ENOUGH = 60  # characters
REPEATS = 4


class Search:
    def __init__(self, machine: Machine, variation: Variation, like: Record) -> None:
        self._machine, self._variation, self._like = machine, variation, like
        self.agreed: list[Comparison] = []

    def differences(self, recorded: Sequence[Recipe]) -> list[Comparison]:
        """The most telling first."""
        origins = self._compare([Variant(recipe, "", True, 0) for recipe in recorded])
        # A call that a test expects to give something new is the point of the change.
        origins = [
            each._replace(origin_agrees=each.is_crash or not each.differs) for each in origins
        ]
        varied = self._compare_variants(origins)
        self.agreed = [each for each in (*origins, *varied) if not each.differs]
        found = self._steady([each for each in (*origins, *varied) if each.is_worth_showing])
        candidates = self._shrink(most_telling(found, 2 * MOST_SHOWN))
        return self._confirm(candidates)[:MOST_SHOWN]

    def _steady(self, found: list[Comparison]) -> list[Comparison]:
        """Drops what the old code does not repeat, so that noise takes no real finding's place."""
        found = list(
            dict.fromkeys((*most_telling(found, 200), *sorted(found, key=Comparison.rank)[:200]))
        )
        recipes = [each.variant.recipe for each in reversed(found)]
        again = (
            self._machine.replay("base", recipes, self._like, SECONDS, "repeat") if found else {}
        )
        return [each for each in found if _repeats(each.old, again.get(each.variant.recipe, []))]

    def _compare(self, variants: Sequence[Variant]) -> list[Comparison]:
        """The calls that could be made on both sides, and reach changed code."""
        seconds = min(SECONDS, self._machine.seconds_left / 4)
        if not (variants and seconds):
            return []
        old = self._machine.replay("base", [v.recipe for v in variants], self._like, seconds)
        answered = [r for r, outcomes in old.items() if outcomes[0].kind in ("value", "error")]
        new = self._machine.replay("head", answered, self._like, 1.5 * seconds) if answered else {}
        both = (
            Comparison(v, old[v.recipe][0], new[v.recipe][0]) for v in variants if v.recipe in new
        )
        return [each for each in both if each.is_comparable]

    def _compare_variants(self, origins: Sequence[Comparison]) -> list[Comparison]:
        made = {origin.variant.recipe for origin in origins}
        chosen: dict[Variant, bool] = {}
        for variant, origin in itertools.islice(self._variants(origins), 3 * MOST_VARIANTS):
            if variant.recipe not in made and len(chosen) < MOST_VARIANTS:
                made.add(variant.recipe)
                chosen[variant] = not origin.differs
        compared = self._compare(list(chosen))
        return [each._replace(origin_agrees=chosen[each.variant]) for each in compared]

    def _variants(self, origins: Sequence[Comparison]) -> Iterator[tuple[Variant, Comparison]]:
        """Those that differ from a recorded call in one thing, and then in two."""
        # Each path through the edited statements gets a like share, however many tests take it.
        by_path = defaultdict(list)
        for origin in origins:
            variants = self._variation.variants(origin.variant.recipe, origin.new.is_object)
            path = origin.old.reached, origin.new.reached
            by_path[path].append(zip(variants, itertools.repeat(origin)))
        streams = [interleaved(each) for each in by_path.values()]
        firsts = []
        for pair in interleaved(streams):
            firsts.append(pair)
            yield pair
        random.Random(0).shuffle(firsts)
        usual = ((variant, origin) for variant, origin in firsts if variant.is_usual)
        for first, origin in itertools.islice(usual, 100):
            seconds = self._variation.variants(first.recipe, origin.new.is_object)
            yield from ((each._replace(steps=2), origin) for each in itertools.islice(seconds, 12))

    def _shrink(self, found: list[Comparison]) -> list[Comparison]:
        """Each round tries the smaller forms of every long call at once."""
        pending = [index for index, each in enumerate(found[:MOST_SHOWN]) if _is_long(each)]
        for _ in range(SHRINKING_ROUNDS):
            smaller = self._smaller([found[index] for index in pending])
            shrunk = {index: each for index, each in zip(pending, smaller, strict=True) if each}
            found = [shrunk.get(index, each) for index, each in enumerate(found)]
            pending = [index for index, each in shrunk.items() if _is_long(each)]
        return list({each.variant.recipe: each for each in found}.values())

    def _smaller(self, found: Sequence[Comparison]) -> Iterator[Comparison | None]:
        """For each, the smallest call tried that differs in the same way."""
        tries = [self._variation.smaller(each.variant.recipe)[:60] for each in found]
        recipes = dict.fromkeys(itertools.chain(*tries))
        compared = self._compare([Variant(recipe, "", True) for recipe in recipes])
        differing = {each.variant.recipe: each for each in compared if each.differs}
        for larger, tried in zip(found, tries, strict=True):
            alike = (_in_place_of(larger, differing.get(recipe)) for recipe in tried)
            yield next(filter(None, alike), None)

    def _confirm(self, found: list[Comparison]) -> list[Comparison]:
        """A call that hangs takes the whole limit, so only one is kept, and it is run once."""
        hang = next((each for each in found if each.hangs), None)
        kept = self._repeated([e for e in found if e is hang or not e.hangs], "confirm", 1)
        steady = self._repeated([e for e in reversed(kept) if e is not hang], "repeat", REPEATS)
        return [each for each in kept if each is hang or each in steady]

    def _repeated(
        self, found: list[Comparison], purpose: Literal["confirm", "repeat"], times: int
    ) -> list[Comparison]:
        """The sides take turns, so a clock that moves on cannot pass for a difference."""
        if not found:
            return []
        recipes = [each.variant.recipe for each in found] * times
        old = self._machine.replay("base", recipes, self._like, 5 * SECONDS, purpose)
        new = self._machine.replay("head", recipes, self._like, 5 * SECONDS, purpose)
        return [
            each
            for each in found
            if _repeats(each.old, old.get(each.variant.recipe, []))
            if _repeats(each.new, new.get(each.variant.recipe, []))
        ]


def _is_long(found: Comparison) -> bool:
    return found.variant.recipe.size > SHORT_ENOUGH and not found.hangs


def _in_place_of(larger: Comparison, smaller: Comparison | None) -> Comparison | None:
    """The smaller call, if it differs in the same way."""
    if smaller is None:
        return None
    variant = larger.variant._replace(recipe=smaller.variant.recipe)
    replacement = larger._replace(variant=variant, old=smaller.old, new=smaller.new)
    return replacement if replacement.kind == larger.kind else None


def _repeats(first: Outcome, later: Sequence[Outcome]) -> bool:
    is_drawn = first.is_random and first.kind == "value"
    return bool(later) and all(
        each.kind == first.kind and (is_drawn or each.text == first.text) for each in later
    )
