"""Fixtures for every test, and an environment in which nothing of the developer's shows."""

import os
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")
pytest_plugins = ["support.forges.fixtures"]

from support.case import parse_case  # noqa: E402
from support.cli import run_cli  # noqa: E402
from support.repo import Repo  # noqa: E402

from pullproof.checks import CHECKS  # noqa: E402
from pullproof.pipeline import Request, Settings, gather, run  # noqa: E402

_TOOLS = Path(__file__).parent.parent / ".tools"
_FORBID_SKIPS = bool(os.environ.get("PULLPROOF_FORBID_SKIPS"))
_AMBIENT = re.compile(
    r"(GIT|GH|GITHUB|GITEA|GITLAB|OPENAI|ANTHROPIC|PULLPROOF|XDG)_.*|CI|NO_COLOR|FORCE_COLOR"
)
_GIT_CONFIG = "[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n"

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=2000)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _private_environment(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(_GIT_CONFIG)
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(_AMBIENT.fullmatch, list(os.environ)):
            patch.delenv(name)
        for name in ("HOME", "USERPROFILE"):
            patch.setenv(name, str(home))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path_factory.getbasetemp()))
        patch.setenv("PULLPROOF_DEBUG", "1")
        patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        patch.setenv("PATH", str(_TOOLS / "bin"), prepend=os.pathsep)
        yield


@pytest.fixture(autouse=True)
def _private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", f"{tmp_path}.cache")


def _forbid_skip(report):
    if _FORBID_SKIPS and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"skips are forbidden: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))


@pytest.fixture
def repo(tmp_path):
    """An empty repository."""
    return Repo(tmp_path / "repo")


@pytest.fixture
def cli():
    """`cli(*args, stdin=..., cwd=...)` gives `code`, `stdout`, `stderr` and `json`."""
    return run_cli


@pytest.fixture
def subject(tmp_path_factory):
    """`subject(text)` builds a case (see `support.case`) and gathers it."""

    def build(text):
        case = parse_case(text)
        repo = Repo(tmp_path_factory.mktemp("case"))
        base, head = case.commit_to(repo)
        title = case.title or ""
        return gather(Request(root=repo.path, base=base, head=head, title=title, body=case.body))

    return build


@pytest.fixture
def check(subject):
    """`check(text, only=..., strict=...)` checks a case against its marks; returns the report."""

    def run_case(text, *, only=(), also="", **options):
        only = tuple(only.split(",") if isinstance(only, str) else only)
        report = run(subject(text), Settings(only=only, **options))
        parse_case(text).verify(report, also=also)
        return report

    return run_case


@pytest.fixture
def planted(monkeypatch):
    """Makes `support.planted` the only check."""
    monkeypatch.setattr("pullproof.pipeline.checking.CHECKS", ["planted"])
    monkeypatch.setitem(CHECKS, "planted", "support.planted")
