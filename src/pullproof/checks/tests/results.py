"""The evidence, sorted by what each test's results mean."""

from collections import defaultdict

from msgspec.structs import replace

from pullproof.checks.tests.trials import Meaning, meaning_of
from pullproof.model.evidence import Suite, TestEvidence, Trial
from pullproof.model.report import Evidence, Finding, Gap
from pullproof.model.text import count

MOST_LISTED = 5

Found = tuple[Suite, Trial]


class Results:
    def __init__(self, evidence: TestEvidence) -> None:
        self._evidence = evidence
        self.suites = self._evidence.suites
        self._by_meaning: dict[Meaning | None, list[Found]] = defaultdict(list)
        for suite in self.suites:
            for trial in suite.trials:
                self._by_meaning[meaning_of(trial, suite)].append((suite, trial))

    def having(self, *meanings: Meaning) -> list[Found]:
        return [found for meaning in meanings for found in self._by_meaning[meaning]]

    def gaps(self) -> tuple[Gap, ...]:
        said = [gap for proof in self._evidence.proofs for gap in proof.gaps]
        said += (gap for suite in self.suites for gap in suite.gaps)
        gaps = (Gap(reason="tests_incomplete", message=gap) for gap in said)
        return (*self._evidence.gaps, *gaps)

    def showing(self, state: str) -> list[Found]:
        """The tests that pass with the change, and are in `state` without it."""
        found = self.having("shows-change", "needs-change", "rewritten")
        return [
            (suite, trial)
            for suite, trial in found
            if trial.head == "passed" and not suite.in_doubt
            if (trial.without_change if suite.has_tests else trial.base) == state
        ]

    def summary(self) -> str | None:
        tests = [suite for suite in self.suites if suite.has_tests]
        parts = [
            f"{number} {state}"
            for state in ("passed", "failed", "skipped")
            if (number := sum(getattr(suite, state) for suite in tests))
        ]
        parts += (f"`{s.command}` succeeds" for s in self.suites if s.passed and not s.has_tests)
        if shown := [t for s, t in self.showing("failed") if s.has_tests]:
            parts.append(f"{count(len(shown), 'fails', 'fail')} without the change")
        elif needing := self.showing("unloaded"):
            parts.append(f"{count(len(needing), 'does', 'do')} not load without the change")
        if not_run := self._evidence.lines_not_run:
            parts.append(f"{count(sum(map(len, not_run.values())), 'added line')} not run")
        return ", ".join(parts) or None


def called(suite: Suite, trial: Trial) -> str:
    return f"`{trial.name or trial.path or suite.command}`"


def place(suite: Suite, trial: Trial, note: str) -> Evidence:
    said = f"{called(suite, trial)}: {note}" if note else called(suite, trial)
    return Evidence(path=trial.path, line=trial.line, note=said)


def as_note(finding: Finding) -> Finding:
    return replace(finding.demote(), fix=None)
