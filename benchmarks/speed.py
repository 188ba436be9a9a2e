"""Times whole processes: on real repositories beside other tools, and on generated ones.

"Cold" is with an empty cache, and "warm" is the same run again. Needs a quiet machine.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import generated

OURS = [str(Path(sys.executable).with_name("pullproof"))]
LAST_COMMIT = ["--base", "HEAD~1", "--head", "HEAD"]


class Cost(NamedTuple):
    seconds: float
    mib: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.mib:.0f} MiB"


def middle(costs: list[Cost]) -> Cost:
    return Cost(median(cost.seconds for cost in costs), median(cost.mib for cost in costs))


class Bench:
    def __init__(self, scratch: Path, repeats: int) -> None:
        self.scratch, self.repeats = scratch, repeats
        # Installed code has its bytecode, so it is not compiled on each run here either.
        self.env = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
        self.env["XDG_CACHE_HOME"] = str(scratch / "cache")

    def once(self, command: list[str], folder: Path, stdin: str = "", ok=(0, 1)) -> Cost:
        started = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(
            command, cwd=folder, env=self.env, stdin=subprocess.PIPE, **quiet
        )
        with process.stdin:
            process.stdin.write(stdin.encode())
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in ok:
            sys.exit(f"{shlex.join(command)} exited with {process.returncode} in {folder}")
        return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)

    def cold_and_warm(
        self, command: list[str], folder: Path, repeats: int = 0
    ) -> tuple[Cost, Cost]:
        pairs = []
        for _ in range(repeats or self.repeats):
            shutil.rmtree(self.scratch / "cache", ignore_errors=True)
            pairs.append((self.once(command, folder), self.once(command, folder)))
        return middle([cold for cold, _ in pairs]), middle([warm for _, warm in pairs])

    def start_up(self) -> None:
        folder = self.scratch / "clean"
        git(self.scratch, "clone", "-q", generated.project(self.scratch / "small", 100), folder)
        commands = {
            "python -c pass": ([sys.executable, "-c", "pass"], ""),
            "--version": ([*OURS, "--version"], ""),
            "hook stop, nothing changed": ([*OURS, "hook", "stop"], '{"hook_event_name": "Stop"}'),
        }
        times = {
            name: median(self.once(command, folder, stdin).seconds for _ in range(21))
            for name, (command, stdin) in commands.items()
        }
        for name, seconds in times.items():
            print(f"{name}: {seconds * 1000:.0f} ms, {seconds / times['python -c pass']:.1f}x")

    def real(self, source: Path, commits: int, peer: list[str], vulture: list[str]) -> None:
        folder = self.scratch / "checkout"
        shutil.rmtree(folder, ignore_errors=True)
        git(self.scratch, "clone", "-q", "--shared", source.resolve(), folder)
        print(f"{source}: {len(git(folder, 'ls-files').splitlines())} files")
        dead = ["dead-code", "--dir", "."]
        ours = self.cold_and_warm([*OURS, *dead], folder)
        rivals = {"peer": peer and [*peer, *dead], "vulture": vulture and [*vulture, "."]}
        theirs = {
            name: middle([self.once(command, folder, ok=(0, 1, 3)) for _ in range(self.repeats)])
            for name, command in rivals.items()
            if command
        }
        compare("dead-code", ours, theirs)
        review, rows = ["review", "--dir", ".", "--git", "--base", "HEAD~1"], []
        for commit in git(folder, "rev-list", "--first-parent", f"-n{commits}", "HEAD").split():
            git(folder, "checkout", "-q", commit)
            rival = [self.once([*peer, *review], folder)] if peer else []
            rows.append([*self.cold_and_warm([*OURS, *review], folder, 1), *rival])
        cold, warm, *rival = (middle(list(column)) for column in zip(*rows, strict=True))
        compare(
            f"review, {len(rows)} commits", (cold, warm), dict(zip(["peer"], rival, strict=False))
        )
        print("    slowest:", *(max(column) for column in zip(*rows, strict=True)), sep="  ")

    def growth(self) -> None:
        sizes = {
            "1,000 files": {"files": 1000},
            "5,000 files": {"files": 5000},
            "10,000 files": {"files": 10_000},
            "50,000 files": {"files": 50_000},
            "20 signatures": {"files": 1000, "changes": 20},
            "200 signatures": {"files": 1000, "changes": 200},
            "100 bullets": {"files": 1000, "bullets": 100},
            "1,000 bullets": {"files": 1000, "bullets": 1000},
            "500 commits": {"files": 1000, "history": 500},
            "5,000 commits": {"files": 1000, "history": 5000},
        }
        for index, (name, size) in enumerate(sizes.items()):
            folder = generated.project(self.scratch / f"made{index}", **size)
            cold, warm = self.cold_and_warm([*OURS, "check", *LAST_COMMIT], folder)
            print(f"check, {name}: cold {cold}; warm {warm}")
        folder = generated.one_huge_file(self.scratch / "huge")
        cold, warm = self.cold_and_warm([*OURS, "review", *LAST_COMMIT], folder, 1)
        print(f"review, 22,000 public functions: cold {cold}; warm {warm}")


def compare(what: str, ours: tuple[Cost, Cost], theirs: dict[str, Cost]) -> None:
    print(f"  {what}: cold {ours[0]}; warm {ours[1]}")
    for name, cost in theirs.items():
        cold, warm = (each.seconds / cost.seconds for each in ours)
        print(f"    {name}: {cost}; ours is {cold:.2f}x cold and {warm:.2f}x warm")


def git(folder: Path, *arguments: object) -> str:
    command = ["git", "-C", str(folder), *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--repo", type=Path, action="append", default=[], help="a real repository; only read")
    add("--commits", type=int, default=20, help="how many of its latest commits to review")
    add("--peer", type=shlex.split, default=[], help="a tool with the same review and dead-code")
    add("--vulture", type=shlex.split, default=[], help="the command that runs vulture")
    add("--repeats", type=int, default=3)
    add("--only", choices=["start-up", "real", "growth"], action="append")
    args = parser.parse_args()
    parts = args.only or ["start-up", "real", "growth"]
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), args.repeats)
        if "start-up" in parts:
            bench.start_up()
        for repository in args.repo if "real" in parts else ():
            bench.real(repository, args.commits, args.peer, args.vulture)
        if "growth" in parts:
            bench.growth()


if __name__ == "__main__":
    main()
