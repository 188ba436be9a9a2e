"""Makes other inputs from a recorded one, and smaller ones from one that shows a difference."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from pullproof.languages.api.facts import Parameter
from pullproof.prove.experiments.replay.language import Language
from pullproof.prove.experiments.replay.recipes import Recipe
from pullproof.prove.experiments.replay.syntax import (
    Call,
    Constant,
    Edit,
    Slot,
    calls,
    edited,
    slots,
)
from pullproof.prove.experiments.replay.targets import Targets

T = TypeVar("T")

MOST_BORROWED = 8  # values that other tests pass in the same place
LARGEST_NUMBER = 10**15
_TOKEN = re.compile(r"[^\W\d]+|\d+|\s+|.", re.DOTALL)
_ENTRY = re.compile(r"""(?P<key>"[^"]*"|'[^']*'|\w+)\s*:\s*(?P<value>.+)""", re.DOTALL)
_SPLICED = (" ", "\n", "\r\n", "-", ".", "0", "é")
_TAKES_ANY_ITERABLE = re.compile(r"(?i)iter")


class Variant(NamedTuple):
    recipe: Recipe
    how: str  # the kind of variation; empty for a call as it was recorded
    is_usual: bool  # its values are of the types that callers are seen to pass
    steps: int = 1  # how many things were varied


class Value(NamedTuple):
    text: str
    how: str
    is_usual: bool = True


