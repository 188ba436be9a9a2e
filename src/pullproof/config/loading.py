"""Reads a policy, and says exactly what is wrong with a bad one."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from pullproof.config.policy import Policy, matcher
from pullproof.files.text import decode
from pullproof.model.errors import Error
from pullproof.model.text import suggestion

POLICY_FILE = "pullproof.toml"
PROJECT_FILE = "pyproject.toml"

Raw = dict[str, Any]

_STORED_LEVELS = {"block": "error", "advise": "warning"}  # as stored policies may name them


def table_in(data: bytes | None, name: str) -> Raw | None:
    """The policy that a file holds, not yet validated."""
    shared = Path(name).name == PROJECT_FILE
    if data is None or (shared and b"pullproof" not in data.replace(b"\0", b"")):
        return None
    import tomllib

    try:
        document = tomllib.loads(decode(data, name))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Error("INVALID_CONFIG", f"{name} is not valid TOML: {error}") from None
    tool = document.get("tool")
    if isinstance(tool, dict) and "pullproof" in tool and (shared or len(document) == 1):
        table: Raw = tool["pullproof"]
        return table
    return None if shared else document


def convert(table: Raw, name: str, kind: type[Policy], rules: Collection[str]) -> Policy:
    from msgspec import inspect

    table = _with_todays_levels(table)
    problems = list(_misspellings(table, inspect.type_info(kind), ""))
    if not problems:
        try:
            policy = msgspec.convert(table, kind)
        except msgspec.ValidationError as error:
            problems = [str(error).replace("`$.", "`")]
        else:
            if not (problems := list(_faults(policy, rules))):
                return policy
    raise Error("INVALID_CONFIG", f"{name}: {'; '.join(problems)}")


def _with_todays_levels(table: Raw) -> Raw:
    rules = table.get("rules") if isinstance(table, dict) else None
    if not isinstance(rules, dict):
        return table  # validation says what is wrong with it
    renamed = {rule: _STORED_LEVELS.get(str(level), level) for rule, level in rules.items()}
    return table | {"rules": renamed}


def _misspellings(value: object, kind: object, where: str) -> Iterator[str]:
    """Every unknown key and choice at once, where msgspec would stop at the first."""
    from msgspec import inspect

    match kind, value:
        case inspect.StructType(fields=fields), dict(table):
            yield from _misspelt_keys(table, {f.encode_name: f.type for f in fields}, where)
        case inspect.DictType(value_type=item_kind), dict(table):
            for key, item in table.items():
                yield from _misspellings(item, item_kind, f"{where}{key}.")
        case inspect.VarTupleType(item_type=item_kind), list(items):
            for item in items:
                yield from _misspellings(item, item_kind, where)
        case inspect.LiteralType(values=choices), _ if value not in choices:
            hint = suggestion(str(value), list(map(str, choices)))
            yield f"`{where[:-1]}` cannot be {value!r} ({hint})"


def _misspelt_keys(table: Raw, kinds: Mapping[str, object], where: str) -> Iterator[str]:
    for key, item in table.items():
        if key in kinds:
            yield from _misspellings(item, kinds[key], f"{where}{key}.")
        else:
            yield f"unknown key `{where}{key}` ({suggestion(key, kinds)})"


def _faults(policy: Policy, rules: Collection[str]) -> Iterator[str]:
    for rule in (*policy.rules, *(ignore.rule for ignore in policy.ignore if ignore.rule)):
        if rule not in rules:
            yield f"unknown rule `{rule}` ({suggestion(rule, rules)})"
    yield from _bad_patterns(policy.exclude)
    for ignore in policy.ignore:
        yield from _bad_patterns(ignore.paths)
        if not (ignore.rule or ignore.paths or ignore.subject or ignore.id):
            yield "an `ignore` entry would waive everything (give it a rule, paths, subject or id)"


def _bad_patterns(patterns: Iterable[str]) -> Iterator[str]:
    for pattern in patterns:
        try:
            matcher((pattern,))
        except Error:
            yield f"{pattern!r} is not a pattern (write it as in .gitignore)"
