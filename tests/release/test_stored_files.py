"""What users stored with an earlier release still opens whole.

Each folder holds files that the release of its name wrote. Never regenerate or edit them.
"""

import json
import tomllib
from pathlib import Path

import msgspec
import pytest
from support import fees
from support.agents import Desk
from support.proving import propose

import pullproof
from pullproof.model.marker import read_marker
from pullproof.pipeline.policy import from_file

HERE = Path(__file__).parent
each_release = pytest.mark.parametrize("release", ["f0715d5", "a30197e"])


def stored(release, name):
    return (HERE / release / name).read_text(encoding="utf-8")


def as_json(value):
    return json.loads(msgspec.json.encode(value))


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_a_policy_with_every_key_is_read_whole():
    written = tomllib.loads(stored("f0715d5", "pullproof.toml"))
    policy = as_json(from_file(HERE / "f0715d5" / "pullproof.toml"))
    assert written.pop("rules").keys() == policy["rules"].keys()
    assert list(policy["rules"].values()) == ["warning", "error", "off"]
    assert holds(policy, written)


@each_release
def test_a_report_is_read_whole(release):
    report = msgspec.json.decode(stored(release, "report.json"), type=pullproof.Report)
    assert holds(as_json(report), json.loads(stored(release, "report.json")))
    assert any(finding.blocks for finding in report.findings)


@each_release
def test_a_baseline_still_waives_its_findings(release, repo, cli):
    baseline = stored(release, "baseline.json")
    policy = stored("f0715d5", "pullproof.toml")
    fees.commit_change(repo, {"pullproof.toml": policy, "baseline.json": baseline})
    outcome = cli("check", "--base", "main", "--only", "impact", "--json", cwd=repo.path)
    waived = {f["id"] for f in outcome.json["findings"] if f["waived"] == "baseline"}
    assert waived == {entry["id"] for entry in json.loads(baseline)["findings"]}
    assert outcome.code == 0


def test_evidence_still_shows_its_fix(repo, cli):
    test = "from fees import fee\n\n\ndef test_fee():\n    assert fee() == 2\n"
    fixed = {"fees.py": "def fee():\n    return 2\n", "test_fees.py": test}
    propose(repo, {"fees.py": "def fee():\n    return 1\n"}, fixed, "Fix `fee`")
    evidence = HERE / "a30197e" / "evidence.json"
    report = cli("check", "--evidence", evidence, "--json", cwd=repo.path).json
    [claim] = report["claims"]
    assert (report["verdict"], claim["status"]) == ("pass", "verified")
    assert "assert 1 == 2" in str(claim["evidence"])


@each_release
@pytest.mark.parametrize("name", ["summary.md", "thread.md", "agent_review.md"])
def test_a_marker_is_read_whole(release, name):
    written = stored(release, name).partition("<!-- pullproof:1 ")[2].partition(" -->")[0]
    assert holds(as_json(read_marker(stored(release, name))), json.loads(written))


@each_release
def test_a_summary_comment_is_updated_in_place(release, github, cli, tmp_path):
    number = fees.open_pull(github)
    forge = github.connect()
    forge.create_comment(number, stored(release, "summary.md"))
    head = github.push(number, {"fees.py": fees.BASE["fees.py"] + "# Daily.\n"})
    cli("review", github.pull_url(number), "--post", "--yes", "--submit", cwd=tmp_path)
    [comment] = forge.comments(number)
    assert read_marker(comment.body).head == head


@each_release
def test_an_agents_review_still_decides_the_gate(release, github, cli, tmp_path):
    number = fees.open_pull(github)
    github.review(number, "bot", "commented", stored(release, "agent_review.md"))
    assert Desk(github, tmp_path).said(number) == [("round", "changes")]
    outcome = cli("gate", github.pull_url(number), "--json", cwd=tmp_path)
    assert (outcome.code, outcome.json["state"]) == (1, "failed")


def test_a_review_kept_in_a_gitlab_note_is_still_a_review(gitlab):
    number = fees.open_pull(gitlab)
    forge = gitlab.connect()
    forge.create_comment(number, stored("f0715d5", "gitlab_review.md"))
    [review] = forge.reviews(number)
    assert (review.state, review.commit) == ("changes_requested", gitlab.head(number))