class Variation:
    def __init__(self, language: Language, targets: Targets, recorded: Iterable[Recipe]) -> None:
        self._language, self._targets = language, targets
        self._numbers = [each for each in targets.constants if not isinstance(each, str)][:8]
        self._strings = [each for each in targets.constants if isinstance(each, str) and each][:12]
        self._seen: dict[tuple[str, str], dict[str, Slot]] = defaultdict(dict)
        for recipe in recorded:
            for _, slot in self._slots(recipe):
                if slot.place and (slot.kind != "other" or slot.text.startswith("lambda")):
                    self._seen[slot.place][slot.text] = slot

    def _slots(self, recipe: Recipe) -> Iterator[tuple[int, Slot]]:
        for index, line in reversed(list(enumerate(recipe.lines))):
            yield from ((index, slot) for slot in slots(self._language.syntax, line))

    def variants(self, recipe: Recipe, gives_object: bool) -> Iterator[Variant]:
        """Recipes that differ in one thing. Every slot gets its likeliest value first."""
        streams = [self._in_slot(recipe, index, slot) for index, slot in self._slots(recipe)]
        streams.append(self._with_other_arguments(recipe))
        streams.append(self._looking_at_arguments(recipe))
        if gives_object:
            operations = self._language.operations(recipe)
            streams.append(Variant(each, "operation", True) for each in operations)
            streams.append(self._read_back(recipe))
        return interleaved(streams)

    def _read_back(self, recipe: Recipe) -> Iterator[Variant]:
        """A round trip: what was made from a text is printed, and made again from that."""
        for slot in slots(self._language.syntax, recipe.expression):
            if slot.kind == "string" and slot.place and slot.place[1] == "0":
                edit = Edit(slot.start, slot.end, self._language.printed(recipe.expression))
                varied = recipe.with_line(len(recipe.lines) - 1, edited(recipe.expression, [edit]))
                yield Variant(varied, "operation", True)
                return

    def _own_words(self, recipe: Recipe, slot: Slot) -> Iterator[Value]:
        """For a key, the other words of the recipe: they name what else its objects hold."""
        if isinstance(slot.value, str) and slot.value.isidentifier():
            texts = (each.value for _, each in self._slots(recipe) if isinstance(each.value, str))
            words = dict.fromkeys(re.findall(r"[^\W\d]\w*", " ".join(texts)))
            for word in itertools.islice(words, MOST_BORROWED):
                yield Value(self._language.write(word), "borrowed")

    def _in_slot(self, recipe: Recipe, index: int, slot: Slot) -> Iterator[Variant]:
        for value in interleaved([self._values(slot), self._own_words(recipe, slot)]):
            if value.text != slot.text:
                line = edited(recipe.lines[index], [Edit(slot.start, slot.end, value.text)])
                yield Variant(recipe.with_line(index, line), value.how, value.is_usual)

    def _values(self, slot: Slot) -> Iterator[Value]:
        streams = [self._of_same_type(slot)]
        if slot.place:
            streams += [self._of_other_types(slot, slot.place), self._borrowed(slot, slot.place)]
        return interleaved(streams)

    def _of_same_type(self, slot: Slot) -> Iterator[Value]:
        write = self._language.write
        if isinstance(slot.value, str):
            yield from (Value(write(text), how) for text, how in self._texts(slot.value))
        elif slot.value is not None:
            yield from self._quantities(slot.value)
        elif slot.kind == "boolean":
            yield from (Value(text, "boolean") for text in self._language.booleans)
        elif slot.kind == "none":
            yield from (Value(text, "falsy", False) for text in ("0", '""', "[]"))
        elif slot.kind in ("list", "map"):
            yield from self._collections(slot)

    def _quantities(self, number: float) -> Iterator[Value]:
        boundaries = [each + step for step in (0, -1, 1) for each in self._numbers]
        groups: list[tuple[str, Sequence[float]]] = [
            ("zero", [0]),
            ("negative", [-1, -number]),
            ("boundary", boundaries),
            ("near", [1, number + 1, number - 1, 2, number * 10, number * 1000]),
            ("fraction", [number + 0.5, 0.1, -0.5]),
        ]
        for how, numbers in groups:
            for each in (each for each in numbers if abs(each) < LARGEST_NUMBER):
                is_other_type = isinstance(each, float) and isinstance(number, int)
                is_usual = not (is_other_type and self._language.has_integers)
                yield Value(self._language.write(each), how, is_usual)

    def _texts(self, text: str) -> Iterator[tuple[str, str]]:
        tokens = _TOKEN.findall(text)
        cuts = list(itertools.accumulate(map(len, tokens), initial=0))[:24]
        without_one = (text[:start] + text[end:] for start, end in itertools.pairwise(cuts))
        pieces = [*self._strings, *_SPLICED]
        at_ends = (each for piece in pieces for each in (text + piece, piece + text))
        inside = (text[:cut] + piece + text[cut:] for cut in cuts[1:-1] for piece in pieces)
        swapped = (
            text[:start] + piece + text[end:]
            for start, end in itertools.pairwise(cuts)
            for piece in self._strings
        )
        groups: list[tuple[str, Iterable[str]]] = [
            ("empty", [""]),
            ("constant", self._strings),
            ("shorter", without_one),
            ("spliced", at_ends),
            ("case", [text.upper(), text.lower(), text + text]),
            ("spliced", inside),
            ("spliced", swapped),
        ]
        return interleaved([zip(texts, itertools.repeat(how)) for how, texts in groups])

    def _collections(self, slot: Slot) -> Iterator[Value]:
        items, write = list(slot.items), self._language.write
        yield Value(_rebuilt(slot, []), "empty")
        for fewer in _fewer(items):
            yield Value(_rebuilt(slot, fewer), "shorter")
        if slot.kind == "list":
            yield Value(_rebuilt(slot, items[::-1]), "order")
            yield Value(_rebuilt(slot, [*items, *items[:1]]), "repeated")
            yield Value(_rebuilt(slot, [*items, self._language.none[0]]), "none", False)
            are_texts = all(item[0] in "'\"" for item in items)
            extras = [write(text) for text in self._strings] if are_texts else []
        else:
            extras = list(self._new_entries(slot))
            yield from self._with_options(slot)
        yield from (Value(_rebuilt(slot, [*items, extra]), "constant") for extra in extras)

    def _new_entries(self, slot: Slot) -> Iterator[str]:
        """A key that the code names and the map lacks, with a value like one that it has."""
        entries = [found for found in map(_ENTRY.fullmatch, slot.items) if found]
        keys = {entry["key"].strip("'\"") for entry in entries}
        for entry in entries[-1:]:
            for key in (key for key in self._strings if key not in keys):
                yield f"{self._language.write(key)}: {entry['value']}"

    def _with_options(self, slot: Slot) -> Iterator[Value]:
        """A map, with an entry that another test gives in the same place."""
        others = self._seen.get(slot.place, {}).values() if slot.place else ()
        entries = dict.fromkeys(
            item for each in others if each.kind == "map" for item in each.items
        )
        for entry in itertools.islice(entries, 2 * MOST_BORROWED):
            yield Value(_rebuilt(slot, [*slot.items, entry]), "borrowed")

    def _of_other_types(self, slot: Slot, place: tuple[str, str]) -> Iterator[Value]:
        parameter = self._parameter(place)
        declaration = f"{parameter.name} {parameter.type}" if parameter else ""
        for text in self._language.containers(slot):
            is_iterator = text.startswith("iter(") and slot.kind != "string"
            is_usual = is_iterator and bool(_TAKES_ANY_ITERABLE.search(declaration))
            yield Value(
                text, "container" if slot.kind in ("list", "map", "other") else "type", is_usual
            )
        for none in self._language.none:
            is_declared = parameter and none in f"{parameter.type} {parameter.default}"
            yield Value(none, "none", bool(is_declared) or none in self._seen.get(place, ()))

    def _parameter(self, place: tuple[str, str]) -> Parameter | None:
        function, which = place
        parameters = self._targets.parameters.get(function, ())
        for position, parameter in enumerate(parameters):
            is_rest = parameter.kind == "rest" and which.isdigit() and int(which) >= position
            if is_rest or which in (str(position), parameter.name):
                return parameter
        return None

    def _borrowed(self, slot: Slot, place: tuple[str, str]) -> Iterator[Value]:
        others = list(self._seen.get(place, ()))
        spread = others[:: max(1, len(others) // MOST_BORROWED)]
        return (Value(text, "borrowed") for text in spread)

    def _with_other_arguments(self, recipe: Recipe) -> Iterator[Variant]:
        for index, line in enumerate(recipe.lines):
            for call in calls(self._language.syntax, line):
                for arguments, is_usual in self._argument_lists(call):
                    edit = Edit(call.start, call.end, f"({', '.join(arguments)})")
                    varied = recipe.with_line(index, edited(line, [edit]))
                    yield Variant(varied, "argument", is_usual)

    def _argument_lists(self, call: Call) -> Iterator[tuple[Sequence[str], bool]]:
        """With one more optional argument, or one fewer; and whether its type is usual."""
        given = call.arguments
        parameters = self._targets.parameters.get(call.function, ())
        for value in (*self._left_out(call, parameters), *self._keywords_of_others(call)):
            yield [*given, value.text], value.is_usual
        last_is_optional = any(each.optional for each in parameters[len(given) - 1 : len(given)])
        if given and (call.keywords or last_is_optional):
            yield given[:-1], True

    def _left_out(self, call: Call, parameters: Sequence[Parameter]) -> Iterator[Value]:
        """Arguments for the optional parameters that the call does not give."""
        rest = parameters[len(call.arguments) - len(call.keywords) :]
        optional = [each for each in rest if each.optional and each.name not in call.keywords]
        if not self._language.has_keywords:
            yield from self._defaults(optional[0]) if optional else ()
            return
        for parameter in optional:
            for value in self._defaults(parameter):
                yield value._replace(text=f"{parameter.name}={value.text}")

    def _keywords_of_others(self, call: Call) -> Iterator[Value]:
        for (function, keyword), seen in self._seen.items():
            if function == call.function and not keyword.isdigit() and keyword not in call.keywords:
                yield from (Value(f"{keyword}={text}", "borrowed") for text in list(seen)[:2])

    def _defaults(self, parameter: Parameter) -> Iterator[Value]:
        """Values for a parameter that the test leaves out, by the type of its default."""
        default = slots(self._language.syntax, f"f({parameter.default})")[:1]
        if default and default[0].kind not in ("none", "other"):
            yield from itertools.islice(self._of_same_type(default[0]), 12)
        else:
            yield from (
                Value(text, "", False) for text in ("0", "2", '""', *self._language.booleans)
            )

    def _looking_at_arguments(self, recipe: Recipe) -> Iterator[Variant]:
        """Shows an argument after the call, which may have changed it."""
        for slot in slots(self._language.syntax, recipe.expression):
            if slot.place and slot.text[0] in "[{":
                call = edited(recipe.expression, [Edit(slot.start, slot.end, "given")])
                lines = (*recipe.lines[:-1], self._language.binding("given", slot.text), call)
                yield Variant(recipe._replace(lines=(*lines, "given")), "operation", True)

    def smaller(self, recipe: Recipe) -> list[Recipe]:
        """Recipes with less in them and the same types, the smallest first."""
        found = [
            recipe._replace(lines=recipe.lines[:index] + recipe.lines[index + 1 :])
            for index in range(len(recipe.lines) - 1)
        ]
        for index, slot in self._slots(recipe):
            for text in self._shrunk(slot):
                line = edited(recipe.lines[index], [Edit(slot.start, slot.end, text)])
                found.append(recipe.with_line(index, line))
        return sorted((e for e in found if e.size < recipe.size), key=lambda e: e.size)

    def _shrunk(self, slot: Slot) -> Iterator[str]:
        """Short values stay as they are: `"250"` tells a reader more than `"0"`."""
        if isinstance(slot.value, str) and len(slot.value) > 12:
            lines = slot.value.splitlines(keepends=True)
            parts: list[str] = lines if len(lines) > 2 else _TOKEN.findall(slot.value)
            texts: Iterable[Constant] = map("".join, _fewer(parts))
            yield from map(self._language.write, texts)
        elif len(slot.items) > 1:
            yield from (_rebuilt(slot, fewer) for fewer in _fewer(list(slot.items)))


def _fewer(items: list[str]) -> Iterator[list[str]]:
    """Each half, and then all but one."""
    middle = len(items) // 2
    if middle:
        yield from (items[:middle], items[middle:])
    if len(items) > 2:
        yield from (items[:index] + items[index + 1 :] for index in range(min(len(items), 12)))


def _rebuilt(slot: Slot, items: Sequence[str]) -> str:
    opening, closing = (slot.text[0], slot.text[-1]) if slot.text[0] in "([{" else "()"
    comma = "," if opening == "(" and len(items) == 1 else ""
    return f"{opening}{', '.join(items)}{comma}{closing}"


def interleaved(streams: Iterable[Iterator[T]]) -> Iterator[T]:
    """One from each in turn, until all are spent."""
    live = list(streams)
    while live:
        remaining = []
        for stream in live:
            for item in itertools.islice(stream, 1):
                remaining.append(stream)
                yield item
        live = remaining
