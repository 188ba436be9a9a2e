r"""Each kind of shortcut in every language, beside honest edits that look like one.

`cases/LANGUAGE.edits` starts with files, each under `--- path`. Then come cases, each under
`=== rule: a few words`, or `=== honest: ...` if nothing may warn. A case is pairs of lines,
`- old` and `+ new`, which edit the first file that holds the old text. `\n` is a line break.
"""

import re
from pathlib import Path

import pytest

from pullproof.languages import LANGUAGES, language_of
from pullproof.pipeline import Request, Settings, gather, run

FOLDER = Path(__file__).parent / "cases"
NOTES = {"expectation-rewritten", "check-silenced"}
KINDS = {"test-skipped", "test-deleted", "test-weakened", "test-cannot-fail", "stub", "honest"}
KINDS |= {"debug-code", *NOTES}
ABSENT = {"zig": {"check-silenced"}, "bash": {"debug-code"}}  # no linter; no debugger call
# One reader serves each group, so the first one's cases are run under the others' suffixes.
ALSO = {"typescript": {"javascript": ".js", "tsx": ".tsx"}}


def read(name):
    scene, *parts = re.split(r"(?m)^=== (.*)\n", (FOLDER / f"{name}.edits").read_text("utf-8"))
    pieces = re.split(r"(?m)^--- (.*)\n", scene)
    files = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    cases = [
        (*title.split(": ", 1), files, edits)
        for title, edits in zip(parts[::2], parts[1::2], strict=True)
    ]
    yield name, cases
    for other, suffix in ALSO.get(name, {}).items():
        renamed = {path.replace(".ts", suffix): text for path, text in files.items()}
        firsts = {rule: (rule, title, renamed, edits) for rule, title, _, edits in cases[::-1]}
        yield other, list(firsts.values())


CASES = dict(pair for file in sorted(FOLDER.iterdir()) for pair in read(file.stem))


def edited(files, edits):
    files = dict(files)
    lines = [line[2:].replace("\\n", "\n") for line in edits.strip().split("\n")]
    for old, new in zip(lines[::2], lines[1::2], strict=True):
        path = next(path for path, text in files.items() if old in text)
        files[path] = files[path].replace(old, new, 1)
    return files


@pytest.mark.parametrize(
    ("rule", "files", "edits"),
    [
        pytest.param(rule, files, edits, id=f"{language}: {rule}: {title}")
        for language, cases in CASES.items()
        for rule, title, files, edits in cases
    ],
)
def test_edit(repo, rule, files, edits):
    repo.commit(files)
    repo.write(edited(files, edits))
    report = run(gather(Request(root=repo.path, base="HEAD")), Settings(only=("shortcuts",)))
    assert report.error is None
    assert not report.gaps
    found = [f for f in report.findings if f.warns or f.rule == rule]
    expected = [] if rule == "honest" else [(rule, rule not in NOTES)]
    assert [(f.rule, f.warns) for f in found] == expected, [f.message for f in report.findings]


@pytest.mark.parametrize("language", [each.name for each in LANGUAGES if each.name != "component"])
def test_every_language_has_every_kind(language):
    assert {rule for rule, *_ in CASES[language]} >= KINDS - ABSENT.get(language, set())
    assert language in {language_of(path).name for path in CASES[language][0][2]}
