"""When a result of an earlier `prove` still holds, so that nothing need run again."""

import hashlib
import json
import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from pullproof._version import __version__
from pullproof.ecosystems import outputs, toolchains
from pullproof.execution.environment import divide
from pullproof.model.diagnostic import Diagnostic
from pullproof.model.evidence import FAILING
from pullproof.prove.executor import Executor
from pullproof.prove.options import Options
from pullproof.prove.results import Results
from pullproof.prove.scenario import Run, Scenario
from pullproof.prove.workspace.ignored import Ignored
from pullproof.toolfiles.results import Case

MAX_AGE_SECONDS = 3600  # toolchains and services change unseen, so no result lasts longer
_MOST_STAMPS = 3000  # of one ignored folder, from its top down


def conditions(options: Options, ignored: Ignored) -> str:
    """A digest of what a run depends on beside its tree. Empty if no result may be reused."""
    if options.variables:  # a digest of a short secret would give it away
        return ""
    passed = divide(options.environ, toolchains.VARIABLES).passed
    how = (options.commands, options.timeout, options.network, options.install, options.is_own)
    where = (options.sandbox and options.sandbox.name, options.readable, sorted(passed.items()))
    outside = [Path(passed[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if name in passed]
    sources = [*ignored.files.values(), *ignored.folders.values(), *outside, *options.readable]
    stamps = [list(islice(_stamps(source), _MOST_STAMPS)) for source in sources]
    return digest(__version__, how, where, ignored.links, stamps)


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def is_recent(file: Path) -> bool:
    with suppress(OSError):
        return 0 <= time.time() - file.stat().st_mtime < MAX_AGE_SECONDS
    return False


def _stamps(top: Path) -> Iterator[tuple[str, int, int]]:
    """An install changes the time of the folder that it adds to, so the upper ones tell most."""
    pending = deque([str(top)])
    while pending:
        path = pending.popleft()
        with suppress(OSError):
            status = os.lstat(path)
            yield path, status.st_mtime_ns, status.st_size
            if os.path.isdir(path) and not os.path.islink(path):
                names = set(os.listdir(path)) - {outputs.BYTECODE_FOLDER}
                pending.extend(os.path.join(path, name) for name in sorted(names))


class _KeptRun(Struct):
    status: int
    seconds: float
    cases: list[Case]
    diagnostics: list[Diagnostic]


class BaseRuns:
    """Runs on the base, which stays the same while its change is worked on."""

    def __init__(self, executor: Executor, folder: Path, key: str, is_fresh: bool) -> None:
        """`key` names the base and the conditions, and is empty if nothing may be kept."""
        self._executor, self._folder, self._key, self._is_fresh = executor, folder, key, is_fresh

    def run(self, scenario: Scenario) -> Run:
        if not self._key:
            return self._executor.run(scenario)
        selection = scenario.selection
        chosen = selection and (sorted(selection.files), sorted(t.name for t in selection.tests))
        file = self._folder / f"{digest(self._key, str(scenario.tool), chosen)}.json"
        if not self._is_fresh and (run := self._recall(file, scenario)):
            self._executor.tell(f"  {scenario.label or scenario.version.label}: as before\n")
            return run
        run = self._executor.run(scenario)
        # A test may have failed for want of a service, and would then hide a new fault.
        if run.is_complete and not run.results.having(*FAILING):
            self._keep(file, run)
        return run

    def _recall(self, file: Path, scenario: Scenario) -> Run | None:
        if not is_recent(file):
            return None
        try:
            kept = msgspec.convert(json.loads(file.read_bytes()), _KeptRun)
        except (OSError, ValueError, msgspec.MsgspecError):
            return None
        return Run(
            scenario=scenario,
            status=kept.status,
            seconds=kept.seconds,
            results=Results(kept.cases),
            diagnostics=kept.diagnostics,
        )

    def _keep(self, file: Path, run: Run) -> None:
        kept = _KeptRun(run.status, run.seconds, list(run.results), list(run.diagnostics))
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            for old in [each for each in self._folder.iterdir() if not is_recent(each)]:
                old.unlink()
            file.write_text(json.dumps(msgspec.to_builtins(kept)), "ascii")
