"""Claims that need a change of their own to be settled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pullproof.claims.extract import parse
from pullproof.claims.types import AboutTarget
from pullproof.model.subject import Description
from pullproof.pipeline import Request, Settings, gather, run


@pytest.fixture
def said(repo):
    """`said(base, head, ...)` commits each in turn, and gives a function from body to report."""

    def commit(base, *heads):
        start = repo.commit(base)
        for head in heads:
            repo.commit(head)

        def check(body, title=""):
            request = Request(root=repo.path, base=start, head="HEAD", title=title, body=body)
            return run(gather(request), Settings(only=("claims",)))

        return check

    return commit


def statuses(report):
    return [claim.status for claim in report.claims]


def found(report):
    return [(f.rule, f.subject, f.blocks) for f in report.findings if f.level != "note"]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("shop/cart.py", "def total(items):\n    cents = sum(items)\n    return {}\n"),
        ("shop/cart.ex", "def total(items) do\n  cents = sum(items)\n  {}\nend\n"),
    ],
)
def test_a_fix_is_met_by_an_edit_inside_the_function_and_not_by_test_data(said, path, source):
    body = "Fix rounding in `total()`."
    check = said({path: source.format("cents")}, {"tests/data/cart.json": "[1]\n"})
    assert found(check(body)) == [("claim-name-unmet", "total", True)]
    [claim] = said({}, {path: source.format("round(cents)")})(body).claims
    assert (claim.status, claim.unchecked[:12]) == ("unverified", "Fix rounding")
    assert "`total" in claim.confirmed[0]


def test_either_path_of_a_rename_may_be_named(said):
    text = "def helper():\n    pass\n"
    check = said({"tests/lokup/t.py": text}, {"tests/lokup/t.py": None, "tests/lookup/t.py": text})
    for body in ("Move `tests/lokup/t.py`.", "Rename `tests/lokup/t.py` to `tests/lookup/t.py`."):
        assert statuses(check(body)) == ["verified"]
    assert statuses(check("Add `helper()`.")) == ["contradicted"]


def test_files_without_ordinary_hunks_meet_their_claims(repo, said):
    base = {"run.sh": "true\n", "docs/menú.md": "a\n", "a.txt": "a\nb"}
    head = {
        "docs/menú.md": b'x = "a\rb"\n',
        "logo.png": b"\x89PNG\0\1",
        "a.txt": "a\nb\nlast_word\n",
    }
    repo.write(base)
    repo.git("add", "--all")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor/lib")
    repo.git("commit", "--message", "Start")
    repo.write(head)
    repo.git("add", *head)
    repo.git("update-index", "--chmod=+x", "run.sh")
    repo.git("update-index", "--cacheinfo", f"160000,{'2' * 40},vendor/lib")
    repo.git("commit", "--message", "Change")
    body = (
        "- Edit `docs/menú.md`\n- Add `logo.png`\n- Bump `vendor/lib`\n"
        "- Update `run.sh`\n- Add `last_word` to `a.txt`"
    )
    request = Request(root=repo.path, base="HEAD~", head="HEAD", body=body)
    report = run(gather(request), Settings(only=("claims",)))
    assert (statuses(report), found(report)) == (["verified"] * 5, [])
    assert report.claims[3].evidence[0].note == "mode changed from 100644 to 100755"
    assert report.claims[4].evidence[0].line == 3


def test_dependencies(said):
    manifest = (
        '{{\n "dependencies": {{\n  "{}": "1.0.0",\n  "tinyq": "{}",\n  "kept": "3.0.0"\n }}\n}}\n'
    )
    check = said(
        {"package.json": manifest.format("oldlib", "2.0.0")},
        {"package.json": manifest.format("newlib", "2.1.0")},
    )
    true = "- Add the `newlib` dependency\n- Remove the oldlib dependency\n- Bump tinyq to 2.1.0"
    assert (statuses(check(true)), found(check(true))) == (["verified"] * 3, [])
    assert found(check("- Bump `tinyq` from 2.0.0 to 2.2.0\n- Drop the `kept` dependency")) == [
        ("claim-dependency-unmet", "tinyq", True),
        ("claim-dependency-unmet", "kept", True),
    ]


def test_a_dependency_that_is_imported_and_not_declared(said):
    check = said({"requirements.txt": "click\n"}, {"a.py": "import tinyq\n"})
    assert found(check("Add `tinyq` as a dependency.")) == [
        ("claim-dependency-unmet", "tinyq", True)
    ]


@pytest.mark.parametrize(
    "body", ["Docs only.", "Comments only.", "This is a formatting-only change."]
)
def test_syntax_trees_tell_a_comment_from_a_change(said, body):
    check = said({"a.py": "x = f(1,2)\n"}, {"a.py": "# why\nx = f(\n    1, 2\n)\n", "b.md": "b\n"})
    assert statuses(check(body)) == ["verified"]
    check = said({}, {"a.py": "# why\nx = f(\n    1, 3\n)\n"})
    assert found(check(body)) == [("claim-kind-unmet", "a.py", True)]


def test_tests_only(said):
    check = said({"a.py": "x = 1\n"}, {"tests/test_a.py": "def test_x():\n    assert f()\n"})
    assert statuses(check("- Tests only\n- Adds a regression test")) == ["verified"] * 2
    assert found(check("Updates the docs.")) == [("claim-kind-unmet", "documentation", True)]
    assert statuses(said({}, {"a.py": "x = 2\n"})("Test-only change.")) == ["contradicted"]


def test_tests_beside_the_code_count(said):
    code, test = "fn a() -> bool { true }\n", "#[test]\nfn works() { assert!(a()); }\n"
    check = said({"src/a.rs": code}, {"src/a.rs": code + test})
    assert statuses(check("Adds tests.")) == ["verified"]


def test_the_template_is_not_the_author(said):
    template = "Update `docs/news.md` with\nyour change.\n\n- [ ] I have added tests\n"
    base = {".github/PULL_REQUEST_TEMPLATE.md": template, "docs/news.md": "\n"}
    check = said(base, {"a.py": "x = 1\n"})
    assert found(check(template)) == []
    assert found(check(template.replace("[ ]", "[x]"))) == [("claim-kind-unmet", "tests", False)]


def test_the_base_names_its_own_sections(said):
    config = '[claims]\nignored-sections = ["Wish list"]\nsummary-sections = ["Release notes"]\n'
    config += 'out-of-scope-sections = ["Parked"]\n'
    check = said({"pullproof.toml": config, "lib/b.py": "\n"}, {"a.py": "x = 1\n"})
    assert found(check("## Wish List\n- Rework `lib/b.py`")) == []
    assert found(check("## Release notes\n- Rework `lib/b.py`")) == [
        ("claim-path-unmet", "lib/b.py", True)
    ]
    assert found(check("## Parked\n- Rework `a.py`")) == [("claim-scope-creep", "a.py", False)]


TAX = {
    "tax.py": "def rate(region):\n    return 1\n",
    "cart.py": "from tax import rate\nrate('EU')\n",
}


@pytest.mark.parametrize(
    "body", ["No breaking changes.", "Fully backward compatible.", "All callers updated."]
)
def test_a_caller_left_behind_refutes_a_promise_of_compatibility(said, body):
    check = said(TAX, {"tax.py": "def rate(region, year):\n    return 1\n"})
    [finding] = [f for f in check(body).findings if f.blocks]
    assert (finding.rule, finding.evidence[0].path) == ("claim-compatibility-unmet", "cart.py")
    check = said(TAX, {"tax.py": "def rate(region, year=0):\n    return 1\n"})
    assert statuses(check(body)) == ["verified"]


def test_a_public_change_with_its_callers_updated_is_still_not_compatible(said):
    check = said(TAX, {"tax.py": "\n", "cart.py": "\n"})
    assert ("claim-compatibility-unmet", "rate", False) in found(check("No breaking changes."))
    noted = {f.rule for f in check("", title="fix: drop `rate`").findings if f.level == "note"}
    assert "title-type-mismatch" in noted
    assert found(check("", title="fix!: drop `rate`")) == []
    assert statuses(check("Remove the unused `rate()`.")) == ["verified"]


def test_what_is_called_unused_must_be(said):
    report = said(TAX, {"tax.py": "\n"})("Remove the unused `rate()`.")
    assert found(report) == [("claim-compatibility-unmet", "rate", True)]


def test_compatibility_is_not_verified_in_a_language_that_we_cannot_read(said):
    check = said({"a.hs": "f x = x\n"}, {"a.hs": "f x y = x\n"})
    assert statuses(check("No breaking changes.")) == ["unverified"]


def test_a_sweep_that_missed_a_file_is_partial(said):
    check = said({"a.py": "old_name = 1\n", "b.py": "old_name = 1\n"}, {"a.py": "new_name = 1\n"})
    assert found(check("Rename `old_name` to `new_name` everywhere.")) == [
        ("claim-partial", "old_name", False)
    ]
    assert found(check("Rename `old_name` to `new_name`.")) == []


def test_stale_claims(said, repo):
    base = {"lib/a.py": "a = 1\n", "lib/b.py": "def keep_warm(): ...\n"}
    check = said(base, {"lib/a.py": "retry_budget = 1\n"}, {"lib/a.py": "a = 1\n", "c.py": "\n"})
    undone = check("Add `retry_budget` to `lib/a.py`.").findings
    assert [f.rule for f in undone] == ["claim-stale"] * 2
    assert all(repo.git("rev-parse", "HEAD~")[:8] in f.message for f in undone)
    for body in ("Add `keep_warm()`.", "Add `lib/b.py`."):
        [finding] = check(body).findings
        assert (finding.rule, "the base has this already" in finding.message) == (
            "claim-stale",
            True,
        )


LARGE = "".join(f"ledger_{n} = {n}\n" for n in range(50))
WORKFLOW = ".github/workflows/ship.yml"


@pytest.mark.parametrize(
    ("base", "head", "message", "mention"),
    [
        ({}, {"lib/books.py": LARGE}, "50 lines", "Also keeps a ledger."),
        ({}, {"lib/books.py": LARGE}, "50 lines", "| File |\n|---|\n| lib/books.py |"),
        ({"lib/a.py": "def fee(): ...\n"}, {"lib/a.py": "\n"}, "public `fee`", "Drop `fee`."),
        ({WORKFLOW: "a: 1\n"}, {WORKFLOW: "a: 2\n"}, "a CI file", "Speed up CI."),
        (
            {WORKFLOW: "\n"},
            {WORKFLOW: "  contents: write\n"},
            "permissions",
            "CI needs write access.",
        ),
        ({}, {"db/migrations/002.sql": "drop table a;\n"}, "a migration", "Has a migration."),
        (
            {"Cargo.toml": "[dependencies]\n"},
            {"Cargo.toml": '[dependencies]\nzap = "1"\n'},
            "`zap`",
            "Uses zap.",
        ),
    ],
)
def test_omissions(said, base, head, message, mention):
    check = said(base, {"note.py": "greeting = 1\n", **head})
    [finding] = check("Add `greeting`.").findings
    is_risky = "migration" in finding.message or "permissions" in finding.message
    assert (finding.rule, finding.warns) == ("undocumented-change", is_risky)
    assert message in finding.message
    assert finding.rule not in {f.rule for f in check(f"Add `greeting`.\n\n{mention}").findings}


def test_small_generated_and_test_changes_need_no_mention(said):
    head = {
        "note.py": "greeting = 1\n",
        "lib/small.py": LARGE.partition("\n")[2],
        "lib/made.py": "# @generated\n" + LARGE,
        "tests/test_big.py": LARGE,
        "uv.lock": LARGE,
    }
    assert found(said({}, head)("Add `greeting`.")) == []


WORDS = "Add Remove new to in and from was no tests only `a/b.py` `x_y()` 1 {a,b} <!-- ```"
PIECES = [*WORDS.split(), *'`|(),:.—*"\t\0\r\n', "\n\n", "- ", "# ", "> ", "[x] ", "\n|-|-|\n"]


@given(
    st.lists(st.sampled_from(PIECES), max_size=40),
    st.sampled_from(["", " "]),
)
def test_any_text_is_read_and_every_mention_is_where_it_is_said_to_be(pieces, gap):
    for statement in parse(Description("", gap.join(pieces), "given")).statements:
        source = statement.sentence.source
        for claim in statement.claims:
            if isinstance(claim, AboutTarget):
                start, end = claim.target.span
                assert claim.target.text in " ".join(source.text[start:end].split())
                assert source.excerpt(start, end).text in source.lines[source.line_of(start) - 1]


def test_a_file_that_the_program_reads_may_be_the_users_own(said):
    base = {"lib/load.py": "NAME = 'shop.yml'\n", "shop.yml": "a: 1\n", "other.yml": "a: 1\n"}
    check = said(base, {"lib/keys.py": "max_age = 1\n"})
    assert found(check("Add a `max_age` key in `shop.yml`.")) == []
    assert found(check("Add a `max_age` key in `other.yml`.")) == [
        ("claim-path-unmet", "other.yml", True)
    ]


def test_a_docstring_is_documentation_and_another_string_is_not(said):
    source = 'def fee():\n    """{}"""\n    return """{}"""\n'
    check = said({"a.py": source.format("Old.", "x")}, {"a.py": source.format("New.", "x")})
    assert statuses(check("Docs only.")) == ["verified"]
    assert statuses(said({}, {"a.py": source.format("New.", "y")})("Docs only.")) == [
        "contradicted"
    ]


def test_a_value_that_stays_or_is_set_to_something_else(said):
    check = said({"a.py": "WAIT = 30\n", "b.py": "TRIES = 3\n"}, {"a.py": "WAIT = 45\n"})
    assert found(check("Raise `TRIES` from 3 to 5.")) == [("claim-value-unmet", "TRIES", True)]
    assert statuses(check("Set `WAIT` to 45. Set `WAIT` to 60.")) == ["verified", "unverified"]


def test_lines_past_the_limit_are_a_gap_and_their_absence_proves_nothing(said, monkeypatch):
    check = said({}, {"rows.csv": "1,2\n" * 50, "a.py": "def late_fee(): ...\n"})
    body = "- Add `rows.csv`\n- Add `late_fee`\n- Add `early_fee`"
    assert statuses(check(body)) == ["verified", "verified", "contradicted"]
    monkeypatch.setattr("pullproof.claims.evidence.facts.MAX_DIFF", 100)
    report = check(body)
    assert statuses(report) == ["verified", "verified", "unverified"]
    assert [(gap.path, gap.reason) for gap in report.gaps] == [("rows.csv", "diff_too_large")]


def test_a_reference_to_another_change_leaves_nothing_to_judge(said):
    check = said({"a.py": ""}, {"a.py": "def day_rate():\n    return 2\n"})
    link = "([org/fees#58](https://example.test/org/fees/pull/58))"
    assert statuses(check(f"Add `day_rate` {link}.")) == ["verified"]
    assert statuses(check("Add `day_rate` (see org/fees).")) == ["unverified"]


def test_a_terse_account_of_a_large_change_is_not_unrelated(said):
    names = [f"{a}{b}{c}x" for a in "bcdfg" for b in "aeiou" for c in "klmnp"]
    source = "".join(f"{name} = 1\n" for name in (*names, "empty", "assignee", "logins"))
    check = said({"a.py": ""}, {"a.py": source})
    for body, is_flagged in (("Empty assignee logins.", False), ("Faster uploads now.", True)):
        report = check(f"{body} See `Other.thing` and `far_away`.", "Tighten the assignee contract")
        assert ("claim-unsupported" in {f.rule for f in report.findings}) == is_flagged


def test_a_release_is_on_target_if_the_diff_has_its_number(said):
    check = said({"Cargo.toml": 'version = "1.1.0"\n'}, {"Cargo.toml": 'version = "1.2.0"\n'})
    for number, is_flagged in ((" v1.2.0", False), ("/1.2.0", False), (" v3.0.0", True)):
        report = check("Ship it.", f"chore: release{number}")
        assert ("title-off-target" in {f.rule for f in report.findings}) == is_flagged


def test_the_words_of_a_test_do_not_show_what_is_added_beside_it(said):
    test = "def test_sync_client():\n    assert fee() == 2\n"
    check = said({"a.py": ""}, {"tests/test_a.py": test})
    assert statuses(check("Add tests for the sync client.")) == ["verified"]
    assert statuses(check("Add a sync client and its tests.")) == ["unverified"]


def test_a_repeated_promise_is_faulted_where_it_first_stands(said):
    report = said({"a.py": "A = 1\n"}, {"a.py": "A = 2\n"})("Tidy up.\n\nDocs only.\n\nDocs only.")
    assert statuses(report)[1:] == ["contradicted", "contradicted"]
    assert [(f.line, f.excerpt.text) for f in report.findings if f.blocks] == [(3, "Docs only.")]
