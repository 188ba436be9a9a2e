"""`pullproof impact`."""

import sys
from pathlib import Path

import click

from pullproof.cli import analysis_options as shared
from pullproof.cli import options, output
from pullproof.cli.help import Command, output_option, policy_option
from pullproof.model.errors import Error
from pullproof.model.report import Report
from pullproof.pipeline import Request, Settings, run
from pullproof.render.impacts import impact_text


@click.command(cls=Command)
@options.diff_options
@click.option("--hook", is_flag=True, help="For a stop hook: never read stdin, and say what to do.")
@shared.exclusion_options
@shared.confidence_option
@options.config_option
@options.time_limit_option
@policy_option(
    "--baseline", type=click.Path(path_type=Path), help="Waive the findings in this file."
)
@output_option("--json", "as_json", is_flag=True, help="Print the whole report as JSON.")
def impact(
    request: Request,
    hook: bool,
    exclude: tuple[str, ...],
    unfiltered: bool,
    config: Path | None,
    baseline: Path | None,
    as_json: bool,
    time_limit: float | None,
) -> int:
    """Stop while a change leaves callers behind, or may.

    With nothing named or piped, it looks at this branch and its uncommitted work.

    Exits 0 in silence when every caller provably fits, and also outside git. Exits 1 with the
    unresolved ones on stderr, and 2 if it could not check.
    """
    deadline = options.deadline_of(time_limit, hook=hook)
    subject = shared.gather_or_skip(request)
    if isinstance(subject, Error):
        if as_json:
            output.print_json({"skipped": shared.skipped(subject)})
        return 0
    flags = shared.policy_flags(exclude, block_unsure=unfiltered)
    settings = Settings(
        only=("impact",),
        strict=True,
        config=config,
        baseline=baseline,
        flags=flags,
        deadline=deadline,
    )
    report = run(subject, settings)
    if late := report.out_of_time:
        raise Error("TIME_LIMIT", late.message)
    callers = impact_text(report)
    if as_json:
        output.print_report(report, "json")
    else:
        _print_text(report, callers, hook)
    return 2 if report.error else int(bool(callers))


def _print_text(report: Report, callers: str, hook: bool) -> None:
    if report.error:
        raise Error(report.error.code, report.error.message)
    if callers:
        advice = "\n\nUpdate these callers, or keep the old form working." if hook else ""
        output.write(callers + advice, sys.stderr)
    if hook and report.compared_nothing:  # a turn that changed nothing is not worth a word
        return
    for gap in report.unread:
        output.print_note(gap.message)
