"""The report as JSON."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from pullproof.model.patterns import regex
from pullproof.model.report import Report
from pullproof.render.json.v1 import public_finding, public_report
from pullproof.render.view import View

if TYPE_CHECKING:
    from pullproof.model.backtest import Backtest

# What JSON allows in a string, but a terminal or a CI runner would act on.
_ACTIVE = regex(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069#](?:(?<!#)|(?=#(?:vso)?\[))")
_BATCH = 1000


def render(report: Report, view: View) -> str:
    return dumps(public_report(report))


def pieces(report: Report) -> Iterator[str]:
    """The same text in parts, so that a huge report is never in memory whole."""
    public = public_report(report)
    if len(public.findings) > _BATCH:
        return _pieces(public, "\n")
    return iter([dumps(public)])


def public_backtest(backtest: "Backtest") -> "Backtest":
    """`backtest` with its findings as a report has them in JSON."""
    changes = tuple(
        replace(
            change,
            blocking=tuple(map(public_finding, change.blocking)),
            warning_findings=tuple(map(public_finding, change.warning_findings)),
        )
        for change in backtest.changes
    )
    return replace(backtest, changes=changes)


def _is_long(value: object) -> bool:
    if isinstance(value, msgspec.Struct):
        return any(map(_is_long, msgspec.structs.astuple(value)))
    return isinstance(value, tuple) and (len(value) > _BATCH or any(map(_is_long, value)))


def _written(value: msgspec.Struct) -> Iterator[tuple[str, object]]:
    for field in msgspec.structs.fields(value):
        item = getattr(value, field.name)
        omitted = value.__struct_config__.omit_defaults and item == field.default
        if not (omitted or item is msgspec.UNSET):
            yield field.encode_name, item


def _pieces(value: object, newline: str) -> Iterator[str]:
    """`value` as JSON, indented by `newline`. Only what holds a long tuple is taken apart."""
    if isinstance(value, msgspec.Struct) and _is_long(value):
        yield from _pieces_of_object(value, newline)
    elif isinstance(value, tuple) and _is_long(value):
        yield from _pieces_of_array(value, newline)
    else:
        yield dumps(value).replace("\n", newline)


def _pieces_of_object(value: msgspec.Struct, newline: str) -> Iterator[str]:
    inner = newline + "  "
    for index, (name, item) in enumerate(_written(value)):
        yield f'{"," if index else "{"}{inner}"{name}": '
        yield from _pieces(item, inner)
    yield newline + "}"


def _pieces_of_array(value: tuple[object, ...], newline: str) -> Iterator[str]:
    """In batches if it is long itself, and else item by item."""
    if len(value) > _BATCH:
        for first in range(0, len(value), _BATCH):
            items = dumps(value[first : first + _BATCH]).removeprefix("[").removesuffix("\n]")
            yield ("," if first else "[") + items.replace("\n", newline)
    else:
        inner = newline + "  "
        for index, item in enumerate(value):
            yield ("," if index else "[") + inner
            yield from _pieces(item, inner)
    yield newline + "]"


def dumps(value: object, *, indent: int = 2) -> str:
    """Any of our data as JSON. A byte that is not UTF-8, in a path or a line, becomes U+FFFD."""
    try:
        data = msgspec.json.encode(value)
    except UnicodeEncodeError:
        data = msgspec.json.encode(_valid(value))
    text = (msgspec.json.format(data, indent=indent) if indent else data).decode()
    if text.isascii() and "##" not in text and "\x7f" not in text:
        return text
    return _ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _valid(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, dict):
        return {_valid(key): _valid(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_valid(item) for item in value]
    return _valid(msgspec.to_builtins(value)) if isinstance(value, msgspec.Struct) else value
