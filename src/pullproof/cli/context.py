"""`pullproof context`."""

from pathlib import Path

import click
from msgspec.structs import replace

from pullproof.cli import analysis_options as shared
from pullproof.cli import options, output
from pullproof.cli.help import Command
from pullproof.model.errors import Error
from pullproof.model.sections import FileImpact
from pullproof.pipeline import Request, Settings, run


@click.command(cls=Command)
@options.diff_options
@shared.exclusion_options
@shared.confidence_option
@options.config_option
def context(
    request: Request, exclude: tuple[str, ...], unfiltered: bool, config: Path | None
) -> int:
    """Print what a diff touches, as JSON: hunks, symbols, signatures and their callers.

    It judges nothing: the exit code is 0.
    """
    subject = shared.gather_or_skip(request)
    if isinstance(subject, Error):
        output.print_json({"changes": [], "skipped": shared.skipped(subject)})
        return 0
    settings = Settings(only=("impact",), config=config, flags=shared.policy_flags(exclude))
    with output.progress("Following the change"):
        report = run(subject, settings)
    if report.error or not report.impact:
        output.print_report(report, "json")
        return 2
    changes = [_unfiltered(file) if unfiltered else file for file in report.impact.changes]
    extras = {"tests": report.impact.tests, "truncations": report.unread}
    output.print_json({"changes": changes} | {key: value for key, value in extras.items() if value})
    return 0


def _unfiltered(file: FileImpact) -> FileImpact:
    callers = (*file.impacted_callers, *file.low_confidence_callers)
    return replace(file, impacted_callers=callers, low_confidence_callers=())
