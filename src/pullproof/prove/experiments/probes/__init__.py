"""Runs probes on the old and the new code, often enough to believe the result."""

from msgspec.structs import replace

from pullproof.model.evidence import RUNS_TO_BLOCK, RUNS_TO_VERIFY, Proof
from pullproof.model.probe import Outcome, Probe, ProbeRun, Reproduction
from pullproof.prove.experiments.probes import traps
from pullproof.prove.experiments.probes.observing import Observation, Observer, Result
from pullproof.prove.experiments.probes.placing import place
from pullproof.prove.session import Session
from pullproof.prove.versions import Version

# How many runs must agree, on both sides together.
_RUNS: dict[Outcome, int] = {
    "regression": RUNS_TO_BLOCK,
    "fails": RUNS_TO_BLOCK,
    "fixed": RUNS_TO_VERIFY,
    "holds": 4,
}
_RUNS_OF_A_HANG = 4
_MOST_TELLING_FIRST: tuple[Outcome, ...] = ("regression", "fails", "fixed", "holds")
_WORDS: dict[Outcome, str] = {
    "regression": "passes on the old code, fails on the new",
    "fails": "fails on the new code, and does not pass on the old",
    "fixed": "passes on the new code, and not on the old",
    "holds": "passes on both sides",
}


def run(session: Session, proof: Proof) -> Proof:
    probes = [each for each in session.proposals if isinstance(each, Probe)]
    return replace(proof, probes=tuple(run_probe(session, probe) for probe in probes))


def run_probe(session: Session, probe: Probe) -> ProbeRun:
    """Nothing is raised: a probe that shows nothing says why."""
    placed = place(probe, session)
    if placed is None:
        reproduction = Reproduction(path=probe.path, code=probe.code, command="")
        why = "is of a kind that no runner of this project takes"
        return ProbeRun(name=probe.path, reproduction=reproduction, outcome="broken", why=why)
    reproduction = Reproduction(path=placed.path, code=probe.code, command=placed.command)
    blank = ProbeRun(name=probe.path, reproduction=reproduction, outcome="nothing")
    session.executor.tell(f"probe {placed.path}: ")
    found = _compare(session, Observer(session, probe, placed), blank)
    session.executor.tell(f"{found.why or _WORDS[found.outcome]}\n")
    return found


def _compare(session: Session, observer: Observer, blank: ProbeRun) -> ProbeRun:
    new = observer.observe(session.versions.head)
    if new.problem:
        return replace(blank, why=new.problem)
    if not new.tests:
        return replace(blank, outcome="broken", why=new.complaint, output=new.output)
    old_version, old = _on_old_code(session, observer)
    if old.problem:
        return replace(blank, why=f"{old.problem}, on the old code")
    test = _most_telling(old, new)
    if test is None:
        why = f"does not load: {next(iter(new.tests.values())).message}"
        return replace(blank, outcome="broken", why=why, output=new.output)
    before, after = old.of(test), new.of(test)
    outcome = _outcome(before, after)
    found = replace(
        blank,
        outcome=outcome,
        test=test,
        failure=after.message or before.message,
        applies_before=before.state != "unloaded",
        runs=_RUNS_OF_A_HANG if "hangs" in (before.state, after.state) else _RUNS[outcome],
    )
    if doubt := _doubt(session, observer, found, (old_version, before), after):
        return replace(blank, why=doubt)
    return found


def _most_telling(old: Observation, new: Observation) -> str | None:
    """The name of one of the probe's tests, unless all are broken."""
    outcomes = {name: _outcome(old.of(name), result) for name, result in new.tests.items()}
    telling = (name for kind in _MOST_TELLING_FIRST for name in outcomes if outcomes[name] == kind)
    return next(telling, None)


def _on_old_code(session: Session, observer: Observer) -> tuple[Version, Observation]:
    """With the old tests beside it, unless it needs a helper that the change adds to them."""
    versions = session.versions
    seen = observer.observe(versions.base)
    if seen.tests or not versions.tests:
        return versions.base, seen
    return versions.without_change, observer.observe(versions.without_change)


def _outcome(before: Result, after: Result) -> Outcome:
    if after.state == "passed":
        return "holds" if before.state == "passed" else "fixed"
    if before.state == "passed":
        return "regression"
    # A name that is missing, or a wait without end, is the probe's own fault unless it once passed.
    return "fails" if after.state == "failed" else "broken"


def _doubt(
    session: Session,
    observer: Observer,
    found: ProbeRun,
    old: tuple[Version, Result],
    after: Result,
) -> str | None:
    """Why the first result cannot be believed, if it cannot."""
    old_version, before = old
    # Only a result that differs between two loaded sides shows by itself that the change ran.
    differs = before.state != "unloaded" and found.outcome in ("regression", "fixed")
    if not (differs or _reaches_the_change(session, observer, found.test, after)):
        return "never reaches the changed code"
    sides = [(session.versions.head, after)]
    if found.applies_before:
        sides.append((old_version, before))
    for number in range(found.runs - len(sides)):
        version, first = sides[number % len(sides)]
        if observer.observe(version).of(found.test).state != first.state:
            return "is flaky: it gives different results on the same code"
    return None


def _reaches_the_change(session: Session, observer: Observer, test: str, usual: Result) -> bool:
    """Whether the probe fares differently when the changed code is broken on purpose."""
    broken = traps.versions(session, ignoring=observer.path)
    return any(not observer.observe(version).of(test).is_like(usual) for version in broken)
