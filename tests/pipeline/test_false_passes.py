"""Ways in which a broken change could pass, or a sound one be blamed."""

import subprocess

import pytest

from pullproof.pipeline import Request, gather

FEES = "def fee(days):\n    return days\n"
WIDER = FEES.replace("(days)", "(days, rate)")
BILL = "from fees import fee\n\nprint(fee(1))\n"
STRICT = '[rules]\nignore-added = "block"\n'
COMMENT = "# pullproof: " + "ignore[caller-left-behind]\n"


def branch(repo, base, head):
    repo.commit({"fees.py": FEES, "bill.py": BILL} | base)
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit(head)


def on_main(repo, files):
    repo.git("switch", "--quiet", "main")
    commit = repo.commit(files)
    repo.git("switch", "--quiet", "topic")
    return commit


@pytest.fixture
def blocking(repo, cli):
    def rules(*flags):
        report = cli("check", "--json", *flags, cwd=repo.path).json
        assert report["error"] is None
        findings = report["findings"]
        return {f["rule"] for f in findings if f["merge_class"] == "blocking" and not f["waived"]}

    return rules


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{comment}a = 1\nb = 2\n{call}", "a = 1\nb = 2\n{comment}{call}"),
        ("{comment}a = 1\n{call}", "{comment}{call}"),
        ("{comment}a = 1\nb = 2\n{call}", "{comment}{call}a = 1\nb = 2\n"),
    ],
    ids=["the comment moves", "the line between goes", "the call moves"],
)
def test_an_old_comment_over_other_code_is_a_new_waiver(repo, blocking, before, after):
    old, new = (
        "from fees import fee\n" + text.format(comment=COMMENT, call="fee(1)\n")
        for text in (before, after)
    )
    branch(repo, {"pullproof.toml": STRICT, "bill.py": old}, {"fees.py": WIDER, "bill.py": new})
    assert blocking() == {"ignore-added"}


def test_a_comment_that_moves_with_its_code_is_not_new(repo, blocking):
    waived = f"{COMMENT}print(2)\n"
    base = {"pullproof.toml": STRICT, "bill.py": waived + BILL}
    branch(repo, base, {"bill.py": None, "bills.py": BILL + waived})
    assert blocking() == set()


def test_a_comment_cannot_arrive_by_renaming_a_text_file(repo, blocking):
    text = BILL.replace("print", COMMENT + "print")
    base = {"pullproof.toml": STRICT, "draft.txt": text}
    branch(repo, base, {"draft.txt": None, "draft.py": text})
    assert blocking() == {"ignore-added"}


@pytest.mark.parametrize("flags", [(), ("--base", "main"), ("--head", "topic")])
def test_a_fork_from_before_the_policy_does_not_escape_it(repo, blocking, flags):
    branch(repo, {}, {"fees.py": WIDER, "bill.py": BILL.replace("print", COMMENT + "print")})
    assert blocking(*flags) == set()
    on_main(repo, {"pullproof.toml": STRICT})
    assert blocking(*flags) == {"ignore-added"}


def test_a_baseline_that_the_target_has_emptied_waives_nothing(repo, cli, blocking):
    branch(repo, {}, {"fees.py": WIDER})
    cli("check", "--write-baseline", "../accepted.json", cwd=repo.path)
    accepted = (repo.path.parent / "accepted.json").read_text()
    on_main(repo, {"pullproof.toml": 'baseline = "accepted.json"', "accepted.json": accepted})
    repo.git("merge", "--quiet", "--no-edit", "main")
    assert blocking() == set()
    on_main(repo, {"accepted.json": ""})
    assert blocking() == {"caller-left-behind"}


def test_a_pull_request_is_judged_by_its_targets_policy(github, cli, tmp_path):
    github.commit("main", {"bill.py": "print(1)\n"})
    number = github.open_pull({"bill.py": f"{COMMENT}print(1)\n"})
    github.commit("main", {"pullproof.toml": STRICT})
    assert cli("check", github.pull_url(number), cwd=tmp_path).code == 1


def test_the_target_is_the_tip_and_not_the_fork(repo):
    branch(repo, {"old.txt": "1"}, {"fees.py": WIDER})
    tip = on_main(repo, {"old.txt": None, "old.txt/new": "2", "bill.py": "3"})
    subject = gather(Request(root=repo.path))
    assert subject.base_commit != subject.target.commit == tip
    tree = subject.target.snapshot
    assert dict(tree.read_many(tree.paths())) == {
        "old.txt/new": b"2",
        "bill.py": b"3",
        "fees.py": FEES.encode(),
    }


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--base topic --head topic", "same commit"),
        ("--base topic --head main", "swapped"),
        ("--diff-file -", "the diff is empty"),
        ("--staged", "nothing is staged"),
        ("--git", "no uncommitted work"),
    ],
)
def test_comparing_nothing_is_not_a_pass(repo, cli, flags, cause):
    branch(repo, {}, {"fees.py": WIDER})
    shown = cli("check", *flags.split(), cwd=repo.path)
    assert (shown.code, cause in shown.stdout, "pass" in shown.stdout.split()) == (0, True, False)
    report = cli("check", "--json", *flags.split(), cwd=repo.path).json
    assert report["verdict"] == "needs_review"
    assert [gap["reason"] for gap in report["truncations"]] == ["nothing_compared"]


@pytest.mark.parametrize("command", ["review --hook", "impact --hook", "hook stop"])
def test_hooks_are_silent_on_a_clean_checkout(repo, cli, command):
    repo.commit({"fees.py": FEES})
    outcome = cli(*command.split(), stdin="{}", cwd=repo.path)
    assert (outcome.code, outcome.stdout, outcome.stderr) == (0, "", "")


@pytest.mark.parametrize("flags", [(), ("--base", "main"), ("--staged",), ("--git",)])
@pytest.mark.parametrize("conflict", [False, True])
def test_what_an_unfinished_merge_brought_is_not_blamed(repo, blocking, flags, conflict):
    own = {"tax.py": "def tax():\n    pass\n", "cart.py": "import tax\n\ntax.tax()\n"}
    branch(repo, own | {"notes": "1\n"}, {"notes": "2\n"})
    on_main(repo, {"fees.py": WIDER} | ({"notes": "3\n"} if conflict else {}))
    subprocess.run(["git", "merge", "--no-commit", "main"], cwd=repo.path, capture_output=True)
    if conflict:
        repo.write({"notes": "4\n"})
    if conflict and "--staged" in flags:
        repo.git("add", "notes")
    assert blocking(*flags) == set()
    repo.write({"tax.py": "\n"})
    repo.git("add", "tax.py")
    assert blocking(*flags) == {"caller-left-behind"}


@pytest.mark.parametrize("name", ["claims", "cochange"])
def test_a_bug_in_one_check_costs_only_that_check(repo, cli, monkeypatch, name):
    branch(repo, {}, {"fees.py": WIDER})
    monkeypatch.delenv("PULLPROOF_DEBUG")
    monkeypatch.delattr(f"pullproof.checks.{name}.CheckResult")
    outcome = cli("check", "--json", cwd=repo.path)
    report = outcome.json
    assert (outcome.code, report["verdict"], report["error"]["code"]) == (
        2,
        "error",
        "INTERNAL_ERROR",
    )
    assert "caller-left-behind" in {finding["rule"] for finding in report["findings"]}
    assert [c["name"] for c in report["checks"] if c["status"] == "incomplete"] == [name]
    assert [gap["reason"] for gap in report["truncations"]] == ["check_failed"]
