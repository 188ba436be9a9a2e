"""The hooks for git, run by git and by pre-commit."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.shop import BEFORE, BREAKING, CHECKOUT, FALSE, HARMLESS, TRUE, program


@pytest.fixture(autouse=True)
def _installed(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def run(repo, *command, **variables):
    environ = os.environ | variables
    return subprocess.run(command, cwd=repo.path, env=environ, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("hook", "words"),
    [
        ("pullproof", "bill.py:5"),
        ("pullproof-message --hook-stage=commit-msg --commit-msg-filename=../message", "notes.md"),
    ],
)
def test_pre_commit_installs_and_runs_the_published_hook(repo, hook, words):
    (repo.path.parent / "message").write_text(f"Raise the fee\n\n{FALSE}")
    repo.commit(BEFORE)
    repo.write(BREAKING)
    repo.git("add", "--all")
    # The new environment borrows this one's libraries, so that no registry is needed.
    libraries = os.pathsep.join(path for path in sys.path if path.endswith("site-packages"))
    offline = {"PYTHONPATH": libraries, "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    command = (program("pre-commit"), "try-repo", CHECKOUT, *hook.split(), "--ref", "HEAD")
    done = run(repo, *command, **offline, PIP_IGNORE_INSTALLED="1", PIP_NO_DEPS="1")
    assert (done.returncode, words in done.stdout) == (1, True), done.stdout


def test_the_hooks_that_init_writes_stop_a_false_message(repo, cli):
    cli("init", "pre-commit", cwd=repo.path)
    repo.commit(BEFORE)
    # A commit made in the same second as its parent cannot be told from an amendment.
    repo.git("commit", "--amend", "--no-edit", "--date=2020-01-01T00:00:00Z")
    assert run(repo, program("pre-commit"), "install", "-t", "commit-msg").returncode == 0
    repo.write(HARMLESS)
    refused = run(repo, "git", "commit", "-am", f"Raise the fee\n\n{FALSE}")
    assert (refused.returncode, "notes.md" in refused.stderr) == (1, True), refused.stderr
    assert run(repo, "git", "commit", "-am", f"Raise the fee\n\n{TRUE}").returncode == 0
    repo.write({"notes.md": "Fees doubled.\n"})
    amended = run(repo, "git", "commit", "--amend", "-am", f"Double the fee\n\n{FALSE}")
    assert amended.returncode == 0, amended.stderr


def test_comments_and_the_verbose_diff_are_not_the_message(repo, cli, tmp_path):
    repo.commit(BEFORE)
    repo.write(HARMLESS)
    repo.git("add", "--all")
    file, claim = tmp_path / "message", "- Update `notes.md`\n"
    for text, code in (
        (f"Raise the fee\n\n# {claim}# {'-' * 24} >8 {'-' * 24}\n{claim}", 0),
        (f"fixup! Raise the fee\n\n{claim}", 0),
        (f"Raise the fee\n\n{claim}", 1),
    ):
        file.write_text(text)
        assert cli("hook", "commit-msg", file, cwd=repo.path).code == code
