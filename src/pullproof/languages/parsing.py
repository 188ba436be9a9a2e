"""A grammar's parser, with a limit on how long one file may take."""

import time
from importlib import import_module

from tree_sitter import Language, Parser, Tree

MAX_SECONDS = 10.0
_ALWAYS_QUICK = 8192  # bytes; below this even the worst error recovery ends soon
_CHUNK = 1 << 16


class TimedParser:
    def __init__(self, grammar: str) -> None:
        module, _, function = grammar.partition(":")
        self._language = Language(getattr(import_module(module), function)())

    def parse(self, source: bytes) -> Tree:
        """Raises `TimeoutError`. Each call has its own parser, so threads may share this."""
        parser = Parser(self._language)
        if len(source) < _ALWAYS_QUICK:
            return parser.parse(source)
        deadline = time.monotonic() + MAX_SECONDS
        try:
            return parser.parse(
                lambda offset, _: source[offset : offset + _CHUNK],
                progress_callback=lambda *_: time.monotonic() > deadline,
            )
        except ValueError:  # how a cancelled parse ends
            raise TimeoutError from None
