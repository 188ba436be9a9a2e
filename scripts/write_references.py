"""Writes docs/reference from the commands, the policy's types and the rule catalogue."""

import inspect
import json
from collections.abc import Iterator
from importlib import import_module
from itertools import chain, groupby
from pathlib import Path

import click
import msgspec
from msgspec import inspect as types

from pullproof.checks import CHECKS, RULES, load
from pullproof.cli import COMMANDS
from pullproof.cli.help import option_sections
from pullproof.config.policy import Policy

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "reference"
NOTICE = "<!-- Written by `make docs`. Edit the code, not this page. -->"
SCALARS = {
    types.BoolType: "true or false",
    types.FloatType: "number",
    types.IntType: "integer",
    types.StrType: "text",
}


def table(columns: list[str], rows: list[list[str]]) -> str:
    cells = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(c.replace("|", "\\|") for c in row) + " |" for row in cells)


def commands() -> Iterator[str]:
    yield "# Commands"
    for name, location in COMMANDS.items():
        module, _, attribute = location.partition(":")
        yield from command(f"pullproof {name}", getattr(import_module(module), attribute))


def command(path: str, each: click.Command) -> Iterator[str]:
    context = click.Context(each)
    yield f"## `{path}`"
    yield f"```text\n{path} {' '.join(each.collect_usage_pieces(context))}\n```"
    yield inspect.cleandoc(each.help or "")
    records = (p.get_help_record(context) for p in chain(*option_sections(each.params).values()))
    if rows := [[f"`{names}`", text] for names, text in filter(None, records)]:
        yield table(["Option", "Effect"], rows)
    for name, child in getattr(each, "commands", {}).items():
        yield from command(f"{path} {name}", child)


def kind_of(kind: types.Type) -> str:
    match kind:
        case types.LiteralType():
            return ", ".join(f'`"{value}"`' for value in kind.values)
        case types.UnionType():
            return kind_of(kind.types[0])
        case types.VarTupleType():
            return f"list of {kind_of(kind.item_type)}"
        case types.DictType():
            return f"table of {kind_of(kind.value_type)}"
    return SCALARS[type(kind)]


def keys(heading: str, struct: types.StructType) -> Iterator[str]:
    rows, tables = [], []
    for field in struct.fields:
        name, item = field.encode_name, getattr(field.type, "item_type", None)
        if isinstance(field.type, types.StructType):
            tables += keys(f"## `[{name}]`", field.type)
        elif isinstance(item, types.StructType):
            tables += keys(f"## `[[{name}]]`", item)
        else:
            is_unset = field.default in (None, msgspec.NODEFAULT)
            default = "" if is_unset else f"`{json.dumps(field.default)}`"
            rows.append([f"`{name}`", kind_of(field.type), default])
    yield heading
    yield inspect.cleandoc(struct.cls.__doc__ or "")
    yield table(["Key", "Takes", "Default"], rows)
    yield from tables


def config() -> Iterator[str]:
    tables = {check.name: check.options for check in map(load, CHECKS) if check.options}
    policy = types.type_info(Policy.with_tables(tables))
    assert isinstance(policy, types.StructType)
    intro = "[Configuration](../configuration.md) says where these go and what they mean."
    yield from keys(f"# Policy keys\n\n{intro}", policy)


def rules() -> Iterator[str]:
    yield "# Rules"
    ordered = sorted(RULES.values(), key=lambda rule: (rule.check, rule.id))
    for check, group in groupby(ordered, lambda rule: rule.check):
        yield f"## {check}"
        for rule in group:
            strict = ", or error under `--strict`" * (rule.strict and rule.level != "error")
            yield f"### `{rule.id}`"
            yield f"{rule.summary.rstrip('.')}. Default: {rule.level}{strict}."
            yield rule.explanation


def pages() -> dict[Path, str]:
    return {
        FOLDER / f"{write.__name__}.md": "\n\n".join(filter(None, (NOTICE, *write()))) + "\n"
        for write in (commands, config, rules)
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file, text in pages().items():
        file.write_bytes(text.encode())
