"""`context`, `impact` and `review --hook`, as a user runs them."""

import json

import pytest
from support.repo import Repo

BASE = {
    "cart.py": "def total(items): ...\ndef total_due(): ...\nclass Cache:\n    def get(self, a): ...\n",
    "bill.py": "from cart import total, total_due\ndef bill(x):\n    x.get(1)\n    return total([])\n",
    "tests/test_bill.py": "from bill import bill\ndef test_bill():\n    bill(1)\n",
}
CHANGED = BASE["cart.py"].replace("items", "items, tax").replace("self, a", "self, a, b")
FOLLOWED = BASE["bill.py"].replace("[]", "[], 0")


@pytest.fixture
def work(repo):
    repo.commit(BASE)
    repo.write({"cart.py": CHANGED})
    return repo


def test_context_has_hunks_symbols_signatures_and_three_groups_of_callers(work, cli):
    outcome = cli("context", "--dir", work.path, "--git")
    [file] = outcome.json["changes"]
    assert (outcome.code, file["path"]) == (0, "cart.py")
    assert file["hunks"] == [{"old_start": 1, "old_count": 4, "new_start": 1, "new_count": 4}]
    assert [s["name"] for s in file["affected_symbols"]] == ["total", "Cache", "get"]
    assert file["signature_changes"][0] == {
        "name": "total",
        "old_signature": "def total(items)",
        "new_signature": "def total(items, tax)",
    }
    assert file["impacted_callers"] == [
        {
            "path": "bill.py",
            "name": "bill",
            "line": 4,
            "symbols": ["total"],
            "confidence": "exact",
            "status": "broken",
            "reason": "it does not pass `tax`",
        }
    ]
    assert [(c["line"], c["confidence"]) for c in file["low_confidence_callers"]] == [(3, "bare")]
    assert [c["line"] for c in file["informational_callers"]] == [1]
    assert outcome.json["tests"] == [
        {
            "path": "tests/test_bill.py",
            "name": "test_bill",
            "line": 3,
            "symbols": ["total"],
            "depth": 2,
        }
    ]


def test_the_confidence_filter_can_be_switched_off(work, cli):
    work.write({"bill.py": FOLLOWED})
    files = cli("context", "--dir", work.path, "--no-confidence-filter").json["changes"]
    assert [caller["line"] for caller in files[1]["impacted_callers"]] == [4, 3]
    assert cli("impact", "--dir", work.path).code == 0
    assert cli("impact", "--dir", work.path, "--no-confidence-filter").code == 1


def test_a_diff_may_be_piped_inline_or_in_a_file(work, cli, tmp_path):
    diff = work.git("diff") + "\n"
    (tmp_path / "change.diff").write_text(diff)
    expected = cli("context", "--dir", work.path, "--git").json
    assert cli("context", "--dir", work.path, stdin=diff).json == expected
    assert cli("context", "--dir", work.path, "--diff", diff).json == expected
    assert (
        cli("context", "--dir", work.path, "--diff-file", tmp_path / "change.diff").json == expected
    )


def test_impact_stops_until_the_callers_follow(work, cli):
    stopped = cli("impact", "--dir", work.path, "--git")
    assert (stopped.code, stopped.stdout) == (1, "")
    assert stopped.stderr.splitlines() == [
        "Unresolved impacts found:",
        "",
        "cart.py changed [total]:",
        "  → bill.py:4 [total] broken: it does not pass `tax`",
    ]
    work.write({"bill.py": FOLLOWED})
    done = cli("impact", "--dir", work.path, "--hook", stdin="not a diff")
    assert (done.code, done.stdout, done.stderr) == (0, "", "")


def test_impact_follows_a_removed_symbol_and_stops_on_what_is_unproven(repo, cli):
    repo.commit(
        {
            "a.py": "def f(x: int): ...\ndef g(): ...\n",
            "b.py": "import a\na.f(1)\n",
            "c.py": "import a\na.g()\n",
        }
    )
    repo.write({"a.py": "def f(x: str): ...\n"})
    listed = cli("impact", "--dir", repo.path).stderr
    assert "b.py:2 [f] unproven" in listed
    assert "c.py:2 [g] broken" in listed


def test_staged_reads_callers_from_the_index_too(work, cli):
    work.git("add", "cart.py")
    work.write({"bill.py": FOLLOWED})
    assert cli("impact", "--dir", work.path, "--staged").code == 1
    assert cli("impact", "--dir", work.path).code == 0


