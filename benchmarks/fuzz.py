"""Feeds one of our parsers random texts until the time is up or one breaks it."""

import argparse
import sys
import time
from pathlib import Path

from hypothesis import HealthCheck, given, settings

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.any_input import TARGETS

BATCH = 200


def main() -> None:
    targets = {target.__name__: target for target in TARGETS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parser", choices=targets)
    parser.add_argument("--minutes", type=float, default=10, help="of CPU time")
    args = parser.parse_args()
    target, tried = targets[args.parser], 0
    options = settings(
        max_examples=BATCH, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )
    batch = options(given(TARGETS[target])(target))
    deadline = time.process_time() + 60 * args.minutes
    while time.process_time() < deadline:
        batch()
        tried += BATCH
    print(f"{args.parser}: {tried} texts, none broke it")


if __name__ == "__main__":
    main()
