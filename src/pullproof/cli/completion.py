"""`pullproof completion`."""

import click
from click.shell_completion import get_completion_class

from pullproof.cli import COMPLETION_VARIABLE, output


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], False))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> int:
    """Print the script that completes commands and options in a shell.

    Add `eval "$(pullproof completion bash)"` to ~/.bashrc, or the same for zsh. In fish, use
    `pullproof completion fish | source`.
    """
    script = get_completion_class(shell)
    assert script
    output.write(script(ctx.find_root().command, {}, "pullproof", COMPLETION_VARIABLE).source())
    return 0
