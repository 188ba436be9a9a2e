"""A pull request as the input of a check: from its name to its commits."""

import json
import os
import subprocess

import pytest
from support.forges.host import git
from support.forges.server import Response

import pullproof
from pullproof.model.errors import Error
from pullproof.pipeline import Request, gather

FETCH = r"GET \S+/info/refs"


def gathered(root, pull):
    return gather(Request(root=root, pull=str(pull)))


def refs(checkout):
    listed = git(checkout, "for-each-ref").stdout.decode().splitlines()
    return [line for line in listed if "refs/pullproof/" not in line]


def test_a_fork_is_checked_by_number_and_the_checkout_is_left_alone(host, tmp_path):
    checkout = host.clone(tmp_path / "shop")
    fork_point = host.tips["main"]
    number = host.open_pull({"a.py": "1\n"}, "Add a", "Adds `a.py`.", author="visitor", fork=True)
    host.commit("main", {"later.py": "2\n"})
    before = refs(checkout)
    subject = gathered(checkout, number)
    assert subject.change.paths == {"a.py"}
    assert (subject.base_commit, subject.head_commit) == (fork_point, host.head(number))
    assert (subject.description.title, subject.description.body) == ("Add a", "Adds `a.py`.")
    assert subject.pull.url == host.pull_url(number)
    assert refs(checkout) == before
    assert not git(checkout, "status", "--porcelain").stdout
    assert not (checkout / ".git" / "FETCH_HEAD").exists()


