"""The command line. A command returns its exit code, or raises `Error` for exit 2."""

import gc
import sys

from pullproof._version import __version__

# Name -> "module:attribute". A module is imported only when its command runs.
COMMANDS = {
    "check": "pullproof.cli.check:check",
    "review": "pullproof.cli.review:review",
    "context": "pullproof.cli.context:context",
    "impact": "pullproof.cli.impact:impact",
    "dead-code": "pullproof.cli.dead_code:dead_code",
    "cochange": "pullproof.cli.cochange:cochange",
    "key-changes": "pullproof.cli.key_changes:key_changes",
    "describe": "pullproof.cli.describe:describe",
    "backtest": "pullproof.cli.backtest:backtest",
    "status": "pullproof.cli.status:status",
    "agent": "pullproof.cli.agent:agent",
    "gate": "pullproof.cli.gate:gate",
    "explain": "pullproof.cli.explain:explain",
}
# These print JSON unless told otherwise, and so do their errors.
JSON_COMMANDS = ("context", "dead-code", "cochange")


def main(argv: list[str] | None = None) -> int:
    args = sys.argv[1:] if argv is None else argv
    if args == ["--version"]:
        print(f"pullproof {__version__}")
        return 0
    try:
        # A run makes many long-lived objects and few cycles, so frequent collections only cost.
        gc.set_threshold(200_000, 20, 20)
        from pullproof.cli.dispatch import dispatch

        return dispatch(COMMANDS, args)
    except KeyboardInterrupt:
        return 130
