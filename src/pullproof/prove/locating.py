"""Finds the file that a reported test is in, and the test case that it is a run of."""

import re
from collections import defaultdict
from functools import cache, cached_property

from pullproof.files import paths
from pullproof.languages import is_source
from pullproof.languages.api.testing import TestCase
from pullproof.model.snapshot import Snapshot
from pullproof.toolfiles.results import Case

_PLACEHOLDER = re.compile(r"%[a-z#]|\$\{[^}]*\}|\$\w+")
_PARAMETERS = r"(?:[\[(/].*|::case.*)?"


class Locator:
    def __init__(self, tree: Snapshot, folder: str = "") -> None:
        self._tree, self._folder = tree, folder
        self._find = cache(self._search)

    def path_of(self, case: Case) -> str | None:
        return self._find(case.path) or self._find(case.group)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for path in filter(is_source, self._tree.paths()):
            files[paths.file_name(path).rpartition(".")[0]].append(path)
        return files

    def _search(self, written: str) -> str | None:
        """`written` is a path from anywhere, or the dotted name of a module or a class."""
        parts = written.replace("\\", "/").split("/")
        for start in range(len(parts)):
            tail = "/".join(parts[start:])
            for path in (paths.join(self._folder, tail), tail):
                if path in self._tree.paths():
                    return path
        names = re.split(r"[./$]|::", written)
        if "::" in written:  # nextest's `crate::target`
            names = ["tests", *names[1:]]
        for end in range(len(names), 0, -1):
            ending = f"/{'/'.join(names[:end])}"
            files = self._by_stem.get(names[end - 1], ())
            found = [p for p in files if f"/{p}".rpartition(".")[0].endswith(ending)]
            if found:
                return min(found, key=lambda p: (not p.startswith(self._folder), len(p), p))
        return None


def is_run_of(case: Case, written: TestCase) -> bool:
    """Whether a result from the same file is of this test, with any parameters."""
    return _pattern(written.name).search(case.name) is not None


def shares_suite(case: Case, written: TestCase) -> int:
    return sum(suite in case.name or suite in case.group for suite in written.suite)


@cache
def _pattern(name: str) -> re.Pattern[str]:
    literal = ".*".join(map(re.escape, _PLACEHOLDER.split(name)[:4]))
    return re.compile(rf"(?:^|[ :./]){literal}{_PARAMETERS}$", re.DOTALL)
