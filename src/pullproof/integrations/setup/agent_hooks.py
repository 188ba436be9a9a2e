"""Adds our hooks to each coding agent's settings."""

import re
from collections.abc import Iterator

from pullproof.integrations.setup.edits import Json, member

# Some agents deny the tool call when a hook fails, as it does for whoever lacks pullproof. Our
# answers are on stdout, so the exit code can always be 0. Both sh and PowerShell read this.
_NEVER_FAIL = "; exit 0"
_STOP, _PRE_TOOL = "pullproof hook stop", "pullproof hook pre-tool"
_SECONDS = 60
_CLAUDE_SHELLS = "Bash|PowerShell"


def claude(document: Json) -> None:
    _add(document, "Stop", _STOP, _group(_STOP, timeout=_SECONDS))
    group = _add(document, "PreToolUse", _PRE_TOOL, _group(_PRE_TOOL, "Bash", timeout=_SECONDS))
    if group.get("matcher") == "Bash" and len(group.get("hooks", ())) == 1:
        group["matcher"] = _CLAUDE_SHELLS


def codex(document: Json) -> None:
    for event, command, matcher in (("Stop", _STOP, None), ("PreToolUse", _PRE_TOOL, "Bash")):
        group = _add(document, event, command, _group(command, matcher, timeout=_SECONDS))
        for handler in _handlers(group, command):
            # cmd.exe has no `;`, and Codex goes on after a hook that fails.
            handler.setdefault("commandWindows", handler["command"].removesuffix(_NEVER_FAIL))


def gemini(document: Json) -> None:
    milliseconds = _SECONDS * 1000
    _add(document, "AfterAgent", _STOP, _group(_STOP, timeout=milliseconds))
    shell = _group(_PRE_TOOL, "run_shell_command", timeout=milliseconds)
    _add(document, "BeforeTool", _PRE_TOOL, shell)


def cursor(document: Json) -> None:
    document.setdefault("version", 1)
    _add(document, "afterAgentResponse", _STOP, {"command": _STOP})  # only this has the message
    _add(document, "stop", _STOP, {"command": _STOP})
    _add(document, "beforeShellExecution", _PRE_TOOL, {"command": _PRE_TOOL})


def copilot(document: Json) -> None:
    document.setdefault("version", 1)
    handler = {"type": "command", "timeoutSec": _SECONDS}
    _add(document, "agentStop", _STOP, {**handler, "command": _STOP})
    shell = {**handler, "matcher": "bash|powershell", "command": _PRE_TOOL}
    _add(document, "preToolUse", _PRE_TOOL, shell)


def _group(command: str, matcher: str | None = None, *, timeout: int) -> Json:
    hooks = [{"type": "command", "command": command, "timeout": timeout}]
    return {"matcher": matcher, "hooks": hooks} if matcher else {"hooks": hooks}


def _add(document: Json, event: str, command: str, new: Json) -> Json:
    """Gives the entry of `event` that runs `command`, which is `new` if there was none.

    One that is there keeps its path and options, and is only kept from failing.
    """
    entries: list[Json] = member(member(document, "hooks", {}), event, [])
    ours = [entry for entry in entries if any(_handlers(entry, command))]
    if not ours:
        entries.append(new)
        ours = [new]
    for entry in ours:
        for handler in _handlers(entry, command):
            if not re.search(r"\|\||\bexit\b", handler["command"]):  # the user has seen to that
                handler["command"] = handler["command"].rstrip("; \n") + _NEVER_FAIL
    return ours[0]


def _handlers(entry: object, command: str) -> Iterator[Json]:
    """Those that run `command`, of an entry that is a handler or a group of them."""
    pattern = command.replace(" ", r"\S* ", 1)  # as in `"pullproof.exe" hook stop`
    group = entry.get("hooks") if isinstance(entry, dict) else None
    for handler in group if isinstance(group, list) else [entry]:
        if not (isinstance(handler, dict) and isinstance(handler.get("command"), str)):
            continue
        if re.search(pattern, handler["command"]):
            yield handler
