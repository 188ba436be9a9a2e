"""One cause gives one warning, and each doubt has the level that its kind earns."""

import json

import pytest
from msgspec.structs import replace

from pullproof import pipeline
from pullproof.model.pull import Run

USERS = ("one", "two", "three")
MANIFEST = '{"name": "shop", "exports": "./index.js"%s}'


@pytest.fixture
def run(repo, cli):
    """`fee` has another result, and three files use it."""
    user = "from fees import fee\n\nprint(fee(1))\n"
    fee = "def fee(days) -> %s:\n    return days\n"
    repo.commit({"fees.py": fee % "int", **{f"{name}.py": user for name in USERS}})
    repo.write({"fees.py": fee % "str"})
    return lambda *args: cli("check", "--git", "--only", "impact", *args, cwd=repo.path)


def levels(outcome):
    return [finding["merge_class"] for finding in outcome.json["findings"]]


def test_doubts_are_notes_that_point_to_the_first_and_make_one_gap(run):
    report = run("--json").json
    first, *rest = report["findings"]
    assert (first["merge_class"], first["cause"]) == (None, None)
    assert [(f["merge_class"], f["cause"]) for f in rest] == [(None, first["id"])] * 2
    [gap] = report["truncations"]
    assert gap["reason"] == "callers_unproven" and "pullproof prove" in gap["message"]
    assert report["verdict"] == "needs_review"


@pytest.mark.parametrize("name", ["text", "markdown"])
def test_doubts_are_listed_only_on_request(run, name):
    assert "two.py" not in run("--format", name).stdout.partition("<details>")[0]
    printed = run("--format", name, "--all").stdout
    assert all(f"{user}.py" in printed for user in USERS)


@pytest.mark.parametrize("name", ["text", "markdown", "html"])
def test_a_format_says_it_once_and_lists_every_place(run, name):
    printed = run("--format", name, "--strict").stdout
    assert printed.count("compare it with the new") == 1
    assert all(f"{user}.py" in printed for user in USERS)


def test_a_waiver_hides_only_its_own_place(run):
    first = run("--json").json["findings"][0]
    [gap] = run("--json", "--waive", first["id"]).json["truncations"]
    assert "2 files" in gap["message"] and first["path"] not in gap["message"]


def test_a_baseline_takes_the_whole_cause(run, tmp_path):
    run("--write-baseline", tmp_path / "known.json")
    assert len(json.loads((tmp_path / "known.json").read_text())["findings"]) == 3
    assert run("--json", "--baseline", tmp_path / "known.json").json["verdict"] == "pass"


def test_errors_stay_one_for_each_place_and_are_shown_together(run):
    outcome = run("--strict", "--json")
    assert levels(outcome) == ["blocking"] * 3
    text = run("--strict").stdout
    assert text.count("error[") == 1
    assert all(finding["id"] in text for finding in outcome.json["findings"])


def test_a_faint_doubt_is_a_note_that_the_strict_policy_still_blocks_on(run, repo):
    repo.write({"fees.py": "def fee(days: float) -> int:\n    return days\n"})
    repo.commit({}, "Hint")
    repo.write({"fees.py": "def fee(days: Days) -> int:\n    return days\n"})
    assert levels(run("--json")) == [None] * 3
    assert levels(run("--json", "--strict")) == ["blocking"] * 3


@pytest.mark.parametrize(
    ("suffix", "head", "state", "stays"),
    [
        ("go", "func Fee(a, b int) int64 { return 1 }", "passed", False),
        ("go", "func Fee(a, b int) int64 { return 1 }", "failed", True),
        ("go", "func Fee(b, a int) int { return 1 }", "passed", True),
        ("py", "def fee(a, b) -> str: ...", "passed", True),
    ],
)
def test_a_green_build_clears_a_doubt_that_a_compiler_settles(subject, suffix, head, state, stays):
    top, base, use = {
        "go": ("package a\n", "func Fee(a, b int) int { return 1 }", "var Due = Fee(1, 2)"),
        "py": ("", "def fee(a, b) -> int: ...", "from fees import fee\nprint(fee(1, 2))"),
    }[suffix]
    case = f"--- base: fees.{suffix}\n{top}{base}\n--- head: fees.{suffix}\n{top}{head}\n"
    change = subject(f"{case}--- both: bill.{suffix}\n{top}{use}")
    built = replace(change, ci_runs=lambda: [Run(name="build", state=state)])
    report = pipeline.run(built, pipeline.Settings(only=("impact",)))
    [finding] = report.findings
    assert (bool(report.gaps), "it compiles" in finding.message) == (stays, not stays)


def test_a_policy_can_make_a_rule_a_note(run, tmp_path):
    (tmp_path / "quiet.toml").write_text('[rules]\ncaller-left-behind = "note"\n')
    assert levels(run("--json", "--strict", "--config", tmp_path / "quiet.toml")) == [None] * 3


def test_gaps_of_one_reason_are_one_line(repo, cli):
    repo.commit({"a.py": "a = 1\n"})
    repo.write({f"new.{suffix}": "main = 1\n" for suffix in ("hs", "ex", "lua")})
    assert len(cli("check", "--git", "--json", cwd=repo.path).json["truncations"]) == 3
    text = cli("check", "--git", cwd=repo.path).stdout
    [line] = [line for line in text.splitlines() if line.startswith("not checked:")]
    assert all(name in line for name in ("new.hs", "new.ex", "new.lua"))


@pytest.mark.parametrize(
    ("more", "index", "is_published"),
    [("", "fee, tax", True), ("", "tax", False), (', "private": true', "fee, tax", False)],
)
def test_only_published_api_is_spoken_of(repo, cli, more, index, is_published):
    tax, export = "export function tax() {}\n", 'export { %s } from "./prices.js";\n'
    prices = tax + "export function fee() {}\n"
    repo.commit({"package.json": MANIFEST % more, "prices.js": prices, "index.js": export % index})
    repo.write({"prices.js": tax, "index.js": export % "tax"})
    report = cli("check", "--git", "--title", "fix: simplify prices", "--json", cwd=repo.path).json
    rules = {finding["rule"] for finding in report["findings"]}
    assert "api-breaking" in rules
    assert ("title-type-mismatch" in rules, bool(report["brief"])) == (is_published,) * 2
