"""Evidence that was made elsewhere: by `prove`, by a CI job, or on the forge."""

import os

import pytest
from support.proving import claim, found, propose, status

from pullproof.model.evidence import TestEvidence
from pullproof.model.pull import Run

pytestmark = pytest.mark.usefixtures("only_tests")

BASE = {"src/shop/fees.py": "def fee(late):\n    return 1\n", "build.sh": "exit 0\n"}
HEAD = {"src/shop/fees.py": "def fee(late):\n    if late:\n        return 2\n    return 1\n"}
JUNIT = '<testsuite><testcase classname="a" name="test_é">{}</testcase></testsuite>'
LCOV = "TN:\nSF:{}\nDA:1,1\nDA:2,1\nDA:3,0\nDA:4,0\nend_of_record\n"
COBERTURA = """<?xml version="1.0"?><!DOCTYPE coverage SYSTEM "coverage-04.dtd">
<coverage><sources><source>/ci/src</source></sources><packages><package><classes>
<class filename="shop/fees.py"><lines><line number="2" hits="1"/><line number="3" hits="0"/></lines>
</class></classes></package></packages></coverage>"""
JACOCO = """<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd"><report name="a">
<package name="shop"><sourcefile name="fees.py"><line nr="2" mi="0" ci="2"/><line nr="3" mi="2" ci="0"/>
</sourcefile></package></report>"""
PROFILE = (
    "mode: set\nexample.test/m/shop/fees.py:1.9,2.5 1 1\nexample.test/m/shop/fees.py:2.5,3.9 1 0\n"
)


@pytest.fixture
def given(repo, cli, tmp_path):
    propose(repo, BASE, HEAD, "Charge more\n\nAll tests pass.")

    def check(content, *options):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli("check", "--json", "--evidence", tmp_path / "file", *options, cwd=repo.path)

    return check


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_junit_report_settles_that_the_tests_pass(given, encoding):
    assert claim(given(f"\r\n{JUNIT.format('')}".encode(encoding)).json, "All") == "verified"
    failing = JUNIT.format('<failure message="1 != 2"/>').encode(encoding)
    assert found(given(failing).json) == {"test-fails": "error"}
    assert found(given(failing, "--title", "Charge more").json) == {"test-fails": "warning"}


def test_a_report_in_which_nothing_ran_is_a_gap(given):
    assert status(given(JUNIT.format("<skipped/>")).json) == "incomplete"


@pytest.mark.parametrize(
    "report",
    [COBERTURA, JACOCO, PROFILE, *map(LCOV.format, ("/ci/src/shop/fees.py", "shop\\fees.py"))],
)
def test_coverage_gives_the_added_lines_that_no_test_ran(given, report):
    (note,) = (f for f in given(report).json["findings"] if f["rule"] == "lines-not-run")
    assert (note["path"], note["line"]) == ("src/shop/fees.py", 3)
    assert "1 added line" in note["message"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("all good", "no format"),
        (JUNIT[:40], "cut short"),
        (LCOV[:30], "cut short"),
        ("SF:a\nDA:x\nend_of_record", "DA:LINE,HITS"),
        ("<coverage/>", "covers no line"),
        ("mode: set\nfees.go", "STATEMENTS COUNT"),
        ('{"runs": 3}', "SARIF"),
        ("<html/>", "<html>"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><testsuite>&b;</testsuite>', "entities"),
        ('{"schema": "pullproof.evidence/1", "base": "', "cut short"),
        ('{"schema": "pullproof.evidence/2"}', "its schema"),
    ],
)
def test_a_file_that_cannot_be_used_is_an_error(given, content, cause):
    done = given(content)
    assert done.code == 2
    assert cause in done.json["error"]["message"]


