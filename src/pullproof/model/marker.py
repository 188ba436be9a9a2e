"""The hidden line by which we know our own comments. Trust it only from our own account."""

import hashlib
import re

import msgspec
from msgspec import Struct

_LINE = re.compile(r"<!-- pullproof:1 (\{.*\}) -->")


class Marker(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """It is stored on forges: fields may be added, with defaults, but never changed."""

    kind: str
    head: str | None = None
    verdict: str | None = None  # a report's verdict, if the text gives one of `head`
    open: int = 0  # errors and warnings
    findings: tuple[str, ...] = ()  # the ids that a thread or a review reports
    rules: tuple[str, ...] = ()  # and their rules
    paths: tuple[str, ...] = ()  # and a fingerprint of each of their paths
    code: str | None = None  # a fingerprint of the line that a model faulted
    claims: dict[str, str] = {}  # each claim's state, by a fingerprint of its text
    before: dict[str, str] | None = None  # `claims` of the last run that differed
    description: str | None = None  # a fingerprint of the title and the body
    edited: bool = False  # whether those changed between two runs at `head`
    move: str | None = None  # the agent's: round, carry, recheck, waive or stop
    decision: str | None = None  # approve, changes or incomplete
    change: str | None = None  # a fingerprint of the diff, wherever its lines fall
    requests: dict[str, str] = {}  # the subjects of the findings that block, by id
    free: bool = False  # whether the free checks alone decided
    base: str | None = None  # the target branch; the first release did not record it
    base_commit: str | None = None  # the commit of that branch that the forge named
    waived: tuple[str, ...] = ()  # the requests that collaborators waived after the verdict
    complete: bool = False  # whether all was checked, and `requests` is all that blocks

    def line(self) -> str:
        # Escaped so that no value can end the HTML comment.
        data = msgspec.json.encode(self).decode().replace(">", "\\u003e").replace("<", "\\u003c")
        return f"<!-- pullproof:1 {data} -->"


WITHDRAWN = f"Withdrawn: this was posted twice.\n\n{Marker(kind='withdrawn').line()}"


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


def fingerprint(text: str) -> str:
    """Stands for `text` in a marker, whatever its spacing."""
    data = " ".join(text.split()).encode("utf-8", "backslashreplace")
    return hashlib.sha256(data).hexdigest()[:8]
