"""The options of the commands that run a change's code."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pullproof.cli import options, output
from pullproof.cli.help import running_option
from pullproof.model.errors import Error
from pullproof.render.terminal import inert

if TYPE_CHECKING:
    from pullproof.pipeline.proving import Wishes

_OPTIONS = (
    running_option(
        "--run",
        "commands",
        metavar="COMMAND",
        multiple=True,
        help="Run this, which may write {junit} or {sarif}. Repeats. [default: the project's own]",
    ),
    running_option(
        "--install",
        is_flag=True,
        help="Install each side's locked dependencies, for the copy alone.",
    ),
    running_option(
        "--env",
        "variables",
        metavar="NAME",
        multiple=True,
        help="Pass this variable on to the tests, and mask its value. Repeats.",
    ),
    running_option(
        "--network/--no-network",
        default=None,
        help="Whether the sandbox has the network. [default: only for your own change]",
    ),
    running_option(
        "--allow-read",
        "readable",
        metavar="PATH",
        multiple=True,
        type=click.Path(exists=True, path_type=Path),
        help="Show this file or folder in the sandbox too. Repeats.",
    ),
    running_option("--fresh", is_flag=True, help="Run again what has a result from the last hour."),
    running_option(
        "--no-mutants", is_flag=True, help="Do not break the new code to see if a test notices."
    ),
    running_option("--no-sandbox", is_flag=True, help="Run the change's code with your rights."),
    running_option(
        "--timeout",
        metavar="SECONDS",
        type=options.Seconds(min=0),
        default=900,
        help="End a run that takes longer; 0 for no limit. [default: 900]",
    ),
)


def running_options(command: Callable[..., int]) -> Callable[..., int]:
    """Adds the options, and gives the command `wishes` in their place."""

    @functools.wraps(command)
    def with_wishes(**given: Any) -> int:
        from pullproof.pipeline.proving import Wishes

        wishes = Wishes(**{name: given.pop(name) for name in Wishes.__struct_fields__})
        _validate(wishes)
        return command(wishes=wishes, **given)

    for option in reversed(_OPTIONS):
        with_wishes = option(with_wishes)
    return with_wishes


def prove_options(command: Callable[..., int]) -> Callable[..., int]:
    """Adds `--prove` with those options. Without the flag, the command's `wishes` are None."""
    proving = running_options(command)

    @functools.wraps(proving)
    def if_asked(prove: bool, **given: Any) -> int:
        if prove:
            return proving(**given)
        context = click.get_current_context()
        for name in _names():
            if context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE:
                raise Error("INVALID_REQUEST", "only --prove runs the change; add it")
            del given[name]
        return command(wishes=None, **given)

    flag = running_option("--prove", is_flag=True, help="Run the tests, and the model's probes.")
    wrapped: Callable[..., int] = flag(if_asked)
    return wrapped


def _names() -> list[str]:
    """Of the options. Reading them from `Wishes` would import all of `prove`."""
    command = click.Command("")
    for option in _OPTIONS:
        option(command)
    return [parameter.name for parameter in command.params if parameter.name]


def _validate(wishes: "Wishes") -> None:
    if not all(command.strip() for command in wishes.commands):
        raise Error("INVALID_REQUEST", "--run is empty; give a command, or leave the option out")
    if wishes.no_sandbox and wishes.network is False:
        raise Error(
            "INVALID_REQUEST", "only a sandbox can take the network away; drop --no-sandbox"
        )


def tell(text: str) -> None:
    """Writes progress, which brings its own line end."""
    line = text.removesuffix("\n")
    output.write(inert(line), sys.stderr, end=text[len(line) :])
