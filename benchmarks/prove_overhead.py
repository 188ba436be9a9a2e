"""Times `prove`'s own work on a generated repository, with a test command that costs nothing."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES = 5000
CODE = (
    "def value_{0}(x):\n    return x + {1}\n" + "\n\n# a line of the usual length for code\n" * 40
)
TEST = "from pkg0.m0 import value_0\n\n\ndef test_value():\n    assert value_0(0) == {}\n"
# Fails where the code and the test are of different sides, so that every crossed run is made.
RUN = """f='<failure/>'
[ "$(grep -c '+ 1' pkg0/m0.py)" = "$(grep -c '== 1' tests/test_m.py)" ] && f=
echo "<testsuite><testcase classname='tests.test_m' name='test_value'>$f</testcase></testsuite>" \
> {junit}"""


def commit(top: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (top / name).parent.mkdir(exist_ok=True)
        (top / name).write_text(text)
    author = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")
    for words in (("init", "-q"), ("add", "-A"), (*author, "commit", "-qm", "Change")):
        subprocess.run(["git", *words], cwd=top, check=True)


def cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        files = {f"pkg{n // 20}/m{n}.py": CODE.format(n, 0) for n in range(FILES)}
        commit(top, files | {"tests/test_m.py": TEST.format(0)})
        commit(top, {"pkg0/m0.py": CODE.format(0, 1), "tests/test_m.py": TEST.format(1)})
        for _ in range(3):
            started, used = time.monotonic(), cpu()
            command = [
                sys.executable,
                "-m",
                "pullproof",
                "prove",
                "--fresh",
                "--base=HEAD^",
                "--run",
                RUN,
            ]
            done = subprocess.run(command, cwd=top, check=True, capture_output=True)
            runs = done.stderr.count(b" code")
            print(f"{runs} runs: {time.monotonic() - started:.2f} s, {cpu() - used:.2f} s of CPU")


if __name__ == "__main__":
    main()
