"""Replay for Python."""

import ast
from collections.abc import Iterator, Sequence
from pathlib import Path

from pullproof.languages.api.parsing import Grammar
from pullproof.model.snapshot import Snapshot
from pullproof.prove.experiments.replay.language import Language, Mark, Record
from pullproof.prove.experiments.replay.python.scripts import TestFile, parse
from pullproof.prove.experiments.replay.recipes import Recipe
from pullproof.prove.experiments.replay.syntax import Constant, Slot, Syntax

_FINDS_RECORDER = """
__import__("sys").path.append(__import__("os").environ["PULLPROOF_RECORDER"])
from pullproof_recorder import reached as _pullproof_reached
"""
_OPERATIONS = (
    ("", "str({})"),
    ("", "len({})"),
    ("", "list({})"),
    ("", "len({{{0}, {0}}})"),  # equal objects must hash alike
    ("import copy", "copy.deepcopy({})"),
    ("import pickle", "pickle.loads(pickle.dumps({}))"),
)


def _constant(literal: str) -> Constant:
    try:
        value = ast.literal_eval(literal)
    except (SyntaxError, TypeError) as error:
        raise ValueError(literal) from error
    if not isinstance(value, str | int | float):
        raise ValueError(literal)
    return value


SYNTAX = Syntax(
    grammar=Grammar("tree_sitter_python:language"),
    kinds={
        "integer": "number",
        "float": "number",
        "unary_operator": "number",
        "string": "string",
        "true": "boolean",
        "false": "boolean",
        "none": "none",
        "list": "list",
        "tuple": "list",
        "dictionary": "map",
    },
    names=frozenset({"identifier"}),
    arguments="argument_list",
    constant=_constant,
)


class Python(Language):
    suffixes = (".py",)
    syntax = SYNTAX
    none = ("None",)
    booleans = ("True", "False")
    has_keywords = True
    has_integers = True
    programs = Path(__file__).with_name("programs")

    def write(self, value: Constant) -> str:
        return repr(value)

    def marked(self, path: str, code: str, marks: Sequence[Mark]) -> str:
        module = parse(code)
        if module is None:
            return code
        for node in list(ast.walk(module)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                for mark in (mark for mark in marks if mark.line == node.lineno):
                    _mark_statements(node, mark)
                    _insert(node, f"_pullproof_reached({mark.label!r})")
        _insert(module, _FINDS_RECORDER)
        return ast.unparse(module)

    def recipes(self, tree: Snapshot, records: Sequence[Record]) -> Iterator[tuple[Record, Recipe]]:
        file = TestFile(tree, records[0].path, records[0].search_path, SYNTAX)
        for record in records:
            for recipe in file.recipes(record):
                yield record, recipe

    def containers(self, slot: Slot) -> Iterator[str]:
        if slot.kind in ("list", "string", "other"):
            yield f"iter({slot.text})"
        if slot.kind == "list":
            yield f"tuple({slot.text})" if slot.text.startswith("[") else f"list({slot.text})"
        if slot.kind == "string":
            yield f"{slot.text}.encode()"

    def operations(self, recipe: Recipe) -> Iterator[Recipe]:
        for needs, form in _OPERATIONS:
            imports = (*recipe.imports, needs) if needs else recipe.imports
            yield Recipe(imports, (*recipe.lines[:-1], form.format(recipe.expression)))

    def printed(self, expression: str) -> str:
        return f"str({expression})"

    def binding(self, name: str, value: str) -> str:
        return f"{name} = {value}"

    def command(self, record: Record) -> list[str]:
        return [record.interpreter, "-B", "replayer.py"]

    def program(self, recipe: Recipe, like: Record) -> str:
        """The printer has a scope of its own, since the recipe may use any name."""
        printer = (self.programs / "show.py").read_text("utf-8")
        inside = (each for each in like.search_path if not each.startswith(("/", ".")))
        folders = [each for each in dict.fromkeys(inside) if each and "site-packages" not in each]
        finding = [f"import sys; sys.path[:0] = {folders!r}"] if folders else []
        source = "\n".join(
            (*finding, *recipe.imports, *recipe.lines[:-1], f"result = {recipe.expression}")
        )
        return (
            f"{printer}\n\nRECIPE = {_as_block(source)}\n"
            'scope = {"__name__": "__main__"}\n'
            'print(outcome(lambda: exec(RECIPE, scope) or scope["result"])[0])\n'
        )


def _as_block(source: str) -> str:
    """A string literal that keeps the lines of the source."""
    return '"""\n' + source.replace("\\", "\\\\").replace('"""', '\\"\\"\\"') + '\n"""'


def _mark_statements(function: ast.AST, mark: Mark) -> None:
    blocks = [
        block
        for node in ast.walk(function)
        for block in (getattr(node, field, None) for field in ("body", "orelse", "finalbody"))
        if isinstance(block, list)
    ]
    for block in blocks:
        for index, statement in reversed(list(enumerate(block))):
            is_simple = not hasattr(statement, "body")
            last = statement.end_lineno if is_simple else statement.lineno
            is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
            if mark.edited.intersection(range(statement.lineno, last + 1)) and not is_text:
                call = f"_pullproof_reached({mark.of_statement(statement.lineno)!r})"
                block.insert(index, ast.parse(call).body[0])


def _insert(scope: ast.Module | ast.FunctionDef | ast.AsyncFunctionDef, code: str) -> None:
    """Puts statements first in a scope, but after what must stay first."""
    at = 1 if ast.get_docstring(scope) is not None else 0
    while at < len(scope.body) and getattr(scope.body[at], "module", "") == "__future__":
        at += 1
    scope.body[at:at] = ast.parse(code).body
