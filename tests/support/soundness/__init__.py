"""Generated programs, changed and then judged twice: by us, and by a compiler or interpreter.

A language is a module here with `generate(rng) -> Program` and `accepts(programs) -> [bool]`,
which says for each tree of files whether the oracle accepts it. `LACKING` names an oracle that is
not installed.
"""

import difflib
import random
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from pullproof.analysis.session import Analysis
from pullproof.diff.parse import parse
from pullproof.git.blobs import Blobs
from pullproof.git.snapshots import Tree
from pullproof.model.subject import Subject

FOLLOWING = ("fully", "partly", "not at all")


@dataclass
class Program:
    proof: str  # the kind of change
    followed: str
    base: dict
    head: dict


@dataclass
class Tally:
    cases: int = 0
    unsound: list = field(default_factory=list)
    followed: Counter = field(default_factory=Counter)  # by proof, and accepted by the oracle
    closed: Counter = field(default_factory=Counter)
    failing: Counter = field(default_factory=Counter)  # by proof, and refused by the oracle
    caught: Counter = field(default_factory=Counter)


def follows(rng, followed):
    """Whether one more user of the changed symbol is updated."""
    return followed == "fully" or (followed == "partly" and rng.random() < 0.5)


def write_tree(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode())


def verdict(program):
    """`broken` if any site is, `fits` only if nothing at all is left open."""
    analysis = Analysis(_subject(program), lambda path: False, None)
    fits = {site.fit for impact in analysis.impacts for site in impact.sites}
    if "broken" in fits:
        return "broken"
    return "unproven" if "unproven" in fits or analysis.gaps() else "fits"


def _subject(program):
    blobs, lines = Blobs(None), []
    for path in sorted(program.base.keys() | program.head.keys()):
        sides = (("a", program.base), ("b", program.head))
        names = [f"{side}/{path}" if path in files else "/dev/null" for side, files in sides]
        old, new = (files.get(path, "").splitlines(keepends=True) for _, files in sides)
        lines += difflib.unified_diff(old, new, *names)
    base, head = (
        Tree(blobs, lambda files=files: {p: blobs.add(c.encode()) for p, c in files.items()})
        for files in (program.base, program.head)
    )
    return Subject(parse("".join(lines).encode()), base, head, None, None)


def run(module, seeds, *, check_bases=False):
    programs = [module.generate(random.Random(seed)) for seed in seeds]
    if check_bases:
        valid = module.accepts([program.base for program in programs])
        assert all(valid), f"seed {seeds[valid.index(False)]} is invalid before its change"
    tally = Tally(len(programs))
    accepted = module.accepts([program.head for program in programs])
    for seed, program, works in zip(seeds, programs, accepted, strict=True):
        ours = verdict(program)
        if ours == ("broken" if works else "fits"):
            tally.unsound.append(
                f"seed {seed}: {program.proof}, followed {program.followed}: {ours}"
            )
        if not works:
            tally.failing[program.proof] += 1
            tally.caught[program.proof] += ours == "broken"
        elif program.followed == "fully":
            tally.followed[program.proof] += 1
            tally.closed[program.proof] += ours == "fits"
    return tally
