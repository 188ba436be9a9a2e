"""Where in the copy a probe goes, and what runs it there."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pullproof.ecosystems.probes import INTERPRETERS, JVM_TEST_FOLDERS, command_for
from pullproof.ecosystems.projects.python import PythonProject
from pullproof.ecosystems.runners import node
from pullproof.ecosystems.runners.given import TESTS, Given
from pullproof.ecosystems.runners.runner import Runner
from pullproof.ecosystems.tool import Shell, Tool
from pullproof.files import paths
from pullproof.languages import suffix_of
from pullproof.model.probe import Probe
from pullproof.prove.session import Session

_PYTHON_TEST = re.compile(r"^\s*(?:async )?def test", re.MULTILINE)
_NODE_TEST = re.compile(r"^\s*(?:await )?(?:it|test|describe)(?:\.\w+)*\(", re.MULTILINE)
_RELATIVE_IMPORT = re.compile(r"""(?:from|import|require)\s*\(?\s*["'](\.\.?(?:/[^"']*)?)["']""")
_PACKAGE = re.compile(r"^package ([\w.]+)", re.MULTILINE)
_JAVA_CLASS = re.compile(r"^(?:public |final )*class (\w+)", re.MULTILINE)


class Placed(NamedTuple):
    path: str
    tool: Tool  # a `Runner` for a test
    command: str  # as a person would type it


def place(probe: Probe, session: Session) -> Placed | None:
    """None if nothing here can run it. It never takes the place of another file."""
    return _PLACERS.get(suffix_of(probe.path), _other)(_Draft(probe, session))


class _Draft:
    """A probe that has no place yet."""

    def __init__(self, probe: Probe, session: Session) -> None:
        self.code, self.session = probe.code, session
        self.files = session.subject.head.paths()
        self.suffix = suffix_of(probe.path)
        wanted = paths.resolved("", probe.path.replace("\\", "/"))
        is_inside = not (wanted.startswith(("/", ".")) or "/.git/" in wanted)
        self.folder = paths.folder_of(wanted) if is_inside else ""  # empty if it is ours to choose
        self.stem = re.sub(r"\W", "_", paths.file_name(wanted).partition(".")[0]) or "probe"

    def changed(self, *suffixes: str) -> list[str]:
        code = sorted(self.session.versions.code)
        return [path for path in code if path.endswith(suffixes or self.suffix)] or code

    def project(self, manifest: str, *suffixes: str) -> str:
        """The folder with this manifest that is nearest to the probe, or else to the change."""
        near = [paths.join(self.folder, manifest)] if self.folder else self.changed(*suffixes)
        above = (folder for path in near for folder in paths.ancestors(path))
        return next((f for f in above if paths.join(f, manifest) in self.files), "")

    def test_folders(self, project: str, *suffixes: str) -> list[str]:
        """Those that hold tests in this language, the outermost and fullest first."""
        tests = (p for p in self.files if p.endswith(suffixes or self.suffix) and paths.is_test(p))
        tally = Counter(paths.folder_of(path) for path in tests if paths.is_under(path, project))
        return sorted(tally, key=lambda folder: (folder.count("/"), -tally[folder], folder))

    def free(self, folder: str, pattern: str) -> str:
        """The path that `pattern` makes of the probe's name, unless another file has it."""
        stem, head = self.stem, self.session.subject.head
        while True:
            path = paths.join(folder, pattern.format(stem))
            if path not in self.files or (head.read(path) or b"").decode("latin-1") == self.code:
                return path
            stem += "_probe"

    def as_test(self, path: str) -> Placed | None:
        runner = max(self._runners(path), key=lambda each: len(each.folder), default=None)
        if isinstance(given := next(self._runners(path), None), Given):
            runner = given
        return Placed(path, runner, command_for(runner, path)) if runner else None

    def _runners(self, path: str) -> Iterator[Runner]:
        """The user's commands that take a file of this kind, then the projects' own runners."""
        for runner in self.session.runners:
            if isinstance(runner, Given) and runner.has_tests and _takes(runner, path):
                yield runner
        for project in self.session.projects:
            yield from (each for each in project.runners() if each.has_tests and each.owns(path))


def _takes(given: Given, path: str) -> bool:
    return given.like.owns(path) if given.like else TESTS in given.title


def _as_program(path: str, text: str, folder: str = "") -> Placed:
    tool = Shell(text, folder)
    return Placed(path, tool, str(tool))


def _within(path: str, folder: str) -> str:
    return shlex.quote(f"./{path.removeprefix(f'{folder}/') if folder else path}")


def _python(draft: _Draft) -> Placed | None:
    projects = [each for each in draft.session.projects if isinstance(each, PythonProject)]
    home = projects[0].folder if projects else ""
    if _PYTHON_TEST.search(draft.code):
        folder = draft.folder or next(iter(draft.test_folders(home)), home)
        path = draft.free(folder, "{}.py" if draft.stem.startswith("test_") else "test_{}.py")
        if placed := draft.as_test(path):
            return placed
        return _as_program(path, f"{_interpreter(draft, projects)} -m pytest {_within(path, '')}")
    path = draft.free(draft.folder or home, "{}.py")
    return _as_program(path, f"{_interpreter(draft, projects)} {_within(path, '')}")


def _interpreter(draft: _Draft, projects: Iterable[PythonProject]) -> str:
    """The one that runs the tests, with any variables that the user's command gives it."""
    for command in draft.session.options.commands:
        if found := re.match(r"([^;&|]*python[\d.]*) -m (?:pytest|unittest)\b", command):
            return found[1]
    return next((shlex.quote(project.python()) for project in projects), "python3")


def _node(draft: _Draft) -> Placed | None:
    home = draft.project("package.json", *node.SUFFIXES)
    beside = list(map(paths.folder_of, draft.changed(*node.SUFFIXES)))
    tests = draft.test_folders(home, *node.SUFFIXES)
    if _NODE_TEST.search(draft.code):
        return _node_test(draft, home, _node_folder(draft, [*tests, *beside, home]))
    path = draft.free(_node_folder(draft, [home, *tests, *beside]), "{}" + draft.suffix)
    manifest = draft.session.subject.head.read(paths.join(home, "package.json")) or b""
    program = "node --import tsx" if b'"tsx"' in manifest and "ts" in draft.suffix else "node"
    return _as_program(path, f"{program} {_within(path, home)}", home)


def _node_folder(draft: _Draft, likeliest: list[str]) -> str:
    fitting = (folder for folder in likeliest if _imports_resolve(draft, folder))
    return draft.folder or next(fitting, likeliest[0])


def _node_test(draft: _Draft, home: str, folder: str) -> Placed | None:
    says_spec = any(".spec." in path and paths.folder_of(path) == folder for path in draft.files)
    path = draft.free(folder, ("{}.spec" if says_spec else "{}.test") + draft.suffix)
    placed = draft.as_test(path)
    if "node:test" in draft.code and not (placed and isinstance(placed.tool, node.NodeTest)):
        runner = node.NodeTest(home, node.Invocation("node", ("--test",)))
        return Placed(path, runner, command_for(runner, path))
    return placed


def _imports_resolve(draft: _Draft, folder: str) -> bool:
    """TypeScript names a source by the suffix of what it compiles to, or by none."""
    stems = {path.rpartition(".")[0] for path in draft.files}
    for written in _RELATIVE_IMPORT.findall(draft.code):
        target = paths.resolved(folder, written)
        meant = {target, target.rpartition(".")[0], paths.join(target, "index")}
        if stems.isdisjoint(meant) and paths.join(target, "package.json") not in draft.files:
            return False
    return True


def _go(draft: _Draft) -> Placed | None:
    home = draft.project("go.mod")
    if "func main()" in draft.code and "func Test" not in draft.code:
        path = draft.free(home, "{}_probe/main.go")
        return _as_program(path, f"go run {_within(paths.folder_of(path), home)}", home)
    package = _package_of(draft.code).removesuffix("_test")
    head = draft.session.subject.head
    sources = [*draft.changed(), *sorted(path for path in draft.files if path.endswith(".go"))]
    fitting = (
        p for p in sources if _package_of((head.read(p) or b"").decode("latin-1")) == package
    )
    folder = draft.folder or paths.folder_of(next(fitting, paths.join(home, "probe/")))
    return draft.as_test(
        draft.free(folder, "{}.go" if draft.stem.endswith("_test") else "{}_test.go")
    )


def _package_of(code: str) -> str:
    found = _PACKAGE.search(code)
    return found[1] if found else ""


def _rust(draft: _Draft) -> Placed | None:
    crate = draft.project("Cargo.toml")
    if "test]" in draft.code:
        return draft.as_test(draft.free(paths.join(crate, "tests"), "{}.rs"))
    path = draft.free(paths.join(crate, "examples"), "{}.rs")
    name = paths.file_name(path).removesuffix(".rs")
    return _as_program(path, f"cargo run --quiet --example {name}", crate)


def _jvm(draft: _Draft) -> Placed | None:
    """Its package and its class say where it must be."""
    near = [f"{draft.folder}/"] if "src/" in draft.folder else draft.changed(".java", ".kt")
    module = next((path.partition("src/")[0] for path in near if "src/" in path), "")
    package, named = _package_of(draft.code), _JAVA_CLASS.search(draft.code)
    draft.stem = named[1] if named else draft.stem
    folder = paths.resolved(
        module + JVM_TEST_FOLDERS[draft.suffix], package.replace(".", "/") or "."
    )
    path = draft.free(folder, "{}" + draft.suffix)
    if "Test" in draft.code.replace(draft.stem, "") or " main(" not in draft.code:
        return draft.as_test(path)
    sources, main = shlex.quote(f"{module}src/main/java"), f"{package}.{draft.stem}".lstrip(".")
    build = f'out=$(mktemp -d) && javac -d "$out" -sourcepath {sources} {shlex.quote(path)}'
    return _as_program(path, f'{build} && java -ea -cp "$out" {shlex.quote(main)}')


def _other(draft: _Draft) -> Placed | None:
    if interpreter := INTERPRETERS.get(draft.suffix):
        path = draft.free(draft.folder, "{}" + draft.suffix)
        return _as_program(path, f"{interpreter} {_within(path, '')}")
    folder = draft.folder or next(iter(draft.test_folders("")), "")
    return draft.as_test(draft.free(folder, "{}" + draft.suffix)) if draft.suffix else None


_PLACERS: dict[str, Callable[[_Draft], Placed | None]] = {
    ".py": _python,
    ".go": _go,
    ".rs": _rust,
    ".java": _jvm,
    ".kt": _jvm,
    **dict.fromkeys(node.SUFFIXES, _node),
}
