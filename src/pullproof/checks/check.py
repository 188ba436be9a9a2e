"""How a check declares itself."""

from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct

from pullproof.checks.context import Context, Topic
from pullproof.checks.result import CheckResult
from pullproof.config.policy import Table
from pullproof.model.proposal import Proposal
from pullproof.model.rule import Rule

Need = Literal["diff", "source", "tests", "history", "results"]


class Check(Struct, frozen=True, kw_only=True):
    """A function from a read-only `Context` to a result, and what the pipeline must know of it.

    `needs` says what to prepare:

    - `diff`: nothing.
    - `source`: parsing the changed files starts before any check does.
    - `tests`: that parse also reads their test cases.
    - `history`: it mostly waits for git, so it runs in a thread, and may not use the analysis.
    - `results`: it runs after the others, and finds what they gave in `Context.earlier`.
    """

    name: str
    run: Callable[[Context], CheckResult]
    rules: tuple[Rule, ...]
    options: type[Table] | None = None  # the policy's table of the same name
    needs: Need = "diff"
    reports: Topic | None = None  # so that another check need not report the same
    propose: Callable[[Context], Iterable[Proposal]] | None = None  # runs that it would learn from
