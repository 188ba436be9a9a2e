"""One line of JSON for each thing that happens."""

import sys
import threading
from datetime import UTC, datetime
from typing import Protocol

from pullproof.model.secrets import mask
from pullproof.render.json import dumps

_LOCK = threading.Lock()


class Log(Protocol):
    def __call__(self, event: str, **details: object) -> None: ...


def to_stderr(event: str, **details: object) -> None:
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    line = mask(dumps({"time": time, "event": event, **details}, indent=0))
    with _LOCK:
        sys.stderr.buffer.write(f"{line}\n".encode())
        sys.stderr.buffer.flush()
