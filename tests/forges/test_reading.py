"""The contract that every adapter keeps when it reads."""

import pytest
from support.forges.server import Response

from pullproof.forges import errors

FILES = r"GET \S+/(files|diffs)"


def test_a_pull_request_reads_the_same_everywhere(host):
    number = host.open_pull({"tax.py": "RATE = 1\n"}, "Add tax", "Adds `tax.py`, à la carte.")
    pull = host.connect().pull(number)
    assert (pull.title, pull.body) == ("Add tax", "Adds `tax.py`, à la carte.")
    assert (pull.author.login, pull.author.is_bot) == ("ana", False)
    assert (pull.state, pull.draft, pull.changed_files) == ("open", False, 1)
    assert (pull.head, pull.head_branch) == (host.head(number), "topic-1")
    assert (pull.base, pull.base_branch) == (host.tips["main"], "main")
    assert pull.repository == pull.head_repository == host.repository
    assert pull.url == host.pull_url(number)


def test_a_public_repository_needs_no_token_and_no_body_is_an_empty_one(host):
    number = host.open_pull({"a.py": "1\n"})
    read = host.connect(None).pull_files(number)
    assert (read.pull.body, read.paths, read.gap) == ("", {"a.py"}, None)


def test_files_are_paged_and_a_rename_counts_under_both_paths(host):
    many = {f"parts/café {n}.txt": f"{n}\n" for n in range(104)}
    number = host.open_pull({**many, "README.md": None, "ABOUT.md": "A shop.\n"})
    read = host.connect().pull_files(number)
    assert read.paths == {*many, "README.md", "ABOUT.md"}
    assert (len(read.files), read.gap) == (105, None)

    host.server.fault(FILES + r"\S*\bpage=2", Response(500), times=9)
    short = host.connect().pull_files(number)
    assert 0 < len(short.files) < 105
    assert f"only {len(short.files)} changed files could be listed" in short.gap


def test_a_push_during_the_read_starts_it_again(host):
    number = host.open_pull({"a.py": "1\n"})
    host.server.fault(FILES, do=lambda: host.push(number, {"b.py": "2\n"}))
    read = host.connect().pull_files(number)
    assert (read.pull.head, read.paths) == (host.head(number), {"a.py", "b.py"})


@pytest.mark.parametrize("host", ["github", "gitlab"], indirect=True)
def test_a_head_that_never_rests_is_an_error(host):
    number = host.open_pull({"a.py": "1\n"})
    host.server.fault(FILES, times=9, do=lambda: host.push(number, {"a.py": host.head(number)}))
    with pytest.raises(errors.HeadMoved, match="run again"):
        host.connect().pull_files(number)


def test_open_pull_requests_come_with_their_reviewers_and_are_found_by_branch(host):
    first = host.open_pull({"a.py": "1\n"}, draft=True)
    forked = host.open_pull({"b.py": "1\n"}, author="visitor", fork=True)
    host.merge(host.open_pull({"c.py": "1\n"}))
    host.request_review(first, "bo")
    host.request_review(first, "bot")
    host.review(first, "bot", "approved", "Done")
    host.edit(first, labels=["urgent"])
    forge = host.connect()
    one, other = forge.open_pulls()
    assert (one.number, one.draft, one.labels) == (first, True, ("urgent",))
    assert [account.login for account in one.requested_reviewers] == ["bo"]
    assert (other.number, other.requested_reviewers) == (forked, ())
    fork = host.forks["topic-2"]
    assert [pull.number for pull in forge.pulls_from(fork, "topic-2")] == [forked]
    assert [pull.number for pull in forge.pulls_from(host.repository, "topic-1")] == [first]
    assert forge.pulls_from(host.repository, "topic-2") == []
    assert forge.pull(forked + 1).state == "merged"


def test_accounts_and_their_permissions(host):
    forge = host.connect("acme")
    assert (forge.login, host.connect("reader").login) == ("acme", "bot")
    assert [forge.permission(login) for login in ("acme", "ana", "nobody")] == [
        "admin",
        "write",
        "none",
    ]
    assert forge.permission("visitor") in ("read", "none")
    assert host.connect("bot").permission("ana") == "write"


def test_linked_issues_come_from_prose_and_not_from_a_template(host):
    wanted, example = host.open_issue("Totals", "Round them."), host.open_issue("Other", "")
    body = f"This resolves #{wanted}.\nFixes #999\n<!-- e.g. Fixes #{example} -->"
    forge = host.connect()
    issues = forge.linked_issues(forge.pull(host.open_pull({"a.py": "1\n"}, body=body)))
    assert [(i.number, i.title, i.body) for i in issues] == [(wanted, "Totals", "Round them.")]


def test_a_body_cannot_spend_the_rate_limit_on_issues(github):
    body = " ".join(f"Fixes #{number}." for number in range(2, 200))
    forge = github.connect()
    with pytest.raises(errors.ForgeError, match="closes over 100 issues"):
        forge.linked_issues(forge.pull(github.open_pull({"a.py": "1\n"}, body=body)))
    assert github.server.count(r"GET \S+/issues/") == 0
