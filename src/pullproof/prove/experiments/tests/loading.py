"""Whether the tests run the changed code at all. Breaking that code on purpose shows it."""

from collections.abc import Collection

from msgspec.structs import replace

from pullproof.ecosystems import outputs
from pullproof.ecosystems.runners.given import Given
from pullproof.ecosystems.runners.runner import Runner
from pullproof.ecosystems.tool import Selection
from pullproof.files import paths
from pullproof.languages import suffix_of
from pullproof.model.evidence import FAILING, Suite
from pullproof.prove.experiments.tests.comparing import Observed
from pullproof.prove.experiments.tests.edits import Edits
from pullproof.prove.experiments.tests.hangs import limit_for
from pullproof.prove.scenario import Scenario
from pullproof.prove.session import Session
from pullproof.prove.versions import is_test_side

_LABEL = "code broken on purpose, to see that it is what runs"
_SETTINGS_OF_TOOLS = ("config", "setup", "rc.")  # every copy of the code loads these


def with_loading_checked(
    suite: Suite, session: Session, runner: Runner, observed: Observed, edits: Edits
) -> Suite:
    """`suite`, marked if its tests load none of the changed code, or another copy of it."""
    if not (session.changed_code and observed.head.having("passed")):
        return suite
    tester = _Tester(session, runner, observed, edits)
    suite = _with_stale_library(suite, session, runner, tester)
    own = [path for path in session.changed_code if path.endswith(runner.suffixes or "")]
    if (own and runner.compiles) or _results_follow_the_code(observed, session):
        return suite
    changed = own or session.changed_code
    if tester.notices(changed):
        return suite
    suite = replace(suite, loads_change=False)
    if not own or tester.notices(_all_sources_beside(changed, session)):
        return suite
    said = (
        f"`{suite.command}` gives the same result with `{changed[0]}` broken: "
        "nothing loads that file, or an installed or built copy is loaded in its place"
    )
    if not any(paths.is_under(path, runner.folder) for path in changed):
        may_use_it = any(map(edits.may_reach, observed.head))
        return replace(suite, left_out=said) if may_use_it else suite
    is_of_tests = not isinstance(runner, Given) or runner.looks_like_tests
    return replace(suite, in_doubt=True, has_result=not is_of_tests, gaps=(*suite.gaps, said))


def _with_stale_library(suite: Suite, session: Session, runner: Runner, tester: "_Tester") -> Suite:
    """A library built in the checkout serves both sides, unless the command rebuilds it."""
    native = [path for path in session.changed_code if outputs.is_native_source(path)]
    built = next(filter(outputs.is_native_library, session.ignored.files), None)
    if not (native and built) or runner.compiles or tester.notices(native):
        return suite
    gap = f"nothing rebuilt `{built}` from `{native[0]}`; put the build in --run"
    return replace(suite, gaps=(*suite.gaps, gap))


def _results_follow_the_code(observed: Observed, session: Session) -> bool:
    """Whether some test passes with one side's code, and does not with the other's."""
    head, changed = observed.head, session.versions.tests
    for case in head:
        before = observed.without_change.state(case, head)
        if before is None and case.path not in changed:
            before = observed.base.state(case, head)
        states = {case.state, before}
        if "passed" in states and not states.isdisjoint((*FAILING, "skipped")):
            return True
    return False


def _all_sources_beside(changed: Collection[str], session: Session) -> list[str]:
    """The sources of the projects that hold the changed files, in the same languages."""
    folders = {project.folder for project in session.projects} | {""}
    tops = {next(f for f in paths.ancestors(path) if f in folders) for path in changed}
    kinds = [project.suffixes for project in session.projects if project.folder in tops]
    suffixes = (*map(suffix_of, changed), *(suffix for each in kinds for suffix in each))
    return [
        path
        for path in session.subject.head.paths()
        if path.endswith(suffixes) and any(paths.is_under(path, top) for top in tops)
        if not is_test_side(path)
        and not any(w in paths.file_name(path) for w in _SETTINGS_OF_TOOLS)
    ] + list(changed)


class _Tester:
    def __init__(self, session: Session, runner: Runner, observed: Observed, edits: Edits) -> None:
        self._session, self._runner, self._head = session, runner, observed.head
        likeliest = sorted(edits.affected | edits.reached)[:3]
        self._selections = [Selection(tuple(likeliest)), None] if likeliest else [None]

    def notices(self, files: Collection[str]) -> bool:
        """Whether any test fares worse when `files` cannot be loaded."""
        session = self._session
        version = session.versions.head.broken(files, _LABEL)
        for selection in self._selections:
            limit = limit_for(session.head_runs[self._runner], selection)
            run = session.executor.run(Scenario(version, self._runner, selection, seconds=limit))
            failures = run.results.having(*FAILING)
            if any(self._head.state(case, run.results) != case.state for case in failures):
                return True
            if run.is_complete and not selection and len(run.results) < len(self._head):
                return True
        return False
