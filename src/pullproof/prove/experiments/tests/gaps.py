"""What a suite's runs leave unanswered."""

from collections.abc import Iterator, Sequence

from pullproof.ecosystems.runners.runner import Runner
from pullproof.files import paths
from pullproof.model.evidence import FAILING, Trial
from pullproof.model.text import count
from pullproof.prove.experiments.tests.comparing import Observed
from pullproof.prove.experiments.tests.edits import Edits
from pullproof.prove.scenario import Run


def has_result(observed: Observed, head: Run) -> bool:
    """Whether a test passed on either side, or a new one failed, or a checker named places."""
    if observed.head.having("passed") or observed.base.having("passed") or head.diagnostics:
        return True
    return any(
        case.name and not observed.base.fails(case, observed.head)
        for case in observed.head.having("failed")
    )


def of_suite(
    command: str, runner: Runner, observed: Observed, edits: Edits, trials: Sequence[Trial]
) -> Iterator[str]:
    yield from (f"`{command}` {problem}" for problem in dict.fromkeys(observed.problems))
    yield from dict.fromkeys(trial.excuse for trial in trials if trial.excuse)
    if runner.has_tests:
        yield from _failing_on_both_sides(command, observed, trials)
        yield from _newly_skipped(trials)
        yield from _changed_tests_not_run(command, runner, observed, edits)


def _failing_on_both_sides(
    command: str, observed: Observed, trials: Sequence[Trial]
) -> Iterator[str]:
    """Such a test could not show a fault that the change brings."""
    failing = [t for t in trials if t.head in FAILING and t.base in FAILING and not t.excuse]
    nothing_passes = not observed.head.having("passed")
    blind = [trial for trial in failing if trial.reaches or nothing_passes]
    if not blind:
        return
    first = blind[0]
    if not first.name:
        what = f"`{first.path or command}` runs no test here, on the base either"
        yield f"{what}: {first.message}; mend that, or name a command with --run"
        return
    others = f" and {count(len(blind) - 1, 'more test')}" if len(blind) > 1 else ""
    yield f"`{first.name}`{others} cannot show a fault, failing on the base too: {first.message}"


def _newly_skipped(trials: Sequence[Trial]) -> Iterator[str]:
    """A skip that is written into the test is the `shortcuts` check's to report."""
    skipped = [t for t in trials if t.head == "skipped" and t.base == "passed" and not t.edit]
    if skipped:
        others = f", as are {len(skipped) - 1} more" if len(skipped) > 1 else ""
        first = skipped[0].name or skipped[0].path
        yield f"`{first}` passed on the base, and is now skipped{others}"


def _changed_tests_not_run(
    command: str, runner: Runner, observed: Observed, edits: Edits
) -> Iterator[str]:
    if not runner.suffixes or any(case.name for case in edits.by_file.get("", ())):
        return  # the command may be meant for others, or the report does not say where tests are
    tests = (change.new for change in edits.changes)
    files = {test.path for test in tests if test and test.case.runs} - edits.by_file.keys()
    tried = [case.path for case in observed.head if not case.name]
    lost = [path for path in files if not any(paths.is_under(path, folder) for folder in tried)]
    if lost:
        yield f"`{command}` did not run the changed tests in `{min(lost)}`"


def vanished(observed: Observed, edits: Edits) -> str:
    """Says which test passed on the base and no longer runs, though its file is untouched."""
    if not observed.has_whole_base:
        return ""
    for case in observed.base.having("passed"):
        is_untouched = case.name and case.path not in edits.changed_files
        if is_untouched and observed.head.find(case, observed.base) is None:
            return f"`{case.name}` passed on the base, and no longer runs"
    return ""
