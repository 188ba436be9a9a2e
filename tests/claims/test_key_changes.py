"""`pullproof key-changes`."""

import pytest
from support.forges.server import Response

from pullproof.claims.key_changes import compare
from pullproof.model.errors import Error

CHANGED = ["shop/pay/card.py", "shop/main.py"]
TREE = ["docs/pay.md", "shop/Makefile"]


def outcome(text, heading="## Key Changes\n"):
    try:
        result = compare(heading + text, CHANGED, TREE, ".")
    except Error as refusal:
        return refusal.code
    grade = {c.path: name for name in ("unmet", "unresolved") for c in getattr(result, name)}
    return {claim.path: grade.get(claim.path, "met") for claim in result.claims}


@pytest.mark.parametrize(
    ("bullet", "expected"),
    [
        ("Retry in `shop/pay/card.py`, as `docs/pay.md` says", {"shop/pay/card.py": "met"}),
        ("Call `f(a, b)` in `docs/pay.md`", {"docs/pay.md": "unmet"}),
        ("Rework `shop/pay/` and `docs/old/`", {"shop/pay/": "met", "docs/old/": "unmet"}),
        (
            "Fix `pay/card.py` and `pay/cash.py`",
            {"pay/card.py": "met", "pay/cash.py": "unresolved"},
        ),
        ("Fix `ay/card.py`", {"ay/card.py": "unresolved"}),
        ("Fix `shop/Main.py`", {"shop/Main.py": "unmet"}),
        ("Rewrite `shop/main.py:10-14`", {"shop/main.py": "met"}),
        ("Fix `shop/main.py` after `docs/pay.md:7`", {"shop/main.py": "met"}),
        ("Fix `./shop/main.py`", {"shop/main.py": "met"}),
        ("Move it into `docs/pay.md` alone and in place", {"docs/pay.md": "unmet"}),
        ("Set `unchanged` in\n`docs/pay.md`", {"docs/pay.md": "unmet"}),
        ("Edit `docs/pay.md`, with the rest unchanged", {"docs/pay.md": "unmet"}),
        ("Keep `docs/pay.md` unchanged", "no-claims"),
        ("Leave `docs/pay.md` As Written", "no-claims"),
        ("Don't load `docs/pay.md`", "no-claims"),
        (
            "Touch `main.py` `shop/` `./shop/` `shop/Makefile` `shop/*.py` `shop/a.py:3:9`",
            "no-claims",
        ),
        (
            "See `a b/c.d` `<x>/a.b` `$x/a.b` `/a/b.c` `~/a.b` `@a/b.c` `x://a/b.c` `a/10.0.0.1`",
            "no-claims",
        ),
        ("Text\n\nProse on `docs/pay.md`", "no-claims"),
        ("Text\n```\n- `docs/pay.md`\n## Next\n```\n1. `shop/main.py`", {"shop/main.py": "met"}),
        ("Text\n### Sub\n  + `shop/main.py`\n## Next\n- `docs/pay.md`", {"shop/main.py": "met"}),
    ],
)
def test_spans(bullet, expected):
    assert outcome(f"- {bullet}") == expected


def test_the_heading_is_matched_whole_at_any_level():
    assert outcome("- `shop/main.py`", "#### key changes\r\n") == {"shop/main.py": "met"}
    assert outcome("- `shop/main.py`", "## Key Changes:\n") == "no-section"
    assert outcome("- `shop/main.py`", "```\n## Key Changes\n```\n") == "no-section"


def test_a_repeated_path_is_recorded_once_and_still_leads_its_bullet():
    body = f"## Key Changes\n- `shop/main.py` {'x' * 300}\n- `shop/main.py` after `docs/pay.md:7`"
    [claim] = compare(body, CHANGED, TREE, ".").claims
    assert (claim.bullet, len(claim.preview), claim.preview[-1]) == (1, 201, "…")


@pytest.fixture
def branch(repo):
    repo.commit({"docs/pay.md": "a\n", "shop/old.py": "x = 1\n"})
    repo.git("checkout", "--quiet", "-b", "work")
    repo.commit({"shop/old.py": None, "shop/new.py": "x = 1\n", "fresh/a.py": "1\n"})
    return repo


