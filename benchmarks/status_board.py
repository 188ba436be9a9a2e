"""How long `pullproof status --all` takes, and how many requests it makes.

    python benchmarks/status_board.py [--pulls 100] [--latency 0.1] [--runs 5]

It runs the real command against the GitHub stand-in (run `make tools` first). Each pull request has
comments, reviews, threads and checks. A first, untimed run records the stand-in's answers and the
timed runs replay them, so that the figure is the client's time and the latency, not the stand-in's.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from support.forges.github import GitHubStandIn


class Recording(GitHubStandIn):
    validates = False

    def __init__(self, folder):
        self.answers = {}
        super().__init__(folder)

    def serve_api(self, request):
        if request.method != "GET" and request.path != "/api/graphql":
            return super().serve_api(request)
        key = (request.target, request.body)
        if key not in self.answers:
            self.answers[key] = super().serve_api(request)
        return self.answers[key]


def populate(host, pulls):
    reviewer = host.connect("claude[bot]")
    for index in range(pulls):
        number = host.open_pull({f"{index}.py": "a = 1\nb = 2\n"}, f"Change {index}")
        head = host.head(number)
        for job in range(10):
            host.check_run(head, f"job {job}", "FAILURE" if index % 7 == job == 0 else "SUCCESS")
        for _ in range(3):
            reviewer.create_comment(number, f"{'A remark. ' * 200}\ncommit {head}\nVerdict: Ready")
        inline = [(f"{index}.py", line, "Why?") for line in (1, 2)] if index % 3 == 0 else []
        host.review(number, "bo", "commented", "LGTM", inline)
    host.answers.clear()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pulls", type=int, default=100)
    parser.add_argument("--latency", type=float, default=0.1, help="seconds for each request")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        host = Recording(Path(folder))
        populate(host, options.pulls)
        host.server.latency = options.latency
        command = [sys.executable, "-m", "pullproof", "status", "--all", host.clone_url, "--json"]
        env = os.environ | host.env() | {"NO_PROXY": "127.0.0.1"}
        seconds = []
        for _ in range(options.runs + 1):
            host.server.requests.clear()
            start = time.perf_counter()
            done = subprocess.run(command, env=env, cwd=folder, capture_output=True, check=True)
            seconds.append(time.perf_counter() - start)
        pulls = json.loads(done.stdout)["pulls"]
        print(f"{len(pulls)} pull requests, {sum(pull['ready'] for pull in pulls)} ready")
        print(f"{len(host.server.requests)} requests at {options.latency * 1000:.0f} ms each")
        print(f"median {statistics.median(seconds[1:]):.2f} s, slowest {max(seconds[1:]):.2f} s")
        print(f"with the stand-in's own work: {seconds[0]:.2f} s")
        host.close()


if __name__ == "__main__":
    main()
