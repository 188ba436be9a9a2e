"""In every format, other people's text stays text, on any console."""

import json
import os
import re
import subprocess
import sys

import pytest
from support.repo import Repo
from support.shop import BEFORE, BREAKING, TRUE, branch

from pullproof.render import FORMATS

# Escapes of seven and eight bits, a direction override, and the commands of three CI systems.
ODD = "\x1b[2J\x9b2J\x7f\u202e\r::add-mask::x ##[group]x ##vso[task.x] é日本"
ACTS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]|##(vso)?\[|^\s*::add-mask", re.MULTILINE)
CALLER = f"caller {ODD}\n::add-mask::y.py"
BODY = f"{TRUE}- Update `notes.md` {ODD}\n\n::add-mask::z\n"
OPTIONS = ("--all", "--title", f"Update `notes.md` {ODD}", "--body=-")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("odd"))
    comment = f"  # {ODD.replace(chr(13), '')}\n"
    repo.commit({CALLER: BEFORE["bill.py"].rstrip() + comment})
    return branch(repo, {"fees.py": BREAKING["fees.py"] + comment, f"{ODD}.lua": ODD}).path


@pytest.mark.parametrize("name", FORMATS)
def test_escapes_and_workflow_commands_stay_text(folder, cli, name):
    outcome = cli("check", f"--format={name}", *OPTIONS, stdin=BODY, cwd=folder)
    assert outcome.code == 1
    assert "y.py" in outcome.stdout and "2J" in outcome.stdout
    assert ACTS.findall(outcome.stdout + outcome.stderr) == []


def test_json_keeps_the_text_that_it_escapes(folder, cli):
    report = cli("check", "--json", *OPTIONS, stdin=BODY, cwd=folder).json
    assert CALLER in {finding["path"] for finding in report["findings"]}


def test_a_console_that_is_not_utf8_loses_nothing(folder, tmp_path):
    console = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    def run(*args, encoding="ascii", flags=()):
        return subprocess.run(
            [sys.executable, *flags, "-m", "pullproof", *args],
            input=BODY.encode(),
            cwd=folder,
            env=os.environ | console | {"PYTHONIOENCODING": f"{encoding}:strict"},
            capture_output=True,
        )

    files = (f"--output={name}={tmp_path / name}" for name in FORMATS)
    text = run("check", *OPTIONS, *files, encoding="cp1252")
    assert (text.returncode, text.stderr) == (1, b"")
    assert r"é\u65e5\u672c" in text.stdout.decode("cp1252")
    for name in FORMATS.keys() - {"sarif"}:  # which percent-encodes its paths
        assert "é日本" in (tmp_path / name).read_text("utf-8"), name
    assert "é日本" in json.loads(run("check", "--json", *OPTIONS).stdout)["subject"]["title"]
    as_pipx_runs_it = run("check", "--only=impact", flags=("-E", "-X", "utf8=0"))
    assert as_pipx_runs_it.stdout.isascii() and as_pipx_runs_it.returncode == 1


@pytest.mark.parametrize("name", ["text", "json"])
def test_a_format_loads_no_other(folder, name):
    script = "import sys, pullproof.cli as c; c.main(); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", script, "check", f"--format={name}"]
    loaded = subprocess.run(command, cwd=folder, capture_output=True).stderr.decode().split()
    assert set(loaded) & set(FORMATS.values()) == {FORMATS[name]}
