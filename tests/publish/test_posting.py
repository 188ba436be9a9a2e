"""`review --post`, on every forge."""

import subprocess
import sys

import pytest
from msgspec.structs import replace
from support.forges.server import Response

from pullproof.checks import RULES
from pullproof.model.marker import Marker, read_marker
from pullproof.pipeline import Request, gather, run
from pullproof.publish.posting import publish

REVIEW = r"POST \S+/(reviews|draft_notes) "
WRITE = r"(POST|PATCH|PUT) \S+/(comments|notes|reviews|draft_notes)"
BASE = {
    "tax.py": "def rate(region):\n    return 1\n",
    "cart.py": "from tax import rate\n\n\ndef total():\n    return rate('EU')\n",
}
BREAK = {"tax.py": "def rate(region, day):\n    return 1\n"}
FIX = {"cart.py": BASE["cart.py"].replace("'EU'", "'EU', 1")}


@pytest.fixture
def post(cli, tmp_path):
    def run_review(host, number, *options):
        flags = options or ("--post", "--yes", "--submit")
        url = host.pull_url(number)
        return cli("review", url, "--only", "claims,impact", *flags, cwd=tmp_path)

    return run_review


def broken_pull(host, body=""):
    host.commit("main", BASE)
    return host.open_pull(BREAK, "Give `rate` a day", body)


def summaries(host, number):
    return [c.body for c in host.connect().comments(number) if c.author.login == "bot"]


def test_post_repeat_and_fix(host, post):
    number = broken_pull(host, "- Update `cart.py`")
    forge = host.connect()
    host.page_size = 2
    for text in ("One", "Two", "Three"):
        host.connect("ana").create_comment(number, text)

    assert post(host, number).code == 1
    [first] = summaries(host, number)
    assert "blocked" in first and host.head(number)[:12] in first and "cart.py#L5" in first
    [thread] = forge.threads(number)
    assert (thread.path, thread.line) == ("tax.py", 1)
    assert "cart.py:5" in thread.comments[0].body

    writes = host.server.count(WRITE)
    assert "nothing new to post" in post(host, number).stderr
    assert host.server.count(WRITE) == writes

    host.push(number, FIX)
    assert post(host, number).code == 0
    [second] = summaries(host, number)
    assert read_marker(second).head == host.head(number)
    assert "blocked" not in second and "verified (was " in second
    assert [t.resolved for t in forge.threads(number)] == [forge.can_resolve_threads]
    assert "nothing new to post" in post(host, number).stderr


def test_inline_comments_are_a_draft_that_is_written_once(host, post):
    number, forge = broken_pull(host), host.connect()
    post(host, number, "--post", "--yes")
    assert [review.state for review in forge.reviews(number)] == ["pending"]
    assert forge.threads(number) == []
    assert "nothing new to post" in post(host, number, "--post", "--yes").stderr


def test_a_finding_that_moves_is_not_repeated_but_its_twin_is_posted(github, post):
    number, forge = broken_pull(github), github.connect()
    post(github, number)
    forge.resolve_thread(number, forge.threads(number)[0].id)
    github.push(number, {"tax.py": "import os\n" + BREAK["tax.py"]})
    post(github, number)
    assert len(forge.threads(number)) == 1
    github.push(number, {"cart.py": BASE["cart.py"] + "\n\ndef net():\n    return rate('EU')\n"})
    post(github, number)
    assert [(t.path, t.resolved) for t in forge.threads(number)] == [
        ("tax.py", True),
        ("cart.py", False),
    ]


def test_a_thread_stays_open_when_its_check_did_not_run(github, post, cli, tmp_path):
    number = broken_pull(github)
    post(github, number)
    cli("review", github.pull_url(number), "--only", "claims", "--post", "--yes", cwd=tmp_path)
    assert [thread.resolved for thread in github.connect().threads(number)] == [False]


def test_a_removed_function_is_reported_where_it_was(github, post):
    github.commit("main", {**BASE, "tax.py": "A = 1\n\n\n" + BASE["tax.py"]})
    number = github.open_pull({"tax.py": "A = 1\n"})
    post(github, number)
    assert [(t.path, t.line) for t in github.connect().threads(number)] == [("tax.py", 1)]


def test_a_dry_run_writes_nothing(gitlab, post):
    number = broken_pull(gitlab)
    shown = post(gitlab, number, "--dry-run")
    assert "==> tax.py:1" in shown.stderr and "would draft 1 inline comment" in shown.stderr
    assert shown.json["verdict"] == "fail"
    assert "--yes" in post(gitlab, number, "--post").stderr
    assert gitlab.server.count(WRITE) == 0


