"""The one way to a model: secrets masked, answers checked and cached, tokens counted."""

import contextlib
import hashlib
import json
import tempfile
import threading
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from pullproof.llm import answers
from pullproof.llm.backend import Backend, ModelError, OverBudget, Prompt, Reply
from pullproof.model.review import Usage
from pullproof.model.secrets import mask

T = TypeVar("T")

_LONGEST_ANSWER = 8000
_SHORTEST_ANSWER = 300
_BYTES_PER_TOKEN = 3  # code runs at three to four
_MOST_LETTERS_PER_TOKEN = 8


def tokens(text: str) -> int:
    return len(text.encode("utf-8", "replace")) // _BYTES_PER_TOKEN + 1


def schema_text(answer: type) -> str:
    """Some servers ignore the schema of a request, so the prompt repeats it."""
    schema = json.dumps(answers.schema_of(answer), separators=(",", ":"))
    return f"\n\nAnswer with one JSON object that fits this schema, and nothing else:\n{schema}"


class Client:
    """Safe to use from several threads. `window` is how many tokens one exchange may hold."""

    def __init__(self, backend: Backend, budget: int, window: int, cache: Path | None) -> None:
        self.name = backend.name
        self.usage = Usage(budget=budget)
        self._answer_room = min(_LONGEST_ANSWER, window // 6)
        self.prompt_room = window - self._answer_room
        self._backend, self._cache = backend, cache
        self._reserved = 0
        self._turn = threading.Condition()
        self._denied: ModelError | None = None

    def ask(self, system: str, user: str, answer: type[T]) -> T:
        """Raises `ModelError` unless the answer, or one repair of it, fits the type."""
        prompt = Prompt(
            system=system + schema_text(answer),
            user=mask(user).encode("utf-8", "replace").decode(),
            schema=answers.schema_of(answer),
            max_tokens=self._answer_room,
        )
        if tokens(prompt.system + prompt.user) > self.prompt_room:
            raise OverBudget("a question did not fit the model; raise --model-window")
        key = hashlib.sha256(
            msgspec.json.encode([ascii(self._backend.identity), prompt])
        ).hexdigest()
        if (known := self._recall(key, answer)) is not None:
            return known
        try:
            value = self._exchange(prompt, answer)
        except ValueError as fault:
            again = f"{prompt.user}\n\nYour last answer was unusable: {fault}. Answer again."
            try:
                value = self._exchange(replace(prompt, user=again), answer)
            except ValueError as last:
                message = f"{self.name} gave an unusable answer twice ({last}); try another model"
                raise ModelError(message, "MODEL_ANSWER_INVALID") from None
        self._remember(key, value)
        return value

    def _exchange(self, prompt: Prompt, answer: type[T]) -> T:
        reply = self._paid_for(prompt)
        if reply.refused:
            raise ModelError(f"{self.name} refused to answer; try another model", "MODEL_REFUSED")
        letters = sum(map(len, (prompt.system + prompt.user).split()))
        if 0 < reply.input_tokens < letters // _MOST_LETTERS_PER_TOKEN:
            raise ModelError(
                f"{self.name} read only {reply.input_tokens} tokens of the prompt; "
                "raise the server's context length, or lower --model-window"
            )
        if reply.cut_off:
            raise ValueError("it was cut off for being too long")
        return answers.parse(reply.text, answer)

    def _paid_for(self, prompt: Prompt) -> Reply:
        asked = tokens(prompt.system + prompt.user)
        held = self._reserve(asked, prompt.max_tokens)
        spent = (0, 0)
        try:
            reply = self._backend.complete(replace(prompt, max_tokens=held - asked))
            spent = (reply.input_tokens or asked, reply.output_tokens or tokens(reply.text))
            return reply
        except ModelError as error:
            if error.code == "MODEL_DENIED":
                self._denied = error
            raise
        finally:
            with self._turn:
                self._reserved -= held
                self.usage = replace(
                    self.usage,
                    requests=self.usage.requests + 1,
                    input_tokens=self.usage.input_tokens + spent[0],
                    output_tokens=self.usage.output_tokens + spent[1],
                )
                self._turn.notify_all()

    def _reserve(self, asked: int, answered: int) -> int:
        """Holds the most that an exchange can cost, so parallel ones cannot overspend together."""

        def left() -> int:
            usage = self.usage
            return usage.budget - usage.input_tokens - usage.output_tokens - self._reserved

        with self._turn:
            self._turn.wait_for(lambda: not self._reserved or left() >= asked + answered)
            if self._denied:
                raise self._denied
            if left() < asked + _SHORTEST_ANSWER:
                raise OverBudget
            held = min(asked + answered, left())
            self._reserved += held
            return held

    def _recall(self, key: str, answer: type[T]) -> T | None:
        if self._cache is None:
            return None
        try:
            value = msgspec.json.decode((self._cache / key).read_bytes(), type=answer)
        except (OSError, ValueError, msgspec.MsgspecError):
            return None
        with self._turn:
            self.usage = replace(self.usage, cached=self.usage.cached + 1)
        return value

    def _remember(self, key: str, value: object) -> None:
        if self._cache is None:
            return
        with contextlib.suppress(OSError):
            self._cache.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._cache, delete=False) as file:
                file.write(msgspec.json.encode(value))
            Path(file.name).replace(self._cache / key)
