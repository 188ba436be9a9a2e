"""YAML with its lines, and JSON, TOML and XML. Each raises `Unreadable` for a broken file."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pullproof.model.patterns import regex
from pullproof.toolfiles.tree import Tree, Unreadable, text_of

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_MAX_DEPTH = 200  # libyaml recurses, and would overflow the stack
_JSON_COMMENT = regex(r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?(?:\*/|\Z)')
_TRAILING_COMMA = regex(r'("(?:\\.|[^"\\])*")|,(?=\s*[}\]])')


class Yaml:
    """A node, with aliases and `<<` followed. A part that is not there is an empty, false node."""

    def __init__(self, node: Any = None) -> None:
        self._node = node
        self._kind: str = node.id if node else ""

    def __bool__(self) -> bool:
        return self._node is not None

    @property
    def text(self) -> str:
        """A scalar as written, so `on` and `3.10` stay text."""
        return str(self._node.value) if self._kind == "scalar" else ""

    @property
    def line(self) -> int:
        """Where its text starts, which for a block is below the `|`."""
        is_block = self._kind == "scalar" and self._node.style in ("|", ">")
        return int(self._node.start_mark.line) + (2 if is_block else 1)

    def __getitem__(self, key: str) -> "Yaml":
        return self.entries().get(key, Yaml())

    def entries(self) -> dict[str, "Yaml"]:
        found: dict[str, Yaml] = {}
        pending, seen = [self], set()
        while pending:
            mapping = pending.pop()
            if mapping._kind == "mapping" and id(mapping._node) not in seen:
                seen.add(id(mapping._node))
                own = {Yaml(key).text: Yaml(value) for key, value in mapping._node.value}
                pending += reversed(own.pop("<<", Yaml()).items())
                found = own | found
        return found

    def items(self) -> list["Yaml"]:
        """A list's items. Anything else counts as a list of itself."""
        if self._kind == "sequence":
            return list(map(Yaml, self._node.value))
        return [self] if self else []

    def walk(self) -> Iterator["Yaml"]:
        """This node and every value below it, each once, in the order written."""
        pending, seen = [self._node] if self else [], set()
        while pending:
            node = pending.pop()
            if id(node) not in seen:
                seen.add(id(node))
                yield Yaml(node)
                if node.id == "mapping":
                    pending += (value for _, value in reversed(node.value))
                elif node.id == "sequence":
                    pending += reversed(node.value)


def read_yaml(path: str, tree: Tree) -> Yaml:
    return tree.cached(("yaml", path), lambda: parse_yaml(text_of(path, tree), path))


def parse_yaml(text: str, path: str) -> Yaml:
    """The last document: where there are two, the first is a header."""
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        depth = 0
        for event in yaml.parse(text, loader):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            if depth > _MAX_DEPTH:
                raise Unreadable(path, f"it is nested over {_MAX_DEPTH} deep")
        documents = list(yaml.compose_all(text, loader))
    except yaml.YAMLError:
        # libyaml is quick, but knows only YAML 1.1, so it never has the last word against a file.
        documents = _yaml_1_2_documents(text, path)
    return Yaml(documents[-1] if documents else None)


def _yaml_1_2_documents(text: str, path: str) -> list[Any]:
    import warnings

    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        with warnings.catch_warnings(action="ignore"):  # as of an anchor that is defined again
            return list(YAML(typ="safe", pure=True).compose_all(text))
    except RecursionError:
        raise Unreadable(path, f"it is nested over {_MAX_DEPTH} deep") from None
    except (YAMLError, AssertionError) as error:  # it asserts on a version that it does not know
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise Unreadable(path, f"it is not valid YAML{where}") from None


def read_json(path: str, tree: Tree) -> dict[str, Any]:
    return tree.cached(("json data", path), lambda: parse_json(text_of(path, tree), path))


def parse_json(text: str, path: str) -> dict[str, Any]:
    """As tools accept it, with comments and trailing commas."""
    import json

    with suppress(ValueError, RecursionError):
        return table(json.loads(text or "{}"))
    try:
        return table(json.loads(_TRAILING_COMMA.sub(r"\1", _JSON_COMMENT.sub(r"\1", text))))
    except (ValueError, RecursionError):
        raise Unreadable(path, "it is not valid JSON") from None


def read_toml(path: str, tree: Tree) -> dict[str, Any]:
    return tree.cached(("toml data", path), lambda: parse_toml(text_of(path, tree), path))


def parse_toml(text: str, path: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        raise Unreadable(path, "it is not valid TOML") from None


def read_xml(path: str, tree: Tree) -> "Element":
    return parse_manifest_xml(text_of(path, tree), path)


def parse_manifest_xml(text: str, path: str) -> "Element":
    """A manifest that one side of the change lacks is empty, and declares nothing."""
    return parse_xml(text.strip() or "<none/>", path)


def parse_xml(text: str, path: str) -> "Element":
    """The root element. Tags lose their namespace, and entity declarations are refused."""
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root: Element = ElementTree.fromstring(text.strip())
    except DefusedXmlException:
        raise Unreadable(path, "it declares XML entities, which we do not expand") from None
    except ElementTree.ParseError as error:
        raise Unreadable(path, f"it is cut short or is not valid XML ({error})") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def table(value: object, *keys: str) -> dict[str, Any]:
    """The table at these keys. Whatever else stands there counts as an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[dict[str, Any]]:
    """The tables in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def strings(value: object) -> Iterator[str]:
    """Every string in a value, however it is nested."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)
