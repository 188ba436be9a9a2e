"""`pullproof check`."""

from pathlib import Path

import click

from pullproof.cli import options, output, reporting
from pullproof.cli.help import Command
from pullproof.model.errors import Error
from pullproof.pipeline import Request, Settings, gather, getting_ready, run


@click.command(cls=Command)
@options.subject_options
@options.settings_options
@options.fail_on_option
@options.format_options
@reporting.output_options
@reporting.everything_option
@reporting.write_baseline_option
def check(
    request: Request,
    settings: Settings,
    fail_on: str,
    format_name: str,
    outputs: tuple[reporting.Output, ...],
    everything: bool,
    write_baseline: Path | None,
) -> int:
    """Check a change against its description and the code around it.

    PR is a pull request's number or URL, or - for a diff on stdin. With nothing named, this
    branch and its uncommitted work are checked against the default branch; in CI, the job's
    pull request is.

    Exits 0 if nothing blocks, 1 if something does, and 2 if it could not check.
    """
    try:
        with output.progress("Checking"):
            with getting_ready(settings):
                subject = gather(reporting.or_this_job(request))
            report = run(subject, settings)
    except Error as error:
        reporting.deliver_failure(error, outputs)
        raise
    reporting.note_waivers(report, settings, write_baseline)
    reporting.deliver(report, subject, format_name, outputs, everything)
    return output.exit_code(report, fail_on)
