"""Help pages in sections: the commands by task, and each command's options by subject."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal, get_args

import click

# In the order that they are shown, after the options that are a command's own.
Section = Literal[
    "Which change",
    "Its description",
    "Which pull requests",
    "The model",
    "Running the change",
    "Posting",
    "What is checked, and what blocks",
    "Output",
    "Timing",
    "Tuning",
]

COMMAND_SECTIONS = {
    "Start here": ("check", "prove", "review", "status"),
    "Set up and tune": ("init", "doctor", "backtest", "explain", "completion"),
    "Descriptions": ("describe", "key-changes"),
    "One analysis, for scripts": ("impact", "context", "dead-code", "cochange"),
    "Automation": ("agent", "gate", "hook", "mcp"),
}


class _Option(click.Option):
    def __init__(self, *args: Any, section: Section, **details: Any) -> None:
        super().__init__(*args, **details)
        self.section = section


def _option_in(section: Section) -> Callable[..., Callable[[Any], Any]]:
    """`click.option`, for options that a `Command` lists under the heading `section`."""
    return partial(click.option, cls=_Option, section=section)


change_option = _option_in("Which change")
description_option = _option_in("Its description")
pulls_option = _option_in("Which pull requests")
model_option = _option_in("The model")
running_option = _option_in("Running the change")
posting_option = _option_in("Posting")
policy_option = _option_in("What is checked, and what blocks")
output_option = _option_in("Output")
timing_option = _option_in("Timing")
tuning_option = _option_in("Tuning")


class Command(click.Command):
    """A command whose help lists its options in sections."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, options in option_sections(self.params).items():
            rows = [row for option in options if (row := option.get_help_record(ctx))]
            with formatter.section(heading):
                formatter.write_dl(rows, col_max=22)


def option_sections(params: Iterable[click.Parameter]) -> dict[str, list[click.Option]]:
    """A command's options by heading. Its own come first."""
    sections: dict[str, list[click.Option]] = {name: [] for name in ("Options", *get_args(Section))}
    for param in params:
        if isinstance(param, click.Option):
            sections[param.section if isinstance(param, _Option) else "Options"].append(param)
    return {heading: options for heading, options in sections.items() if options}