def test_three_directions_and_the_exit_code(branch, cli):
    body = "## Key Changes\n- Move `shop/old.py`\n- Add `fresh/b.py`\n- Fix `x/y.py`\n"
    branch.write({"body.md": body.encode("utf-16"), "shop/draft.py": "2\n"})
    done = cli("key-changes", "7", "--body", "body.md", "--root", branch.path, "--json")
    record = done.json
    assert (done.code, done.stdout.count("\n")) == (2, 1)
    assert record["head"] == branch.git("rev-parse", "HEAD")
    assert "number" not in record
    assert record["unmet"] == [
        {
            "path": "fresh/b.py",
            "directory": False,
            "anchored": True,
            "span": "fresh/b.py",
            "bullet": 2,
            "preview": "Add `fresh/b.py`",
        }
    ]
    assert record["unnamed"] == ["fresh/a.py", "shop/draft.py", "shop/new.py"]
    assert [claim["path"] for claim in record["unresolved"]] == ["x/y.py"]
    assert record["head"][:8] in done.stderr
    assert "bullet 2: Add `fresh/b.py`" in done.stderr
    met = cli("key-changes", "--body", "-", stdin=body.replace("b.py", "a.py"), cwd=branch.path)
    assert (met.code, met.stdout) == (0, "")


@pytest.mark.parametrize(
    ("args", "body", "reason"),
    [
        (("--body", "absent.md", "--base", "absent"), "", "unreadable-body"),
        (("--body", "-", "--base", "absent"), "", "bad-base"),
        (("--body", "-", "--base", "--all"), "", "bad-base"),
        (("--body", "-", "--base", "HEAD"), "", "no-changes"),
        (("--body", "-"), "", "no-section"),
        (("--body", "-"), "# Key Changes\n- Prose", "no-claims"),
        (("--bodies",), "", "bad-usage"),
        (("7",), "", "gh-failed"),
    ],
)
def test_refusals(branch, cli, args, body, reason):
    done = cli("key-changes", "--json", *args, stdin=body, cwd=branch.path)
    assert (done.code, done.json["reason"]) == (1, reason)
    assert set(done.json) == {"root", "reason", "message"}
    assert reason in done.stderr


def test_no_base_and_unrelated_history(branch, cli):
    def reason(*args):
        return cli("key-changes", "--json", "--body", "-", *args, cwd=branch.path).json["reason"]

    branch.git("branch", "--move", "main", "elsewhere")
    assert reason() == "no-base"
    branch.git("checkout", "--quiet", "--orphan", "alone")
    branch.commit({}, "Alone")
    assert reason("--base", "work") == "unreadable-changes"


def test_a_pull_request_of_over_a_hundred_files_is_read_whole_or_refused(github, cli, tmp_path):
    files = {f"lib/{n:03}.py": f"{n}\n" for n in range(101)}
    number = github.open_pull(files, "Add", "## Key Changes\n- Add `lib/100.py`")
    checkout = github.clone(tmp_path / "shop")
    done = cli("key-changes", number, "--json", cwd=checkout)
    assert (done.code, done.json["number"], done.json["head"]) == (0, number, github.head(number))
    assert "and 90 more" in done.stderr
    github.server.fault(r"GET \S+/files", Response(404, {"message": "Not Found"}), skip=1)
    assert cli("key-changes", number, "--json", cwd=checkout).json["reason"] == "gh-truncated"
    outside = cli("key-changes", github.pull_url(number), "--json", cwd=tmp_path)
    assert outside.json["reason"] == "unreadable-tree"


def test_a_null_body_and_a_missing_token(github, cli, tmp_path, monkeypatch):
    number = github.open_pull({"lib/a.py": "1\n"}, "Add a", "")
    checkout = github.clone(tmp_path / "shop")
    assert cli("key-changes", number, "--json", cwd=checkout).json["reason"] == "no-section"
    report = cli("check", number, "--only", "claims", "--json", cwd=checkout).json
    assert [finding["rule"] for finding in report["findings"]] == ["description-unparseable"]
    github.make_private()
    for name in github.env():
        if "TOKEN" in name:
            monkeypatch.delenv(name)
    assert cli("key-changes", number, "--json", cwd=checkout).json["reason"] == "gh-missing"
