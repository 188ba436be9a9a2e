"""The commands, policies and Python that the manual shows work as they are written."""

import re
import runpy
import shlex
import tomllib
from importlib import import_module

import msgspec
import pytest
from support.shop import CHECKOUT

from pullproof.cli import COMMANDS
from pullproof.pipeline.policy import convert

PAGES = sorted(set((CHECKOUT / "docs").rglob("*.md")) - {CHECKOUT / "docs/reference/commands.md"})
# These need a model, a terminal, a tool chain, a wait or a server. Their own tests run them.
NEEDS_MORE = re.compile(r"^(prove|agent)\b|--model|--evidence|--wait|--post$|acme/site")


def blocks(language, pages=PAGES):
    pattern = re.compile(rf"```(?:{language})\n(.*?)```", re.DOTALL)
    return [block for page in pages for block in pattern.findall(page.read_text("utf-8"))]


def commands():
    """The arguments of each `pullproof` command, up to a pipe or a comment."""
    text = "".join(blocks("sh")).replace("\\\n", " ")
    lines = re.findall(r"(?m)^(?:\w+=\S+ )*pullproof ([^|>\n]*)", text)
    return [shlex.split(re.sub(r"\b1234?\b", "1", line), comments=True) for line in lines]


@pytest.mark.parametrize("words", commands(), ids=" ".join)
def test_a_command_takes_the_options_that_are_shown(words):
    module, _, attribute = COMMANDS[words[0]].partition(":")
    command = getattr(import_module(module), attribute)
    assert command.make_context(words[0], words[1:]).args == []


@pytest.fixture
def checkout(github, tmp_path):
    """The demo's branch, with its pull request and the files that the examples name."""
    demo = runpy.run_path(CHECKOUT / "scripts/demo.py")
    github.commit("main", demo["BEFORE"])
    github.commit("main", {"NOTES.md": "The shop.\n"})
    body = "## Key Changes\n\n" + "".join(f"- Update `{path}`\n" for path in demo["AFTER"])
    github.open_pull(demo["AFTER"], demo["TITLE"], body)
    folder = github.clone(tmp_path / "shop")
    branch = github.connect().pull(1).head_branch
    demo["git"](folder, "switch", "--quiet", "--create", branch)
    demo["commit"](folder, demo["AFTER"], demo["TITLE"])
    demo["git"](folder, "update-ref", "refs/remotes/origin/release", "main")
    (folder / "draft.md").write_text(body)
    (folder / "trial.toml").write_text("")
    return folder


def test_the_commands_run(checkout, cli, monkeypatch):
    origin = "https://example.com/acme/pullproof@v1"
    monkeypatch.setattr("pullproof.integrations.setup.source._installed_from", lambda: origin)
    runnable = [words for words in commands() if not NEEDS_MORE.search(" ".join(words))]
    assert len(runnable) > 15
    for words in runnable:
        outcome = cli(*words, cwd=checkout)
        # `key-changes` exits 1 when it cannot compare, and the others exit 2.
        could_not = 1 if words[0] == "key-changes" else 2
        assert outcome.code != could_not, (words, outcome)


def test_the_python_example_runs(checkout, monkeypatch, capsys):
    [example] = blocks("python", [CHECKOUT / "docs/check.md"])
    monkeypatch.chdir(checkout)
    exec(example, {})
    assert capsys.readouterr().out.startswith("True ")


@pytest.mark.parametrize("text", blocks("toml"), ids=lambda text: text.split("\n")[0])
def test_a_policy_loads(text):
    table = tomllib.loads(text)
    policy = msgspec.to_builtins(convert(table, "the example"))
    assert table and table.keys() <= policy.keys()
