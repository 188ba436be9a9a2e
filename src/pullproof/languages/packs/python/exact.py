"""What Python's own parser says of a file. Nothing in the file is run."""

import ast
import warnings
from collections.abc import Iterable
from itertools import dropwhile

from pullproof.model.patterns import regex

# What a Python other than the one that runs us may accept.
_OTHER_VERSIONS = regex(rb"""(?mx)
    ^\s* (?: type\ \w | lazy\ | (?:async\ )?(?:def|class)\ \w+\[ | except\b[^(\n]*, | print\ )
    | ^[%!] | \b [rR]?[fFtT][rR]? ["'].*\{ | [\[{(]\*.*\bfor\b
""")
_NOT_SYNTAX = regex(r"f-string|codec|encoding|null bytes|too many nested")
_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef
_UNPARSED = (SyntaxError, ValueError, RecursionError, MemoryError)


def _parse(source: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def syntax_error(source: bytes) -> tuple[int, str] | None:
    try:
        _parse(source)
    except SyntaxError as error:
        line = error.lineno or 1
        written = b"\n".join(source.split(b"\n")[line - 1 : error.end_lineno or line])
        if not (_OTHER_VERSIONS.search(written) or _NOT_SYNTAX.search(error.msg)):
            return line, error.msg
    except _UNPARSED:
        pass
    return None


def only_annotates(name: str, source: bytes) -> bool:
    """Whether the name stands nowhere but in annotations."""
    try:
        nodes = list(ast.walk(_parse(source)))
    except _UNPARSED:
        return True
    written = (getattr(node, field, None) for node in nodes for field in ("annotation", "returns"))
    inside = {part for annotation in written if annotation for part in ast.walk(annotation)}
    return all(n in inside for n in nodes if isinstance(n, ast.Name) and n.id == name)


def is_unreachable(line: int, source: bytes) -> bool:
    """Whether the line follows a certain exit, or is in a branch that a constant rules out."""
    try:
        tree = _parse(source)
    except _UNPARSED:
        return False
    dead: list[ast.stmt] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and isinstance(node.test, ast.Constant):
            dead += node.orelse if node.test.value else node.body
        if isinstance(body := getattr(node, "body", None), list):
            dead += list(dropwhile(lambda statement: not _exits(statement), body))[1:]
    return any(each.lineno <= line <= (each.end_lineno or each.lineno) for each in dead)


def _exits(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If) and isinstance(statement.test, ast.Constant):
        return any(map(_exits, statement.body if statement.test.value else statement.orelse))
    return isinstance(statement, ast.Return | ast.Raise | ast.Break | ast.Continue)


def may_bind(name: str, line: int, source: bytes) -> bool:
    """Whether a statement, pattern or parameter gives the name a value that `line` can see."""
    try:
        tree = _parse(source)
    except _UNPARSED:
        return True
    if any(isinstance(node, ast.Global) and name in node.names for node in ast.walk(tree)):
        return True
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        if _binds(node, name):
            return True
        pending += _parts_in_sight(node, line)
    return False


def _binds(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.Name):
        return node.id == name and not isinstance(node.ctx, ast.Load)
    if isinstance(node, ast.arg):
        return node.arg == name
    bound = (getattr(node, field, None) for field in ("name", "asname", "rest"))
    return any(isinstance(each, str) and each.partition(".")[0] == name for each in bound)


def _parts_in_sight(node: ast.AST, line: int) -> Iterable[ast.AST]:
    """A function hides its names from what is outside it, and a class from its methods too."""
    if not isinstance(node, _FUNCTIONS | ast.ClassDef):
        return ast.iter_child_nodes(node)
    first = min(each.lineno for each in (node, *node.decorator_list))
    if not first <= line <= (node.end_lineno or line):
        return ()
    if isinstance(node, ast.ClassDef):
        for method in (each for each in node.body if isinstance(each, _FUNCTIONS)):
            if method.lineno < method.body[0].lineno <= line <= (method.end_lineno or line):
                return (*getattr(node, "type_params", ()), *ast.iter_child_nodes(method))
    return ast.iter_child_nodes(node)
