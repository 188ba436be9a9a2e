"""The agent and its gate, run as an operator runs them."""

import hmac
import json
import signal

import httpx
import pytest
from support.agents import Desk
from support.forges.gitea import wait_for
from support.forges.server import Response

SECRET = {"PULLPROOF_WEBHOOK_SECRET": "only-for-tests"}
TAX = "def rate(region):\n    return 1\n"
WIDER = TAX.replace("region", "region, year")
CART = "import tax\nprint(tax.rate(1))\n"


@pytest.fixture
def desk(github, tmp_path):
    return Desk(github, tmp_path)


def test_rounds_edits_and_carrying_forward_on_every_forge(host, tmp_path):
    desk = Desk(host, tmp_path)
    number = desk.open({"a.txt": "one\n"})
    for _ in range(2):
        assert desk.once(*desk.command).code == 0
    assert (desk.said(number), desk.gate(number)) == (
        [("round", "changes")],
        ("failed", "changes asked by @bot"),
    )
    first_head = host.head(number)

    host.commit("main", {"other.txt": "new\n"})
    host.push(number, {"other.txt": "new\n"}, merge="main")
    desk.once(*desk.command)
    assert desk.records(number)[-1].text.startswith("Carried forward:")
    assert (len(desk.asked()), desk.gate(number)[0]) == (1, "failed")

    host.edit(number, body="The file is named here.")
    desk.once(*desk.command)
    again = desk.asked()[-1]
    assert (again["round"], again["head"]["commit"]) == (2, host.head(number))
    assert [(e["verdict"], e["commit"]) for e in again["earlier"]] == [("changes", first_head)]
    assert desk.gate(number) == ("passed", "approved by @bot")

    host.edit(number, body="Said again.")
    desk.once(*desk.command)
    assert len(desk.asked()) == 2
    assert desk.said(number) == [("round", "changes"), ("carry", "changes"), ("round", "approve")]
    assert {review.state for review in desk.forge.reviews(number)} == {"commented"}


def test_a_merge_is_refused_and_then_allowed_on_a_real_server(gitea, tmp_path):
    gitea.commit("main", {"tax.py": TAX, "cart.py": CART})
    gitea.protect(checks=["pullproof/gate"])
    desk = Desk(gitea, tmp_path)
    flags = ("--listen", "0", "--interval", "1h", "--rounds", "2")
    with desk.service(*flags, environment=SECRET) as (process, events):
        url = wait_for(lambda: events("listening"), "the listener")[0]["url"]
        wait_for(lambda: events("swept"), "the first sweep")
        gitea.add_webhook(url, *SECRET.values(), ["pull_request", "pull_request_review"])

        def settled(number, state, words):
            wait_for(lambda: desk.gate(number)[0] == state and words in desk.gate(number)[1], words)

        fixed, stuck = desk.open({"tax.py": WIDER}), desk.open({"tax.py": "\n"})
        settled(fixed, "failed", "changes asked by @bot")
        assert gitea.try_merge(fixed).status_code == 405
        gitea.push(fixed, {"cart.py": CART.replace("(1)", "(1, 2)")})
        settled(fixed, "passed", "approved by @bot")
        assert "Met since the last round: `rate in cart.py`" in desk.records(fixed)[-1].text

        for attempt, words in (
            (1, "changes asked"),
            (2, "used its rounds"),
            (3, "used its rounds"),
        ):
            settled(stuck, "failed", "")
            gitea.push(stuck, {"tax.py": f"# attempt {attempt}\n"})
            settled(stuck, "failed", words)
        assert desk.said(stuck) == [("round", "changes"), ("round", "changes"), ("stop", None)]
        assert len(desk.forge.threads(stuck)) == 1
        gitea.review(stuck, "bo", "approved", "Fine by me.")
        settled(stuck, "passed", "approved by @bo")

        assert gitea.try_merge(fixed).is_success
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
        assert events("stopped")


def test_a_head_that_moves_while_it_is_read_is_read_again(gitea, tmp_path):
    desk = Desk(gitea, tmp_path)
    number = desk.open({"a.txt": "one\n"})
    gitea.server.fault(
        rf"GET \S+/pulls/{number} ", do=lambda: gitea.push(number, {"a.txt": "named\n"})
    )
    desk.once(*desk.command, "--formal")
    assert [question["round"] for question in desk.asked()] == [1, 1]
    [review] = desk.forge.reviews(number)
    assert (review.state, review.commit) == ("approved", gitea.head(number))


