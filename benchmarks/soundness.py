"""Judges generated changes against real compilers, and prints what each proof closes.

Exits 1 if we ever say "fits" where the oracle fails, or "broken" where it passes.
"""

import argparse
import sys
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support import soundness

LANGUAGES = sorted(file.stem for file in Path(soundness.__file__).parent.glob("[a-z]*.py"))


def report(language: str, tally: soundness.Tally) -> None:
    print(f"{language}: {tally.cases} cases, {len(tally.unsound)} unsound")
    print(f"  {'change':32}{'followed, closed':>18}{'failing, broken':>18}")
    for proof in sorted(tally.followed | tally.failing):
        closed = f"{tally.closed[proof]}/{tally.followed[proof]}"
        print(f"  {proof:32}{closed:>18}{f'{tally.caught[proof]}/{tally.failing[proof]}':>18}")
    for line in tally.unsound[:20]:
        print(f"  UNSOUND {line}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--language", action="append", choices=LANGUAGES)
    parser.add_argument("--cases", type=int, default=2000, help="for each language")
    parser.add_argument("--seed", type=int, default=0, help="the first one")
    parser.add_argument("--check-bases", action="store_true", help="compile each base as well")
    args = parser.parse_args()
    unsound = 0
    for language in args.language or LANGUAGES:
        seeds = range(args.seed, args.seed + args.cases)
        tally = soundness.run(
            import_module(f"support.soundness.{language}"), seeds, check_bases=args.check_bases
        )
        report(language, tally)
        unsound += len(tally.unsound)
    return int(unsound > 0)


if __name__ == "__main__":
    sys.exit(main())
