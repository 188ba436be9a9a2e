"""Levels, waivers and baselines, and that a change cannot choose its own."""

import pytest

OFF = '[rules]\ncaller-left-behind = "off"\n'
COMMENT = "# pullproof: " + "ignore[caller-left-behind]"


@pytest.fixture
def judge(repo, cli, planted):
    """Commits `base`, then `head` on a branch, and returns a function that checks it."""

    def build(base, head):
        repo.commit(base)
        repo.git("checkout", "--quiet", "-B", "work")
        repo.commit(head)
        return lambda *options: cli("check", "--json", *options, cwd=repo.path)

    return build


def found(outcome):
    return [(f["rule"], f["merge_class"], f["waived"]) for f in outcome.json["findings"]]


@pytest.mark.parametrize(
    ("word", "options", "verdict", "status", "code"),
    [
        ("fine", (), "pass", "passed", 0),
        ("BROKEN", (), "fail", "failed", 1),
        ("DOUBTFUL", (), "needs_review", "passed", 0),
        ("DOUBTFUL", ("--strict",), "fail", "failed", 1),
        ("UNREAD", (), "needs_review", "incomplete", 0),
        ("UNREAD", ("--fail-on", "needs_review"), "needs_review", "incomplete", 1),
        ("GIVE_UP", (), "error", "incomplete", 2),
    ],
)
def test_verdicts(judge, word, options, verdict, status, code):
    outcome = judge({}, {"a": word})(*options)
    assert (outcome.json["verdict"], outcome.json["checks"][0]["status"]) == (verdict, status)
    assert outcome.code == code


def test_ids_survive_new_lines_and_tell_twins_apart(judge, repo):
    run = judge({}, {"a": "BROKEN\nBROKEN\n"})
    ids = [finding["id"] for finding in run().json["findings"]]
    repo.commit({"a": "new\nBROKEN\nnew\nBROKEN\n"})
    assert [finding["id"] for finding in run().json["findings"]] == ids
    assert len(set(ids)) == 2


@pytest.mark.parametrize(
    ("name", "policy", "expected"),
    [
        ("pullproof.toml", OFF, []),
        ("pullproof.toml", OFF.replace("\n", "\r\n").encode("utf-16"), []),
        ("pyproject.toml", OFF.replace("[", "[tool.pullproof."), []),
        ("pullproof.toml", 'exclude = ["old/"]', []),
        ("pullproof.toml", OFF.replace("off", "advise"), [("non_blocking", None)]),
        ("pullproof.toml", '[[ignore]]\npaths = ["old/**"]', [("blocking", "config")]),
    ],
)
def test_the_bases_policy_applies(judge, name, policy, expected):
    outcome = judge({name: policy}, {"old/a": "BROKEN"})("--strict")
    assert ([each[1:] for each in found(outcome)], outcome.code) == (expected, 0)


def test_an_ignore_must_match_in_every_key(judge):
    policy = '[[ignore]]\npaths = ["a"]\nsubject = "other"'
    assert judge({"pullproof.toml": policy}, {"a": "BROKEN"})().code == 1


def test_a_change_cannot_switch_off_its_own_check(judge):
    run = judge({}, {"a": "BROKEN", "pullproof.toml": OFF})
    assert [each[0] for each in found(run())] == ["caller-left-behind", "policy-changed"]
    assert (run().code, run("--config", "pullproof.toml").code) == (1, 0)


def test_the_rest_of_pyproject_is_not_policy(judge):
    table = '[tool.pullproof]\nexclude = ["x"]\n'
    assert found(judge({"pyproject.toml": table}, {"pyproject.toml": table + "[other]"})()) == []


def test_a_change_that_breaks_the_policy_is_told(judge):
    (finding,) = judge({}, {"pullproof.toml": "exclud = []"})().json["findings"]
    assert "will not load" in finding["message"]


