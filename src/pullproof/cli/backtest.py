"""`pullproof backtest`."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from pullproof.cli import options, output
from pullproof.cli.help import Command, output_option
from pullproof.pipeline import Settings, merges
from pullproof.pipeline import backtest as pipeline
from pullproof.render.backtest import render
from pullproof.render.json import public_backtest


@click.command(cls=Command)
@click.argument("branch", required=False)
@click.option(
    "-n",
    "--count",
    type=click.IntRange(1, 1_000_000),
    default=200,
    metavar="N",
    help="How many merged changes to check. [default: 200]",
)
@click.option("--root", "--dir", metavar="DIR", default=".", help="The repository. [default: .]")
@click.option(
    "--descriptions",
    type=click.Choice(["auto", "commits", "forge"]),
    default="auto",
    help="Where to read them. auto: a squash commit's message, and the forge for a merge commit.",
)
@options.settings_options
@click.option("--jobs", type=click.IntRange(1, 60), metavar="N", help="[default: all cores]")
@output_option(
    "--all", "everything", is_flag=True, help="List every change that is blocked or warned on."
)
@output_option("--json", "as_json", is_flag=True, help="Print JSON.")
def backtest(
    branch: str | None,
    count: int,
    root: str,
    descriptions: merges.Source,
    settings: Settings,
    jobs: int | None,
    everything: bool,
    as_json: bool,
) -> int:
    """Show what `check` would have said of the changes already merged.

    BRANCH defaults to the default branch. Each change is checked under the policy of its day,
    unless --config gives another.

    Exits 0 whatever would have blocked, and 2 if no change could be checked.
    """
    with output.progress("Reading history"):
        history = merges.read_history(Path(root), branch, count, descriptions, os.environ)
    with _progress_bar(len(history.merges)) as advance:
        result = pipeline.backtest(history, settings, jobs, advance)
    if as_json:
        output.print_json(public_backtest(result))
    else:
        output.write(render(result, output.uses_colour(sys.stdout), everything))
    return 0 if result.checked else 2


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[], None]]:
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    # No refreshing thread: the workers may be forked.
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task("Checking", total=total)
        bar.refresh()
        yield lambda: bar.update(task, advance=1, refresh=True)
