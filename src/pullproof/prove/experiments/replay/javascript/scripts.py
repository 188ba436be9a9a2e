"""Reads a JavaScript test as the steps that lead up to a statement, and what it looks at."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from pullproof.model.snapshot import Snapshot
from pullproof.model.words import words
from pullproof.prove.experiments.replay.javascript.grammar import (
    FUNCTIONS,
    SYNTAX,
    declared,
    parse,
    root_name,
    untyped,
)
from pullproof.prove.experiments.replay.javascript.marking import given_by
from pullproof.prove.experiments.replay.language import Record
from pullproof.prove.experiments.replay.recipes import Look, Recipe, Step, later_looks, recipe_for
from pullproof.prove.experiments.replay.syntax import parts_of, text_of, variables, walk
from pullproof.prove.experiments.replay.targets import text_at

_VERB = r"(?:not)?(?:deep|strict|loose)*(?:equals?|ok|same|throws|rejects|doesNotThrow|match)"
# Some runners hand each test an object to assert with, as `t`, `st` or `sst`.
_ASSERTER = r"(?:expect|assert\w*|should|t)\s*[.(]"
_ASSERTION = re.compile(
    rf"(?:await )?(?:{_ASSERTER}|(?:\w{{0,3}}t\W{{1,2}})?{_VERB}\W{{0,2}}\()", re.I
)
_GROUP = re.compile(r"\w+\.test\(")  # a test inside a test
_SET_UP = ("beforeEach", "beforeAll", "before")
_TEST_WORDS = words("test it specify describe suite context afterEach afterAll after jest vi")
_DECLARATIONS = ("lexical_declaration", "variable_declaration")
_DEFINITIONS = ("function_declaration", "generator_function_declaration", "class_declaration")
_STANDS_ALONE = words("""
    call_expression member_expression new_expression identifier string template_string number
    array object true false null regex