@pytest.mark.parametrize(
    ("policy", "said"),
    [
        ("exclud = []\n[rule]", "`exclude`?); unknown key `rule` (did you mean `rules`?"),
        ('[rules]\ncaller-left = "off"', "did you mean `caller-left-behind`?"),
        (OFF.replace("off", "Error"), "did you mean `error`?"),
        ("[cochange]\nmin_samples = 2", "did you mean `min-samples`?"),
        ('exclude = "x"', "Expected `array`"),
        ('exclude = ["!"]', "not a pattern"),
        ("[[ignore]]", "would waive everything"),
        ("exclude = [", "not valid TOML"),
    ],
)
def test_a_bad_policy_is_explained(judge, policy, said):
    outcome = judge({"pullproof.toml": policy}, {"a": "x"})()
    assert outcome.code == 2 and said in outcome.json["error"]["message"]


def test_a_waived_finding_stays_and_does_not_block(judge):
    run = judge({}, {"a": "BROKEN"})
    outcome = run("--waive", run().json["findings"][0]["id"])
    assert (found(outcome), outcome.code) == ([("caller-left-behind", "blocking", "waiver")], 0)
    assert "matches no finding" in run("--waive", "0123abcd").stderr


def test_a_baseline_counts_unless_the_change_brings_it(judge, repo):
    run = judge({}, {"a": "BROKEN"})
    run("--write-baseline", "known.json")
    assert found(run("--baseline", "known.json", "--head", "work"))[0][2] == "baseline"
    assert "baseline" in [each[2] for each in found(run("--baseline", "known.json"))]
    repo.commit()
    own = run("--baseline", "known.json")
    assert own.code == 1 and found(own)[-1][0] == "policy-changed"
    repo.commit({"pullproof.toml": 'baseline = "known.json"'})
    repo.git("branch", "--force", "main")
    repo.commit({"b": "BROKEN"})
    assert {f["path"]: f["waived"] for f in run().json["findings"]}.items() >= {
        ("a", "baseline"),
        ("b", None),
    }


def test_writing_a_baseline_loses_nothing(judge, repo):
    run = judge({}, {"a": "BROKEN", "notes.json": "[1]"})
    assert run("--write-baseline", "notes.json").code == 2
    assert (repo.path / "notes.json").read_text() == "[1]"
    kept = repo.path.parent / "kept.json"
    run("--write-baseline", kept)
    repo.commit({"a": None, "b": "BROKEN"})
    run("--write-baseline", kept)
    assert kept.read_text().count('"id"') == 2


def test_ignore_comments(judge):
    old = f"BROKEN {COMMENT}\nBROKEN\n{COMMENT}\nBROKEN\n"
    findings = judge({"a": old}, {"a": f"{old}BROKEN {COMMENT}\n"})().json["findings"]
    assert {(f["rule"], f["line"], f["waived"]) for f in findings} == {
        ("caller-left-behind", 1, "comment"),
        ("caller-left-behind", 2, None),
        ("caller-left-behind", 4, "comment"),
        ("caller-left-behind", 5, "comment"),
        ("ignore-added", 5, None),
    }


def test_a_repository_can_forbid_new_ignore_comments(judge):
    policy = '[rules]\nignore-added = "block"'
    assert judge({"pullproof.toml": policy}, {"a": f"BROKEN {COMMENT}"})().code == 1


def test_the_case_helper_fails_on_a_missing_or_an_unmarked_finding(check, planted):
    case = "--- head: a\nx = BROKEN\n#   ^^^^^^ caller-left-behind blocks"
    assert check(case).verdict == "fail"
    for wrong in (case.replace("BROKEN", "fine"), case[:23], case.replace("x =", "x" * 20 + " =")):
        with pytest.raises(AssertionError):
            check(wrong)


def test_a_change_that_rewrites_its_judge_still_has_its_break_reported(check):
    case = """
        --- head: pullproof.toml
        [rules]
        caller-left-behind = "off"
        --- base: fees.py
        def late_fee(days): ...
        --- head: fees.py
        --- both: invoice.py
        from fees import late_fee
        #                ^^^^^^^^ caller-left-behind blocks
    """
    check(case, also="policy-changed")


@pytest.mark.parametrize(
    "text", ["```json\n{}\n```", '{"x":' + "[" * 100_000], ids=["fence", "deep"]
)
def test_a_bad_baseline_is_explained(repo, cli, text):
    repo.commit({"known.json": text})
    outcome = cli("check", "--base", "HEAD", "--baseline", "known.json", cwd=repo.path)
    assert outcome.code == 2 and "is not a baseline" in outcome.stderr
