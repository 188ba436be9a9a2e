"""What differs between tool chains when a probe is run."""

import shlex

from pullproof.ecosystems.runners.given import JUNIT, TESTS
from pullproof.ecosystems.runners.node import SUFFIXES
from pullproof.ecosystems.runners.runner import Runner
from pullproof.files import paths

# These are by a file's suffix.
INTERPRETERS = {".sh": "sh", ".bash": "bash", ".rb": "ruby -Ilib", ".php": "php"}
JVM_TEST_FOLDERS = {".java": "src/test/java", ".kt": "src/test/kotlin"}
# A first statement that ends a function, and leaves it compiling.
TRAPS = {
    ".py": b'raise SystemExit("reached")',
    ".go": b'panic("reached");',
    ".rs": b'if true { panic!("reached"); }',
    ".java": b'if (true) throw new Error("reached");',
    **dict.fromkeys(SUFFIXES, b'throw new Error("reached");'),
}


def command_for(runner: Runner, path: str) -> str:
    """What a person would type to run one file of tests."""
    stem = paths.file_name(path).partition(".")[0]
    within = shlex.quote(runner.within(path))
    title = " ".join(word for word in str(runner).split(" ") if JUNIT not in word)
    if TESTS in title:
        return title.replace(TESTS, within)
    by_program = {
        "go": title.replace("./...", f"./{paths.folder_of(runner.within(path))}"),
        "cargo": f"{title} --test {stem}",
        "nextest": f"{title} --test {stem}",
        "mvn": f"{title} -Dtest={stem}",
        "gradle": f"{title} --tests {stem}",
    }
    return by_program.get(runner.program, f"{title} {within}")
