"""The hidden line by which we know our own comments. Trust it only from our own account."""

import re

import msgspec
from msgspec import Struct

_LINE = re.compile(r"<!-- pullproof:1 (\{.*\}) -->")


class Marker(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """It is stored on forges: fields may be added, with defaults, but never changed."""

    kind: str
    head: str | None = None
    verdict: str | None = None  # a report's verdict, if the text gives one of `head`
    open: int = 0  # findings that block or advise

    def line(self) -> str:
        # Escaped so that no value can end the HTML comment.
        data = msgspec.json.encode(self).decode().replace(">", "\\u003e").replace("<", "\\u003c")
        return f"<!-- pullproof:1 {data} -->"


def read_marker(body: str) -> Marker | None:
    """The marker on the first or the last line. Anywhere else it is only being quoted."""
    text = body.strip()
    for line in (text.rpartition("\n")[2], text.partition("\n")[0]):
        if match := _LINE.fullmatch(line.strip()):
            try:
                return msgspec.json.decode(match[1], type=Marker)
            except (msgspec.MsgspecError, RecursionError):
                continue
    return None