""")
_ENDINGS = ("", ".ts", ".tsx", ".js", ".mjs", ".jsx", "/index.ts", "/index.js", ".json")
_REQUIRED = re.compile(r"""\brequire\((["'])(\.[^"']*)\1\)""")


class TestFile:
    __test__ = False

    def __init__(self, tree: Snapshot, path: str) -> None:
        self._tree, self._folder = tree, posixpath.dirname(path)
        self._root = parse(path, text_at(tree, path))
        self._known: dict[int, list[Step]] = {}

    def recipes(self, record: Record) -> Iterator[Recipe]:
        statement = self._statement_at(record.offset)
        before, own = self._before(statement, record.values), self._steps(statement)
        direct = [(before, untyped(each)) for each in _looked_at(statement) or _value_of(statement)]
        later = later_looks([*before, *own], own, self._after(statement) if own else ())
        recipes = (recipe_for(SYNTAX, steps, text) for steps, text in (*direct, *later))
        return filter(None, recipes)

    def _after(self, statement: Node) -> Iterator[tuple[list[Look], list[Step]]]:
        node = statement.next_named_sibling
        while node:
            yield [(untyped(each), _uses(each)) for each in _looked_at(node)], self._steps(node)
            node = node.next_named_sibling

    def _statement_at(self, offset: int) -> Node:
        node = self._root.descendant_for_byte_range(offset, offset + 1) or self._root
        while node.parent and node.parent.parent and node.parent.start_byte == offset:
            node = node.parent
        return node

    def _before(self, statement: Node, values: Mapping[str, str]) -> list[Step]:
        """The steps of each scope around the statement, from the outermost in."""
        steps: list[Step] = []
        node = statement
        while scope := node.parent:
            own = [_bound(name, values[name]) for name in given_by(scope) if name in values]
            if scope.type in ("program", "statement_block"):
                for sibling in parts_of(scope):
                    if sibling.start_byte < node.start_byte or sibling.type in _DEFINITIONS:
                        own += self._steps(sibling) if sibling != node else []
            steps[:0] = own
            node = scope
        return steps

    def _steps(self, node: Node) -> list[Step]:
        if node.id not in self._known:
            self._known[node.id] = list(self._read_steps(node))
        return self._known[node.id]

    def _read_steps(self, node: Node) -> Iterator[Step]:
        if node.type == "import_statement":
            yield from self._imports(node)
        elif node.type in _DEFINITIONS:
            name = text_of(node.child_by_field_name("name"))
            yield Step(untyped(node), "definition", frozenset({name}), _uses(node) - {name})
        elif node.type in _DECLARATIONS:
            yield from map(self._declaration, parts_of(node))
        elif node.type == "expression_statement":
            yield from self._effect(node)
        elif node.type.startswith("for") and not any(map(_looked_at, walk(node))):
            yield Step(untyped(node), "statement", frozenset(), _uses(node), _uses(node))

    def _effect(self, node: Node) -> Iterator[Step]:
        expression = node.named_children[0]
        called = root_name(expression)
        if called in _SET_UP:
            block = next((each for each in walk(node) if each.type == "statement_block"), None)
            for statement in parts_of(block) if block else ():
                yield from self._steps(statement)
        elif _assigned_name(expression):
            yield _bound(_assigned_name(expression), untyped(expression.named_children[-1]))
        elif called not in _TEST_WORDS and not _GROUP.match(text_of(node)) and not _looked_at(node):
            text = untyped(node).removesuffix(";") + ";"
            yield Step(text, "statement", frozenset(), _uses(node), _uses(node))

    def _declaration(self, declarator: Node) -> Step:
        pattern, value = map(declarator.child_by_field_name, ("name", "value"))
        source = untyped(value) if value else "undefined"
        if root_name(value) == "require":
            source = _REQUIRED.sub(lambda found: f"require({self._from_root(found[2])})", source)
            text = f"var {text_of(pattern)} = {source};"
            return Step(text, "import", frozenset(declared(pattern)), frozenset())
        step = _bound(text_of(pattern), source)
        if pattern and pattern.type != "identifier":
            return step._replace(binds=frozenset(declared(pattern)), value="")
        return step

    def _imports(self, node: Node) -> Iterator[Step]:
        module = f"await load({self._from_root(text_of(node.child_by_field_name('source'))[1:-1])})"
        for each in walk(node):
            if each.type == "import_specifier":
                name, local = text_of(each.named_children[0]), text_of(each.named_children[-1])
                pattern = f"{{ {name} }}" if name == local else f"{{ {name}: {local} }}"
            elif each.type == "namespace_import":
                pattern = local = text_of(each.named_children[0])
            elif each.type == "identifier" and each.parent and each.parent.type == "import_clause":
                local = text_of(each)
                pattern = f"{{ default: {local} }}"
            else:
                continue
            yield Step(f"var {pattern} = {module};", "import", frozenset({local}), frozenset())

    def _from_root(self, specifier: str) -> str:
        """The specifier as a program at the project's root must write it, in quotes."""
        if not specifier.startswith("."):
            return json.dumps(specifier)
        path = posixpath.normpath(posixpath.join(self._folder, specifier))
        candidates = [posixpath.normpath(path + ending) for ending in _ENDINGS]
        candidates.append(re.sub(r"js(x?)$", r"ts\1", path))
        if posixpath.normpath(f"{path}/package.json") in self._tree.paths():
            return json.dumps("./" if path == "." else f"./{path}")
        found = next((each for each in candidates if each in self._tree.paths()), path)
        return json.dumps(f"./{found}")


def _bound(name: str, source: str) -> Step:
    """`var`, because scopes that were nested are now one and may repeat a name."""
    tree = SYNTAX.parse(f"({source})")
    inner = [node for node in walk(tree) if node.type == "parenthesized_expression"][:1]
    stands_alone = any(part.type in _STANDS_ALONE for each in inner for part in parts_of(each))
    value = source if stands_alone else f"({source})"
    return Step(f"var {name} = {source};", "statement", frozenset({name}), _uses(tree), value=value)


def _assigned_name(expression: Node) -> str:
    target = expression.named_children[0] if expression.type == "assignment_expression" else None
    return text_of(target) if target and target.type == "identifier" else ""


def _uses(node: Node) -> frozenset[str]:
    own = {name for each in walk(node) for name in given_by(each)}
    return frozenset(map(text_of, variables(SYNTAX, node))) - own


def _looked_at(statement: Node) -> list[Node]:
    """The operands of an assertion. Empty for any other statement."""
    text = text_of(statement).removeprefix("return ")
    if _GROUP.match(text):
        return []
    if not _ASSERTION.match(text):
        return _before_should(statement)
    lists = [each for each in walk(statement) if each.type == "arguments"]
    operands = parts_of(min(lists, key=lambda each: each.start_byte))[:2] if lists else []
    return [each for operand in operands for each in _operands(operand)]


def _before_should(statement: Node) -> list[Node]:
    """The subject of an assertion such as `total(cart).should.equal(3)`."""
    if statement.type != "expression_statement":
        return []
    members = (each.named_children for each in walk(statement) if each.type == "member_expression")
    return [parts[0] for parts in members if text_of(parts[-1]) == "should"][:1]


def _operands(node: Node) -> list[Node]:
    if node.type in FUNCTIONS:  # as given to `throws`
        body = node.child_by_field_name("body")
        if body and body.type == "statement_block":
            return [each for statement in parts_of(body)[:1] for each in _value_of(statement)]
        return [body] if body else []
    if node.type == "binary_expression" and "=" in text_of(node.child_by_field_name("operator")):
        return parts_of(node)
    return [node]


def _value_of(statement: Node) -> list[Node]:
    """What a statement that is no assertion works out."""
    if statement.type in _DECLARATIONS:
        values = (each.child_by_field_name("value") for each in parts_of(statement))
        return [value for value in values if value]
    is_statement = statement.type in ("expression_statement", "return_statement")
    expressions = parts_of(statement) if is_statement else [statement]
    return [each.named_children[-1] if _assigned_name(each) else each for each in expressions]