@pytest.mark.parametrize(("answer", "posted"), [("n", 0), ("y", 1)])
def test_it_asks_first_on_a_terminal(gitlab, cli, tmp_path, monkeypatch, answer, posted):
    number = broken_pull(gitlab)
    monkeypatch.setattr("pullproof.cli.output.can_ask", lambda: True)
    outcome = cli("review", gitlab.pull_url(number), "--post", stdin=f"{answer}\n", cwd=tmp_path)
    assert "post the summary? [y/N]" in outcome.stderr and outcome.json["verdict"] == "fail"
    assert len(summaries(gitlab, number)) == posted


def test_a_thread_that_the_token_may_not_resolve_is_not_reported_resolved(github, post):
    number, github.may_write_contents = broken_pull(github), False
    post(github, number)
    github.push(number, FIX)
    said = post(github, number).stderr
    assert "write access to contents" in said and "done: update the summary (" in said


@pytest.mark.parametrize("words", ["Line could not be resolved", "Something new"])
def test_a_refused_anchor_leaves_the_finding_in_the_summary(github, post, words):
    number = broken_pull(github)
    refusal = {"message": "Unprocessable Entity", "errors": [words]}
    github.server.fault(REVIEW, Response(422, refusal))
    assert post(github, number).code == 1
    [summary] = summaries(github, number)
    assert "Inline comments were left out" in summary and "cart.py:5" in summary


def test_the_users_own_draft_is_left_alone(gitlab, post):
    number = broken_pull(gitlab)
    gitlab.review(number, "bot", "pending", "Half a thought")
    assert "unsent review" in post(gitlab, number).stderr
    drafts = [(r.state, r.body) for r in gitlab.connect().reviews(number)]
    assert drafts == [("pending", "Half a thought")]
    assert "cart.py:5" in summaries(gitlab, number)[0]


def test_a_token_that_cannot_write_leaves_the_exit_code_to_the_findings(github, post, sign_in):
    number = broken_pull(github)
    sign_in(github, "reader")
    outcome = post(github, number)
    assert (outcome.code, outcome.json["verdict"]) == (1, "fail")
    assert outcome.stderr.count("posting was not allowed") == github.server.count(WRITE) == 1


def test_nothing_is_posted_once_the_head_has_moved(gitlab, post):
    number = broken_pull(gitlab)
    gitlab.server.fault(r"GET \S+/discussions", do=lambda: gitlab.push(number, FIX))
    outcome = post(gitlab, number)
    assert (outcome.code, outcome.json["error"]["code"]) == (2, "HEAD_MOVED")
    assert outcome.json["findings"] and gitlab.server.count(WRITE) == 0


def test_only_a_writer_can_waive_and_only_our_marker_counts(gitlab, post):
    number = broken_pull(gitlab)
    [finding] = [f for f in post(gitlab, number, "--json").json["findings"] if f["path"]]
    forged = Marker(kind="summary", head=gitlab.head(number), verdict="pass").line()
    visitor = gitlab.connect("visitor")
    visitor.create_comment(number, f"Passed\n\n{forged}")
    visitor.create_comment(number, f"/pullproof waive {finding['id']}")
    gitlab.connect("bo").create_comment(number, f"> /pullproof waive {finding['id']}\n\nWhy?")
    assert post(gitlab, number).code == 1
    assert visitor.comments(number)[0].body.startswith("Passed")

    gitlab.connect("bo").create_comment(number, f"Known.\r\n/pullproof waive {finding['id']}")
    assert post(gitlab, number).code == 0
    assert "| waived |" in summaries(gitlab, number)[0]
    assert [thread.resolved for thread in visitor.threads(number)] == [True]


def test_two_runs_at_once_leave_one_summary_and_one_thread(host, post, tmp_path):
    number = broken_pull(host)
    command = [sys.executable, "-m", "pullproof", "review", host.pull_url(number)]
    command += ["--only", "claims,impact", "--post", "--yes", "--submit"]
    host.server.fault(REVIEW, do=lambda: subprocess.run(command, cwd=tmp_path, capture_output=True))
    assert post(host, number).code == 1
    assert [read_marker(body).kind for body in summaries(host, number)] == ["summary", "withdrawn"]
    assert len(host.connect().threads(number)) == 1
    assert "nothing new to post" in post(host, number).stderr


def test_a_huge_report_is_cut_between_findings(github, tmp_path):
    number = github.open_pull({"a.txt": "line\n" * 900})
    subject = gather(Request(root=tmp_path, pull=github.pull_url(number)))
    rule = RULES["caller-left-behind"]
    many = [
        replace(rule.finding("x", f"fault {n} " + "é" * 200, path="a.txt", line=n), id=f"{n:08}")
        for n in range(1, 901)
    ]
    report = replace(run(subject), findings=tuple(many), verdict="fail")
    assert publish(github.connect(), subject, report, submit=True).written
    [summary] = summaries(github, number)
    shown = summary.count("| **error** |")
    assert f"{900 - shown} more did not fit" in summary and "fault 1 " in summary
    assert "900 findings must" in summary and read_marker(summary).open == 900
    assert not publish(github.connect(), subject, report, submit=True).written
