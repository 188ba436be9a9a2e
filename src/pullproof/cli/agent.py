"""`pullproof agent`."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import click

from pullproof.agent import reviewers
from pullproof.agent.log import to_stderr
from pullproof.agent.loop import Loop
from pullproof.agent.repository import AgentConfig, RepositoryAgent
from pullproof.cli import options
from pullproof.cli.gate import Duration, timeout_option
from pullproof.cli.help import Command, pulls_option, running_option, timing_option
from pullproof.config.extras import install_command
from pullproof.forges.locate import Place
from pullproof.llm.program import Program
from pullproof.model.errors import Error
from pullproof.pipeline import Settings
from pullproof.pipeline.proving import sandboxed
from pullproof.pipeline.pulls import Surroundings
from pullproof.pipeline.review import Model

_SECRET = "PULLPROOF_WEBHOOK_SECRET"


@click.command(cls=Command)
@click.argument("pull", metavar="[PR]", required=False)
@pulls_option(
    "--repo",
    "-R",
    "repositories",
    multiple=True,
    metavar="NAME",
    help="A repository to follow, as OWNER/NAME or a URL. [default: this one]",
)
@pulls_option(
    "--allow",
    multiple=True,
    metavar="LOGIN",
    help="An author to review; * for anyone. [default: those who may write]",
)
@pulls_option("--all", "everything", is_flag=True, help="Review without being asked.")
@click.option(
    "--reviewer",
    type=click.Choice(["check", "review"]),
    help="The free checks, or those and a model. [default: check]",
)
@click.option("--model", envvar="PULLPROOF_MODEL", help="The model for --reviewer review.")
@running_option("--prove", is_flag=True, help="Run the tests and the model's probes, in a sandbox.")
@running_option("--install", is_flag=True, help="With --prove, install the locked dependencies.")
@click.option("--command", metavar="CMD", help="Let this program give the verdict.")
@timing_option(
    "--command-timeout", type=Duration(), default="10m", show_default=True, help="For one answer."
)
@click.option(
    "--rounds",
    type=click.IntRange(1),
    default=3,
    show_default=True,
    help="Reviews of one pull request.",
)
@click.option("--formal", is_flag=True, help="Send real approvals and requests for changes.")
@timeout_option
@click.option("--once", is_flag=True, help="Sweep once, or follow PR once, and exit.")
@timing_option(
    "--interval", type=Duration(), default="1m", show_default=True, help="Between sweeps."
)
@timing_option(
    "--settle",
    type=Duration(),
    default="1m",
    show_default=True,
    help="How long the forge may take to list a new review.",
)
@click.option("--listen", metavar="[HOST:]PORT", help=f"Take webhooks, signed with ${_SECRET}.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 64),
    default=2,
    show_default=True,
    help="Pull requests at a time.",
)
@options.config_option
def agent(
    pull: str | None,
    repositories: tuple[str, ...],
    once: bool,
    interval: timedelta,
    listen: str | None,
    jobs: int,
    **given: Any,
) -> int:
    """Review each pull request that asks for it, until it can merge.

    A pull request asks by requesting this account's review. The agent logs lines of JSON to
    stderr, and stops on SIGTERM. With --once it exits 0 if it did all that was due,
    whatever its verdicts, and 2 if it could not.
    """
    _validate(pull, repositories, once, listen)
    stopping = threading.Event()
    config, here = _agent_config(stopping, **given), Surroundings(Path(), os.environ)
    places, number = _places(here, pull, repositories)
    with contextlib.ExitStack() as stack:
        forges = [stack.enter_context(here.connect(each)) for each in places]
        for forge in forges:
            to_stderr("started", repository=forge.repository, account=forge.login)
        agents = [RepositoryAgent(f, partial(here.subject, f), config, to_stderr) for f in forges]
        loop = Loop(agents, jobs, to_stderr, stopping)
        stack.enter_context(_stopping_on_signals(loop))
        if pull:
            return 0 if agents[0].follow(forges[0].pull(number), asked=True) else 2
        if once:
            return 0 if loop.sweep() else 2
        if listen:
            to_stderr(
                "listening", url=stack.enter_context(_webhook_server(listen, loop)) + "/webhook"
            )
        loop.run(max(interval.total_seconds(), 0.1))
    to_stderr("stopped")
    return 0


def _validate(
    pull: str | None, repositories: tuple[str, ...], once: bool, listen: str | None
) -> None:
    is_pull_misused = pull and (not once or len(repositories) > 1)
    if is_pull_misused or (once and listen):
        message = "PR goes with --once and one repository, and --listen with neither"
        raise Error("INVALID_REQUEST", message)


def _places(
    here: Surroundings, pull: str | None, repositories: tuple[str, ...]
) -> tuple[list[Place], int]:
    """The repositories to follow, and the number of the one pull request, or 0."""
    if pull:
        place, number = here.find(pull, next(iter(repositories), None))
        return [place], number
    return [here.place(name) for name in repositories or ("",)], 0


def _agent_config(
    stopping: threading.Event,
    *,
    reviewer: str | None,
    model: str | None,
    prove: bool,
    install: bool,
    command: str | None,
    command_timeout: timedelta,
    config: Path | None,
    allow: tuple[str, ...],
    **rest: Any,
) -> AgentConfig:
    settings = Settings(config=config)
    free = chosen = reviewers.checks(settings)
    if command is not None and reviewer:
        raise Error("INVALID_REQUEST", "--command and --reviewer each name the reviewer; give one")
    if (install and not prove) or (prove and command is not None):
        raise Error(
            "INVALID_REQUEST", "--install goes with --prove, and --prove not with --command"
        )
    running = sandboxed(os.environ, install=install) if prove else None
    if command is not None:
        program = Program(
            command, os.environ, command_timeout.total_seconds(), "--command-timeout", stopping
        )
        chosen = reviewers.command(settings, program)
    elif reviewer == "review":
        if not model:
            raise Error("INVALID_REQUEST", "--reviewer review needs a model: give --model")
        chosen = reviewers.model(settings, Model(name=model), running)
    elif running:
        chosen = reviewers.model(settings, None, running)
    logins = tuple(name.strip().lstrip("@") for names in allow for name in names.split(","))
    return AgentConfig(reviewer=chosen, free_checks=free, allow=logins, **rest)


def _webhook_server(address: str, loop: Loop) -> contextlib.AbstractContextManager[str]:
    if not (secret := os.environ.get(_SECRET)):
        raise Error("INVALID_REQUEST", f"--listen needs the webhook's secret: set {_SECRET}")
    try:
        from pullproof.agent.webhook_server import listening
    except ImportError:
        message = f"--listen needs the `agent` extra: {install_command('agent')}"
        raise Error("INVALID_REQUEST", message) from None
    return listening(address, {f.forge.site.kind for f in loop.agents}, secret, loop.on_delivery)


@contextlib.contextmanager
def _stopping_on_signals(loop: Loop) -> Iterator[None]:
    before = {n: signal.signal(n, lambda *_: loop.stop()) for n in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
