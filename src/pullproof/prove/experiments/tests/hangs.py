"""The first run, and how a hang is told from a slow suite: by the time that the other side took."""

from msgspec.structs import replace

from pullproof.ecosystems.runners.runner import Runner
from pullproof.ecosystems.tool import Selection
from pullproof.model.evidence import Suite, Trial
from pullproof.prove.scenario import Run, Scenario
from pullproof.prove.session import Session

# After this long without output, the head's run is ended, and the base shows how long to wait.
_SUSPICIOUS_SILENCE = 60
_SLOWER, _MARGIN = 3, 6  # the same tests hang if they take this many times as long, and then some
_MARGIN_TO_BLOCK = 30


def limit_for(whole: Run, selection: Selection | None) -> float:
    """How long the selected tests may take on another tree, given their run on this one."""
    files = selection.files if selection else ()
    inside = sum(case.seconds for case in whole.results if case.path in files)
    outside = sum(case.seconds for case in whole.results) - inside if selection else 0
    # Tests that ran side by side add up to more than the whole run took.
    expected = whole.seconds - outside if inside + outside < whole.seconds else whole.seconds
    return _SLOWER * expected + _MARGIN


def run_on_head(session: Session, runner: Runner, blank: Suite) -> Run | Suite:
    """The whole suite on the head. If that gives no result, all that can be said of the suite."""
    scenario = Scenario(session.versions.head, runner, silence=_SUSPICIOUS_SILENCE)
    head = session.executor.run(scenario)
    if head.hangs:
        return _after_a_hang(session, head, blank)
    if head.problem:
        is_missing = head.problem.startswith("could not start")
        remedy = "; install it, pass --install, or name a command with --run" if is_missing else ""
        return _without_result(blank, f"`{blank.command}` {head.problem}{remedy}")
    return head


def _after_a_hang(session: Session, first: Run, blank: Suite) -> Run | Suite:
    versions, runner, execute = session.versions, first.scenario.tool, session.executor.run
    timeout = session.options.timeout
    too_slow = _without_result(
        blank, f"`{blank.command}` was ended after {timeout:g} s; raise --timeout"
    )
    base = execute(Scenario(versions.base, runner))
    if not base.is_complete:
        return too_slow
    # New tests may rightly take long, so only the old ones are held to the base's time.
    version = versions.old_tests if versions.tests and versions.code else versions.head
    limit = _SLOWER * base.seconds + _MARGIN_TO_BLOCK if versions.code else 0
    again = execute(Scenario(version, runner, seconds=limit))
    if version is not versions.head and not again.hangs:
        again = first if first.cut == "time" else execute(Scenario(versions.head, runner))
    if again.is_complete:
        return again
    if again.problem or again.seconds < limit_for(base, None):
        return too_slow
    message = f"it was ended after {again.seconds:.0f} s, and took {base.seconds:.1f} s on the base"
    trial = Trial(head="failed", base="passed", hangs=True, message=message)
    return replace(blank, failed=1, trials=(trial,))


def _without_result(blank: Suite, gap: str) -> Suite:
    return replace(blank, gaps=(gap,), has_result=False)
