"""`pullproof doctor`."""

import os
import sys
from pathlib import Path

import click

from pullproof.cli import output
from pullproof.model.secrets import mask
from pullproof.render.terminal import inert, paint

_STYLES = {"ok": "green", "off": "yellow", "broken": "red"}


@click.command()
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="A folder of the repository. [default: .]",
)
def doctor(root: Path) -> int:
    """Say what works here, and how to fix the rest.

    Exits 1 if something is broken. What is merely off is optional.
    """
    from pullproof.integrations.doctor import diagnose

    states = set()
    for found in diagnose(root, os.environ):
        state = paint(f"{found.state:8}", _STYLES[found.state], output.uses_colour(sys.stdout))
        output.write(f"{state}{found.name:12}{inert(mask(found.detail))}")
        states.add(found.state)
    return int("broken" in states)
