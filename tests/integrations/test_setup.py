"""`init`, `doctor` and shell completion."""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml
from support.repo import Repo
from support.shop import BEFORE, CHECKOUT, program

from pullproof.integrations.setup.targets import TARGETS

SOURCE = ("--from", "git+https://someone:secret@example.com/acme/pullproof.git@v1")
SETTINGS = ".claude/settings.json"


def test_every_target_is_shown_then_written_once(repo, cli):
    repo.commit()
    assert "+++ .mcp.json" in cli("init", *TARGETS, *SOURCE, "--dry-run", cwd=repo.path).stdout
    assert repo.git("status", "--porcelain") == ""
    first = cli("init", *TARGETS, *SOURCE, cwd=repo.path).stdout
    assert "uses: acme/pullproof@v1" in first
    assert "secret" not in first
    repo.commit()
    again = cli("init", *TARGETS, cwd=repo.path)
    assert again.stdout.count("already set up") == len(TARGETS)
    assert repo.git("status", "--porcelain") == ""
    assert cli("check", cwd=repo.path).code == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_are_merged_and_saved_as_they_were(repo, cli, encoding):
    theirs = {"hooks": [{"type": "command", "command": "make café"}]}
    text = json.dumps({"model": "x", "hooks": {"Stop": [theirs]}}, indent="\t")
    repo.write({SETTINGS: text.replace("\n", "\r\n").encode(encoding)})
    cli("init", "Claude", cwd=repo.path)
    saved = (repo.path / SETTINGS).read_bytes().decode(encoding)
    assert saved.startswith('{\r\n\t"model": "x"')
    assert json.loads(saved)["hooks"]["Stop"][0] == theirs
    assert "pullproof hook stop" in saved


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot", "cursor", "gemini"])
def test_hooks_block_nothing_for_whoever_lacks_pullproof(repo, cli, agent):
    cli("init", agent, cwd=repo.path)
    commands = re.findall(r'"command": "(.*)"', (repo.path / TARGETS[agent].file).read_text())
    assert len(commands) >= 2
    for command in commands:
        ran = subprocess.run(["/bin/sh", "-c", command], env={"PATH": ""}, capture_output=True)
        assert (ran.returncode, ran.stdout) == (0, b"")
    assert "--probe" in next(repo.path.glob(".*/skills/pullproof/SKILL.md")).read_text()


def test_hooks_that_could_fail_are_mended_and_keep_their_options(repo, cli):
    def settings(matcher, ending):
        stop = {"type": "command", "command": f"bin/pullproof hook stop --strict{ending}"}
        tool = {"type": "command", "command": f"pullproof hook pre-tool{ending}", "timeout": 9}
        groups = {
            "Stop": [{"hooks": [stop]}],
            "PreToolUse": [{"matcher": matcher, "hooks": [tool]}],
        }
        return {"hooks": groups}

    repo.write({SETTINGS: json.dumps(settings("Bash", ""))})
    cli("init", "claude", cwd=repo.path)
    assert json.loads((repo.path / SETTINGS).read_text()) == settings("Bash|PowerShell", "; exit 0")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n{,}", "not JSON at line 2"),
        ("[]", "a JSON object"),
        ('{"hooks": []}', "not an object"),
        ('{"a": 1, "a": 2}', "twice"),
        ('{\n  // ours\n  "a": "http://b"\n}', "line 2 has a comment"),
        ("{}\n\n/* ours */", "line 3 has a comment"),
    ],
)
def test_a_file_that_cannot_be_merged_stops_every_write(repo, cli, text, cause):
    repo.commit({SETTINGS: text})
    outcome = cli("init", "config", "claude", cwd=repo.path)
    assert (outcome.code, cause in outcome.stderr) == (2, True)
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "text",
    [
        "repos: []",
        "repos:\n- repo: meta\n",
        "repos:  # ours\n\n    -   repo: meta\nfail_fast: true\n",
    ],
)
def test_pre_commit_hooks_join_those_that_are_there(repo, cli, text):
    repo.write({".pre-commit-config.yaml": text})
    cli("init", "pre-commit", cwd=repo.path)
    merged = yaml.safe_load((repo.path / ".pre-commit-config.yaml").read_text())
    assert merged["repos"].pop(0)["hooks"][0]["id"] == "pullproof"
    assert merged == yaml.safe_load(text)


