"""Replay for JavaScript and TypeScript."""

import json
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from pullproof.files import paths
from pullproof.model.snapshot import Snapshot
from pullproof.prove.experiments.replay.javascript import marking
from pullproof.prove.experiments.replay.javascript.grammar import SYNTAX
from pullproof.prove.experiments.replay.javascript.scripts import TestFile
from pullproof.prove.experiments.replay.language import Language, Mark, Record
from pullproof.prove.experiments.replay.recipes import Recipe
from pullproof.prove.experiments.replay.syntax import Constant, Slot
from pullproof.prove.experiments.replay.targets import text_at

_OPERATIONS = ("String({})", "JSON.stringify({})")
_REQUIRE = 'const require = (await import("node:module")).createRequire(`${process.cwd()}/`);'


class JavaScript(Language):
    suffixes = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
    syntax = SYNTAX
    none = ("null", "undefined")
    booleans = ("true", "false")
    has_keywords = False
    has_integers = False
    programs = Path(__file__).with_name("programs")

    def write(self, value: Constant) -> str:
        return json.dumps(value, ensure_ascii=not str(value).isprintable())

    def marked(self, path: str, code: str, marks: Sequence[Mark]) -> str:
        return marking.marked_source(path, code, marks)

    def marked_tests(self, tree: Snapshot, tests: Collection[str]) -> Mapping[str, str]:
        """The recorder goes beside the tests, since a bundler may refuse a file from outside."""
        recorder = (self.programs / "recorder.cjs").read_text("utf-8")
        files = {}
        for path in tests:
            files[path] = marking.marked_test(path, text_at(tree, path))
            files[paths.join(paths.folder_of(path), marking.RECORDER)] = recorder
        return files

    def recipes(self, tree: Snapshot, records: Sequence[Record]) -> Iterator[tuple[Record, Recipe]]:
        file = TestFile(tree, records[0].path)
        for record in records:
            for recipe in file.recipes(record):
                yield record, recipe

    def containers(self, slot: Slot) -> Iterator[str]:
        if slot.kind == "list":
            yield f"new Set({slot.text})"
        if slot.kind == "map":
            yield f"Object.assign(Object.create(null), {slot.text})"
        if slot.kind == "number":
            yield from ("NaN", "Infinity", json.dumps(slot.text))

    def operations(self, recipe: Recipe) -> Iterator[Recipe]:
        for form in _OPERATIONS:
            yield recipe.with_line(len(recipe.lines) - 1, form.format(recipe.expression))

    def printed(self, expression: str) -> str:
        return f"String({expression})"

    def binding(self, name: str, value: str) -> str:
        return f"const {name} = {value};"

    def command(self, record: Record) -> list[str]:
        return [record.interpreter, "replayer.cjs"]

    def program(self, recipe: Recipe, like: Record) -> str:
        statements = "\n".join((*recipe.imports, *recipe.lines[:-1]))
        run = f"async () => {{\n{statements}\nreturn {recipe.expression};\n}}"
        body = f"{_REQUIRE}\nconsole.log(await ({run})().then(show).catch(showError));"
        helpers = [helper_source("show.cjs")]
        if "await load(" in statements:
            helpers.append(helper_source("load.cjs"))
        hidden = textwrap.indent("\n".join(helpers), "  ")
        return f"(async () => {{\n{body}\n\n{hidden}}})();\n"


def helper_source(name: str) -> str:
    """The functions of one of the programs, to be put in another."""
    text = (JavaScript.programs / name).read_text("utf-8")
    return re.sub(r"\nmodule\.exports = .*\n", "", text)
