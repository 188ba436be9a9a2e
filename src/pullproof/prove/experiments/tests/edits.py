"""Which of a runner's tests the change edits or reaches."""

from collections import defaultdict
from functools import cached_property

from pullproof.analysis.testing.changes import CaseChange
from pullproof.ecosystems.runners.runner import Runner
from pullproof.files import paths
from pullproof.languages import is_source
from pullproof.prove.locating import is_run_of, shares_suite
from pullproof.prove.results import Results
from pullproof.prove.session import Session
from pullproof.toolfiles.results import Case


class Edits:
    def __init__(self, runner: Runner, head: Results, session: Session) -> None:
        self._runner, self._head, self._session = runner, head, session
        self._analysis, self.changed_files = session.analysis, session.versions.tests

    @cached_property
    def by_file(self) -> dict[str, list[Case]]:
        files = defaultdict(list)
        for case in self._head:
            files[case.path].append(case)
        return dict(files)

    @cached_property
    def changes(self) -> list[CaseChange]:
        """The test cases that are new, changed, moved or gone."""
        cases = self._analysis.tests.cases
        return [c for c in cases if (test := c.new or c.old) and self._runner.owns(test.path)]

    @cached_property
    def support(self) -> set[str]:
        """Changed fixtures, helpers and data."""
        holding = {test.path for c in self._analysis.tests.cases for test in (c.old, c.new) if test}
        others = self.changed_files - self.by_file.keys() - holding
        inside = (path for path in others if paths.is_under(path, self._runner.folder))
        return {path for path in inside if self._runner.owns(path) or not is_source(path)}

    @cached_property
    def affected(self) -> set[str]:
        """The files whose tests changed, or that lie nearest to changed support."""
        if list(self.by_file) == [""]:  # the report does not say where its tests are
            return set(self.changed_files)
        files = self.changed_files & self.by_file.keys()
        for folder in set(map(paths.folder_of, self.support)):
            files |= self._nearest_to(folder)
        return files

    def _nearest_to(self, folder: str) -> set[str]:
        for above in (folder, *paths.ancestors(folder)):
            if found := {file for file in self.by_file if file and paths.is_under(file, above)}:
                return found
        return set()

    @cached_property
    def rewrites_tests(self) -> bool:
        """False where tests were only added, so that the old ones have run as they were."""
        files = (file for file in self._analysis.change.files if file.path in self.changed_files)
        loses_lines = any(file.removed() or file.binary for file in files)
        return loses_lines or bool(self.support) or any(change.old for change in self.changes)

    @cached_property
    def edits_settings(self) -> bool:
        """Whether the change edits a file that decides which tests are collected."""
        starts = tuple(name for project in self._session.projects for name in project.test_settings)
        changed = self._session.subject.change.paths
        near = (p for p in changed if paths.is_under(p, self._runner.folder))
        return any(paths.file_name(path).startswith(starts) for path in near)

    @cached_property
    def _callers(self) -> dict[str, set[str]]:
        """For each test file that calls changed code, the names of the functions that do."""
        callers = defaultdict(set)
        for caller in self._analysis.call_tree.callers:
            if caller.is_test:
                callers[caller.path].add(caller.name.rpartition(".")[2])
        return callers

    @cached_property
    def reached(self) -> set[str]:
        """The test files that call changed code, or name something that changed."""
        changes = (c for c in self._analysis.changes if c.path in self._session.versions.code)
        names = {change.subject.rpartition(".")[2] for change in changes}
        naming = self._session.subject.head.find(names, filter(None, self.by_file)).values()
        return (self._callers.keys() & self.by_file.keys()).union(*naming)

    def may_reach(self, case: Case) -> bool:
        """Whether the test's file may load changed code, however indirectly."""
        if case.path in self._session.reaching or not case.path:
            return True
        return not case.name and any(paths.is_under(p, case.path) for p in self._session.reaching)

    def reaches(self, case: Case) -> bool:
        """Whether there is a sign that this very test runs changed code."""
        if not case.name or not case.path:
            return self.may_reach(case)
        if case.path not in self.reached:
            return self.change_of(case) is not None
        callers = self._callers.get(case.path, ())
        are_tests = all(
            any(name and name in c.name for c in self.by_file[case.path]) for name in callers
        )
        if callers and are_tests:
            return any(name in case.name for name in callers) or self.change_of(case) is not None
        return True

    def change_of(self, case: Case, *, old: bool = False) -> CaseChange | None:
        """The edit of the test that `case` is a run of, with the old tests or the new."""
        candidates = []
        for change in self._changes_in.get((case.path, old), ()):
            test = change.old if old else change.new
            assert test
            shared = shares_suite(case, test.case)
            is_same_suite = shared or not test.case.suite or self._runner.compiles
            if is_same_suite and is_run_of(case, test.case):
                candidates.append(((shared, len(test.name)), change))
        return max(candidates, key=lambda each: each[0])[1] if candidates else None

    @cached_property
    def _changes_in(self) -> dict[tuple[str, bool], list[CaseChange]]:
        files = defaultdict(list)
        for change in self.changes:
            for test, is_old in ((change.old, True), (change.new, False)):
                if test:
                    files[test.path, is_old].append(change)
        return files
