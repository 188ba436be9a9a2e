"""What one statement of a Python test binds, uses and looks at."""

import ast
import copy
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from pullproof.prove.experiments.replay.recipes import Look, Step

Function = ast.FunctionDef | ast.AsyncFunctionDef

_RECEIVERS = ("self", "cls")
_INLINE_IMPORT = re.compile(r"__import__\('([\w.]+)'\)")
_STANDS_ALONE = (
    ast.Call, ast.Constant, ast.List, ast.Tuple, ast.Dict, ast.Set, ast.Name, ast.Attribute,
    ast.Subscript, ast.ListComp, ast.GeneratorExp,
)  # fmt: skip


class LoopStart(ast.Pass):
    """Stands for the head of a loop, whose variables have the values that were recorded."""

    names: Sequence[str] = ()


def holds(node: ast.stmt, line: int) -> bool:
    if isinstance(node, LoopStart):
        return False
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    return first <= line <= (node.end_lineno or 0)


def is_fixture(function: Function) -> bool:
    return any("fixture" in ast.unparse(each) for each in function.decorator_list)


def top_level(body: Sequence[ast.stmt], package: Sequence[str]) -> Iterator[ast.stmt]:
    """A module's statements, with each import absolute and of one name."""
    for node in body:
        if isinstance(node, ast.Import):
            yield from (ast.Import([alias]) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) + 1 - node.level] if node.level else ()
            module = ".".join(filter(None, (*above, node.module)))
            yield from (ast.ImportFrom(module, [alias], 0) for alias in node.names)
        elif not getattr(node, "name", "").lower().startswith("test"):
            yield node


def with_plain_imports(node: ast.stmt) -> list[ast.stmt]:
    """Turns the `__import__` calls of a recorded value into import statements."""
    text = ast.unparse(node)
    imports = [f"import {module}" for module in _INLINE_IMPORT.findall(text)]
    return ast.parse("\n".join([*imports, _INLINE_IMPORT.sub(r"\1", text)])).body


def flattened(body: Sequence[ast.stmt], line: int) -> Iterator[ast.stmt]:
    """The statements on the one path that leads through `line`, with no blocks around them."""
    for node in body:
        if isinstance(node, ast.With):
            # What was expected to raise would stop every later call.
            if holds(node, line) or not _expects_error(node):
                yield from _entered(node)
                yield from flattened(node.body, line)
        elif isinstance(node, ast.For | ast.If | ast.Try | ast.While) and holds(node, line):
            yield from _path_through(node, line)
        else:
            yield node


def _expects_error(node: ast.With) -> bool:
    return any("raises" in ast.unparse(item.context_expr).lower() for item in node.items)


def _entered(node: ast.With) -> Iterator[ast.stmt]:
    for item in node.items:
        if item.optional_vars and not _expects_error(node):
            entering = ast.Call(ast.Attribute(item.context_expr, "__enter__"), [], [])
            assignment = ast.Assign([item.optional_vars], entering)
            yield ast.copy_location(assignment, item.context_expr)


def _path_through(node: ast.For | ast.If | ast.Try | ast.While, line: int) -> Iterator[ast.stmt]:
    block = next((b for b in (node.body, node.orelse) if any(holds(s, line) for s in b)), None)
    if block is None:
        head = node.iter if isinstance(node, ast.For) else getattr(node, "test", None)
        if head:
            yield ast.copy_location(ast.Expr(head), node)
        return
    if isinstance(node, ast.For):
        start = LoopStart()
        start.names = sorted(_names(node.target, ast.Store))
        yield start
    yield from flattened(block, line)


