"""Which forge a name means, and which token goes there. Nothing here opens a connection."""

import json
import sys

import pytest

from pullproof.forges import locate, sites
from pullproof.forges.ci import current_job
from pullproof.model.errors import Error
from pullproof.model.pull import Run

BARE = {"PATH": ""}
OWN = {
    **BARE,
    "GH_HOST": "Hub.Example",
    "GITEA_URL": "http://tea.example:3000/git/",
    "GITLAB_HOST": "https://lab.example/api/v4",
}
TOKENS = {
    name: name.lower()
    for name in ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITEA_TOKEN", "GITLAB_TOKEN")
}
ACTIONS = {"GITHUB_ACTIONS": "true", "GITHUB_SERVER_URL": "https://ci.example"}


@pytest.mark.parametrize(
    ("remote", "kind", "url"),
    [
        ("git@github.com:acme/shop.git", "GitHub", "https://github.com/acme/shop"),
        ("ssh://git@ssh.github.com:443/acme/shop", "GitHub", "https://github.com/acme/shop"),
        ("http://me:pw@www.GitHub.com/acme/shop.git/", "GitHub", "https://github.com/acme/shop"),
        ("https://corp.ghe.com/acme/shop", "GitHub", "https://corp.ghe.com/acme/shop"),
        ("git@hub.example:acme/a.js.git", "GitHub", "https://hub.example/acme/a.js"),
        ("http://tea.example:3000/git/a/b.git", "Gitea", "http://tea.example:3000/git/a/b"),
        ("ssh://git@tea.example:2222/a/b.git", "Gitea", "http://tea.example:3000/git/a/b"),
        ("https://codeberg.org/a/b", "Gitea", "https://codeberg.org/a/b"),
        ("git@lab.example:a/b/c.git", "GitLab", "https://lab.example/a/b/c"),
    ],
)
def test_a_remote_names_its_forge(remote, kind, url):
    place = locate.repository_at(remote, OWN)
    assert (place.kind, place.url) == (kind, url)


@pytest.mark.parametrize(
    "remote",
    [
        *(
            "/srv/shop.git",
            r"C:\code\shop",
            "../shop",
            "",
            "https://[",
            "https://other.example/a/b",
        ),
        *("https://github.com/a/..", "https://github.com.evil.example/a/b", "git@-oX:a/b"),
    ],
)
def test_other_remotes_name_none(remote):
    assert locate.repository_at(remote, OWN) is None


@pytest.mark.parametrize(
    ("url", "kind", "repository"),
    [
        (" https://github.com/a/b/pull/7/files#diff-1 ", "GitHub", "a/b"),
        ("github.com/a/pull/pull/7.diff", "GitHub", "a/pull"),
        ("https://new.example/sub/a/b/pulls/7", "Gitea", "a/b"),
        ("https://new.example/a/b/c/-/merge_requests/7/diffs?x=1", "GitLab", "a/b/c"),
    ],
)
def test_a_pull_requests_url_names_its_forge(url, kind, repository):
    place, number = locate.pull_at(url, BARE)
    assert (place.kind, place.repository, number) == (kind, repository, 7)


@pytest.mark.parametrize(
    ("url", "env", "token"),
    [
        ("https://github.com/a/b/pull/1", OWN, "gh_token"),
        ("https://github.com/a/b/pull/1", {"GH_TOKEN": " "}, "github_token"),
        ("https://hub.example/a/b/pull/1", OWN, "gh_enterprise_token"),
        ("https://hub.example:8443/a/b/pull/1", OWN, None),
        ("https://new.example/a/b/pull/1", {}, None),
        ("http://tea.example:3000/git/a/b/pulls/1", OWN, "gitea_token"),
        ("https://codeberg.org/a/b/pulls/1", OWN, None),
        ("https://gitlab.com/a/b/-/merge_requests/1", {}, "gitlab_token"),
        ("https://gitlab.com/a/b/-/merge_requests/1", OWN, None),
        ("https://lab.example/a/b/-/merge_requests/1", OWN, "gitlab_token"),
        ("https://ci.example/a/b/pulls/1", {**ACTIONS, "GITEA_ACTIONS": "true"}, "gitea_token"),
        ("https://github.com/a/b/pull/1", {**ACTIONS, "GH_TOKEN": ""}, None),
    ],
)
def test_a_token_goes_only_to_its_own_host(url, env, token):
    env = {**BARE, **TOKENS, **env}
    place, _ = locate.pull_at(url, env)
    site = sites.site(place.kind, place.site, env)
    assert site.token == token
    assert not token or token not in repr(site)


