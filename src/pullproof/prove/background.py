"""Runs scenarios in a second copy, while the first goes on with the tests."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from pullproof.prove.executor import Executor
from pullproof.prove.scenario import Run, Scenario


class Background:
    """Only for tools that open no port and touch no service, as two test runs at once might."""

    def __init__(self, open_executor: Callable[[], Executor]) -> None:
        self._open_executor = open_executor
        self._started: dict[str, Future[Run]] = {}

    def start(self, scenarios: Sequence[Scenario]) -> None:
        """Begins these, one after another, if there is a core to spare."""
        if not scenarios or (os.cpu_count() or 1) < 2:
            return
        executor = self._open_executor()
        futures = [self._started.setdefault(str(each.tool), Future()) for each in scenarios]

        def run_all() -> None:
            for scenario, future in zip(scenarios, futures, strict=True):
                try:
                    future.set_result(executor.run(scenario))
                except Exception as exception:  # whoever waits for it reports it
                    future.set_exception(exception)

        # A daemon, so that Ctrl-C need not wait for it. Its processes are ended with the rest.
        threading.Thread(target=run_all, daemon=True).start()

    def wait_for(self, command: str) -> Run | None:
        """The run of a command that was started here, or None if it was not."""
        future = self._started.get(command)
        return future.result() if future else None
