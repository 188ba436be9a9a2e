import pytest
from support.proving import need, propose, use_real_tools

from pullproof.execution import bubblewrap
from pullproof.execution.sandbox import Unavailable
from pullproof.prove.experiments.tests import comparing


@pytest.fixture(autouse=True)
def _real_tools(monkeypatch):
    use_real_tools(monkeypatch)


@pytest.fixture
def only_tests(monkeypatch):
    """Leaves out the experiments that go on after the tests and the checkers."""
    monkeypatch.setattr("pullproof.prove.experiments.EXPERIMENTS", ("tests", "diagnostics"))


@pytest.fixture
def prove(repo, cli):
    """Commits `base`, then `head` on a branch, and proves that."""

    def run(base, head, message="Change the shop", *options):
        propose(repo, base, head, message)
        return cli("prove", "--json", *options, cwd=repo.path)

    return run


@pytest.fixture
def few_runs(monkeypatch):
    """Repeats no run, for tests that are not about chance."""
    for name in ("RUNS_TO_BLOCK", "RUNS_TO_VERIFY", "_RUNS_A_SIDE", "_RUNS_FOR_A_NOTE"):
        monkeypatch.setattr(comparing, name, 1)
    monkeypatch.setattr("pullproof.checks.tests.fixes.RUNS_TO_VERIFY", 1)


@pytest.fixture
def sandbox():
    need("bwrap")


@pytest.fixture
def no_sandbox(monkeypatch):
    """As on a machine that has none."""
    missing = Unavailable("bubblewrap is not installed", "install the `bubblewrap` package")
    monkeypatch.setattr("pullproof.pipeline.proving.find_sandbox", lambda _: missing)


@pytest.fixture(params=["sandbox", "no_sandbox"])
def either_way(request):
    request.getfixturevalue(request.param)
    return request.param


@pytest.fixture(params=["native", "mount", None])
def any_bubblewrap(request, sandbox, monkeypatch):
    """A new one, one from before it had overlays, and one on a kernel that allows none."""
    import shutil

    found = bubblewrap.Bubblewrap(shutil.which("bwrap"), request.param)
    if request.param == "native":  # the installed one may be older
        found = bubblewrap.probe(shutil.which("bwrap"))
    monkeypatch.setattr("pullproof.pipeline.proving.find_sandbox", lambda _: found)