def test_gh_is_asked_for_a_stored_token_but_not_shown_the_variables(tmp_path):
    program = tmp_path / "gh"
    program.write_text(
        f"#!{sys.executable}\nimport os, sys\n"
        "known = sys.argv[1:] == ['auth', 'token', '--hostname=hub.example']\n"
        "print(os.environ.get('GH_ENTERPRISE_TOKEN') or ('stored' if known else sys.exit(1)))\n"
    )
    program.chmod(0o755)
    env = {"PATH": str(tmp_path), **TOKENS}
    place = locate.repository_at("git@hub.example:a/b", env)
    assert sites.site(place.kind, place.site, env).token == "stored"
    assert sites.site("GitHub", "https://new.example", env).token is None


def test_an_ssh_alias_is_followed_and_a_program_in_the_checkout_is_not_run(tmp_path, monkeypatch):
    program = tmp_path / "ssh"
    program.write_text(f"#!{sys.executable}\nprint('user git\\nhostname github.com')\n")
    program.chmod(0o755)
    place = locate.repository_at("work:a/b.git", {"PATH": str(tmp_path)})
    assert place.url == "https://github.com/a/b"
    monkeypatch.chdir(tmp_path)
    assert locate.repository_at("work:a/b.git", {"PATH": "."}) is None


def test_gh_repo_and_short_names():
    assert locate.repository_from({**OWN, "GH_REPO": "a/b"}).url == "https://hub.example/a/b"
    assert locate.repository_from({**OWN, "GH_REPO": "github.com/a/b"}).site == "https://github.com"
    assert locate.repository_named("a/b", BARE).url == "https://github.com/a/b"
    with pytest.raises(Error, match="write OWNER/NAME"):
        locate.repository_named("a/b/c", BARE)


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({"GITEA_URL": "ftp://x"}, "GITEA_URL is not an address"),
        ({"GH_TOKEN": "a\nb"}, "set it again"),
    ],
)
def test_a_bad_variable_is_named(env, words):
    with pytest.raises(Error, match=words):
        sites.site("GitHub", "https://github.com", {**BARE, **env})


@pytest.mark.parametrize(
    ("event", "number", "commit"),
    [
        ({"pull_request": {"number": 4}}, 4, None),
        ({"issue": {"number": 5, "pull_request": {"url": "x"}}}, 5, None),
        ({"issue": {"number": 5}}, None, None),
        ({"merge_group": {"head_sha": "ab", "head_ref": "refs/heads/q/main/pr-6-cd"}}, 6, "ab"),
        ("not an event", None, None),
    ],
)
def test_a_job_knows_its_pull_request(tmp_path, event, number, commit):
    (tmp_path / "event").write_text(json.dumps(event), "utf-8-sig")
    job = current_job(
        {**ACTIONS, "GITHUB_REPOSITORY": "a/b", "GITHUB_EVENT_PATH": tmp_path / "event"}
    )
    assert (job.place.url, job.number, job.commit) == ("https://ci.example/a/b", number, commit)


def test_a_job_leaves_out_only_itself():
    job = current_job(
        {**ACTIONS, "GITHUB_REPOSITORY": "a/b", "GITHUB_RUN_ID": "7", "GITHUB_JOB": "ready"}
    )
    runs = [
        Run(name=name, state="pending", url=f"https://ci.example/a/b/actions/runs/{run}/job/1")
        for name, run in (("ready", 70), ("unit", 7), ("ready", 7))
    ]
    assert job.others(runs) == tuple(runs[:2])
    variables = {"SERVER_URL": "https://lab.example", "PROJECT_PATH": "a/b", "JOB_ID": "3"}
    job = current_job({"GITLAB_CI": "1", **{f"CI_{k}": v for k, v in variables.items()}})
    assert (
        job.others([Run(name="x", state="pending", url="https://lab.example/a/b/-/jobs/3")]) == ()
    )
