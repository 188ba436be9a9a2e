"""What the user has said about how to run a change."""

from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct

from pullproof.execution.sandbox import Sandbox

DEFAULT_TIMEOUT = 900


class Options(Struct, frozen=True, kw_only=True):
    """Only flags and the user's own environment set these, and never the repository."""

    environ: Mapping[str, str]
    sandbox: Sandbox | None
    is_own: bool  # whether the change is the user's own work
    network: bool
    tell: Callable[[str], None]  # gets the progress, with its own line ends
    commands: tuple[str, ...] = ()  # in place of the project's own
    timeout: float = DEFAULT_TIMEOUT  # of one run; 0 is none
    variables: tuple[str, ...] = ()  # the names of those to pass on
    readable: tuple[Path, ...] = ()  # beside what the sandbox shows by itself
    install: bool = False
    is_fresh: bool = False  # whether to run what has a recent result
    mutants: bool = True
    makes_calls: bool = True  # whether to replay calls, and to run examples
