"""A recipe is a call, with the statements of a test that build its inputs.

Objects are built again rather than stored, since the state of one version means nothing to another.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from pullproof.prove.experiments.replay.syntax import Edit, Syntax, edited, variables

MOST_STEPS = 14
MOST_LATER_LOOKS = 3  # assertions on a result, after the statement that made it
LONGEST = 3000

Look = tuple[str, frozenset[str]]  # an operand of an assertion, and the variables in it


class Step(NamedTuple):
    """A statement that comes before a call."""

    text: str
    role: Literal["import", "definition", "statement"]
    binds: frozenset[str]
    uses: frozenset[str]
    alters: frozenset[str] = frozenset()  # variables whose objects it may change
    value: str = ""  # if it only gives one name a value: that expression


class Recipe(NamedTuple):
    imports: tuple[str, ...]
    lines: tuple[str, ...]  # statements, and last the expression whose value is looked at

    @property
    def setup(self) -> str:
        return "\n".join(self.lines[:-1])

    @property
    def expression(self) -> str:
        return self.lines[-1]

    @property
    def size(self) -> int:
        return sum(map(len, self.lines))

    @property
    def call(self) -> str:
        """As one would paste it, on one line where the language allows."""
        if any("\n" in line for line in self.lines):
            return "\n".join(self.lines)
        return "; ".join(line.removesuffix(";") for line in self.lines)

    def with_line(self, index: int, text: str) -> "Recipe":
        return self._replace(lines=(*self.lines[:index], text, *self.lines[index + 1 :]))


def later_looks(
    before: Sequence[Step], own: Sequence[Step], later: Iterable[tuple[list[Look], list[Step]]]
) -> Iterator[tuple[list[Step], str]]:
    """What later statements assert about the results of the `own` steps, with the steps so far."""
    steps, found = list(before), 0
    affected = {name for step in own for name in step.binds | step.alters}
    for looks, more in later:
        for text in (text for text, names in looks if names & affected):
            found += 1
            yield list(steps), text
        if found >= MOST_LATER_LOOKS:
            return
        steps += more
        affected.update(*(step.binds | step.alters for step in more if step.uses & affected))


def recipe_for(syntax: Syntax, steps: Sequence[Step], expression: str) -> Recipe | None:
    """The expression with only the steps that it needs. None if that is too long to read."""
    needed = _needed(steps, _names_in(syntax, expression))
    statements = [step for step in needed if step.role != "import"]
    imports = tuple(dict.fromkeys(step.text for step in needed if step.role == "import"))
    if len(statements) > MOST_STEPS:
        return None
    recipe = Recipe(imports, _inlined(syntax, statements, expression))
    return recipe if recipe.size <= LONGEST else None


def _names_in(syntax: Syntax, code: str) -> set[str]:
    return {(node.text or b"").decode() for node in variables(syntax, syntax.parse(code))}


def _needed(steps: Sequence[Step], names: set[str]) -> list[Step]:
    imported = {name for step in steps if step.role == "import" for name in step.binds}
    chosen: set[int] = set()
    for index, step in reversed(list(enumerate(steps))):
        if (step.binds | (step.alters - imported)) & names:
            chosen.add(index)
            names = (names - step.binds) | step.uses
    # A function may use what is defined below it.
    while late := [i for i, step in enumerate(steps) if i not in chosen and _defines(step, names)]:
        chosen.update(late)
        names = names.union(*(steps[index].uses for index in late))
        names = names.difference(*(steps[index].binds for index in chosen))
    return [steps[index] for index in sorted(chosen)]


def _defines(step: Step, names: set[str]) -> bool:
    return step.role != "statement" and bool(step.binds & names)


def _inlined(syntax: Syntax, steps: Sequence[Step], expression: str) -> tuple[str, ...]:
    """Writes each value that is used once in the place where it is used."""
    lines = [expression]
    for index, step in reversed(list(enumerate(steps))):
        is_bound_again = any(later.binds & step.binds for later in steps[index + 1 :])
        merged = None if is_bound_again else _put_in(syntax, step, lines)
        lines = merged or [step.text, *lines]
    return tuple(lines)


def _put_in(syntax: Syntax, step: Step, lines: list[str]) -> list[str] | None:
    if not step.value:
        return None
    uses = [
        (index, node)
        for index, line in enumerate(lines)
        for node in variables(syntax, syntax.parse(line))
        if (node.text or b"").decode() in step.binds
    ]
    if len(uses) != 1:
        return None
    index, node = uses[0]
    line = lines[index]
    # In a function or a loop, the value would be made anew each time, or never.
    is_deferred = any(word in line for word in ("\n", "lambda", "=>", "function", " for "))
    if is_deferred or node.type != "identifier" or (index > 0 and step.uses):
        return None
    merged = edited(line, [Edit(node.start_byte, node.end_byte, step.value)])
    return [*lines[:index], merged, *lines[index + 1 :]]
