"""`pullproof prove`."""

import sys
from pathlib import Path

import click
from msgspec.structs import replace

from pullproof.cli import options, output, reporting
from pullproof.cli.help import Command
from pullproof.model.deadline import Deadline
from pullproof.model.errors import Error
from pullproof.model.subject import Subject
from pullproof.pipeline import Request, Settings, context_for, gather, run
from pullproof.pipeline.checking import selected
from pullproof.pipeline.evidence import encoded
from pullproof.pipeline.proving import is_by_someone_else, run_tests
from pullproof.render.terminal import inert


@click.command(cls=Command)
@options.subject_options
@click.option(
    "--run",
    "commands",
    metavar="COMMAND",
    multiple=True,
    help="Run this, which may write JUnit XML to {junit}. Repeats. [default: the usual runner]",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=options.Seconds(min=0),
    default=900,
    help="End a run that takes longer; 0 for no limit. [default: 900]",
)
@click.option("--yes", is_flag=True, help="Run someone else's pull request without asking.")
@click.option(
    "--write-evidence",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the results, for --evidence elsewhere.",
)
@options.settings_options
@options.fail_on_option
@options.format_options
@reporting.output_options
@reporting.everything_option
@reporting.write_baseline_option
def prove(
    request: Request,
    commands: tuple[str, ...],
    timeout: float,
    yes: bool,
    write_evidence: Path | None,
    settings: Settings,
    fail_on: str,
    format_name: str,
    outputs: tuple[reporting.Output, ...],
    everything: bool,
    write_baseline: Path | None,
) -> int:
    """Run the tests with and without a change, then check it with that evidence.

    It takes what `check` takes, and exits as `check` does. The tests run in a throwaway copy and
    without your tokens, but this is no sandbox: run only code that you would run yourself.
    """
    try:
        _validate(commands, write_evidence, settings)
        request = reporting.or_this_job(request)
        with output.progress("Reading the change"):
            subject = gather(request)
            context = context_for(subject, settings)
        if subject.pull and not yes and is_by_someone_else(request):
            _ask(subject)
        files = (*settings.evidence, *filter(None, [write_evidence]))
        proof = run_tests(request, context, commands, timeout, files, _tell)
        context = replace(context, evidence=replace(context.evidence, proofs=(proof,)))
        if write_evidence:
            write_evidence.write_bytes(encoded(proof))
        # The time limit is that of the checks.
        settings = replace(settings, deadline=Deadline.after(settings.deadline.seconds))
        with output.progress("Checking"):
            report = run(subject, settings, context)
    except Error as error:
        reporting.deliver_failure(error, outputs)
        raise
    reporting.note_waivers(report, settings, write_baseline)
    reporting.deliver(report, subject, format_name, outputs, everything)
    return output.exit_code(report, fail_on)


def _validate(commands: tuple[str, ...], file: Path | None, settings: Settings) -> None:
    if not all(command.strip() for command in commands):
        raise Error("INVALID_REQUEST", "--run is empty; give a command, or leave the option out")
    if file and not file.parent.is_dir():
        message = f"--write-evidence needs a file in a folder that exists: {file}"
        raise Error("INVALID_REQUEST", message)
    if "tests" not in selected(settings):
        message = "without the `tests` check nothing reads the results; select it, or use `check`"
        raise Error("INVALID_REQUEST", message)


def _ask(subject: Subject) -> None:
    assert subject.pull
    what = f"{subject.pull.url} may be someone else's code, and would run with your rights"
    if not output.can_ask():
        raise Error("INVALID_REQUEST", f"{what}; pass --yes if you trust it")
    if not click.confirm(f"{inert(what)}. Run it?", err=True):
        raise Error(
            "INVALID_REQUEST", "nothing was run; `pullproof check` reads it without running"
        )


def _tell(text: str) -> None:
    line = text.removesuffix("\n")
    output.write(inert(line), sys.stderr, end=text[len(line) :])
