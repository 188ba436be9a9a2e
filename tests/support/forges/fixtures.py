"""`github`, `gitea` and `gitlab` are each one fresh repository; `host` is each of them in turn.

`sign_in(host, user)` points the environment at one, for tests that go through the command line.
"""

import os

import pytest

from support.forges import tools

_FORGE_VARIABLES = ("GH_", "GITHUB_", "GITEA_", "GITLAB_", "FORGEJO_", "CI_")


@pytest.fixture
def sign_in(monkeypatch):
    def use(host, user="bot"):
        _forget_forges(monkeypatch)
        for name, value in host.env(user).items():
            monkeypatch.setenv(name, value)
        return host

    _forget_forges(monkeypatch)
    return use


def _forget_forges(monkeypatch):
    for name in list(os.environ):
        if name.startswith(_FORGE_VARIABLES) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


def _serve(host, sign_in):
    yield sign_in(host)
    host.close()


@pytest.fixture
def github(tmp_path_factory, sign_in):
    if not (tools.REST_SCHEMA.exists() and tools.GRAPHQL_SCHEMA.exists()):
        pytest.skip("GitHub's schemas are missing: `make test` gets them with npm")
    from support.forges.github import GitHubStandIn

    yield from _serve(GitHubStandIn(tmp_path_factory.mktemp("github")), sign_in)


@pytest.fixture
def gitlab(tmp_path_factory, sign_in):
    from support.forges.gitlab import GitLabStandIn

    yield from _serve(GitLabStandIn(tmp_path_factory.mktemp("gitlab")), sign_in)


@pytest.fixture(scope="session")
def gitea_server():
    if (program := tools.gitea_program()) is None:
        pytest.skip("Gitea is missing: `make test` gets it with micromamba, or put it on PATH")
    from support.forges.gitea import GiteaServer

    server = GiteaServer(program)
    yield server
    server.stop()


@pytest.fixture
def gitea(gitea_server, tmp_path_factory, sign_in):
    from support.forges.gitea import GiteaHost

    yield from _serve(GiteaHost(tmp_path_factory.mktemp("gitea"), gitea_server), sign_in)


@pytest.fixture(params=["github", "gitea", "gitlab"])
def host(request):
    return request.getfixturevalue(request.param)
