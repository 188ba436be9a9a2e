"""Runs the agent over many pull requests on a real Gitea while killing it at random.

Exits 1 if a head is missed or reviewed twice, or if memory keeps growing. It needs
the Gitea that `make test` gets.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.agents import Desk
from support.forges import tools
from support.forges.gitea import GiteaHost, GiteaServer, wait_for

FLAGS = ("--interval", "0.2s", "--settle", "3s", "--jobs", "2")


def resident_mib(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) / 1024


def soak(desk: Desk, pulls: int, kills: int, sweeps: int) -> int:
    rng = random.Random(0)
    numbers = [desk.open({f"part{n}.py": f"print({n})\n"}) for n in range(pulls)]
    for _ in range(kills):
        with desk.service(*FLAGS) as (_, events):
            # Most kills land while it is working, whatever this machine's speed.
            until = time.monotonic() + 20
            wait_for(lambda: events("gate") or events("swept") or time.monotonic() > until, "work")  # noqa: B023
            time.sleep(rng.uniform(0, 1))
    before_last_run = sum(bool(desk.records(number)) for number in numbers)
    with desk.service(*FLAGS) as (process, events):
        wait_for(lambda: all(desk.gate(n)[0] == "passed" for n in numbers), "every gate", 600)
        memory = []
        for _ in range(sweeps):
            done = len(events("swept"))
            wait_for(lambda: len(events("swept")) > done, "a sweep", 300)  # noqa: B023
            memory.append(resident_mib(process.pid))
    counts = [len(desk.records(number)) for number in numbers]
    missed, doubled = counts.count(0), sum(count > 1 for count in counts)
    print(f"{pulls} pull requests, {kills} kills, {before_last_run} reviewed between kills")
    print(f"{missed} missed, {doubled} doubled")
    print("MiB after each further sweep:", *(f"{mib:.1f}" for mib in memory))
    return int(bool(missed or doubled) or memory[-1] > memory[len(memory) // 2] * 1.02)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pulls", type=int, default=50)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--sweeps", type=int, default=10)
    args = parser.parse_args()
    server = GiteaServer(tools.gitea_program())
    try:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["XDG_CACHE_HOME"] = folder
            host = GiteaHost(Path(folder), server)
            try:
                return soak(Desk(host, Path(folder)), args.pulls, args.kills, args.sweeps)
            finally:
                host.close()
    finally:
        server.stop()


if __name__ == "__main__":
    sys.exit(main())