@pytest.mark.parametrize("reason", ["not_git_repository", "unborn_head"])
def test_there_is_nothing_to_analyse_outside_git_or_before_a_commit(tmp_path, cli, reason):
    if reason == "unborn_head":
        Repo(tmp_path)
    for command in ("context", "review", "dead-code", "cochange"):
        outcome = cli(command, "--dir", tmp_path, "--git")
        assert (outcome.code, outcome.json["skipped"]["reason"]) == (0, reason)
    for command in (["impact"], ["impact", "--hook"], ["review", "--hook"]):
        outcome = cli(*command, "--dir", tmp_path, "--git")
        assert (outcome.code, outcome.stdout, outcome.stderr) == (0, "", "")


@pytest.mark.parametrize("base", ["--output=x", "", "nowhere"])
@pytest.mark.parametrize("command", ["context", "impact", "review"])
def test_a_bad_base_is_refused(work, cli, command, base):
    outcome = cli(command, "--dir", work.path, "--git", f"--base={base}")
    assert outcome.code == 2
    assert "--base" in outcome.stdout + outcome.stderr


def test_an_explicit_base_is_never_skipped(repo, cli):
    assert cli("impact", "--dir", repo.path, "--base", "HEAD").code == 2


def test_review_gives_everything_in_one_report_and_says_that_no_model_ran(work, cli):
    outcome = cli("review", "--dir", work.path, "--git")
    assert outcome.code == 1
    assert {"impact", "api_changes", "dead_symbols", "missing_cochanges"} <= outcome.json.keys()
    assert any("no model" in (check["reason"] or "") for check in outcome.json["checks"])


def hook(cli, repo, *flags):
    outcome = cli("review", "--dir", repo.path, "--git", "--hook", *flags)
    assert outcome.stdout == "" and outcome.stderr.count("\n") <= 1
    return outcome.code, json.loads(outcome.stderr or "{}")


def test_the_hook_blocks_with_one_line_until_the_change_is_closed(work, cli):
    work.write({"cart.py": BASE["cart.py"].replace("items", "items, tax")})
    code, said = hook(cli, work)
    assert (code, said["api"]) == (1, {"mod": [{"n": "total", "f": "cart.py"}]})
    assert [(ref["p"], ref["ln"]) for ref in said["impacts"][0]["refs"]] == [("bill.py", 4)]
    work.write({"bill.py": FOLLOWED})
    code, said = hook(cli, work)
    assert (code, said["api"]) == (0, {"mod_closed": [{"n": "total", "f": "cart.py"}]})
    work.commit()
    assert hook(cli, work) == (0, {})


def test_the_hook_lets_new_api_wait_for_its_user_but_not_dead_code(repo, cli):
    repo.commit({"lib/a.py": "LIMIT = 1\ndef idle(): ...\nprint(LIMIT)\n"})
    repo.write({"lib/a.py": "LIMIT = 2\ndef idle(): ...\nprint(LIMIT)\ndef fresh(): ...\n"})
    code, said = hook(cli, repo)
    assert (code, said["api"]["add"], "dead" in said) == (
        0,
        [{"n": "fresh", "f": "lib/a.py"}],
        False,
    )
    assert hook(cli, repo, "--include-wip-dead")[1]["dead"] == [
        {"n": "fresh", "f": "lib/a.py", "l": 4}
    ]
    assert [symbol["n"] for symbol in hook(cli, repo, "--dead-scope", "all")[1]["dead"]] == ["idle"]
    assert hook(cli, repo, "--strict-public-const-values")[0] == 1


def test_the_hook_reports_a_huge_untracked_file_without_blocking(repo, cli):
    repo.commit({"a.py": ""})
    repo.write({"made.py": "x = 1\n" * 6000})
    code, said = hook(cli, repo)
    assert (code, said["trunc"]) == (0, [{"f": "made.py", "r": "untracked_file_too_large"}])


def test_a_changed_source_that_no_pack_reads_is_never_clean(repo, cli):
    repo.commit({"a.lua": "x = 1\n"})
    repo.write({"a.lua": "x = 2\n"})
    report = cli("check", "--root", repo.path, "--git", "--only", "impact", "--json").json
    assert (report["verdict"], report["checks"][0]["status"]) == ("needs_review", "incomplete")
    assert report["truncations"][0]["reason"] == "unanalyzable_source"
