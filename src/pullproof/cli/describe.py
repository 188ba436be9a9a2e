"""`pullproof describe`."""

import sys
from pathlib import Path

import click

from pullproof.cli import options, output
from pullproof.cli.help import Command
from pullproof.model.errors import Error
from pullproof.pipeline import Request, Settings, context_for, gather
from pullproof.pipeline.describe import write_description
from pullproof.render.terminal import inert


@click.command(cls=Command)
@options.subject_options
@options.config_option
@click.option("--missing", is_flag=True, help="Write only what the description lacks.")
def describe(request: Request, config: Path | None, missing: bool) -> int:
    """Write a Key Changes section from the facts of a change.

    After `prove`, an Evidence section follows.
    With --body or --missing, write only the bullets that the description lacks. The change is
    named as for `check`.
    """
    with output.progress("Reading"):
        subject = gather(request)
        if not subject.change.files:
            raise Error("INVALID_REQUEST", "no files changed, so there is nothing to describe")
        context = context_for(subject, Settings(config=config))
        text = write_description(context, only_missing=missing or request.body is not None)
    for gap in subject.gaps:
        output.write(f"not described: {inert(gap.path or '')} {inert(gap.message)}", sys.stderr)
    if text:
        output.write(text, encoding="utf-8")
    else:
        output.write("The description already names every changed file.", sys.stderr)
    return 0
