"""The experiments. Each proposes scenarios, and adds what their runs showed to the evidence.

One is a module with `run(session, proof) -> Proof`. None makes a finding: checks do that.
"""

from collections.abc import Callable, Iterator
from importlib import import_module

from pullproof.model.evidence import Proof
from pullproof.prove.session import Session

Experiment = Callable[[Session, Proof], Proof]

# In the order that they run.
EXPERIMENTS = (
    "tests",
    "diagnostics",
    "probes",
    "examples",
    "mutants",
    "replay.experiment",
)


def experiments() -> Iterator[Experiment]:
    for name in EXPERIMENTS:
        yield import_module(f"{__name__}.{name}").run
