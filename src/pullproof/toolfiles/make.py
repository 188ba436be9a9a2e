"""Makefiles: their targets, what those need, and their recipes."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from pullproof.files import paths
from pullproof.model.patterns import regex
from pullproof.toolfiles.mention import TOP, Mention, Need, is_literal, path_in
from pullproof.toolfiles.programs import mentions_in
from pullproof.toolfiles.shell import commands
from pullproof.toolfiles.tree import Tree, text_of

NAMES = ("GNUmakefile", "makefile", "Makefile")  # in the order that make tries them
_LOGICAL_LINE = regex(r"(?:\\\n|.)*\n?")
_ASSIGNMENT = regex(r"\s*(?:export +|override +)?([\w.-]+)\s*([:?+!]*)=\s*(.*)")
_RULE = regex(r"([^:=]+)::?(?!=)([^;]*)(?:;(.*))?")
_REFERENCE = regex(r"\$\$|\$[({]([^(){}]*)[)}]|\$[^({]")
_UNKNOWN = "\x03"
_MAX_EXPANDED = 10_000


class Line(NamedTuple):
    text: str
    number: int
    need: Need


class Makefile(NamedTuple):
    targets: set[str]  # a `%` stands for any text
    prerequisites: list[Line]
    recipes: list[Line]
    includes: list[Line]


def read(path: str, tree: Tree) -> Makefile:
    return tree.cached(("makefile", path), lambda: _parse(text_of(path, tree), path))


def _parse(text: str, path: str) -> Makefile:
    parser, number = _Parser(paths.folder_of(path)), 1
    for written in _LOGICAL_LINE.findall(text):
        parser.read(written, number)
        number += written.count("\n")
    return parser.finish()


class _Parser:
    """Takes a Makefile's lines in order, each with its continuations."""

    def __init__(self, folder: str) -> None:
        self._found = Makefile(set(), [], [], [])
        self._variables = {"MAKE": "make", "CURDIR": f"{TOP}/{folder}".rstrip("/")}
        self._recipes: list[Line] = []
        self._conditions = 0  # how many are open
        self._in_define = False

    def read(self, written: str, number: int) -> None:
        need: Need = "used" if self._conditions else "needed"
        code = written.replace("\\\n", " ").partition("#")[0].strip()
        keyword = code.partition(" ")[0]
        if self._in_define or keyword == "define":
            self._in_define = keyword != "endef"
        elif written.startswith("\t") and self._found.targets:
            self._recipes.append(Line(written.strip(), number, need))
        elif keyword in ("ifeq", "ifneq", "ifdef", "ifndef"):
            self._conditions += 1
        elif keyword == "endif":
            self._conditions = max(0, self._conditions - 1)
        else:
            self._statement(Line(code, number, need))

    def finish(self) -> Makefile:
        """Recipes see the last value of each variable, so they are expanded only now."""
        for recipe in self._recipes:
            if recipe.text:
                self._found.recipes.append(recipe._replace(text=self._expanded(recipe.text)))
        return self._found

    def _expanded(self, text: str) -> str:
        return _expand(text, self._variables)

    def _statement(self, line: Line) -> None:
        keyword, _, rest = line.text.partition(" ")
        if keyword in ("include", "-include", "sinclude"):
            need = line.need if keyword == "include" else "named"
            self._found.includes.extend(
                Line(w, line.number, need) for w in self._expanded(rest).split()
            )
        elif assigned := _ASSIGNMENT.fullmatch(line.text):
            name, operator, value = assigned.group(1, 2, 3)
            is_plain = name not in self._variables and operator not in ("+", "!")
            self._variables[name] = self._expanded(value) if is_plain else _UNKNOWN
        elif "$(eval" in line.text:
            self._found.targets.add("%")  # it may define any target
        elif rule := _RULE.fullmatch(self._expanded(line.text)):
            self._rule(rule[1], rule[2], rule[3], line)

    def _rule(self, targets: str, prerequisites: str, recipe: str | None, line: Line) -> None:
        self._found.targets.update(targets.replace(_UNKNOWN, "%").replace(".DEFAULT", "%").split())
        is_special = targets.isupper() and targets.startswith(".")  # such as `.PHONY`
        if not is_special and "=" not in prerequisites:
            self._found.prerequisites.extend(line._replace(text=w) for w in prerequisites.split())
        self._recipes.append(line._replace(text=(recipe or "").strip()))


def _expand(text: str, variables: dict[str, str]) -> str:
    def value(reference: re.Match[str]) -> str:
        return "\x04" if reference[0] == "$$" else variables.get(reference[1], _UNKNOWN)

    for _ in range(3):  # references nest
        text = _REFERENCE.sub(value, text) if len(text) < _MAX_EXPANDED else _UNKNOWN
    return text


def mentions(path: str, tree: Tree) -> Iterator[Mention]:
    makefile, text = read(path, tree), text_of(path, tree)
    # An included file runs wherever its includer does.
    folder = paths.folder_of(path) if paths.file_name(path) in NAMES else None
    searches = "vpath" in text.lower()
    for line in makefile.includes:
        yield path_in(folder, line.text.replace(_UNKNOWN, "$_"), line.number, line.need)
    for line in makefile.prerequisites:
        if folder is not None and is_literal(line.text) and not {_UNKNOWN, "|"} & set(line.text):
            need = "named" if searches else line.need
            yield Mention("target", line.text, line.number, need, (folder,))
    for target in makefile.targets:
        yield path_in(folder, target, 0, "made")
    for line in makefile.recipes:
        yield from _in_recipe(line, folder, shares_shell=".ONESHELL" in text)


def _in_recipe(line: Line, folder: str | None, *, shares_shell: bool) -> Iterator[Mention]:
    """A `-` before it ignores its failure. In a shared shell, a line before may change folder."""
    script = line.text.lstrip("@+- \t")
    is_unsure = "-" in line.text.removesuffix(script) or shares_shell
    script = script.replace(_UNKNOWN, "${_}").replace("\x04", "$")
    return mentions_in(commands(script, line.number, folder), "used" if is_unsure else line.need)


def can_make(target: str, folder: str, tree: Tree) -> bool | None:
    """Whether `make target` finds a rule or a file in the folder. None if that cannot be told."""
    wanted = paths.resolved(folder, target)
    if tree.exists(wanted) or tree.is_folder(wanted):
        return True
    targets, is_complete = _targets_in(folder, tree)
    if target in targets:
        return True
    patterns = (name.replace("%", "*") for name in targets if "%" in name)
    may_match = any(fnmatchcase(target, pattern) for pattern in patterns)
    is_sure = is_complete and not (may_match or _has_built_in_rule(wanted, tree))
    return False if is_sure else None


def _targets_in(folder: str, tree: Tree) -> tuple[set[str], bool]:
    """Those of the folder's Makefile and of what it includes, and whether all could be read."""
    files = [path for name in NAMES if tree.exists(path := paths.join(folder, name))][:1]
    targets, is_complete = set[str](), bool(files)
    for path in files:  # grows
        makefile = read(path, tree)
        targets |= makefile.targets
        for line in makefile.includes:
            included = paths.resolved(folder, line.text)
            if not tree.exists(included):
                is_complete = is_complete and line.text.endswith(".env")  # which has no rules
            elif included not in files:
                files.append(included)
    return targets, is_complete


def _has_built_in_rule(path: str, tree: Tree) -> bool:
    stem = path.removesuffix(".o")
    return any(tree.exists(stem + end) for end in (".c", ".cc", ".cpp", ".s", ".S", ".sh"))
