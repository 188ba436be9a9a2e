"""Runs `prove` on a repository's own bug fixes, and on each with the fix taken out.

It takes the latest commits whose subject says "fix", that edit source and that add a test.
Install the repository's dependencies first. This runs its code.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pullproof.languages import is_source
from pullproof.prove.versions import is_test_side

NEW_TEST = re.compile(rb"^\+\s*(?:def test_|func Test|(?:it|test)\(|#\[test\]|@Test)", re.MULTILINE)


def git(repo: Path, *args: str) -> bytes:
    return subprocess.run(["git", "-C", repo, *args], capture_output=True, check=True).stdout


def fixes(repo: Path) -> Iterator[tuple[str, bytes]]:
    """Each commit, with the part of its diff that is tests."""
    for row in git(repo, "log", "--no-merges", "--format=%H %s").decode().splitlines():
        commit, _, subject = row.partition(" ")
        if not re.search(r"(?i)\bfix", subject):
            continue
        changed = git(repo, "diff", "--name-only", f"{commit}^", commit).decode().splitlines()
        tests = list(filter(is_test_side, changed))
        if tests and any(is_source(path) and path not in tests for path in changed):
            diff = git(repo, "diff", "--binary", f"{commit}^", commit, "--", *tests)
            if NEW_TEST.search(diff):
                yield commit, diff


def prove(repo: Path, *args: str, diff: bytes = b"") -> tuple[bool, bool, str]:
    """Whether the answer is complete, whether it blocks, and what it says."""
    command = [sys.executable, "-m", "pullproof", "prove", "--json", "--timeout=200", *args]
    report = json.loads(subprocess.run(command, cwd=repo, input=diff, capture_output=True).stdout)
    reasons = ("tests_incomplete", "check_failed")
    gaps = [gap["message"] for gap in report["truncations"] if gap["reason"] in reasons]
    gaps += [report["error"]["message"]] if report["error"] else []
    found = [f"{f['rule']}: {f['message']}" for f in report["findings"] if f["merge_class"]]
    summary = [check["summary"] or "" for check in report["checks"] if check["name"] == "tests"]
    return not gaps, report["verdict"] == "fail", " | ".join((*summary, *found, *gaps))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("-n", type=int, default=14)
    parser.add_argument("--skip", type=int, default=0)
    options = parser.parse_args()
    totals: Counter[str] = Counter()
    for commit, tests in islice(fixes(options.repo), options.skip, options.skip + options.n):
        for kind, args in (
            ("fix", ("--head", commit)),
            ("unfixed", ("--diff-file=-", "--only=tests")),
        ):
            started = time.monotonic()
            is_complete, blocks, said = prove(options.repo, f"--base={commit}^", *args, diff=tests)
            totals.update({kind: 1, f"{kind}_complete": is_complete, f"{kind}_blocked": blocks})
            seconds = time.monotonic() - started
            print(commit[:8], kind, is_complete, blocks, f"{seconds:.0f}s", said[:400], flush=True)
    print(json.dumps({key: int(number) for key, number in totals.items()}))


if __name__ == "__main__":
    main()
