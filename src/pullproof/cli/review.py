"""`pullproof review`."""

import contextlib
import sys
from typing import TYPE_CHECKING, Any

import click
from msgspec import to_builtins
from msgspec.structs import replace

from pullproof.checks.context import Context
from pullproof.cli import analysis_options as shared
from pullproof.cli import options, output, reporting, running
from pullproof.cli.help import Command, output_option, tuning_option
from pullproof.cli.models import model_options, print_usage, suggest_an_agent
from pullproof.cli.posting import (
    Posting,
    description_was_edited,
    forge_of,
    of_a_pull,
    post,
    posting_options,
    with_waivers,
)
from pullproof.model.errors import Error
from pullproof.model.report import NOTHING_COMPARED, CheckStatus, Gap, Report, SubjectSummary
from pullproof.model.sections import ApiChanges, ImpactSection
from pullproof.pipeline import Request, Settings, context_for, getting_ready
from pullproof.pipeline.finalising import finalised
from pullproof.pipeline.review import Model
from pullproof.pipeline.review import review as run_review
from pullproof.render.hook_line import hook_summary
from pullproof.render.json import dumps
from pullproof.render.json.v1 import public_report

if TYPE_CHECKING:
    from pullproof.pipeline.proving import Wishes
    from pullproof.prove.options import Options

_SCOPES = {"all": "files", "touched-symbols": "change"}
_HOOK_CHECKS = ("impact", "api", "dead-code", "cochange")


@click.command(cls=Command)
@options.review_subject_options
@options.settings_options
@options.fail_on_option
@options.format_options
@reporting.output_options
@model_options
@running.prove_options
@posting_options
@reporting.everything_option
@output_option("--hook", is_flag=True, help="The strict policy, as one line of JSON on stderr.")
@tuning_option(
    "--dead-scope",
    type=click.Choice(list(_SCOPES)),
    help="What the change killed or added, or all in its files.",
)
@tuning_option("--include-wip-dead", is_flag=True, help="Block on new public symbols with no user.")
@tuning_option(
    "--strict-public-const-values",
    "constants",
    is_flag=True,
    help="Report public constants whose value changed.",
)
@tuning_option("--cochange-min-samples", type=click.IntRange(1), help="Fewest commits for a pair.")
@shared.candidate_options
@shared.exclusion_options
@shared.confidence_option
def review(
    request: Request,
    settings: Settings,
    fail_on: str,
    format_name: str,
    outputs: tuple[reporting.Output, ...],
    everything: bool,
    hook: bool,
    model: Model | None,
    wishes: "Wishes | None",
    posting: Posting | None,
    **tuning: Any,
) -> int:
    """Check a change, have a model review it, and post the result.

    The model and the posting are optional. With nothing named or piped, it reviews what `check`
    would. It prints JSON, or text on a terminal.

    Exits 0 if nothing blocks, 1 if something does, and 2 if it could not check.
    """
    format_name = _format(format_name)
    if hook:
        settings = replace(settings, strict=True, only=settings.only or _HOOK_CHECKS)
        model = wishes = None  # a hook must answer in seconds
    elif model is None:
        suggest_an_agent()
    settings = replace(settings, flags=_policy_flags(settings.strict, **tuning))
    shown, posted = None, False
    try:
        request = _meant(request, posting, hook)
        with getting_ready(settings):
            subject = shared.gather_or_skip(request)
        if isinstance(subject, Error):
            return 0 if hook else _print_skip(subject, format_name)
        shown = subject
        context = context_for(subject, settings)
        how = _how_to_run(request, context, wishes) if wishes else None
        report, posted = _report(request, context, settings, model, how, posting)
    except Error as error:
        if format_name != "json" and not hook:
            reporting.deliver_failure(error, outputs)
            raise
        report = output.report_of(error)
    if hook:
        return _print_for_hook(report)
    reporting.deliver(report, shown, format_name, outputs, everything, posted=posted)
    return output.exit_code(report, fail_on)


def _format(chosen: str) -> str:
    """Unless one was asked for, a program gets JSON and a terminal gets text."""
    is_asked_for = click.get_current_context().params["format"]
    return chosen if is_asked_for or sys.stdout.isatty() else "json"


def _meant(request: Request, posting: Posting | None, hook: bool) -> Request:
    """Posting needs a pull request. A hook speaks of the checkout, even in a CI job."""
    if posting:
        return of_a_pull(request)
    return request if hook else reporting.or_this_job(request)


def _how_to_run(request: Request, context: Context, wishes: "Wishes") -> "Options":
    from pullproof.pipeline.proving import options_for

    how = options_for(request, context, wishes, running.tell)
    if not (how.sandbox or how.is_own):
        message = "`review --prove` runs someone else's change only in a sandbox; drop --no-sandbox"
        raise Error("INVALID_REQUEST", message)
    return how


def _report(
    request: Request,
    context: Context,
    settings: Settings,
    model: Model | None,
    how: "Options | None",
    posting: Posting | None,
) -> tuple[Report, bool]:
    subject = context.subject
    with forge_of(request, subject) as forge:
        edited = bool(model and forge and description_was_edited(forge, subject))
        with contextlib.nullcontext() if how else output.progress("Reviewing"):
            report = run_review(
                subject,
                model,
                settings,
                context=context,
                forge=forge,
                description_edited=edited,
                running=how,
            )
        if report.review:
            print_usage(report.review.usage)
        if not forge:
            return report, False
        if not posting:
            return with_waivers(forge, subject, report), False
        return post(forge, subject, report, posting)


def _policy_flags(
    strict: bool,
    *,
    dead_scope: str | None,
    include_wip_dead: bool,
    constants: bool,
    cochange_min_samples: int | None,
    candidates: dict[str, Any],
    exclude: tuple[str, ...],
    unfiltered: bool,
) -> dict[str, Any]:
    dead_code = {"scope": _SCOPES.get(dead_scope or ""), "strict-additions": include_wip_dead}
    return shared.policy_flags(exclude, block_unsure=unfiltered and strict) | {
        "dead-code": dead_code | candidates,
        "api": {"strict-const-values": constants},
        "cochange": {"min-samples": cochange_min_samples},
    }


def _print_skip(why: Error, format_name: str) -> int:
    if format_name != "json":
        output.print_note(f"nothing to review: {why.message}")
        return 0
    empty = Report(
        subject=SubjectSummary(),
        verdict="error",  # until it is finalised
        gaps=(Gap(reason=NOTHING_COMPARED, message=why.message),),
        checks=tuple(CheckStatus(name, "skipped", why.message) for name in _HOOK_CHECKS),
        impact=ImpactSection(()),
        api_changes=ApiChanges((), (), (), "none"),
        dead_symbols=(),
        missing_cochanges=(),
    )
    output.print_json(
        to_builtins(public_report(finalised(empty))) | {"skipped": shared.skipped(why)}
    )
    return 0


def _print_for_hook(report: Report) -> int:
    if summary := hook_summary(report):
        output.write(dumps(summary, indent=0), sys.stderr, encoding="utf-8")
    if report.error:
        output.print_json({"error": report.error})
        output.print_error(report.error.message)
        return 2
    mismatch = "diff_base_mismatch" in summary.get("api", ())
    return int(mismatch or report.verdict == "fail")
