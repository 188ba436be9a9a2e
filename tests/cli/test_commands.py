"""What all commands share: the change that they look at by default, and their help."""

import re

import pytest
from support import fees

from pullproof.cli import COMMANDS


@pytest.mark.parametrize("command", ["check", "review", "review --hook", "impact", "impact --hook"])
def test_a_committed_break_fails_by_default_and_not_under_git(command, repo, cli):
    fees.commit_change(repo)
    assert cli(*command.split(), cwd=repo.path).code == 1
    assert cli(*command.split(), "--git", cwd=repo.path).code == 0


def test_context_shows_the_branch_and_its_uncommitted_work(repo, cli):
    fees.commit_change(repo)
    repo.write({"bill.py": fees.BASE["bill.py"].replace("fee(3)", "fee(3, 1)")})
    changes = cli("context", cwd=repo.path).json["changes"]
    assert {change["path"] for change in changes} == {"fees.py", "bill.py"}


def test_help_leads_with_the_main_commands_and_lists_each_in_full(cli):
    text = cli("--help").stdout
    listed = re.findall(r"(?m)^  ([a-z][a-z-]+)  +[A-Z]", text)
    assert listed[:4] == ["check", "prove", "review", "status"]
    assert sorted(listed) == sorted(COMMANDS)
    assert "..." not in text.partition("\n")[2]


def test_a_commands_help_groups_its_options(cli):
    sections = cli("review", "--help").stdout.split("\n\n")
    [posting] = [section for section in sections if section.startswith("Posting:")]
    assert re.findall(r"(?m)^  (--\S+)", posting) == ["--post", "--dry-run", "--yes", "--submit"]
