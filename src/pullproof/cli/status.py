"""`pullproof status`."""

import math
import os
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pullproof.cli import options, output
from pullproof.cli.help import Command, output_option, policy_option, pulls_option, timing_option
from pullproof.model.board import Board
from pullproof.model.errors import Error
from pullproof.model.report import Failure
from pullproof.render import board_markdown, board_text

if TYPE_CHECKING:
    from pullproof.pipeline.status import Query

_SECONDS = click.FloatRange(0, 7 * 24 * 3600, min_open=True)


@click.command(cls=Command)
@click.argument("targets", metavar="[PR | --all [REPOSITORY]...]", nargs=-1)
@pulls_option("--all", "everything", is_flag=True, help="Show every open pull request.")
@pulls_option("--repo", "-R", multiple=True, help="OWNER/NAME or a URL, in place of this checkout.")
@pulls_option("--author", "authors", metavar="LOGIN", multiple=True, help="Only those by LOGIN.")
@pulls_option("--mine", is_flag=True, help="Only those that you opened.")
@pulls_option(
    "--label", "labels", metavar="NAME", multiple=True, help="Only those with this label."
)
@policy_option("--verify", is_flag=True, help="Also run `pullproof check` on each.")
@policy_option("--allow-behind", is_flag=True, help="Let it be behind its base, if the forge does.")
@policy_option("--no-ci", is_flag=True, help="The repository has no CI: count no checks as green.")
@policy_option(
    "--ai-reviewer", "ai_reviewers", metavar="LOGIN", multiple=True, help="One more AI reviewer."
)
@timing_option("--wait", is_flag=True, help="Return only once it is ready or blocked.")
@timing_option("--timeout", type=_SECONDS, default=1800, help="Seconds to wait. [default: 1800]")
@timing_option("--interval", type=_SECONDS, default=15, help="Seconds between looks. [default: 15]")
@output_option("--extended", is_flag=True, help="Show every signal of each.")
@pulls_option(
    "--root",
    "--dir",
    type=click.Path(path_type=Path),
    default=".",
    help="A folder of the repository. [default: .]",
)
@options.config_option
@output_option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "json", "html"], False),
    help="[default: text]",
)
@output_option("--json", is_flag=True, help="Short for --format json.")
def status(form: str | None, json: bool, extended: bool, everything: bool, **asked: Any) -> int:
    """Say whether a pull request is ready, and what must happen next.

    PR is a number or a URL; without one, it is the pull request of this branch.

    Exits 0 if it is fully clean, 1 if it is not, and 2 if that could not be told. With --all,
    exits 0 unless something could not be read.
    """
    form = options.chosen_format(form, json)
    everything = everything or any(asked[name] for name in ("authors", "mine", "labels"))
    try:
        board = _read(everything, **asked)
    except Error as error:
        if form != "json":
            raise
        output.print_json(Board(error=Failure(error.code, error.message)))
        return 2
    _print(board, form, extended or not everything)
    if board.unread or any(pull.next_step.outcome == "unknown" for pull in board.pulls):
        return 2
    return 0 if everything or board.pulls[0].ready else 1


def _read(
    everything: bool,
    targets: tuple[str, ...],
    repo: tuple[str, ...],
    root: Path,
    wait: bool,
    timeout: float,
    interval: float,
    **filters: Any,
) -> Board:
    from pullproof.pipeline.pulls import Surroundings
    from pullproof.pipeline.status import is_waiting, read_board

    if math.isnan(timeout + interval):
        raise Error("INVALID_REQUEST", "--timeout and --interval take a number of seconds")
    query = _query(everything, targets, repo, filters)
    with output.progress("Waiting" if wait else "Reading"):
        board = read_board(Surroundings(root, os.environ), query, timeout if wait else 0, interval)
    if wait and is_waiting(board):
        output.write(f"Still waiting after {timeout:g} s; --timeout sets the limit.", sys.stderr)
    return board


def _query(
    everything: bool, targets: tuple[str, ...], repo: tuple[str, ...], filters: dict[str, Any]
) -> "Query":
    """With `everything` the targets are repositories; without it, at most one pull request."""
    from pullproof.pipeline.status import Query

    if everything:
        if any(target.lstrip("#").isdecimal() for target in targets):
            raise Error("INVALID_REQUEST", "--all and its filters take repositories, not a number")
        return Query(repositories=(*targets, *repo), **filters)
    if len(targets) > 1 or len(repo) > 1:
        raise Error("INVALID_REQUEST", "name one pull request, or pass --all and repositories")
    return Query(pull=targets[0] if targets else "", repositories=repo, **filters)


def _print(board: Board, form: str, extended: bool) -> None:
    if form == "json":
        output.print_json(board)
        return
    if form == "html":
        from pullproof.render.html.board import render

        output.write(render(board), encoding="utf-8")
        return
    if form == "markdown":
        output.write(board_markdown.render(board, extended), encoding="utf-8")
        return
    colour, terminal = output.uses_colour(sys.stdout), sys.stdout.isatty()
    columns = min(140, max(80, shutil.get_terminal_size().columns)) if terminal else 80
    screen = board_text.Screen(columns, colour, links=colour and terminal)
    output.write(board_text.render(board, screen, extended))
