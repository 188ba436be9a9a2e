"""The experiment: one replay for each language in which a function changed."""

import time

from msgspec.structs import replace

from pullproof.model.behaviour import Replay
from pullproof.model.evidence import Proof
from pullproof.prove.executor import NEEDS_SANDBOX
from pullproof.prove.experiments.replay.javascript import JavaScript
from pullproof.prove.experiments.replay.language import Language
from pullproof.prove.experiments.replay.python import Python
from pullproof.prove.experiments.replay.replaying import Replaying
from pullproof.prove.experiments.replay.targets import Targets, targets_of
from pullproof.prove.session import Session

LANGUAGES = (Python(), JavaScript())
LEAST_SECONDS = 5.0


def run(session: Session, proof: Proof) -> Proof:
    if not session.options.makes_calls:
        return proof
    if not any(suite.passed for suite in proof.suites):
        return replace(proof, replay=Replay(not_run="no test passed, so no call was recorded"))
    found = []
    for language in LANGUAGES:
        targets = targets_of(session.subject, session.analysis, language)
        # A function that only one side has leaves nothing to compare.
        if targets.marks["base"] and targets.marks["head"]:
            found.append(_replay(session, language, targets))
    return replace(proof, replay=_joined(found)) if found else proof


def _replay(session: Session, language: Language, targets: Targets) -> Replay:
    if not session.executor.has_sandbox:
        return Replay(not_run=f"replay {NEEDS_SANDBOX}")
    if session.budget.left < LEAST_SECONDS:
        return Replay(not_run="no time was left for a replay")
    started = time.monotonic()
    session.executor.tell("replaying the tests' calls on the old and the new code: ")
    replay = Replaying(session, language, targets).run()
    session.executor.tell(
        f"{replay.tally or replay.not_run} ({time.monotonic() - started:.1f} s)\n"
    )
    return replay


def _joined(replays: list[Replay]) -> Replay:
    differences = (each for replay in replays for each in replay.differences)
    if len(replays) == 1:
        return replays[0]
    return Replay(
        differences=tuple(sorted(differences, key=lambda each: not each.is_plausible)),
        agreed=sum(replay.agreed for replay in replays),
        reached=tuple(name for replay in replays for name in replay.reached),
        tested=tuple(name for replay in replays for name in replay.tested),
        not_run=next((replay.not_run for replay in replays if replay.not_run), ""),
    )
