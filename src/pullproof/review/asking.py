"""One question to a model, which may ask to read more before it answers."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from pullproof.llm.answers import schema_text
from pullproof.llm.backend import ModelError
from pullproof.llm.budget import BYTES_PER_TOKEN, tokens
from pullproof.llm.client import Client
from pullproof.review.forms import Challenge, Remarks, Rulings
from pullproof.review.sources import Sources

Answer = TypeVar("Answer", Remarks, Rulings, Challenge)
Job = TypeVar("Job")
T = TypeVar("T")

_WORKERS = 4
_READING_ROUNDS = 2
_MAX_LOOKUPS = 6
_FRAMING = 100  # tokens around what was looked up
_LAST_ROUND = "\n\nNothing more can be read. Give your final answer."


@cache
def instructions(*names: str) -> str:
    """The rules that hold for every question, then the named prompts."""
    folder = files(__package__) / "prompts"
    texts = ((folder / f"{name}.md").read_text("utf-8").strip() for name in ("rules", *names))
    return "\n\n".join(texts)


def fixed_cost(system: str, answer: type) -> int:
    return tokens(system + schema_text(answer))


def as_data(parts: Mapping[str, str]) -> str:
    """Each text between tags that it cannot hold, since they derive from the text itself."""
    blocks = []
    for name, text in parts.items():
        if text:
            tag = hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:12]
            blocks.append(f"{name}:\n<data-{tag}>\n{text}\n</data-{tag}>")
    return "\n\n".join(blocks)


def ask(client: Client, sources: Sources, system: str, user: str, answer: type[Answer]) -> Answer:
    given = client.ask(system, user, answer)
    for remaining in reversed(range(_READING_ROUNDS)):
        room = client.prompt_room - fixed_cost(system, answer) - tokens(user) - _FRAMING
        if not given.read:
            break
        found = "\n\n".join(sources.look_up(wanted) for wanted in given.read[:_MAX_LOOKUPS])
        if tokens(found) > room:
            found = found.encode()[: max(0, room) * BYTES_PER_TOKEN].decode(errors="ignore")
            remaining = 0
        user += "\n\n" + as_data({"What you asked to read": found})
        given = client.ask(system, user + ("" if remaining else _LAST_ROUND), answer)
        if not remaining:
            break
    return given


def each(work: Callable[[Job], T], jobs: Sequence[Job]) -> list[T | ModelError]:
    """Does several jobs at a time. A failure stays with the job that met it."""

    def guarded(job: Job) -> T | ModelError:
        try:
            return work(job)
        except ModelError as error:
            return error

    if not jobs:
        return []
    with ThreadPool(_WORKERS) as pool:  # its threads, unlike an executor's, do not delay Ctrl-C
        return pool.map(guarded, jobs, chunksize=1)
