"""Runs `check` on each change that a branch has taken in."""

import os
import signal
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from msgspec.structs import replace

from pullproof.checks import RULES
from pullproof.git.background import cores
from pullproof.git.repository import Repository
from pullproof.model.backtest import Backtest, PatternTally, RuleTally, Trial
from pullproof.model.errors import Error
from pullproof.model.report import Failure
from pullproof.pipeline.checking import selected
from pullproof.pipeline.local import commit_range
from pullproof.pipeline.merges import History, Merge
from pullproof.pipeline.request import Settings
from pullproof.pipeline.running import run

_FEWEST_CHANGES = 3  # fewer may be chance, or real faults
_MOST_BLOCKED = 0.01
_MOST_WARNED = 0.1


def backtest(
    history: History, settings: Settings, jobs: int | None, advance: Callable[[], None]
) -> Backtest:
    """`advance` is called as each change is done. No `jobs` means one for each core."""
    selected(settings)
    trials: dict[str, Trial] = {}
    for trial in _trials(history, settings, min(jobs or cores(), len(history.merges))):
        trials[trial.commit] = trial
        advance()
    ordered = tuple(trials[merge.commit.id] for merge in history.merges)
    rules = _tally([({f.rule for f in t.blocking}, t.advice) for t in ordered])
    patterns = _tally(
        [({f.pattern for f in t.blocking if f.pattern}, t.advising_patterns) for t in ordered]
    )
    errors = sum(trial.verdict == "error" for trial in ordered)
    warnings = sum((Counter(trial.warnings) for trial in ordered), Counter[str]())
    tallies = tuple(RuleTally(*row, warnings[row[0]]) for row in rules)
    return Backtest(
        head=history.head,
        checked=len(ordered) - errors,
        blocked=sum(trial.verdict == "fail" for trial in ordered),
        errors=errors,
        rules=tallies,
        patterns=tuple(PatternTally(*row) for row in patterns),
        changes=ordered,
        notes=history.notes,
        warned=sum(bool(trial.advice) for trial in ordered),
        policy=_policy(tallies, len(ordered) - errors),
    )


def _policy(rules: Sequence[RuleTally], checked: int) -> dict[str, str]:
    """Merged changes were accepted, so a rule that often objects to them goes down a level."""
    levels = {}
    for tally in rules:
        # A rule that proves things would lose its errors along with its warnings.
        may_block = tally.blocked or RULES[tally.rule].level == "error"
        if tally.blocked >= max(_FEWEST_CHANGES, checked * _MOST_BLOCKED):
            levels[tally.rule] = "advise"
        elif tally.advised >= max(_FEWEST_CHANGES, checked * _MOST_WARNED) and not may_block:
            levels[tally.rule] = "note"
    return levels


def _tally(changes: Sequence[tuple[Iterable[str], Iterable[str]]]) -> list[tuple[str, int, int]]:
    """In how many changes each name blocked and advised, worst first."""
    blocked = Counter(name for names, _ in changes for name in names)
    advised = Counter(name for _, names in changes for name in names)
    names = sorted({*blocked, *advised}, key=lambda name: (-blocked[name], -advised[name], name))
    return [(name, blocked[name], advised[name]) for name in names]


def _trials(history: History, settings: Settings, jobs: int) -> Iterator[Trial]:
    if jobs == 1:
        yield from (_try(history.root, merge, settings) for merge in history.merges)
        return
    os.environ["PYTHONSAFEPATH"] = "1"  # or a spawned worker imports from the checkout
    # Ctrl-C is the parent's to handle.
    pool = ProcessPoolExecutor(
        jobs, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    )
    try:
        futures = [pool.submit(_try, history.root, merge, settings) for merge in history.merges]
        yield from (future.result() for future in as_completed(futures))
    finally:
        pool.shutdown(cancel_futures=True)


def _try(root: Path, merge: Merge, settings: Settings) -> Trial:
    commit, description = merge.commit, merge.description
    trial = Trial(
        commit=commit.id,
        title=description.title if description else commit.title,
        pull=merge.pull,
        description="none"
        if not description
        else "pull"
        if description.origin == "pull"
        else "commit",
        verdict="error",
    )
    # A merge commit's second parent is the pull request as its author left it.
    head = commit.parents[1] if len(commit.parents) == 2 else commit.id
    try:
        subject = commit_range(Repository.discover(root, os.environ), commit.parents[0], head)
        report = run(replace(subject, description=description), settings)
    except Error as error:
        return replace(trial, error=Failure(error.code, error.message))
    except Exception as bug:  # one change that we cannot check must not cost the others
        return replace(trial, error=Failure("INTERNAL_ERROR", f"{type(bug).__name__}: {bug}"))
    return replace(
        trial,
        verdict=report.verdict,
        blocking=tuple(finding for finding in report.findings if finding.blocks),
        advice=tuple(sorted({finding.rule for finding in report.findings if finding.warns})),
        advising_patterns=tuple(
            sorted({f.pattern for f in report.findings if f.warns and f.pattern})
        ),
        warnings=dict(Counter(f.rule for f in report.findings if f.warns)),
        error=report.error,
    )
