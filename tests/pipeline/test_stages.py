"""The stages of a run: what is proposed is run first, and a skipped check costs nothing."""

import sys
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from pullproof.checks import CHECKS
from pullproof.checks.check import Check
from pullproof.checks.result import CheckResult
from pullproof.model.proposal import Proposal
from pullproof.model.report import Gap
from pullproof.pipeline import Request, Settings, context_for, gather, run


@pytest.fixture
def subject(repo):
    base = repo.commit({"a.py": "x = 1\n"})
    return gather(Request(root=repo.path, base=base, head=repo.commit({"a.py": "x = 2\n"})))


def test_what_is_proposed_is_run_before_the_verdict(subject, monkeypatch):
    curious = Check(
        name="curious",
        run=lambda context: CheckResult(findings=(), gaps=context.evidence.gaps),
        rules=(),
        propose=lambda _: [Proposal(by="curious", reason="x is 2")],
    )
    monkeypatch.setitem(CHECKS, "curious", "curious_check")
    monkeypatch.setitem(sys.modules, "curious_check", SimpleNamespace(CHECK=curious))

    def model(context):
        yield Proposal(by="model", reason="x was 1")

    def execute(context, proposals):
        gaps = tuple(Gap(reason="not_run", message=each.reason) for each in proposals)
        return replace(context.evidence, gaps=gaps)

    settings = Settings(only=("curious",))
    assert run(subject, settings, proposers=[model]).verdict == "pass"
    report = run(subject, settings, execute=execute, proposers=[model])
    assert report.verdict == "needs_review"
    assert [gap.message for gap in report.gaps] == ["x is 2", "x was 1"]


def test_a_check_with_nothing_to_do_is_not_imported(subject, monkeypatch):
    monkeypatch.setitem(CHECKS, "merge", "a_module_that_does_not_exist")
    [status] = run(subject, Settings(only=("merge",))).checks
    assert status.status == "skipped"


def test_a_check_cannot_change_its_input(subject):
    with pytest.raises(AttributeError, match="immutable"):
        context_for(subject).strict = True
