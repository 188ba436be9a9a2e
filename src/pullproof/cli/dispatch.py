"""Finds the command, runs it, and turns every failure into one line and an exit code."""

import os
import sys
from collections.abc import Mapping
from importlib import import_module
from itertools import pairwise

import click

from pullproof._version import __version__
from pullproof.cli import COMPLETION_VARIABLE, JSON_COMMANDS, output
from pullproof.cli.help import COMMAND_SECTIONS
from pullproof.model.errors import Error, as_error
from pullproof.model.text import suggestion

_HELP = "Is a pull request what it says, what does it break, and is it ready?"
_EPILOG = "Run `pullproof COMMAND --help` for a command's options."


class _Commands(click.Group):
    def __init__(self, table: Mapping[str, str]) -> None:
        super().__init__("pullproof", help=_HELP, epilog=_EPILOG)
        self.table = table

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.table)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The commands come first: they are what a reader is looking for."""
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.table))
        for heading, names in COMMAND_SECTIONS.items():
            rows = [(name.ljust(width), _summary(self._load(name))) for name in names]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.table:
            if ctx.resilient_parsing:
                return None
            ctx.fail(f"There is no command {cmd_name!r} ({suggestion(cmd_name, self.table)}).")
        return self._load(cmd_name)

    def _load(self, name: str) -> click.Command:
        module, _, attribute = self.table[name].partition(":")
        command: click.Command = getattr(import_module(module), attribute)
        return command


def _summary(command: click.Command) -> str:
    """The first sentence of its help, never cut short."""
    return command.get_short_help_str(limit=sys.maxsize)


def dispatch(table: Mapping[str, str], args: list[str]) -> int:
    group = click.version_option(__version__, message="pullproof %(version)s")(_Commands(table))
    if instruction := os.environ.get(COMPLETION_VARIABLE):
        from click.shell_completion import shell_complete

        return shell_complete(group, {}, "pullproof", COMPLETION_VARIABLE, instruction)
    try:
        with group.make_context("pullproof", args[:], help_option_names=["-h", "--help"]) as ctx:
            return int(group.invoke(ctx) or 0)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.Abort:
        return 130
    except click.exceptions.NoArgsIsHelpError as usage:
        usage.show()
        return 2
    except click.UsageError as usage:
        path = usage.ctx.command_path if usage.ctx else "pullproof"
        error = Error("INVALID_REQUEST", f"{usage.format_message()} See `{path} --help`.")
    except Exception as exception:
        error = as_error(exception)
    _report(error, args)
    return 2


def _report(error: Error, args: list[str]) -> None:
    if _wants_json(args):
        output.print_report(output.report_of(error), "json")
    else:
        output.print_error(error.message)


def _wants_json(args: list[str]) -> bool:
    """Read from the bare words, since the error may be that they cannot be parsed."""
    words = [word for arg in args for word in arg.lower().split("=", 1)]
    formats = [value for option, value in pairwise(words) if option == "--format"]
    return "--json" in args or (formats[-1] == "json" if formats else args[0] in JSON_COMMANDS)
