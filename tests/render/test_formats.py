"""Each machine format, read by its own consumer or schema."""

import json
import subprocess

import jsonschema
import pytest
from support.shop import BREAKING, FALSE, HARMLESS, branch, fetched, program


@pytest.fixture
def run(repo, cli):
    branch(repo, BREAKING | {"odd, 100%.lua": "x = 1\n"})
    return lambda *args: cli("check", "--body", "-", *args, stdin=FALSE, cwd=repo.path)


def test_sarif_fits_its_schema_and_stands_a_caller_on_a_changed_line(run):
    log = run("--format", "sarif").json
    jsonschema.validate(log, json.loads(fetched("sarif.json").read_text("utf-8")))
    results = {result["ruleId"]: result for result in log["runs"][0]["results"]}
    assert set(results) == {rule["id"] for rule in log["runs"][0]["tool"]["driver"]["rules"]}

    def files(rule, key="locations"):
        return [at["physicalLocation"]["artifactLocation"]["uri"] for at in results[rule][key]]

    assert files("caller-left-behind") == ["fees.py"]
    assert files("caller-left-behind", "relatedLocations") == ["bill.py"]
    assert files("not-checked") == ["odd%2C%20100%25.lua"]
    assert results["claim-path-unmet"]["level"] == "error"


def test_reviewdog_shows_every_finding(run, repo):
    options = ["-f=rdjson", "-reporter=local", "-filter-mode=nofilter", "-fail-level=error"]
    done = subprocess.run(
        [program("reviewdog"), *options],
        input=run("--format", "rdjson").stdout,
        cwd=repo.path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stderr
    for words in ("bill.py", "does not pass `rate`", "notes.md", "not checked"):
        assert words in done.stdout


def test_code_quality_has_what_gitlab_requires(run):
    issues = run("--format", "gitlab").json
    assert len({issue["fingerprint"] for issue in issues}) == len(issues) >= 3
    assert issues[0]["location"] == {"path": "bill.py", "lines": {"begin": 5}}
    for issue in issues:
        assert issue["severity"] in ("info", "minor", "major", "critical", "blocker")
        assert issue["description"] and issue["check_name"] and issue["location"]["path"]


def test_annotations_escape_their_properties(run):
    lines = run("--format", "github").stdout.splitlines()
    assert lines[0].startswith("::error file=bill.py,line=5,title=pullproof caller-left-behind::")
    assert any(line.startswith("::notice file=odd%2C 100%25.lua,") for line in lines)


def test_annotations_past_the_runners_limit_are_counted(repo, cli):
    repo.commit({f"user{n}.py": "from fees import fee\nfee(1)\n" for n in range(12)})
    branch(repo, BREAKING)
    lines = cli("check", "--only=impact", "--format=github", cwd=repo.path).stdout.splitlines()
    assert [line[:7] for line in lines] == ["::error"] * 10 + ["3 more "]


def test_one_run_writes_several_formats(run, tmp_path):
    outcome = run("-o", f"json={tmp_path}/a.json", "-o", f"Markdown={tmp_path}/a=b.md")
    assert (outcome.code, outcome.stdout[:6]) == (1, "error[")
    assert json.loads((tmp_path / "a.json").read_bytes())["verdict"] == "fail"
    assert "s0 -->|broken|" in (tmp_path / "a=b.md").read_text("utf-8")


def test_a_run_that_could_not_check_says_so_in_every_file(run, tmp_path):
    names = ("html", "markdown", "sarif", "github", "gitlab", "rdjson", "json")
    assert run("--base=nowhere", *(f"-o{name}={tmp_path / name}" for name in names)).code == 2
    for name in names:
        assert "is not a commit" in (tmp_path / name).read_text("utf-8")


def test_a_bad_output_is_refused_before_any_work(run):
    for outputs, words in (
        (["sarif"], "FORMAT=FILE"),
        (["serif=a"], "did you mean `sarif`"),
        (["json=nowhere/a"], "a folder that exists"),
        (["json=a", "html=./a"], "name one file"),
    ):
        outcome = run(*(f"--output={each}" for each in outputs))
        assert (outcome.code, outcome.stdout) == (2, "")
        assert words in outcome.stderr


@pytest.mark.parametrize(("body", "code"), [(FALSE, 1), ("Only `fees.py` is changed.", 0)])
def test_a_report_left_in_the_repository_changes_no_claim(repo, cli, body, code):
    branch(repo, HARMLESS, f"Raise the fee\n\n{body}")
    first, again = (cli("check", "--json", "-ohtml=report.html", cwd=repo.path) for _ in "12")
    assert (first.code, again.code) == (code, code)
    assert again.json["claims"] == first.json["claims"]
    assert again.json["findings"] == first.json["findings"]
