"""`pullproof init`."""

import os
import sys
from pathlib import Path

import click

from pullproof.cli import output
from pullproof.git.repository import Repository
from pullproof.integrations.setup.edits import Edit
from pullproof.integrations.setup.targets import TARGETS, cautions, plan_target
from pullproof.model.errors import Error
from pullproof.render.terminal import inert, paint

_TARGET = click.Choice(list(TARGETS), False)
_MENU = "\n".join(f"{name:14}{each.summary}, in {each.file}" for name, each in TARGETS.items())
_STYLES = {"+": "green", "-": "red"}


@click.command(epilog=f"\b\n{_MENU}")
@click.argument("targets", metavar="[TARGET]...", nargs=-1, type=_TARGET)
@click.option("--dry-run", is_flag=True, help="Show the change and write nothing.")
@click.option("--yes", is_flag=True, help="Do not ask first, even on a terminal.")
@click.option(
    "--from",
    "source",
    metavar="URL@REVISION",
    help="Where CI gets pullproof. [default: where this copy came from]",
)
@click.option(
    "--root",
    type=click.Path(path_type=Path),
    default=".",
    help="A folder of the repository. [default: .]",
)
def init(targets: tuple[str, ...], dry_run: bool, yes: bool, source: str | None, root: Path) -> int:
    """Set up hooks, a workflow or a policy in this repository.

    It shows the change, merges into files that exist, and changes nothing the second time.
    """
    top = Repository.discover(root, os.environ).path
    can_ask = output.can_ask()
    plans = {name: plan_target(name, top, source) for name in targets or [_pick(can_ask)]}
    edits = _show_changes(plans)
    if dry_run or not edits or (can_ask and not yes and not click.confirm("Write this?", True)):
        return 0
    for name, changes in edits.items():
        for edit in changes:
            edit.apply()
        files = " and ".join(edit.name for edit in changes)
        output.write(f"{name}: wrote {files}; {TARGETS[name].afterwards}")
    for caution in cautions(edits, source):
        output.print_note(caution)
    return 0


def _show_changes(plans: dict[str, list[Edit]]) -> dict[str, list[Edit]]:
    """Prints and gives the edits that change something. A file that targets share comes once."""
    edits: dict[str, list[Edit]] = {}
    shown: set[Path] = set()
    for name, planned in plans.items():
        for edit in planned:
            if edit.after != edit.before and edit.path not in shown:
                _show(edit)
                shown.add(edit.path)
                edits.setdefault(name, []).append(edit)
        if name not in edits:
            output.write(f"{name}: already set up in {planned[0].name}")
    return edits


def _pick(can_ask: bool) -> str:
    if not can_ask:
        raise Error("INVALID_REQUEST", f"name what to set up: {', '.join(TARGETS)}")
    output.write(_MENU)
    return str(click.prompt("Set up which", type=_TARGET, show_choices=False))


def _show(edit: Edit) -> None:
    colour = output.uses_colour(sys.stdout)
    for line in edit.diff():
        output.write(paint(inert(line), _STYLES.get(line[:1], "dim"), colour))
