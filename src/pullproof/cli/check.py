"""`pullproof check`."""

import click

from pullproof.cli import options, output
from pullproof.pipeline import Request, Settings, gather, run


@click.command()
@options.subject_options
@options.settings_options
@options.fail_on_option
@options.format_options
@click.option("--all", "everything", is_flag=True, help="Show every finding, however minor.")
def check(
    request: Request, settings: Settings, fail_on: str, format_name: str, everything: bool
) -> int:
    """Check a change against its description and the code around it.

    PR is a pull request's number or URL, or - for a diff on stdin. With nothing named, this
    branch and its uncommitted work are checked against the default branch.

    Exits 0 if nothing blocks, 1 if something does, and 2 if it could not check.
    """
    with output.progress("Checking"):
        report = run(gather(request), settings)
    output.print_report(report, format_name, everything=everything)
    return output.exit_code(report, fail_on)
