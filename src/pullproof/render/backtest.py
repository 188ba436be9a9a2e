"""A backtest, for a person: the changes that would have been blocked or warned on, by rule."""

from collections.abc import Iterator, Sequence

from pullproof.model.backtest import Backtest, Trial
from pullproof.model.report import Finding, Level
from pullproof.model.text import count
from pullproof.render.terminal import inert, paint

_MOST_SHOWN = 10
_TITLE_WIDTH = 70
_HEADINGS = {"error": ("blocked", "red"), "warning": ("warned on", "yellow")}


def render(result: Backtest, colour: bool, everything: bool) -> str:
    limit = None if everything else _MOST_SHOWN
    paragraphs = [
        *(_changes(result, tally.rule, "error", limit, colour) for tally in result.rules),
        *(_changes(result, tally.rule, "warning", limit, colour) for tally in result.rules),
        _errors(result, limit, colour),
        _table(
            "claim pattern", [(t.pattern, t.blocked, t.advised) for t in result.patterns], colour
        ),
        _closing(result, colour),
        _noise(result, colour),
        _policy(result, colour),
    ]
    return "\n\n".join(filter(None, map("\n".join, paragraphs)))


def _name(trial: Trial) -> str:
    title = trial.title
    if len(title) > _TITLE_WIDTH:
        title = f"{title[:_TITLE_WIDTH]}..."
    number = f"#{trial.pull} " if trial.pull else ""
    return inert(f"{trial.commit[:8]} {number}{title}")


def _changes(
    result: Backtest, rule: str, level: Level, limit: int | None, colour: bool
) -> Iterator[str]:
    """Names each change in which `rule` has a finding of this level, and gives the first."""
    trials = [trial for trial in result.changes if _findings(trial, rule, level)]
    if not trials:
        return
    did, hue = _HEADINGS[level]
    yield f"{paint(rule, hue, colour)} would have {did} {count(len(trials), 'change')}"
    for trial in trials[:limit]:
        yield f"  {_name(trial)}"
        yield f"    {_first_of(_findings(trial, rule, level))}"
    if limit and len(trials) > limit:
        yield f"  and {len(trials) - limit} more; show them with --all"


def _findings(trial: Trial, rule: str, level: Level) -> list[Finding]:
    found = trial.blocking if level == "error" else trial.warning_findings
    return [finding for finding in found if finding.rule == rule]


def _first_of(findings: Sequence[Finding]) -> str:
    first, *rest = findings
    place = f"{first.path}:{first.line}: " if first.path and first.line else ""
    more = f" (and {len(rest)} more)" if rest else ""
    return inert(place + first.message) + more


def _errors(result: Backtest, limit: int | None, colour: bool) -> Iterator[str]:
    failed = [(trial, trial.error) for trial in result.changes if trial.error]
    for trial, error in failed[:limit]:
        yield f"{paint('not checked:', 'yellow', colour)} {_name(trial)}: {inert(error.message)}"
    for note in result.notes:
        yield f"{paint('note:', 'yellow', colour)} {inert(note)}"


def _table(title: str, rows: Sequence[tuple[str, int, int]], colour: bool) -> Iterator[str]:
    if rows:
        width = max(len(title), *(len(name) for name, _, _ in rows))
        yield paint(f"{title:{width}}  blocked   warned", "bold", colour)
        for name, blocked, advised in rows:
            yield f"{name:{width}}  {blocked:7}  {advised:7}"


def _noise(result: Backtest, colour: bool) -> Iterator[str]:
    if not result.rules:
        return
    width = max(len("rule"), *(len(tally.rule) for tally in result.rules))
    yield paint(f"{'rule':{width}}  blocked   warned  of changes  warnings", "bold", colour)
    for t in result.rules:
        share = t.advised / result.checked if result.checked else 0
        yield f"{t.rule:{width}}  {t.blocked:7}  {t.advised:7}  {share:10.1%}  {t.warnings:8}"


def _policy(result: Backtest, colour: bool) -> Iterator[str]:
    if not result.policy:
        if result.checked:
            yield "No rule objects often enough to turn it down: start from this policy as it is."
        return
    yield paint(
        "# A policy to start from, for pullproof.toml. Read the findings first.", "dim", colour
    )
    yield "[rules]"
    for tally in result.rules:
        if level := result.policy.get(tally.rule):
            did = f"blocked {tally.blocked}" if level == "warning" else f"warned on {tally.advised}"
            yield f'{tally.rule} = "{level}"  # {did} of {result.checked}'


def _closing(result: Backtest, colour: bool) -> Iterator[str]:
    share = f" ({result.blocked / result.checked:.1%})" if result.checked else ""
    line = f"{result.blocked} of {count(result.checked, 'merged change')} would have blocked{share}"
    if result.errors:
        line += f"; {result.errors} could not be checked"
    yield paint(line, "bold", colour)
    yield f"{result.warned} would have had a warning"
    if bare := sum(trial.description == "none" for trial in result.changes):
        yield f"{bare} had no description, so only their code was checked"
    if example := next((trial for trial in result.changes if trial.blocking), None):
        yield paint(f"Read one: git show {example.commit[:8]}", "dim", colour)
