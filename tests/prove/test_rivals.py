"""`prove --against` runs the new tests of two pull requests on each other's code."""

CODE = "def mean(xs):\n    return sum(xs) / len(xs)\n"
EMPTY = "from shop import mean\n\n\ndef test_empty():\n    assert mean([]) == 0\n"
NONE = "\n\ndef test_none():\n    assert mean(None) == 0\n"


def test_it_tells_which_does_more(github, cli, tmp_path, sandbox):
    def fix(condition, path, tests):
        code = CODE.replace("    return", f"    if {condition}:\n        return 0\n    return")
        return github.open_pull({"shop.py": code, path: tests})

    def compare(one, other, *options):
        return cli("prove", github.pull_url(one), "--against", str(other), *options, cwd=tmp_path)

    github.commit("main", {"shop.py": CODE, "pytest.ini": "[pytest]\n"})
    narrow = fix("xs == []", "test_empty.py", EMPTY)
    wide = fix("not xs", "test_mean.py", EMPTY + NONE)
    same = fix("len(xs) == 0", "test_empty.py", EMPTY)

    done = compare(narrow, wide)
    assert (done.code, done.stdout.startswith(f"#{wide} does more")) == (0, True), done
    assert f"#{narrow} passes 1 of #{wide}'s 2 new tests\n  `test_none` fails" in done.stdout
    assert "do the same, as far as" in compare(narrow, same).stdout
    assert "the same pull request" in compare(narrow, narrow).stderr
    assert "prints text" in compare(narrow, wide, "--json").json["error"]["message"]