def test_the_gitlab_job_takes_a_stage_that_exists(repo, cli):
    repo.write({".gitlab-ci.yml": "stages:\n  - verify\n  - ship\n"})
    cli("init", "gitlab", *SOURCE, cwd=repo.path)
    assert (
        yaml.safe_load((repo.path / ".gitlab-ci.yml").read_text())["pullproof"]["stage"] == "verify"
    )


def test_a_wheel_knows_where_ci_can_get_it(repo, tmp_path, monkeypatch):
    ours = Repo(tmp_path / "pullproof")
    for name in ("pyproject.toml", "README.md", "scripts/record_origin.py"):
        ours.write({name: (CHECKOUT / name).read_bytes()})
    ours.write({"src/pullproof/__init__.py": ""})
    commit = ours.commit({"src/pullproof/_version.py": '__version__ = "1"\n'})
    ours.git("remote", "add", "origin", "https://me:secret@github.com/acme/pullproof.git")
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ours.path]
    subprocess.run(build, check=True, capture_output=True)  # by way of the source package
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert not any(b"secret" in wheel.read(name) for name in wheel.namelist())
        wheel.extractall(
            tmp_path / "site", [name for name in wheel.namelist() if "dist-info" in name]
        )
    command = [sys.executable, "-m", "pullproof", "init", "github", "--yes"]
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    assert (f"uses: acme/pullproof@{commit}" in done.stdout, done.stderr) == (True, "")


def test_an_action_from_another_server_is_pointed_out(repo, cli):
    assert "from its own server" in cli("init", "github", *SOURCE, cwd=repo.path).stderr


@pytest.mark.parametrize(
    ("marker", "absent", "command"),
    [
        ("pipx_metadata.json", (), "pipx inject tool 'mcp"),
        ("", (), "-m pip install 'mcp"),
        ("", ("pip",), "uv pip install --python "),
    ],
)
def test_a_missing_extra_names_the_command_that_adds_it(
    repo, cli, tmp_path, monkeypatch, marker, absent, command
):
    (tmp_path / "tool" / marker).mkdir(parents=True)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "tool"))
    for name in ("mcp", "pullproof.integrations.mcp_server", *absent):
        monkeypatch.setitem(sys.modules, name, None)
    for words in (["init", "mcp"], ["mcp"], ["doctor"]):
        outcome = cli(*words, cwd=repo.path)
        assert command in outcome.stdout + outcome.stderr


def test_a_policy_in_pyproject_is_not_hidden_by_a_new_file(repo, cli):
    repo.commit({"pyproject.toml": "[tool.pullproof]\nexclude = []\n"})
    assert "already set up in pyproject.toml" in cli("init", "config", cwd=repo.path).stdout


def test_doctor_tries_the_forge_and_the_token(github, cli, tmp_path, monkeypatch):
    checkout = github.clone(tmp_path / "shop")
    outcome = cli("doctor", cwd=checkout)
    assert (outcome.code, "signed in as bot" in outcome.stdout) == (0, True)
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "expired-one")
    outcome = cli("doctor", cwd=checkout)
    assert (outcome.code, "broken  token" in outcome.stdout) == (1, True)
    assert "expired-one" not in outcome.stdout


def test_doctor_names_each_fault_and_its_cure(repo, cli, monkeypatch):
    repo.commit(BEFORE | {"pullproof.toml": "[rulez]\n", "init.lua": ""})
    monkeypatch.setenv("PULLPROOF_MODEL", "large")
    outcome = cli("doctor", cwd=repo.path)
    assert outcome.code == 1
    for words in ("did you mean `rules`", "reads python; changes to .lua", "openai:NAME"):
        assert words in outcome.stdout


def test_bash_completes_commands_and_choices(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    script = """eval "$(pullproof completion bash)"
        COMP_WORDS=(pullproof check --format sa); COMP_CWORD=3; _pullproof_completion pullproof
        COMP_WORDS=(pullproof doc); COMP_CWORD=1; _pullproof_completion pullproof
        COMP_WORDS=(pullproof check --only im); COMP_CWORD=3; _pullproof_completion pullproof
        COMP_WORDS=(pullproof explain caller-l); COMP_CWORD=2; _pullproof_completion pullproof
        echo "${COMPREPLY[@]}" """
    offered = subprocess.check_output([program("bash"), "-c", script], text=True)
    assert offered.split() == ["sarif", "doctor", "impact", "caller-left-behind"]
