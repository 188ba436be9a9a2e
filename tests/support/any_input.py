"""Strategies that splice the pieces of each format we parse, and what must hold for any result."""

import contextlib

from hypothesis import strategies as st

from pullproof.diff import supplied
from pullproof.git.blobs import Blobs
from pullproof.git.overlay import overlay
from pullproof.git.snapshots import Tree
from pullproof.model.errors import Error
from pullproof.model.marker import read_marker
from pullproof.model.subject import Description, Subject
from pullproof.pipeline import Settings, run
from pullproof.readiness import copilot, prose

_DIFF = "--- a/src/a.py\n+++ b/src/a.py\n@@ -1 +1,2 @@\n one = 1\n+def two(): ...\n"
_FILES = {"src/a.py": b"one = 1\n", "docs/b.md": b"b\n"}


def _spliced(pieces):
    piece = st.sampled_from(pieces.split("¦"))
    return st.lists(st.one_of(piece, piece, piece, st.text(max_size=3)), max_size=40).map("".join)


def _laid(text):
    blobs = Blobs(None)
    tree = Tree(blobs, lambda: {path: blobs.add(data) for path, data in _FILES.items()})
    return overlay(supplied.read(text.encode())[0], [tree])


def diff(text):
    with contextlib.suppress(Error):
        for path in _laid(text).change.paths:
            assert path and not path.startswith("/") and ".." not in path.split("/")


def description(text):
    laid = _laid(_DIFF)
    subject = Subject(
        laid.change, laid.base, laid.head, None, None, Description(text[:40], text, "given")
    )
    report = run(subject, Settings(only=("claims",)))
    assert report.error is None
    assert all((claim.line or 1) <= len(text.splitlines()) + 1 for claim in report.claims)


def review_body(text):
    assert all(len(commit) >= 7 for commit in prose.named_commits(text))
    assert prose.read(text) == prose.read(text.replace("\r\n", "\n").replace("\n", "\r\n"))
    assert copilot.read(text, "") is not None


def marker(text):
    found = read_marker(text)
    assert found is None or read_marker(f"Text.\n{found.line()}") == found


TARGETS = {
    diff: _spliced(
        f'{_DIFF}¦diff --git a/src/a.py b/src/a.py\n¦diff --git "a/\\303" "b/x y"\n¦--- ¦+++ ¦a/src/a.py\n¦'
        "/dev/null\n¦b/../x\n¦@@ -1 +1 @@\n¦@@ -0,0 +1,2 @@\n¦@@ -9999999999,0 +0,0 @@\n¦-one = 1\n¦+x\n¦ y\n¦"
        "\\ No newline at end of file\n¦rename from src/a.py\n¦rename to ¦copy from z\n¦new file mode 120000\n¦"
        "deleted file mode 100644\n¦GIT binary patch\n¦Binary files a and b differ\n¦Subject: [PATCH] x\n¦\r\n¦\n"
    ),
    description: _spliced(
        "## Summary\n¦## Out of scope\n¦- ¦1. ¦- [x] ¦\n¦\n\n¦  ¦> ¦```\n¦`¦| a | b |\n|---|---|\n¦|¦<!--¦-->¦"
        "<details>¦Add ¦Remove ¦Rename ¦Bump ¦ to ¦ from ¦ in ¦ and ¦, ¦. ¦: ¦`src/a.py`¦docs/b.md¦`two()`¦"
        "`--flag`¦src/{a,b}.py¦{¦}¦[x](¦)¦unchanged¦No breaking changes¦Docs only¦1.2.3¦feat!: ¦**"
    ),
    review_body: _spliced(
        'Verdict: ¦Ready¦LGTM¦ once ¦not ¦needs work¦### Findings\n¦- ¦None\n¦commit ¦abc1234¦`¦```\n¦"¦'
        "<details>¦</details>¦<summary>¦</summary>¦Suppressed comments (¦9¦)¦### ¦generated ¦no comments¦\n"
    ),
    marker: _spliced(
        '<!-- pullproof:1 {"kind":"agent"¦<!-- pullproof:1 {¦} -->¦,"head":"¦"¦,"open":¦1¦,"claims":{¦}¦'
        ',"findings":[¦]¦\\u003e¦\\ud800¦-->¦\n'
    ),
}
