"""Sends one report everywhere that it is wanted: stdout, files, and a CI job's own page."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec import Struct
from msgspec.structs import replace

from pullproof.cli import options, output
from pullproof.cli.help import output_option
from pullproof.config import baseline
from pullproof.model.errors import Error
from pullproof.model.report import Report
from pullproof.model.subject import Subject
from pullproof.model.text import count, suggestion
from pullproof.pipeline import Request, Settings
from pullproof.render import FORMATS, render
from pullproof.render.view import View

if TYPE_CHECKING:
    from pullproof.forges.ci import Job


class Output(Struct, frozen=True):
    format_name: str
    path: Path


def _outputs(values: options.Values) -> tuple[Output, ...]:
    outputs = []
    for given in values.pop("output"):
        name, _, file = given.partition("=")
        name, path = name.strip().lower(), Path(file).expanduser()
        if not file:
            raise Error("INVALID_REQUEST", "write --output as FORMAT=FILE, such as html=out.html")
        if name not in FORMATS:
            raise Error("INVALID_REQUEST", f"no format is {name!r}; {suggestion(name, FORMATS)}")
        if path.is_dir() or not path.parent.is_dir():
            raise Error("INVALID_REQUEST", f"--output needs a file in a folder that exists: {path}")
        outputs.append(Output(name, path))
    if len({each.path.resolve() for each in outputs}) < len(outputs):
        raise Error("INVALID_REQUEST", "two --output options name one file; give each its own")
    return tuple(outputs)


_OUTPUT = output_option(
    "--output", "-o", metavar="FORMAT=FILE", multiple=True, help="Also write this file. Repeats."
)
output_options = options.bundle("outputs", (_OUTPUT,), _outputs)
everything_option = output_option(
    "--all", "everything", is_flag=True, help="Show every finding, however minor."
)
write_baseline_option = output_option(
    "--write-baseline",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Add this run's findings to a baseline file.",
)


def _job() -> "Job | None":
    if not os.environ.get("CI"):
        return None
    from pullproof.forges.ci import current_job

    return current_job(os.environ)


def or_this_job(request: Request) -> Request:
    """In CI, a request that names no change means the job's pull request."""
    if not request.names_nothing:
        return request
    job = _job()
    return replace(request, pull="") if job and job.number else request


def deliver(
    report: Report,
    subject: Subject | None,
    format_name: str,
    outputs: tuple[Output, ...],
    everything: bool,
    *,
    posted: bool = False,
) -> None:
    """What is `posted` as comments is not repeated as annotations."""
    view = View(everything=everything, subject=subject)
    output.print_report(report, format_name, everything=everything, subject=subject)
    if report.subject.pull and format_name in ("text", "github") and (job := _job()):
        _show_in_job(report, view, job, annotate=format_name == "text" and not posted)
    _write(report, view, outputs)


def deliver_failure(error: Error, outputs: tuple[Output, ...]) -> None:
    """A file left from an earlier run would pass for this one's result."""
    _write(output.report_of(error), View(), outputs)


def add_to_baseline(file: Path, report: Report) -> None:
    active = {f.id for f in report.findings if f.is_active or (f.is_unchecked_use and not f.waived)}
    added = baseline.add_to(file, (f for f in report.findings if (f.cause or f.id) in active))
    output.print_note(f"added {count(added, 'finding')} to {file}")


def note_waivers(report: Report, settings: Settings, file: Path | None) -> None:
    """Adds the findings to the baseline `file`, and names each `--waive` that did nothing."""
    if file and not report.error:
        add_to_baseline(file, report)
    for unused in sorted(set(settings.waive) - {finding.id for finding in report.findings}):
        output.print_note(f"--waive {unused} matches no finding")


def _write(report: Report, view: View, outputs: tuple[Output, ...]) -> None:
    for each in outputs:
        each.path.write_bytes(_encoded(render(report, each.format_name, view)))


def _show_in_job(report: Report, view: View, job: "Job", *, annotate: bool) -> None:
    """Neither needs a token that may write, so a fork's run shows its findings too."""
    if annotate and job.annotations and (commands := render(report, job.annotations, view)):
        output.write(commands, encoding="utf-8")
    if job.summary_file:
        try:
            with open(job.summary_file, "ab") as summary:
                summary.write(_encoded(render(report, "markdown")))
        except OSError as error:
            output.print_note(f"the job's summary was not written: {error}")


def _encoded(text: str) -> bytes:
    return f"{text}\n".encode("utf-8", "backslashreplace")