def test_only_asked_for_pull_requests_of_allowed_authors_are_reviewed(desk):
    unasked, draft = (desk.host.open_pull({"a.txt": "x\n"}, draft=d) for d in (False, True))
    stranger = desk.open({"a.txt": "x\n"}, author="visitor")
    assert '"event":"refused"' in desk.once(*desk.command).stderr
    assert (desk.asked(), desk.gate(unasked)[0], desk.gate(stranger)[0]) == ([], None, "pending")
    desk.once(*desk.command, "--all")
    assert [len(desk.records(number)) for number in (unasked, draft, stranger)] == [1, 0, 0]


def test_a_command_gets_no_token_and_its_words_stay_text(desk):
    number = desk.open({"a.txt": "one\n"})
    desk.once(*desk.command, str(number))
    [question], [record] = desk.asked(), desk.records(number)
    assert desk.host.token("bot") not in json.dumps(question)
    assert (question["folder"], question["report"]["schema"]) == ([], "pullproof.report/1")
    assert "@ana" not in record.text and "\n/approve" not in record.text
    assert "`b.txt:9`: Far." in record.text
    assert [(thread.path, thread.line) for thread in desk.forge.threads(number)] == [("a.txt", 1)]


@pytest.mark.parametrize(
    ("body", "cause"), [("crash", "out of credit"), ("hang", "in time"), ("flood", "8 MiB")]
)
def test_a_failed_review_is_logged_and_approves_nothing(desk, body, cause):
    number = desk.open({"a.txt": "named\n"}, body)
    failed = desk.once(*desk.command, "--command-timeout", "0.5s" if body == "hang" else "60s")
    assert (failed.code, cause in failed.stderr) == (2, True)
    assert (desk.records(number), desk.gate(number)[0]) == ([], "pending")
    desk.host.edit(number, body="")
    assert (desk.once(*desk.command).code, desk.gate(number)[0]) == (0, "passed")


def test_a_new_base_may_bring_a_caller_that_the_change_breaks(desk):
    desk.host.commit("main", {"tax.py": TAX})
    number = desk.open({"tax.py": WIDER}, "The file is named here.")
    desk.once(*desk.command)
    desk.host.commit("main", {"cart.py": CART})
    desk.host.push(number, {"cart.py": CART}, merge="main")
    desk.once(*desk.command)
    assert (desk.said(number), len(desk.asked())) == (
        [("round", "approve"), ("carry", "changes")],
        1,
    )
    assert "cart.py" in desk.records(number)[-1].text


def test_an_approved_description_that_becomes_false_is_pointed_out(desk):
    desk.host.commit("main", {"src/cart.txt": "one\n"})
    number = desk.open({"a.txt": "named\n"})
    for body, state in (
        ("", "passed"),
        ("- Update `src/cart.txt`", "failed"),
        ("Mended.", "passed"),
    ):
        desk.host.edit(number, body=body)
        desk.once(*desk.command)
        assert desk.gate(number)[0] == state
    assert desk.said(number) == [
        ("round", "approve"),
        ("recheck", "changes"),
        ("recheck", "approve"),
    ]
    assert len(desk.asked()) == 1


def test_an_incomplete_review_never_approves_but_red_checks_withhold_nothing(desk):
    unread, red = desk.open({"a.lua": "x = 1\n"}), desk.open({"a.txt": "x\n"})
    desk.forge.set_status(desk.host.head(red), "tests", "failed", "2 failed")
    desk.once("--formal")
    assert [review.state for n in (unread, red) for review in desk.forge.reviews(n)] == [
        "commented",
        "approved",
    ]
    assert desk.gate(unread)[0] == "failed"


def test_a_forge_that_is_slow_to_list_a_review_causes_no_second_one(desk):
    number = desk.open({"a.txt": "one\n"})
    desk.host.server.fault(r"POST \S+/statuses/.*changes asked", Response(403, b"{}"))
    desk.once(*desk.command)
    desk.host.server.fault(r"GET \S+/reviews", Response(200, b"[]"), times=9)
    desk.once(*desk.command, "--all")
    assert len(desk.asked()) == 1
    assert len(desk.host.pulls[number].reviews) == 1


