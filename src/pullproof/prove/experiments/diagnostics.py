"""Runs the project's compilers, type checkers and linters, and keeps what the change brings."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pullproof.diff.diagnostics import new_diagnostics
from pullproof.ecosystems.checkers.checker import Checker
from pullproof.ecosystems.projects.project import Project
from pullproof.ecosystems.runners.given import Given
from pullproof.ecosystems.runners.runner import Runner
from pullproof.ecosystems.tool import Tool
from pullproof.model.diagnostic import Diagnostic, Kind
from pullproof.model.evidence import CheckerRun, Proof
from pullproof.prove.dependencies import missing_dependency
from pullproof.prove.executor import outcome_of
from pullproof.prove.scenario import Run, Scenario
from pullproof.prove.session import Session
from pullproof.toolfiles.results import gist

_MOST_KEPT = 200  # new diagnostics of one checker


def run(session: Session, proof: Proof) -> Proof:
    if session.options.commands:
        return replace(proof, checkers=tuple(_of_given_commands(session)))
    found = (each for project in session.projects for each in _of_project(project, session))
    return replace(proof, checkers=tuple(found))


def start_beside_tests(session: Session) -> None:
    """Begins the checkers that share no build with the tests. With no tests, that gains nothing."""
    if session.background and session.runners and not session.options.commands:
        projects = (project for project in session.projects if not project.is_compiled)
        checkers = (checker for project in projects for checker in _checkers_of(project, session))
        session.background.start([Scenario(session.versions.head, c, label="") for c in checkers])


def _checkers_of(project: Project, session: Session) -> Sequence[Checker]:
    read = (*project.suffixes, *project.manifests, ".json")
    is_affected = any(path.endswith(read) for path in session.subject.change.paths)
    return project.checkers() if is_affected else ()


def _of_project(project: Project, session: Session) -> Iterator[CheckerRun]:
    for checker in _checkers_of(project, session):
        if checker.is_implied_by_tests and _was_built(checker, session):
            yield CheckerRun(
                command=str(checker), kind=checker.kind, compiled=_compiled(checker, "", session)
            )
            continue
        result = _result_of(checker, session)
        yield result
        if checker.kind == "compile" and not result.is_clean:
            return  # linters would only repeat the compiler


def breaks_the_build(runner: Runner, session: Session) -> bool:
    """Whether the compiler of a runner's project reports an error that the base lacks."""
    checkers = (checker for project in session.projects for checker in project.checkers())
    compilers = (each for each in checkers if each.kind == "compile" and _is_beside(each, runner))
    return any(_result_of(compiler, session).new for compiler in compilers)


def _is_beside(checker: Checker, runner: Runner) -> bool:
    return (runner.folder, runner.suffixes) == (checker.folder, checker.suffixes)


def _result_of(checker: Checker, session: Session) -> CheckerRun:
    known, command = session.checker_runs, str(checker)
    if command not in known:
        known[command] = replace(_check(checker, checker.kind, session), script=checker.script)
    return known[command]


def _was_built(checker: Checker, session: Session) -> bool:
    """Whether the tests' own build has compiled all that the checker would."""
    for runner, head in session.head_runs.items():
        if runner.compiles and _is_beside(checker, runner):
            wholes = [case for case in head.results if not case.name]
            return not wholes and (bool(head.results) or not head.status)
    return False


def _of_given_commands(session: Session) -> Iterator[CheckerRun]:
    for command in session.runners:
        assert isinstance(command, Given)
        head, base = session.head_runs.get(command), session.base_runs.get(command)
        if command.writes_sarif:
            yield _check(command, "lint", session)
        elif not command.has_tests and head and base and head.status and base.status:
            # It fails on both sides, so only its text can show a new error behind an old one.
            yield _compare(head, base, "lint", session)


def _check(tool: Tool, kind: Kind, session: Session) -> CheckerRun:
    executor, versions = session.executor, session.versions
    command = executor.environment.mask(str(tool))
    executor.tell(f"$ {command}\n")
    head = _on_head(tool, session)
    if not head.is_complete:
        problem = head.problem or "did not finish; raise --timeout"
        return CheckerRun(
            command=command, kind=kind, is_clean=False, gaps=(f"`{command}` {problem}",)
        )
    if not (head.status or head.diagnostics):
        compiled = _compiled(tool, head.output, session) if isinstance(tool, Checker) else ()
        return CheckerRun(command=command, kind=kind, compiled=compiled)
    base = session.on_base.run(Scenario(versions.base, tool, label="old code"))
    return _compare(head, base, kind, session)


def _on_head(tool: Tool, session: Session) -> Run:
    run = session.background.wait_for(str(tool)) if session.background else None
    if run is None:
        return session.executor.run(Scenario(session.versions.head, tool, label="new code"))
    session.executor.tell(
        f"  new code: {outcome_of(run)} ({run.seconds:.1f} s, beside the tests)\n"
    )
    return run


def _compare(head: Run, base: Run, kind: Kind, session: Session) -> CheckerRun:
    tool, subject = head.scenario.tool, session.subject
    mask = session.executor.environment.mask
    result = CheckerRun(command=mask(str(tool)), kind=kind, is_clean=False)
    if gap := _why_not_comparable(head, base, session):
        return replace(result, gaps=(mask(gap),))
    new = new_diagnostics(
        base.diagnostics, head.diagnostics, subject.change, subject.base, subject.head
    )
    # Tools also speak of dependencies and of generated files, which are nobody's to mend here.
    new = [each for each in new if not each.path or each.path in subject.head.paths()]
    gaps = _of_dependencies(new, session)
    return replace(
        result,
        new=() if gaps else tuple(replace(d, message=mask(d.message)) for d in new[:_MOST_KEPT]),
        old=len(head.diagnostics) - len(new),
        base_is_clean=not (base.status or base.diagnostics),
        is_gate=isinstance(tool, Given) and bool(head.status),
        gaps=gaps,
    )


def _why_not_comparable(head: Run, base: Run, session: Session) -> str:
    tool = head.scenario.tool
    if not head.diagnostics:
        if isinstance(tool, Given) and not tool.writes_sarif:
            return f"`{tool}` fails on the base too, and names no place by which to compare the two"
        why = gist(head.output[-20_000:]) or f"exit status {head.status}"
        return missing_dependency(why, session) or f"`{tool}` failed, and named no place: {why}"
    if not base.is_complete or (base.status and not base.diagnostics):
        return f"`{tool}` gave no result on the base, so what it finds may be old"
    return ""


def _of_dependencies(new: Sequence[Diagnostic], session: Session) -> tuple[str, ...]:
    """One package that is not installed makes errors wherever its types are used."""
    gaps = (missing_dependency(each.message, session) for each in new[:_MOST_KEPT])
    return tuple(filter(None, gaps))[:1]


def _compiled(checker: Checker, output: str, session: Session) -> tuple[str, ...]:
    """Of the files that changed, or that use something that did, those that were compiled."""
    using = {site.path for impact in session.analysis.impacts for site in impact.sites}
    head = session.subject.head
    files = (path for path in using | session.subject.change.paths if path in head.paths())
    return tuple(sorted(path for path in files if checker.compiles(path, head, output)))
