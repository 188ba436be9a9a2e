"""Whether a JSON, TOML or YAML file is broken for every tool that may read it."""

from typing import TYPE_CHECKING

from pullproof.files import paths
from pullproof.model.patterns import regex
from pullproof.toolfiles.data import read_json, read_toml, read_yaml
from pullproof.toolfiles.tree import Tree, Unreadable, text_of

if TYPE_CHECKING:
    from json import JSONDecodeError

SUFFIXES = (".json", ".jsonc", ".toml", ".yaml", ".yml")

_STRICT_JSON = ("package.json", "package-lock.json", "composer.json")
_TEMPLATE = regex(r"(?<!\$)\{\{|\{%|<%|(?m:^\s*#(?:if|@))")
# Braces in the middle of a value, or in quotes, are valid YAML, and so excuse no error.
_YAML_TEMPLATE = regex(r"(?m)(?:^|[:,\[-]\s|\[)\s*\{\{|\{\{-|\{%|<%|^\s*#(?:if|@)")
_LARGE_FILE_POINTER = regex(r"version https://\S+/spec/v1\n(?:ext-.*\n)*oid sha256:")
_FILTERED = regex(r"@[\w.-]+@|\$\{\w|%\w+%")  # what a build fills in
_PLACEHOLDER = regex(r"(?m)[:=]\s*[$@%]")
_LATER_TOML = regex(r"(?m)[=,\[]\s*\{[^}\n]*$|,\s*\}|\\[ex]")  # what 1.1 allows
_LINE = regex(r"line (\d+)")


def error_in(path: str, tree: Tree) -> tuple[int, str] | None:
    """The line and the reason. A template need not parse before it is filled in."""
    text = text_of(path, tree)
    if _LARGE_FILE_POINTER.match(text):
        return None
    suffix = paths.file_name(path).rpartition(".")[2].lower()
    if suffix not in ("yaml", "yml", "toml"):
        return _in_json(path, tree) if text.strip() else None
    kind, read = ("TOML", read_toml) if suffix == "toml" else ("YAML", read_yaml)
    try:
        read(path, tree)
    except Unreadable as error:
        if "<<<<<<< " in text or not _may_be_valid(text, kind, error):
            return _line_of(error, kind), f"it is not valid {kind}"
    return None


def _may_be_valid(text: str, kind: str, error: Unreadable) -> bool:
    """Whether it is a template, is in a later version of TOML, or is only too deep for us."""
    is_later_toml = kind == "TOML" and _LATER_TOML.search(text)
    is_template = (_YAML_TEMPLATE if kind == "YAML" else _TEMPLATE).search(text)
    failing_line = "".join(text.split("\n")[_line_of(error, kind) - 1 :][:1])
    is_filled_in = is_template or _TEMPLATE.search(failing_line) or _FILTERED.search(failing_line)
    return bool(is_filled_in or is_later_toml or "nested" in error.why)


def _line_of(error: Unreadable, kind: str) -> int:
    line = _LINE.search(str(error.__context__ if kind == "TOML" else error.why))
    return int(line[1]) if line else 1


def _in_json(path: str, tree: Tree) -> tuple[int, str] | None:
    import json

    text = text_of(path, tree)
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        is_strict = paths.file_name(path) in _STRICT_JSON
        if not _TEMPLATE.search(text) and (is_strict or not _some_tool_reads(path, tree, error)):
            return error.lineno, f"it is not valid JSON ({error.msg.lower().removesuffix(' at')})"
    except (ValueError, RecursionError):
        pass
    return None


def _some_tool_reads(path: str, tree: Tree, error: "JSONDecodeError") -> bool:
    """Whether it has one value to a line, placeholders, comments or trailing commas."""
    text = error.doc
    is_one_a_line = error.msg == "Extra data" and error.colno == 1 and text[error.pos] in "{["
    if is_one_a_line or _PLACEHOLDER.search(text[error.pos - 2 :][:4]):
        return True
    try:
        read_json(path, tree)
    except Unreadable:
        return False
    return True