def looked_at(node: ast.stmt) -> list[Look]:
    """The operands of an assertion. Empty for any other statement."""
    if isinstance(node, ast.Assert):
        return [_look(each) for each in _operands(node.test)]
    call = node.value if isinstance(node, ast.Expr) else None
    if not isinstance(call, ast.Call):
        return []
    name = ast.unparse(call.func).rpartition(".")[2]
    if name in ("assertRaises", "raises") and call.args[1:]:
        called, *arguments = call.args[1:]
        is_wrapped = isinstance(called, ast.Lambda) and not arguments
        return [_look(called.body if is_wrapped else ast.Call(called, arguments, call.keywords))]  # type: ignore[attr-defined]
    if name.startswith("assert"):
        return [_look(each) for argument in call.args[:2] for each in _operands(argument)]
    return []


def _operands(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.Compare):
        return [node.left, *node.comparators]
    if isinstance(node, ast.BoolOp):
        return [each for value in node.values for each in _operands(value)]
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return _operands(node.operand)
    return [node]


def value_of(node: ast.stmt) -> list[Look]:
    """What a statement that is no assertion works out."""
    is_simple = isinstance(node, ast.Assign | ast.AnnAssign | ast.Expr | ast.Return)
    value = getattr(node, "value", None) if is_simple else None
    if isinstance(node, ast.ClassDef | Function):
        return []
    return [_look(value)] if value else []


def _look(node: ast.expr) -> Look:
    plain = _WithoutReceiver().visit(copy.deepcopy(node))
    return ast.unparse(plain), _names(plain, ast.Load)


@lru_cache(maxsize=4096)
def step_of(node: ast.stmt) -> Step:
    if isinstance(node, ast.Import | ast.ImportFrom):
        names = frozenset((each.asname or each.name).partition(".")[0] for each in node.names)
        return Step(ast.unparse(node), "import", names, frozenset())
    if isinstance(node, ast.ClassDef | Function):
        return _definition(node)
    node = _WithoutReceiver().visit(copy.deepcopy(node))
    uses = _names(node, ast.Load)
    if isinstance(node, ast.AugAssign):
        uses |= _names(node.target, ast.Store)
    binds = _names(node, ast.Store) - _own_variables(node)
    return Step(ast.unparse(node), "statement", binds, uses, _altered(node), _value(node))


def _definition(node: ast.ClassDef | Function) -> Step:
    parameters = {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
    uses = _names(node, ast.Load) - parameters - {node.name}
    registers_with = frozenset().union(*map(_altered, node.decorator_list))  # as in `@app.route`
    return Step(ast.unparse(node), "definition", frozenset({node.name}), uses, registers_with)


def _names(node: ast.AST, context: type[ast.expr_context]) -> frozenset[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return frozenset(name.id for name in names if isinstance(name.ctx, context))


def _own_variables(node: ast.AST) -> frozenset[str]:
    loops = (each for each in ast.walk(node) if isinstance(each, ast.comprehension))
    return frozenset().union(*(_names(loop.target, ast.Store) for loop in loops))


def _altered(node: ast.AST) -> frozenset[str]:
    """All that a statement uses, if it is there for its effect; a decorator's receiver."""
    targets = getattr(node, "targets", [node])
    if isinstance(node, ast.stmt) and not all(isinstance(t, ast.Name | ast.Tuple) for t in targets):
        return _names(node, ast.Load)
    callees = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
    receivers = (callee.value for callee in callees if isinstance(callee, ast.Attribute))
    is_decorator = isinstance(node, ast.expr)
    return frozenset(r.id for r in receivers if isinstance(r, ast.Name) and is_decorator)


def _value(node: ast.stmt) -> str:
    if not (isinstance(node, ast.Assign) and [type(t) for t in node.targets] == [ast.Name]):
        return ""
    text = ast.unparse(node.value)
    return text if isinstance(node.value, _STANDS_ALONE) else f"({text})"


class _WithoutReceiver(ast.NodeTransformer):
    """Makes `self.parser` a variable `parser`, since no test object exists in a replay."""

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id in _RECEIVERS:
            return ast.Name(node.attr, node.ctx)
        return self.generic_visit(node)
