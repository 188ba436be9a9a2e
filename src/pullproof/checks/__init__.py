"""The checks. Each is a module with `run(context: Context) -> CheckResult`."""

from collections.abc import Collection
from importlib import import_module

from pullproof.checks.context import Context
from pullproof.model.result import CheckResult

# Name -> module, in the order that they run. A module is imported only when its check runs.
CHECKS: dict[str, str] = {
    "claims": "pullproof.checks.claims",
    "impact": "pullproof.checks.impact",
    "api": "pullproof.checks.api",
    "dead-code": "pullproof.checks.dead_code",
    "cochange": "pullproof.checks.cochange",
    "lints": "pullproof.checks.lints",
}
# These mostly wait for git and use none of the analysis, so they run alongside the others.
WAIT_ON_GIT = ("cochange",)
# These always need the changed files parsed, so that starts before any check does.
READ_SOURCE = frozenset({"impact", "api", "dead-code"})


def load(names: Collection[str]) -> None:
    """Gets these checks ready, for a caller that has time to spare."""
    for name in names:
        import_module(CHECKS[name])


def run_check(name: str, context: Context) -> CheckResult:
    result: CheckResult = import_module(CHECKS[name]).run(context)
    return result
