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


def test_the_rest_of_a_cause_are_notes_that_point_to_the_first(run):
    first, *rest = run("--json").json["findings"]
    assert (first["merge_class"], first["cause"]) == ("non_blocking", None)
    assert [(f["merge_class"], f["cause"]) for f in rest] == [(None, first["id"])] * 2


@pytest.mark.parametrize("name", ["text", "markdown", "html", "sarif"])
def test_a_format_says_it_once_and_lists_every_place(run, name):
    printed = run("--format", name).stdout
    assert printed.count("compare it with the new") == 1
    assert all(f"{user}.py" in printed for user in USERS)


@pytest.mark.parametrize("name", ["text", "markdown"])
def test_the_first_line_gives_the_verdict_and_its_reason(run, name):
    assert "needs review: 1 warning about `fee`" in run("--format", name).stdout.split("\n")[0]


def test_a_waiver_hides_only_its_own_place(run):
    first = run("--json").json["findings"][0]
    after = run("--json", "--waive", first["id"]).json
    assert after["verdict"] == "needs_review"
    assert after["findings"][0]["path"] != first["path"]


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
    ("suffix", "head", "state", "warns"),
    [
        ("go", "func Fee(a, b int) int64 { return 1 }", "passed", False),
        ("go", "func Fee(a, b int) int64 { return 1 }", "failed", True),
        ("go", "func Fee(b, a int) int { return 1 }", "passed", True),
        ("py", "def fee(a, b) -> str: ...", "passed", True),
    ],
)
def test_a_green_build_clears_a_doubt_that_a_compiler_settles(subject, suffix, head, state, warns):
    top, base, use = {
        "go": ("package a\n", "func Fee(a, b int) int { return 1 }", "var Due = Fee(1, 2)"),
        "py": ("", "def fee(a, b) -> int: ...", "from fees import fee\nprint(fee(1, 2))"),
    }[suffix]
    case = f"--- base: fees.{suffix}\n{top}{base}\n--- head: fees.{suffix}\n{top}{head}\n"
    change = subject(f"{case}--- both: bill.{suffix}\n{top}{use}")
    built = replace(change, ci_runs=lambda: [Run(name="build", state=state)])
    [finding] = pipeline.run(built, pipeline.Settings(only=("impact",))).findings
    assert (finding.warns, "it compiles" in finding.message) == (warns, not warns)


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