def test_a_private_repository_is_checked_outside_a_checkout_and_the_token_stays_hidden(
    host, tmp_path, cli, monkeypatch
):
    number = host.open_pull({"a.py": "1\n"})
    host.make_private()
    commands, start = [], subprocess.Popen.__init__

    def watch(self, arguments, **options):
        commands.append(arguments)
        start(self, arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", watch)
    outcome = cli("check", f"{host.pull_url(number)}/files?w=1#top", "--json", cwd=tmp_path)
    assert outcome.json["subject"]["head"] == host.head(number)
    assert any("fetch" in command for command in commands)
    [config] = (tmp_path.parent / f"{tmp_path.name}.cache").glob("pullproof/repositories/*/config")
    targets = [request.target for request in host.server.requests]
    seen = f"{commands} {targets} {outcome} {config.read_text()}"
    assert host.token("bot") not in seen
    assert host.connect().git_authorization() not in seen


def test_the_python_api_and_the_command_agree(github, tmp_path, cli):
    body = "## Summary\n- Update `README.md` with the new prices\n"
    number = github.open_pull({"a.txt": "1\n"}, "Reprice", body)
    checkout = github.clone(tmp_path / "shop")
    git(checkout, "switch", "-c", "topic-1")
    report = pullproof.check(checkout, pull=number)
    assert (report.verdict, report.subject.pull.number) == ("fail", number)
    printed = cli("check", "--pr", "--json", cwd=checkout).json
    assert [finding["id"] for finding in printed["findings"]] == [f.id for f in report.findings]
    github.edit(number, body="## Summary\n- Add `a.txt`\n")
    assert cli("check", f"#{number}", cwd=checkout).code == 0


def test_a_merged_pull_request_still_shows_its_change(host, tmp_path):
    number = host.open_pull({"a.py": "1\n"})
    host.commit("main", {"b.py": "1\n"})
    host.merge(number)
    assert gathered(tmp_path, host.pull_url(number)).change.paths == {"a.py"}


def test_a_closed_merge_request_is_read_after_its_ref_is_gone(gitlab, tmp_path):
    number = gitlab.open_pull({"a.py": "1\n"})
    gitlab.edit(number, state="closed")
    git(gitlab.bare, "update-ref", "-d", gitlab.ref_template.format(number))
    assert gathered(tmp_path, gitlab.pull_url(number)).change.paths == {"a.py"}


def test_a_push_between_the_read_and_the_fetch_is_followed(github, tmp_path):
    number = github.open_pull({"a.py": "1\n"}, body="One file.")

    def push():
        github.push(number, {"b.py": "2\n"})
        github.edit(number, body="Two files.")

    github.server.fault(FETCH, do=push)
    subject = gathered(tmp_path, f"{github.repository}#{number}")
    assert (subject.change.paths, subject.description.body) == ({"a.py", "b.py"}, "Two files.")


def test_a_shallow_checkout_is_deepened_to_the_true_fork(github, tmp_path):
    fork_point = github.commit("main", {"old.py": "0\n"})
    number = github.open_pull({"a.py": "1\n"})
    for step in range(55):
        github.commit("main", {"log.txt": f"{step}\n"})
    subject = gathered(github.clone(tmp_path / "shop", "--depth=1"), number)
    assert (subject.base_commit, subject.change.paths) == (fork_point, {"a.py"})


def test_the_pull_request_of_this_branch_is_found_through_a_fork(github, tmp_path):
    github.open_pull({"a.py": "1\n"})
    number = github.open_pull({"b.py": "1\n"}, author="visitor", fork=True)
    checkout = github.clone(tmp_path / "shop")
    with pytest.raises(Error, match="branch main has no open pull request in acme/shop"):
        gathered(checkout, "")
    git(checkout, "remote", "rename", "origin", "upstream")
    git(checkout, "remote", "add", "origin", f"{github.url}/visitor/shop.git")
    git(checkout, "switch", "-c", "topic-2", "--track", "upstream/main")
    assert gathered(checkout, "").pull.number == number


def test_the_header_that_a_ci_checkout_left_is_not_sent_beside_ours(github, tmp_path):
    number = github.open_pull({"a.py": "1\n"})
    checkout = github.clone(tmp_path / "shop")
    git(checkout, "config", f"http.{github.url}/.extraheader", "AUTHORIZATION: basic eDp5")
    assert gathered(checkout, number).change.paths == {"a.py"}


@pytest.fixture
def action(github, tmp_path, monkeypatch):
    """A job of a pull request whose body was edited after the event."""
    number = github.open_pull({"a.py": "1\n"}, body="As it was.")
    event = tmp_path / "event.json"
    event.write_text(json.dumps({"pull_request": github._pull(github.pulls[number])}))
    github.edit(number, body="As it is.")
    checkout = github.clone(tmp_path / "shop")
    git(checkout, "fetch", github.bare.as_uri(), "topic-1")
    for name in ("GH_HOST", "GH_ENTERPRISE_TOKEN"):
        monkeypatch.delenv(name)
    variables = {"ACTIONS": "true", "SERVER_URL": github.url, "REPOSITORY": github.repository}
    for name, value in {**variables, "EVENT_PATH": event, "TOKEN": github.token("bot")}.items():
        monkeypatch.setenv(f"GITHUB_{name}", os.fspath(value))
    return checkout


def test_in_ci_the_number_comes_from_the_event_and_the_text_from_the_forge(action):
    subject = gathered(action, "")
    assert (subject.description.body, subject.gaps) == ("As it is.", ())


def test_in_ci_the_events_copy_is_a_stated_last_resort(action, github, monkeypatch):
    github.server.fault("/api/", Response(429, headers={"Retry-After": 3600}))
    subject = gathered(action, "")
    assert subject.description.body == "As it was."
    assert "the event's copy" in subject.gaps[0].message


@pytest.mark.parametrize(
    ("given", "code", "words"),
    [
        ("7", "FORGE_NOT_FOUND", "check the repository and the number"),
        ("0", "INVALID_REQUEST", "is not a pull request"),
        ("feature/x", "INVALID_REQUEST", "a branch as --head"),
    ],
)
def test_a_bad_name_gets_one_clear_error(github, tmp_path, cli, given, code, words):
    outcome = cli("check", given, "--json", cwd=github.clone(tmp_path / "shop"))
    assert (outcome.code, outcome.json["error"]["code"]) == (2, code)
    assert words in outcome.json["error"]["message"]


def test_a_number_needs_a_repository_on_a_forge(sign_in, repo, tmp_path, cli):
    assert "is not in a git repository" in cli("check", "7", cwd=tmp_path).stderr
    assert "no remote here is on a forge" in cli("check", "7", cwd=repo.path).stderr
