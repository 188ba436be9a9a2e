"""Reads a Python test as the steps that lead up to a line, and what it looks at from there."""

import ast
import warnings
from collections.abc import Iterator, Mapping, Sequence

from pullproof.files import paths
from pullproof.model.snapshot import Snapshot
from pullproof.prove.experiments.replay.language import Record
from pullproof.prove.experiments.replay.python import statements
from pullproof.prove.experiments.replay.python.statements import Function
from pullproof.prove.experiments.replay.recipes import Recipe, Step, later_looks, recipe_for
from pullproof.prove.experiments.replay.syntax import Syntax
from pullproof.prove.experiments.replay.targets import text_at

_SET_UP = ("setUp", "setUpClass", "setup_method", "setup_class", "setup")
_TEMPORARY_FOLDER = """
import pathlib
import tempfile
tmp_path = pathlib.Path(tempfile.mkdtemp())
"""


def parse(code: str) -> ast.Module | None:
    """None if this Python cannot read it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError):
        return None


class TestFile:
    __test__ = False

    def __init__(
        self, tree: Snapshot, path: str, search_path: Sequence[str], syntax: Syntax
    ) -> None:
        self._syntax = syntax
        self._fixtures: dict[str, Function] = {}
        self._globals = [statements.step_of(node) for node in ast.parse(_TEMPORARY_FOLDER).body]
        self._module = ast.Module([], [])
        shared = [paths.join(folder, "conftest.py") for folder in paths.ancestors(path)]
        for each in (*sorted(shared, key=len), path):
            self._read(tree, each)

    def _read(self, tree: Snapshot, path: str) -> None:
        self._module = parse(text_at(tree, path)) or ast.Module([], [])
        for node in statements.top_level(self._module.body, package_of(tree, path)):
            if isinstance(node, Function) and statements.is_fixture(node):
                self._fixtures[node.name] = node
            elif (step := statements.step_of(node)).binds:
                self._globals.append(step)

    def recipes(self, record: Record) -> Iterator[Recipe]:
        found = self._function_at(record)
        if found is None:
            return
        function, members = found
        body = list(statements.flattened(function.body, record.line))
        at = next((i for i, node in enumerate(body) if statements.holds(node, record.line)), None)
        if at is None:
            return
        steps = [*self._globals, *self._inputs(function, members, record.values)]
        known = {name for step in steps for name in step.binds}
        missing = {each.arg for each in function.args.args} - known
        looks = _looks(body, at, record.values, missing)
        for before, expression in looks:
            if recipe := recipe_for(self._syntax, [*steps, *before], expression):
                yield recipe

    def _function_at(self, record: Record) -> tuple[Function, Sequence[ast.stmt]] | None:
        """The function or method that the record is of, and the members of its class."""
        scopes: list[tuple[Sequence[ast.stmt], bool]] = [(self._module.body, False)]
        for body, is_class in scopes:
            for node in (node for node in body if statements.holds(node, record.line)):
                if isinstance(node, ast.ClassDef):
                    scopes.append((node.body, True))
                elif isinstance(node, Function) and node.name == record.scope:
                    return node, body if is_class else ()
        return None

    def _inputs(
        self, function: Function, members: Sequence[ast.stmt], values: Mapping[str, str]
    ) -> Iterator[Step]:
        """What a test has before its first line: its class's state, fixtures and parameters."""
        fixtures = dict(self._fixtures)
        for member in members:
            if isinstance(member, Function) and statements.is_fixture(member):
                fixtures[member.name] = member
            elif isinstance(member, Function) and member.name in _SET_UP:
                yield from _steps(member.body)
            elif isinstance(member, ast.Assign | ast.ClassDef):
                yield statements.step_of(member)
        for parameter in function.args.args:
            if parameter.arg in values:
                yield from _bound(parameter.arg, values[parameter.arg])
            else:
                yield from _fixture(parameter.arg, fixtures)


def package_of(tree: Snapshot, path: str) -> list[str]:
    """The packages that hold a file, from the outermost in."""
    folders = path.split("/")[:-1]
    start = len(folders)
    while start and "/".join([*folders[:start], "__init__.py"]) in tree.paths():
        start -= 1
    return folders[start:]


def _steps(body: Sequence[ast.stmt]) -> Iterator[Step]:
    return (statements.step_of(node) for node in body if not statements.looked_at(node))


def _bound(name: str, source: str) -> Iterator[Step]:
    module = parse(f"{name} = {source}")
    if module and len(module.body) == 1:
        yield from map(statements.step_of, statements.with_plain_imports(module.body[0]))


def _fixture(name: str, fixtures: dict[str, Function]) -> Iterator[Step]:
    """A fixture's statements, up to the one that gives its value."""
    fixture = fixtures.pop(name, None)
    if fixture is None:
        return
    for parameter in fixture.args.args:
        yield from _fixture(parameter.arg, fixtures)
    for node in fixture.body:
        given = node.value if isinstance(node, ast.Expr) else node
        if isinstance(given, ast.Return | ast.Yield):
            if given.value and ast.unparse(given.value) != name:
                yield from _bound(name, ast.unparse(given.value))
            return
        yield from _steps([node])


def _looks(
    body: Sequence[ast.stmt], at: int, values: Mapping[str, str], missing: set[str]
) -> Iterator[tuple[list[Step], str]]:
    """The expressions that show what statement `at` did, each with the steps before it."""

    def steps_of(node: ast.stmt) -> list[Step]:
        return [step for step in _as_steps(node, values) if not step.uses & missing]

    before = [step for node in body[:at] for step in steps_of(node)]
    for text, _ in statements.looked_at(body[at]) or statements.value_of(body[at]):
        yield before, text
    own = steps_of(body[at])
    before = [*before, *own]
    yield from ((before, name) for step in own for name in _results_of(step, before))
    later = [(statements.looked_at(node), steps_of(node)) for node in body[at + 1 :]]
    yield from later_looks(before, own, later)


def _results_of(step: Step, before: Sequence[Step]) -> list[str]:
    """What a statement with no value leaves behind: a definition, or a changed object."""
    if step.role == "definition":
        return sorted(step.binds)
    return sorted(step.alters & {name for each in before for name in each.binds})[:2]


def _as_steps(node: ast.stmt, values: Mapping[str, str]) -> Iterator[Step]:
    if isinstance(node, statements.LoopStart):
        for name in (name for name in node.names if name in values):
            yield from _bound(name, values[name])
    else:
        yield from _steps([node])
