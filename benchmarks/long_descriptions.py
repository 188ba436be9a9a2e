"""Times the claims check on awkward descriptions of 16,384 and 65,536 characters.

Run it from a checkout: `python benchmarks/long_descriptions.py`. It checks each description
against the checkout's last three commits, and exits 1 if four times the text takes over eight times
as long.
"""

import itertools
import sys
import time
from pathlib import Path

from msgspec.structs import replace

from pullproof.model.subject import Description, Subject
from pullproof.pipeline import Request, Settings, gather, run

SIZES = (16_384, 65_536)
NOISE_SECONDS = 0.05
# Each is repeated to the size, with N replaced by a counter.
UNITS = (
    *("`", "(", "[", "{", "*", "_", '"', "<", "a", ".", "|", ">", "#", "\n", " ", "a.", "a/", "-"),
    *("<!--", "{a,b}", "](", "<summary>", "- ", "> ", "1. ", "a\n", "\n- ", "```\n", "|-", "~~"),
    *("|a|b|\n|-|-|\n", "a\n\n    ", "# aN\n- b\n", "aN: ", "new ", "no ", "also ", "unchanged "),
    *("Add `name_N`. ", "Add `name_N`, ", "`name_N` and ", "- `src/fN.py`: x\n", "Add `aN/*.py`. "),
    *(
        "Update `src/` in ",
        "Adds tests. ",
        "Docs only. ",
        "No breaking changes. ",
        "Update fN.py. ",
    ),
    *(
        "Bump depN to 1.N. ",
        "Set `a` from N to 1N. ",
        "## Deferred\n- `nameN` x\n",
        "Fix `runN()`. ",
    ),
    *("- Add wordN here\n", "Remove unused `run`. ", "- [x] Tests added N\n", "Update `src/`. "),
)


def seconds(subject: Subject, unit: str, size: int) -> float:
    pieces = (unit.replace("N", str(number)) for number in itertools.count())
    body = "".join(itertools.islice(pieces, size // len(unit) + 1))[:size]
    described = replace(subject, description=Description("Add things", body, "given"))
    started = time.process_time()
    run(described, Settings(only=("claims",)))
    return time.process_time() - started


def main() -> int:
    subject = gather(Request(root=Path.cwd(), base="HEAD~3", head="HEAD"))
    seconds(subject, "Add `a_b`. Docs only. No breaking changes. ", 50)
    steep = 0
    for unit in UNITS:
        small, large = (seconds(subject, unit, size) for size in SIZES)
        is_steep = large > 8 * max(small, NOISE_SECONDS)
        steep += is_steep
        print(f"{small:6.2f} {large:6.2f}  {unit!r}{'  NOT LINEAR' * is_steep}", flush=True)
    return int(steep > 0)


if __name__ == "__main__":
    sys.exit(main())
