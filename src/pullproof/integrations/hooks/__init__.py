"""Hooks for coding agents. They run all the time, so the idle case imports almost nothing."""

import os
import sys

from pullproof.integrations.hooks.protocol import Event
from pullproof.model.deadline import HOOK_SECONDS, Deadline
from pullproof.model.errors import Error


def answer(
    name: str, *, strict: bool = False, base: str | None = None, time_limit: float | None = None
) -> int:
    """Read one event and answer it. The code is always 0: our failure must not stop an agent."""
    event, deadline = Event({}), Deadline.after(HOOK_SECONDS if time_limit is None else time_limit)
    try:
        event = Event.read(sys.stdin)
        reply = (
            _stop(event, strict, base, deadline)
            if name == "stop"
            else _pre_tool(event, strict, deadline)
        )
    except Exception as error:
        if os.environ.get("PULLPROOF_DEBUG") and not isinstance(error, Error):
            raise
        reply = event.warn(f"pullproof could not check: {error}")
    if reply:
        print(reply)
    return 0


def _stop(event: Event, strict: bool, base: str | None, deadline: Deadline) -> str | None:
    from pullproof.git.idle import has_nothing_to_check

    if event.early_message is not None:
        from pullproof.integrations.hooks.session import keep

        keep(event.session, event.early_message)
        return None
    if event.was_cut_short:
        return None
    folders = [f for f in event.folders if not has_nothing_to_check(f, os.environ, base)]
    if not (folders or event.may_report_work):
        return None
    from pullproof.integrations.hooks.stop import judge

    return judge(event, folders, strict, base, deadline)


def _pre_tool(event: Event, strict: bool, deadline: Deadline) -> str | None:
    words = event.command.split()
    if "pr" not in words or {"create", "new", "edit"}.isdisjoint(words):
        return None
    from pullproof.integrations.hooks.pre_tool import judge

    return judge(event, strict, deadline)
