"""`pullproof gate`."""

import os
import re
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import click

from pullproof.agent import gate as gates
from pullproof.agent.moves import Record, records_in, with_known_bases
from pullproof.cli import output
from pullproof.diff.fingerprint import change_print
from pullproof.forges.forge import Forge
from pullproof.model.pull import GATE, Pull, Review, Run
from pullproof.pipeline.pulls import Surroundings
from pullproof.render.terminal import inert

_POLL_SECONDS = 15
_UNITS = {"s": 1, "m": 60, "h": 3600}


class Duration(click.ParamType[timedelta]):
    name = "duration"

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> timedelta:
        match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smh])|0", str(value).strip().lower())
        if not match:
            message = f"{value!r} is no duration; give it a unit, as in 90s, 30m or 2h."
            self.fail(message, param, ctx)
        return timedelta(seconds=float(match[1] or 0) * _UNITS[match[2] or "s"])


timeout_option = click.option(
    "--gate-timeout",
    type=Duration(),
    default="30m",
    show_default=True,
    help="Fail the gate after this long without a review.",
)


@click.command()
@click.argument("pull", metavar="[PR]", required=False, default="")
@click.option(
    "--reviewer-login", metavar="LOGIN", help="The agent's account. [default: the token's]"
)
@click.option(
    "--root", type=click.Path(path_type=Path), default=".", help="A folder of the repository."
)
@timeout_option
@click.option("--wait", is_flag=True, help="Wait while it is pending.")
@click.option("--post", is_flag=True, help=f"Also set the {GATE} status.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def gate(
    pull: str,
    reviewer_login: str | None,
    root: Path,
    gate_timeout: timedelta,
    wait: bool,
    post: bool,
    as_json: bool,
) -> int:
    """Say whether the review agent lets a pull request merge.

    A collaborator's approval can stand in for the agent's.

    Exits 0 if the gate is passed, 1 if it failed or is pending, and 2 if it could not tell.
    """
    here = Surroundings(root, os.environ)
    place, number = here.find(pull)
    queued = here.job.commit if here.job and here.job.number == number else None
    first_seen: dict[str, datetime] = {}
    with here.connect(place) as forge:
        reviewer = (reviewer_login or forge.login).lstrip("@")

        @cache
        def read_change(pull: Pull) -> str:
            subject = here.subject(forge, pull)[1]
            return change_print(subject.change, subject.head)

        def read_records(pull: Pull, reviews: Sequence[Review]) -> list[Record]:
            return with_known_bases(records_in(reviews, reviewer), pull, lambda: read_change(pull))

        while True:
            current = forge.pull(number)
            runs, now = forge.visible_runs(current), datetime.now(UTC)
            since = first_seen.setdefault(current.head, now)
            deadline = gates.deadline_of(runs, gate_timeout, since)
            inputs = gates.GateInputs(
                forge=forge,
                reviewer=reviewer,
                read_records=read_records,
                deadline=deadline,
                timeout=gate_timeout,
                now=now,
            )
            decided = gates.decide(inputs, current, forge.open_pulls())
            if post:
                _post(forge, current, decided, gates.status_in(runs), queued)
            if not wait or decided.state != "pending":
                break
            left = (deadline - now).total_seconds()  # a new base may have put the deadline off
            time.sleep(left if 0 < left < _POLL_SECONDS else _POLL_SECONDS)
    if as_json:
        shown = {"state": decided.state, "reason": decided.reason, "head": current.head}
        output.print_json({"schema": "pullproof.gate/1", "pull": current.summary, **shown})
    else:
        output.write(inert(f"{decided.state}: {decided.reason} (at {current.head[:12]})"))
    return int(decided.state != "passed")


def _post(
    forge: Forge, pull: Pull, decided: gates.Gate, status: Run | None, queued: str | None
) -> None:
    # A pending status is left as it is: its time is when the wait began.
    is_waiting = status is not None and status.state == decided.state == "pending"
    if not (is_waiting or decided.is_shown_by(status)):
        gates.show(forge, pull, pull.head, decided)
    if queued:
        gates.show(forge, pull, queued, decided)
