"""Takes the scripts of a `package.json` apart, to find how they start a program."""

import re
from collections.abc import Iterator, Mapping, Sequence

from pullproof.ecosystems.runners.node import Invocation

Step = tuple[str, ...]  # one command, word by word, with its quotes

_WORD = re.compile(r"""&&|\|\||[;|&]|(?:[^\s"';|&]|"(?:\\.|[^"\\])*"|'[^']*')+""")
_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_SEQUENCERS = ("run-s", "run-p", "npm-run-all", "npm-run-all2")
_OVER_WORKSPACES = re.compile(
    r"\b(?:turbo|lerna|nx|wireit|workspaces?)\b|\bpnpm\b.* (?:-r|--recursive|--filter|-F)\b| -ws\b"
)
_COVERAGE_TOOLS = ("c8", "nyc")
_MOST_NESTED = 5


def steps_of(name: str, scripts: Mapping[str, str], depth: int = 0) -> Iterator[Step]:
    """What `npm run NAME` runs, in order, with the scripts that it calls written out."""
    for script in filter(None, (scripts.get(f"pre{name}"), scripts.get(name))):
        for step in _split(script):
            called, more = _scripts_called(step, scripts) if depth < _MOST_NESTED else ([], ())
            inner = [each for callee in called for each in steps_of(callee, scripts, depth + 1)]
            variables = tuple(word for word in step if _is_assignment(word))
            yield from ((*variables, *each) for each in inner[:-1])
            yield (*variables, *inner[-1], *more) if inner else step


def _split(script: str) -> Iterator[Step]:
    step: list[str] = []
    for word in (*_WORD.findall(script), ";"):
        if word not in ("&&", ";"):
            step.append(word)
        elif step:
            yield tuple(step)
            step = []


def _is_assignment(word: str) -> bool:
    return re.match(r"[A-Za-z_]\w*=", word) is not None


def _scripts_called(step: Step, scripts: Mapping[str, str]) -> tuple[list[str], Step]:
    """The scripts that a step runs, and the arguments that it passes on to them."""
    program, *rest = [
        word for word in step if not _is_assignment(word) and word != "cross-env"
    ] or [""]
    if program in _SEQUENCERS:
        patterns = [re.escape(word.strip("\"'")).replace(r"\*", ".*") for word in rest]
        return [name for each in patterns for name in scripts if re.fullmatch(each, name)], ()
    if program not in (*_MANAGERS, "node") or runs_other_packages(step):
        return [], ()
    rest = [
        word for word in rest if word not in ("run", "run-script", "--run", "--", "-s", "--silent")
    ]
    return (rest[:1], tuple(rest[1:])) if rest and rest[0] in scripts else ([], ())


def runs_other_packages(step: Step) -> bool:
    return _OVER_WORKSPACES.search(" ".join(step)) is not None


def invocation_of(program: str, step: Step, before: Sequence[Step] = ()) -> Invocation | None:
    """How the step starts `program`, if it does, and if nothing reads its output through a pipe."""
    named = re.compile(rf"(?:\S*/)?_?{program}(?:\.[cm]?js)?")
    at = next((n for n, word in enumerate(step) if named.fullmatch(word)), None)
    if at is None or not {"|", "||", "&"}.isdisjoint(step):
        return None
    start = list(step[: at + 1])
    wrapper = next((n for n, word in enumerate(start) if word in _COVERAGE_TOOLS), None)
    if wrapper is not None:  # its threshold would fail every run of a few tests
        start = [*start[:wrapper], start[-1]]
    start = [word for word in start if word not in ("npx", "pnpm", "exec", "yarn", "bunx")]
    return Invocation(" ".join(start), step[at + 1 :], " && ".join(map(" ".join, before)))
