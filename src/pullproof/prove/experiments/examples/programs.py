"""For each language, a program that makes one call twice, and prints an `Answer` each time."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from pullproof.ecosystems.tool import Shell, Tool
from pullproof.files import paths
from pullproof.model.probe import Probe
from pullproof.model.snapshot import Snapshot
from pullproof.prove.experiments.examples.functions import Function
from pullproof.prove.experiments.probes.placing import place
from pullproof.prove.experiments.replay.javascript import JavaScript, helper_source
from pullproof.prove.experiments.replay.python import Python
from pullproof.prove.experiments.replay.python.scripts import package_of
from pullproof.prove.experiments.replay.targets import text_at
from pullproof.prove.session import Session

ANSWER = "pullproof-answer "  # starts each line that holds one
_TEMPLATES = Path(__file__).with_name("templates")


class Program(NamedTuple):
    path: str  # where it goes in the tree
    text: str
    tool: Tool


def _filled(template: str, **values: str) -> str:
    text = (_TEMPLATES / template).read_text("utf-8")
    return re.sub(r"@(\w+)@", lambda found: {**values, "ANSWER": ANSWER}[found[1]], text)


def _python(function: Function, arguments: str, tree: Snapshot, session: Session) -> Program:
    package = package_of(tree, function.path)
    *folders, file = function.path.split("/")
    names = package if file == "__init__.py" else [*package, file.removesuffix(".py")]
    if not package:  # a folder with no `__init__.py` may still be imported by its name
        names = [*(each for each in folders if each != "src"), *names]
    above = folders[: len(folders) - len(package)]
    text = _filled(
        "example.py.txt",
        SHOW=(Python.programs / "show.py").read_text("utf-8"),
        FOLDERS=repr(["/".join(above) or ".", "src", "."]),
        MODULE=repr(".".join(names)),
        CALL=f"{function.definition.qualified}({arguments})",
    )
    placed = place(Probe(by="examples", reason="", path="pullproof_example.py", code=text), session)
    assert placed
    return Program(placed.path, text, placed.tool)


def _javascript(function: Function, arguments: str, tree: Snapshot, session: Session) -> Program:
    text = _filled(
        "example.cjs.txt",
        HELPERS=helper_source("show.cjs") + helper_source("load.cjs"),
        MODULE=json.dumps(f"./{function.path}"),
        NAMES=json.dumps(function.definition.qualified.split(".")),
        ARGUMENTS=arguments,
    )
    return Program("pullproof_example.cjs", text, Shell("node pullproof_example.cjs"))


def _go(function: Function, arguments: str, tree: Snapshot, session: Session) -> Program:
    package = re.search(r"(?m)^package \w+", text_at(tree, function.path))
    text = _filled(
        "example.go.txt",
        PACKAGE=package[0] if package else "",
        CALL=f"{function.definition.name}({arguments})",
    )
    folder = paths.folder_of(function.path)
    tool = Shell("go test -vet=off -count=1 -v -run=TestPullproofExample .", folder)
    return Program(paths.join(folder, "pullproof_example_test.go"), text, tool)


def _rust(function: Function, arguments: str, tree: Snapshot, session: Session) -> Program:
    """It is added to the function's own file, where private functions can be called too."""
    name = function.definition.qualified.replace(".", "::")
    text = _filled("example.rs.txt", CALL=f"super::{name}({arguments})")
    above = paths.ancestors(function.path)
    crate = next((each for each in above if paths.join(each, "Cargo.toml") in tree.paths()), "")
    is_library = paths.join(crate, "src/lib.rs") in tree.paths()
    target = "--lib" if is_library and not function.path.endswith("main.rs") else "--bins"
    tool = Shell(f"cargo test --offline {target} -- --nocapture pullproof_example", crate)
    return Program(function.path, f"{text_at(tree, function.path)}\n{text}", tool)


# By the suffix of the function's file.
WRITERS: dict[str, Callable[[Function, str, Snapshot, Session], Program]] = {
    **dict.fromkeys(Python.suffixes, _python),
    **dict.fromkeys(JavaScript.suffixes, _javascript),
    ".go": _go,
    ".rs": _rust,
}
