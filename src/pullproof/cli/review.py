"""`pullproof review`."""

import sys
from typing import Any

import click
from msgspec import to_builtins
from msgspec.structs import replace

from pullproof.cli import analysis_options as shared
from pullproof.cli import options, output
from pullproof.cli.posting import Posting, forge_of, of_a_pull, post, posting_options
from pullproof.model.errors import Error
from pullproof.model.report import CheckStatus, Failure, Report, SubjectSummary
from pullproof.model.sections import ApiChanges, ImpactSection
from pullproof.model.subject import Subject
from pullproof.pipeline import Request, Settings, run
from pullproof.render.impacts import hook_summary
from pullproof.render.json import dumps

_SCOPES = {"all": "files", "touched-symbols": "change"}
_HOOK_CHECKS = ("impact", "api", "dead-code", "cochange")
_NO_MODEL = CheckStatus("review", "skipped", "no model is set, so none ran")


@click.command()
@options.review_subject_options
@options.settings_options
@options.fail_on_option
@options.format_options
@posting_options
@click.option("--all", "everything", is_flag=True, help="Show every finding, however minor.")
@click.option("--hook", is_flag=True, help="The strict policy, as one line of JSON on stderr.")
@click.option(
    "--dead-scope",
    type=click.Choice(list(_SCOPES)),
    help="What the change killed or added, or all in its files.",
)
@click.option("--include-wip-dead", is_flag=True, help="Block on new public symbols with no user.")
@click.option(
    "--strict-public-const-values",
    "constants",
    is_flag=True,
    help="Report public constants whose value changed.",
)
@click.option("--cochange-min-samples", type=click.IntRange(1), help="Fewest commits for a pair.")
@shared.candidate_options
@shared.exclusion_options
@shared.confidence_option
def review(
    request: Request,
    settings: Settings,
    fail_on: str,
    format_name: str,
    everything: bool,
    hook: bool,
    posting: Posting | None,
    **tuning: Any,
) -> int:
    """Review a change: impact, API changes, dead code and co-change in one report.

    With nothing named, it reviews the working tree against HEAD. It prints JSON, or text on a
    terminal. Exits 0 if nothing blocks, 1 if something does, and 2 if it could not check.
    """
    given = click.get_current_context().params
    if not (given["format"] or sys.stdout.isatty()):
        format_name = "json"
    if hook:
        settings = replace(settings, strict=True, only=settings.only or _HOOK_CHECKS)
    try:
        request = of_a_pull(request) if posting else request
        subject = shared.gather_or_skip(request)
        if isinstance(subject, Error):
            return 0 if hook else _print_skip(subject, format_name)
        with forge_of(request, subject) as forge:
            report = _report(subject, settings, **tuning)
            if forge:
                report = post(forge, subject, report, posting)
    except Error as error:
        if format_name != "json" and not hook:
            raise
        failure = Failure(error.code, error.message)
        report = Report(subject=SubjectSummary(), verdict="error", error=failure)
    if hook:
        return _print_for_hook(report)
    output.print_report(report, format_name, everything=everything)
    return output.exit_code(report, fail_on)


def _report(
    subject: Subject,
    settings: Settings,
    *,
    dead_scope: str | None,
    include_wip_dead: bool,
    constants: bool,
    cochange_min_samples: int | None,
    candidates: dict[str, Any],
    exclude: tuple[str, ...],
    unfiltered: bool,
) -> Report:
    context = shared.tuned_context(
        subject,
        settings,
        exclude,
        unfiltered=unfiltered,
        scope=_SCOPES.get(dead_scope or ""),
        strict_additions=include_wip_dead,
        **candidates,
    )
    policy = context.policy
    context.policy = replace(
        policy,
        api=replace(policy.api, strict_const_values=constants or policy.api.strict_const_values),
        cochange=replace(
            policy.cochange, min_samples=cochange_min_samples or policy.cochange.min_samples
        ),
    )
    with output.progress("Reviewing"):
        report = run(subject, settings, context)
    return replace(report, checks=(*report.checks, _NO_MODEL))


def _print_skip(why: Error, format_name: str) -> int:
    if format_name != "json":
        output.print_note(f"nothing to review: {why.message}")
        return 0
    empty = Report(
        subject=SubjectSummary(),
        verdict="pass",
        checks=tuple(CheckStatus(name, "skipped", why.message) for name in _HOOK_CHECKS),
        impact=ImpactSection(()),
        api_changes=ApiChanges((), (), (), "none"),
        dead_symbols=(),
        missing_cochanges=(),
    )
    output.print_json(to_builtins(empty) | {"skipped": shared.skipped(why)})
    return 0


def _print_for_hook(report: Report) -> int:
    if report.error:
        output.print_json({"error": report.error})
        output.print_error(report.error.message)
        return 2
    if summary := hook_summary(report):
        output.write(dumps(summary, indent=0), sys.stderr, encoding="utf-8")
    mismatch = "diff_base_mismatch" in summary.get("api", ())
    return int(mismatch or report.verdict == "fail")
