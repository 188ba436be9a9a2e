"""Each compiler, type checker and linter for real. Only what the change brings is reported."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.proving import PROJECTS, TOOLS, claim, gaps, link_packages, need, propose

from pullproof.diff.apply import compare
from pullproof.diff.diagnostics import new_diagnostics
from pullproof.git.blobs import Blobs
from pullproof.git.snapshots import Tree
from pullproof.model.change import Change, FileChange
from pullproof.model.diagnostic import Diagnostic

pytestmark = pytest.mark.usefixtures("only_tests", "few_runs")
LEVELS = {"blocking": "error", "non_blocking": "warning"}
TSCONFIG = '{"compilerOptions": {"strict": true, "noEmit": true, "types": [], "lib": ["es5"]}}'


def reported(report):
    return {
        (f["rule"], LEVELS.get(f["merge_class"]), f["path"], f["line"])
        for f in report["findings"]
        if f["rule"] in ("compile-error", "type-error", "lint-error")
    }


def node(script, more):
    return {
        "package.json": json.dumps({"scripts": {"lint": script}}),
        ".gitignore": "node_modules",
    } | more


PYTHON_TYPES = ("a.py", "def old() -> int:\n    return ''\n", "def new() -> int:\n    return ''\n")
PYTHON_LINT = ("a.py", "A = 1\nprint(old)\n", "B = 1\nprint(new)\n")
SCRIPT_LINT = ("a.js", "f(1);\ndebugger;\n", "f(2);\ndebugger;\n")
GO_LINT = (
    "a.go",
    'func Old() {\n\tfmt.Printf("%d", "")\n}\n',
    'func New() {\n\tfmt.Printf("%d", "")\n}\n',
)
GO = {"go.mod": "module example.test/a\n\ngo 1.21\n", "a.go": 'package a\n\nimport "fmt"\n\n'}
# The project's settings; and a file, an old fault in it and a new one, each on its second line.
CHECKERS = {
    "mypy": ("type-error", {"mypy.ini": "[mypy]\n"}, PYTHON_TYPES),
    "pyright": ("type-error", {"pyrightconfig.json": "{}"}, PYTHON_TYPES),
    "ty": ("type-error", {"ty.toml": ""}, PYTHON_TYPES),
    "ruff": ("lint-error", {"ruff.toml": ""}, PYTHON_LINT),
    "flake8": ("lint-error", {".flake8": "[flake8]\n"}, PYTHON_LINT),
    "tsc": (
        "type-error",
        node("tsc", {"tsconfig.json": TSCONFIG}),
        ("a.ts", "let a: number;\na = '';\n", "let b: number;\nb = '';\n"),
    ),
    "eslint": (
        "lint-error",
        node("eslint .", {"eslint.config.js": 'module.exports = [{rules: {"no-debugger": 2}}];'}),
        SCRIPT_LINT,
    ),
    "biome": ("lint-error", node("biome lint .", {}), SCRIPT_LINT),
    "oxlint": ("lint-error", node("oxlint -D no-debugger", {}), SCRIPT_LINT),
    "go vet": ("lint-error", GO, GO_LINT),
    "golangci-lint": (
        "lint-error",
        GO | {".golangci.yml": 'version: "2"\nlinters: {default: none, enable: [misspell]}\n'},
        ("a.go", "var _ = fmt.Sprint\n// definately\n", "var _ = fmt.Sprintf\n// becuase\n"),
    ),
    "cargo clippy": (
        "lint-error",
        PROJECTS["cargo"].others | {"Makefile": "lint:\n\tcargo clippy\n"},
        (
            "src/lib.rs",
            "pub fn a() -> i32 {\n    return 1;\n}\n",
            "pub fn b() -> i32 {\n    return 2;\n}\n",
        ),
    ),
}


@pytest.mark.parametrize("checker", CHECKERS)
def test_a_new_fault_is_told_from_an_old_one_that_it_moves(prove, repo, monkeypatch, checker):
    rule, settings, (path, old, new) = CHECKERS[checker]
    more = (TOOLS.resolve() / "python/bin", TOOLS.resolve() / "toolchain/node_modules/.bin")
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], *map(str, more)]))
    need(checker.split()[0])
    if "package.json" in settings:
        link_packages(repo, "toolchain")
    start = settings.get(path, "")
    base = settings | {path: start + old, "pyproject.toml": ""}
    done = prove(base, {path: start + new + old})
    assert f"$ {checker}" in done.stderr
    assert reported(done.json) == {(rule, "warning", path, start.count("\n") + 2)}, done.stderr


def test_a_new_type_error_blocks_where_the_base_is_clean_in_whatever_file(prove, repo):
    link_packages(repo, "toolchain")
    user = "import { fee } from './fee';\nexport const due: number = fee;\n"
    base = node(
        "tsc", {"tsconfig.json": TSCONFIG, "fee.ts": "export const fee = 1;\n", "due.ts": user}
    )
    done = prove(base, {"fee.ts": "export const fee = 'one';\n"}, "Fee\n\n`npm run lint` passes.")
    assert (done.code, reported(done.json)) == (1, {("type-error", "error", "due.ts", 2)})
    assert claim(done.json, "`npm run") == "contradicted"


@pytest.mark.parametrize("runner", ["go", "cargo", "dotnet"])
def test_a_compile_error_blocks_and_is_said_once(prove, runner):
    project = PROJECTS[runner]
    need(project.program)
    base, head = (project.files({"fee": value}, {"fee": 1}) for value in (1, '"one"'))
    done = prove(base, head, "Fee\n\nThe build succeeds.")
    assert [each[:3] for each in reported(done.json)] == [
        ("compile-error", "error", project.code[0])
    ]
    assert "test-fails" not in done.stdout
    assert claim(done.json, "The build") == "contradicted"


def test_a_command_in_the_description_is_settled_by_the_run_that_covers_it(prove):
    need("go")
    sides = (PROJECTS["go"].files({"fee": value}, {"fee": 1}) for value in (1, "2 - 1"))
    said = "`go test ./...` passes. `go vet ./...` is clean. The build succeeds. `go test ./other` passes."
    done = prove(*sides, f"Fee\n\n{said}")
    starts = ("`go test ./...", "`go vet", "The build", "`go test ./other")
    assert [claim(done.json, start) for start in starts] == ["verified"] * 3 + ["unverified"]
    assert "./other" not in done.stderr


def test_only_a_file_that_was_compiled_is_said_to_compile(repo, cli):
    from pullproof.pipeline import Request, Settings, context_for, gather

    need("go")
    files = {"a.go": "", "a_windows.go": "", "b.go": "//go:build ignore\n\n"}
    propose(
        repo, {"go.mod": GO["go.mod"]}, {path: f"{top}package a\n" for path, top in files.items()}
    )
    cli("prove", cwd=repo.path)
    evidence = context_for(gather(Request(root=repo.path)), Settings()).evidence
    assert [path for path in files if evidence.green_build(path)] == ["a.go"]


def test_a_command_that_only_prints_does_not_hide_a_new_error_behind_an_old(prove):
    head = {"a.sh": "true\neval $1\n", "b.sh": "eval $2\n"}
    done = prove({"a.sh": "eval $1\n"}, head, "More", "--run", "! grep -n eval *.sh /dev/null")
    assert (reported(done.json), gaps(done.json)) == ({("lint-error", "warning", "b.sh", 1)}, "")


def test_sarif_from_any_tool_counts_in_both_ways(prove, repo, cli, tmp_path):
    command = "ruff check --no-cache --select=F401 --output-format=sarif --output-file"
    done = prove(
        {"a.py": "import os\n"},
        {"a.py": "import re\nimport os\n"},
        "More",
        "--run",
        f"{command} {{sarif}}",
    )
    assert (done.code, reported(done.json)) == (0, {("lint-error", "warning", "a.py", 1)})
    os.system(f"cd {repo.path} && {command} {tmp_path}/log.sarif")
    repo.git("commit", "--quiet", "--amend", "--message", "Other")
    (repo.path / "other.txt").write_text("another tree, of which no result is kept")
    report = cli("check", "--json", "--evidence", tmp_path / "log.sarif", cwd=repo.path).json
    assert reported(report) == {("lint-error", "warning", "a.py", 1)}


LINES = st.lists(st.sampled_from(["fine", "also fine", "", "bad", "worse"]), max_size=12)


@given(LINES, LINES)
def test_as_many_are_new_as_the_change_adds_of_each_fault(before, after):
    blobs = Blobs(None)
    texts = ["".join(f"{line}\n" for line in lines).encode() for lines in (before, after)]
    base, head = (
        Tree(blobs, lambda p=p, t=t: {p: blobs.add(t)}) for p, t in zip("ab", texts, strict=True)
    )
    change = Change((FileChange("a", "b", "renamed", compare(*texts)),))
    old, now = (
        [
            Diagnostic("lint", line, path, n)
            for n, line in enumerate(lines, 1)
            if line in ("bad", "worse")
        ]
        for path, lines in (("a", before), ("b", after))
    )
    new = [each.message for each in new_diagnostics(old, now, change, base, head)]
    for fault in ("bad", "worse"):
        assert new.count(fault) == max(0, after.count(fault) - before.count(fault))
