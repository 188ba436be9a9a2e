"""What an event does not hold of an agent's session: its last message, and what it was told."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from pullproof.config.folders import cache_folder

_TAIL_BYTES = 4 << 20


def in_transcript(path: str) -> str:
    """What Copilot said last in this turn. Its transcript has one event on each line."""
    with suppress(OSError, ValueError), open(path, "rb") as stream:
        stream.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
        for line in reversed(stream.read(_TAIL_BYTES).splitlines()):
            with suppress(ValueError, KeyError, TypeError):
                event = json.loads(line)
                if event["type"] == "user.message":
                    break
                if event["type"] == "assistant.message":
                    return str(event["data"]["content"] or "")
    return ""


def keep(session: str, message: str) -> None:
    """Cursor gives the message to one hook, and takes the answer from the next."""
    with suppress(OSError):
        file = _file("said", session)
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.write_text(message, "utf-8", "replace")


def take(session: str) -> str:
    """The message that `keep` stored, which is then deleted."""
    with suppress(OSError, ValueError):
        file = _file("said", session)
        message = file.read_text("utf-8")
        file.unlink()
        return message
    return ""


def not_yet_told(session: str, ids: Sequence[str]) -> list[str]:
    """Remembers them for the session, so that a later turn is not sent back for the same."""
    if not ids or not session:
        return list(ids)
    file, known = _file("told", session), []
    with suppress(OSError, ValueError):
        known = file.read_text("ascii").split()
    fresh = [each for each in ids if each not in known]
    with suppress(OSError):  # the agent then hears of them once in each turn
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n".join((*known, *fresh)), "ascii")
    return fresh


def _file(folder: str, session: str) -> Path:
    name = sha256(session.encode("utf-8", "backslashreplace")).hexdigest()[:16]
    return cache_folder(os.environ) / folder / name
