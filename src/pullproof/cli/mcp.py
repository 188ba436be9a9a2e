"""`pullproof mcp`."""

import contextlib
import os
from pathlib import Path

import click

from pullproof.config.extras import install_command
from pullproof.git.repository import Repository
from pullproof.model.errors import Error


@click.command()
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Serve only repositories inside this folder. [default: this repository]",
)
def mcp(root: Path | None) -> int:
    """Serve read-only tools to a coding agent, over MCP on stdio."""
    try:
        from pullproof.integrations.mcp_server import serve
    except ImportError:
        message = f"the MCP server needs an extra package: {install_command('mcp')}"
        raise Error("INVALID_REQUEST", message) from None
    if root is None:
        with contextlib.suppress(Error):
            root = Repository.discover(Path(), os.environ).path
    serve(root or Path())
    return 0
