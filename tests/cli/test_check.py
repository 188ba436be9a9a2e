"""What `check` prints, and how it fails."""

import json
import os
import re
import subprocess
import sys
from importlib.resources import files

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pullproof
from pullproof.checks import RULES
from pullproof.files.text import decode
from pullproof.model.text import excerpt
from pullproof.render.json import dumps
from pullproof.render.schema import SCHEMAS, schema

SCHEMA = json.loads(files("pullproof").joinpath("report.schema.json").read_text("utf-8"))


@pytest.fixture
def started(repo):
    repo.commit({"a": "x\n"})
    return repo


@pytest.mark.parametrize("name", SCHEMAS)
def test_the_shipped_schemas_are_current(name):
    shipped = files("pullproof").joinpath(name).read_text("utf-8")
    assert json.loads(schema(SCHEMAS[name])) == json.loads(shipped), "run `make schema`"


def test_the_status_board_fits_its_schema(github, cli):
    github.open_pull({"a.py": "1\n"})
    printed = cli("status", "--all", github.clone_url, "--json").json
    shipped = json.loads(files("pullproof").joinpath("status.schema.json").read_text("utf-8"))
    jsonschema.validate(printed, shipped)
    printed["pulls"][0]["next_step"]["actor"] = "somebody"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(printed, shipped)


def test_python_and_the_command_line_give_one_report(started, cli, planted):
    started.write({"a": "BROKEN\n", "b": "UNREAD\n"})
    printed = cli("check", "--root", started.path, "--title", "T", "--json").json
    jsonschema.validate(printed, SCHEMA)
    assert json.loads(dumps(pullproof.check(started.path, title="T"))) == printed


def test_the_text_report(started, cli, planted):
    started.write({"a": "\tsay('日本', BROKEN)\n", "b": "UNREAD\n"})
    text = re.sub(r"\b[0-9a-f]{8}\b", "ID", cli("check", "--root", started.path).stdout)
    assert text.splitlines() == [
        "blocked: 1 error about `BROKEN`, and part of the change could not be checked",
        "",
        "error[caller-left-behind]: `BROKEN` is still used",
        "  --> a:1:12",
        "   |",
        " 1 | say('日本', BROKEN)",
        "   |             ^^^^^^",
        "   |",
        "  ... lib.txt:12:5, before the change",
        "   |",
        "12 | def old",
        "   |     --- removed",
        "   |",
        "   = help: stop using it",
        "   = id: ID",
        "",
        "not checked: b: unread",
        "",
        "planted  failed",
        "verdict  blocked: 1 error, 1 gap (2 files changed since ID)",
        "",
        "More: pullproof explain caller-left-behind. If it is wrong: --waive ID",
    ]


def test_advice_is_capped_and_counted(started, cli, planted):
    started.write({"a": "DOUBTFUL\n" * 30})
    brief = cli("check", "--root", started.path).stdout
    assert brief.count("warning[") == 4 and "26 lesser findings" in brief
    assert cli("check", "--root", started.path, "--all").stdout.count("warning[") == 30


def test_quoted_text_stays_text(started, cli, planted):
    name = os.fsdecode(b"x\n::error::\xe9")
    started.write({name: b"BROKEN \x1b[2J\r ##[group] \xe2\x80\xae \xe9\n"})
    text = cli("check", "--root", started.path).stdout
    assert not re.search(r"[\x1b\r\u202e]|##\[|^\s*::", text, re.MULTILINE) and r"\x1b[2J" in text
    assert (
        cli("check", "--root", started.path, "--json").json["findings"][0]["path"][-1] == "\ufffd"
    )


def test_colour_follows_the_environment(started, cli, planted, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[" in cli("check", "--root", started.path).stdout
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[" not in cli("check", "--root", started.path).stdout


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--root", ".."], "not in a git repository"),
        (["--root", "a"], "not a folder"),
        (["--base=--output=x"], "not a revision"),
        (["--base", ""], "not a revision"),
        (["--base", "nope"], "not a commit"),
        (["--base", "main..main"], "--base and --head"),
        (["--body", "absent.md"], "cannot read absent.md"),
        (["--body", "."], "cannot read"),
        (["--body", ".git/index"], "save it as UTF-8"),
        (["--staged", "--head", "main"], "give only one"),
        (["-", "--body", "-"], "stdin cannot be both"),
        (["--only", "nope"], "no check named"),
        (["--waive", "nope"], "not a finding's id"),
        (["--baseline", "a"], "not a baseline"),
        (["--nope"], "--nope"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(started, cli, options, said):
    text = cli("check", *options, cwd=started.path)
    assert (text.code, text.stdout, text.stderr.count("\n")) == (2, "", 1) and said in text.stderr
    report = cli("check", *options, "--json", cwd=started.path).json
    jsonschema.validate(report, SCHEMA)
    assert report["verdict"] == "error" and said in report["error"]["message"]


@pytest.mark.parametrize(
    ("raised", "code", "lines"), [(KeyboardInterrupt, 130, 0), (KeyError, 2, 1)]
)
def test_an_interrupt_or_a_bug_gives_no_traceback(cli, monkeypatch, raised, code, lines):
    def gather(request):
        raise raised

    monkeypatch.delenv("PULLPROOF_DEBUG")
    monkeypatch.setattr("pullproof.cli.check.gather", gather)
    outcome = cli("check")
    assert (outcome.code, outcome.stderr.count("\n")) == (code, lines)


def test_a_closed_pipe_is_quiet(started):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "pullproof", "check", "--root", started.path]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_version_needs_no_library():
    code = "import sys, pullproof.cli as c; c.main(['--version']); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert words[1] == pullproof.__version__ and not {"click", "msgspec"} & set(words)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(encoding):
    assert decode("Café “menu”\r\n- tea\r\n".encode(encoding)) == "Café “menu”\n- tea\n"


@pytest.mark.parametrize("at", [0, 3000, 6000])
def test_a_long_line_is_cut_around_its_mark(at):
    quoted = excerpt("x" * at + "HERE" + "x" * (6000 - at), at, at + 4)
    assert len(quoted.text) < 200
    assert quoted.text[quoted.column - 1 : quoted.end_column - 1] == "HERE"


def test_explain(cli):
    assert all(rule in cli("explain").stdout for rule in RULES)
    assert "default  error" in cli("explain", "caller-left-behind").stdout
    assert "did you mean `caller-left-behind`?" in cli("explain", "caller-left").stderr


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r\ufeff")))
def test_no_text_in_utf_8_is_taken_for_another_encoding(text):
    assert decode(text.encode()) == text