def test_a_huge_file_is_refused(given, repo, cli, tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(65 << 20)
    assert "64 MiB" in cli("check", "--evidence", tmp_path / "huge", cwd=repo.path).stderr


def test_a_report_that_is_stale_or_committed_counts_for_nothing(given, repo):
    file = repo.path / "src/shop/fees.py"
    os.utime(file, (4e9, 4e9))
    assert "was edited after" in given(JUNIT.format("")).json["truncations"][0]["message"]
    os.utime(file, (1, 1))
    repo.commit({"junit.xml": JUNIT.format("")}, "Report\n\nAll tests pass.")
    report = given(JUNIT.format("")).json
    assert "the change itself holds it" in report["truncations"][0]["message"]
    assert claim(report, "All") == "unverified"


def test_a_proof_is_bound_to_its_trees_and_not_to_a_commit(repo, cli, tmp_path, monkeypatch):
    repo.commit(BASE)
    repo.git("checkout", "--quiet", "-b", "work")
    repo.write({"build.sh": "exit 1\n"})
    assert cli("prove", "--run=sh build.sh", "--write-evidence=out.json", cwd=repo.path).code == 1
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another machine"))

    def report(command, *options):
        return cli(
            command, "--json", "--base=main", "--evidence=out.json", *options, cwd=repo.path
        ).json

    assert found(report("check")) == {"test-fails": "error"}
    repo.git("commit", "--quiet", "--all", "--message", "Build")
    assert found(report("review", "--head=HEAD")) == {"test-fails": "error"}
    (repo.path / "build.sh").chmod(0o755)
    assert found(stale := report("check")) == {}
    assert "another tree" in stale["truncations"][0]["message"]


def test_the_stop_hook_picks_up_a_proof(repo, cli):
    propose(repo, BASE, {"build.sh": "exit 1\n"})
    cli("prove", "--run=sh build.sh", cwd=repo.path)
    done = cli("hook", "stop", stdin='{"hook_event_name": "Stop"}', cwd=repo.path)
    assert "passed on the base, and now fails" in done.stdout


@pytest.mark.parametrize(
    ("job", "is_a_build"),
    [("test (ubuntu-latest)", True), ("lint (ubuntu-latest)", False), ("Build docs", False)],
)
def test_only_a_job_that_builds_shows_that_it_compiles(job, is_a_build):
    evidence = TestEvidence(ci_runs=lambda: [Run(name=job, state="passed")])
    assert bool(evidence.green_build("a.go")) == is_a_build


@pytest.mark.parametrize(
    ("cases", "expected"),
    [
        (
            '<testcase classname="a" name="b"><skipped type="todo"/><failure/></testcase>',
            "verified",
        ),
        ('<testcase classname="a b" name="a b"/>', "verified"),
        ("<testcase/>", "unverified"),
        ('<testsuite name="fees" errors="1"><error message="no"/></testsuite>', "contradicted"),
        ('<testsuite name="fees" errors="1"/>', "contradicted"),
        ('<testcase classname="a b" name="a b"><failure/></testcase>', "contradicted"),
    ],
)
def test_each_dialect_of_junit_is_understood(given, cases, expected):
    report = given(
        f'<testsuites><testsuite><testcase name="c"/>{cases}</testsuite></testsuites>'
    ).json
    assert claim(report, "All") == expected


def test_a_test_that_ctest_did_not_run_has_not_passed(given):
    assert "no test that ran" in str(
        given('<testsuite><testcase name="a" status="notrun"/></testsuite>').json
    )


def test_a_report_that_lacks_a_file_of_tests_does_not_show_that_all_pass(given, repo):
    repo.git("checkout", "--quiet", "main")
    repo.commit({"tests/test_fees.py": "from shop import fees\ndef test_fee(): ...\n"})
    repo.git("rebase", "--quiet", "main", "work")
    assert claim(given(JUNIT.format("")).json, "All") == "unverified"
    whole = '<testsuite><testcase classname="tests.test_fees" name="test_fee"/></testsuite>'
    assert claim(given(whole).json, "All") == "verified"


def test_the_forge_s_checks_settle_that_ci_is_green(host, cli, tmp_path):
    host.commit("main", BASE)
    number = host.open_pull(HEAD, "Charge more", "CI is green.")

    def after(state):
        if state:
            host.connect().set_status(host.head(number), "unit", state, "")
        report = cli("check", host.pull_url(number), "--json", "--only=claims,tests", cwd=tmp_path)
        return claim(report.json, "CI is"), found(report.json)

    assert after(None) == after("pending") == ("unverified", {})
    assert after("failed") == ("contradicted", {"ci-not-green": "warning"})
    assert after("passed") == ("verified", {})
