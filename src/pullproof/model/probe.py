"""A small test or program that is run on the old and the new code, and what came of it."""

from typing import Literal

from msgspec import Struct

from pullproof.model.proposal import Proposal

MAX_PROBE_BYTES = 100_000

Outcome = Literal[
    "regression",  # it passes on the old code, and fails on the new
    "fails",  # it fails on the new code, and fails on the old or cannot apply there
    "fixed",  # it fails on the old code or cannot apply there, and passes on the new
    "holds",  # it passes on both
    "broken",  # it does not load on the new code, or holds no test
    "nothing",  # it is flaky, never reaches the change, or could not be run
]


class Probe(Proposal, frozen=True, kw_only=True):
    """It passes if the code is right. A program passes by exiting with 0."""

    path: str  # where its author would put it, from the top of the repository; or a bare name
    code: str
    is_made_up: bool = False  # by a model, so it runs only in the sandbox, without the network


class Reproduction(Struct, frozen=True, kw_only=True):
    """A probe as a finding carries it: save `code` at `path`, and run `command`."""

    path: str
    code: str
    command: str


class ProbeRun(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str  # as its author called it
    reproduction: Reproduction
    outcome: Outcome
    test: str = ""  # of several in the file, the one that tells most
    failure: str = ""  # on the new code if it fails there, else on the old
    applies_before: bool = True  # false if it does not load on the old code
    why: str = ""  # it shows nothing; completes "the probe ..."
    output: str = ""  # of a broken one: the end of what it printed
    runs: int = 0  # how many agree, on both sides together