def test_only_another_collaborators_later_approval_of_this_head_passes_the_gate(desk, cli, sign_in):
    host, number = desk.host, desk.open({"a.txt": "one\n"})

    def gate(*flags):
        sign_in(host, "acme")
        outcome = cli("gate", host.pull_url(number), "--reviewer-login", "bot", "--json", *flags)
        sign_in(host)
        assert outcome.code == (outcome.json["state"] != "passed")
        return outcome.json["state"]

    host.review(number, "bo", "approved", "Too early.")
    assert gate() == "pending"
    desk.once(*desk.command)
    forged = desk.records(number)[0].marker.line().replace("changes", "approve")
    host.review(number, "ana", "commented", f"Mine.\n\n{forged}")
    host.review(number, "visitor", "approved", "Passing by.")
    assert gate() == "failed"
    host.review(number, "bo", "approved", "The reviewer is wrong.")
    assert gate("--post") == desk.gate(number)[0] == "passed"
    host.push(number, {"a.txt": "two\n"})
    assert gate() == "pending"


def test_an_agent_that_is_down_holds_nothing_past_the_timeout(gitea, tmp_path, cli):
    desk = Desk(gitea, tmp_path)
    number = desk.open({"a.txt": "one\n"})
    arguments = ("gate", gitea.pull_url(number), "--post", "--gate-timeout", "1s")
    waited = cli(*arguments, "--wait")
    assert (waited.code, waited.stdout.startswith("failed: no review by @bot in time")) == (1, True)
    gitea.review(number, "bo", "approved", "In its place.")
    assert [cli(*arguments).code, cli(*arguments).code, desk.gate(number)[0]] == [0, 0, "passed"]


def test_the_webhook_server_takes_only_signed_events_and_gates_a_merge_group(desk):
    number = desk.open({"a.txt": "one\n"})
    queued = desk.host.commit("queue", {"a.txt": "one\n"})
    group = {"head_sha": queued, "head_ref": f"refs/heads/gh-readonly-queue/main/pr-{number}-abc"}
    event = json.dumps(
        {"repository": {"full_name": desk.host.repository}, "merge_group": group}
    ).encode()
    signed = {
        "X-Hub-Signature-256": "sha256=" + hmac.digest(b"only-for-tests", event, "sha256").hex()
    }
    with (
        desk.service("--listen", "0", "--interval", "1h", environment=SECRET) as (_, events),
        httpx.Client(trust_env=False) as client,
    ):
        url = wait_for(lambda: events("listening"), "the listener")[0]["url"]
        assert url.startswith("http://127.0.0.1:")
        assert client.get(url.replace("webhook", "healthz")).text == "ok"
        assert client.post(url, content=event).status_code == 401
        assert client.post(url, content=b"x" * ((5 << 20) + 1), headers=signed).status_code == 413
        assert client.post(url, content=event, headers=signed).status_code == 202
        runs = wait_for(lambda: desk.forge.runs(queued), "the group's status")
        assert [(run.name, run.state) for run in runs] == [("pullproof/gate", "passed")]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--listen", "0"], "PULLPROOF_WEBHOOK_SECRET"),
        (["--once", "--reviewer", "review"], "--model"),
        (["--once", "--command", "no-such-program"], "was not found"),
        (["--gate-timeout", "30"], "give it a unit"),
        (["7"], "--once"),
    ],
)
def test_bad_options_are_refused(desk, cli, flags, words):
    outcome = cli(*desk.arguments, *flags, cwd=desk.folder)
    assert (outcome.code, words in outcome.stderr) == (2, True)


def test_the_first_review_names_a_duplicate_and_still_approves(desk):
    rival = desk.host.open_pull({"a.txt": "named here\n"}, "Tidy a shop")
    desk.host.open_pull({"b.txt": "other\n"}, "Tidy a shop")
    number = desk.open({"a.txt": "named here\n"})
    desk.once(*desk.command)
    desk.host.push(number, {"a.txt": "named here\nnamed\n"})
    desk.once(*desk.command)
    first, second = desk.records(number)
    assert f"This may duplicate #{rival}: much the same edit." in first.text
    assert "duplicate" not in second.text
    assert desk.said(number) == [("round", "approve")] * 2
