"""Whether the runs amount to an answer. If they do not, `prove` has failed to check the change."""

from msgspec.structs import replace

from pullproof.model.evidence import Proof
from pullproof.prove.session import Session

_NO_RUNNER = "no test runner was found; name a command with --run"


def with_answer(proof: Proof, session: Session) -> Proof:
    """`proof`, marked if the tests could not run, none passed, or none ran the changed code."""
    if not (session.versions.code or session.versions.tests):
        return proof
    if any(not suite.has_result and suite.gaps for suite in proof.suites):
        return replace(proof, has_answer=False)
    if gap := _why_nothing_ran(proof, session):
        return replace(proof, has_answer=False, gaps=(*proof.gaps, gap))
    return proof


def _why_nothing_ran(proof: Proof, session: Session) -> str:
    suites, changed = proof.suites, session.changed_code
    if session.options.commands and not any(suite.has_tests for suite in suites):
        is_unusable = any(checker.gaps for checker in proof.checkers)
        return "a command gave no result" if is_unusable else ""
    if not suites:
        return _NO_RUNNER if changed or session.versions.tests else ""
    working = [suite for suite in suites if suite.has_result]
    if not working:
        return f"`{suites[0].command}` ran no test"
    if any(suite.loads_change for suite in working):
        return ""
    unchecked = [path for path in changed if not _is_type_checked(path, session)]
    return f"no test loads `{unchecked[0]}`" if unchecked else ""


def _is_type_checked(path: str, session: Session) -> bool:
    """Such a file has had the check that the project gives it, as a file of types alone must."""
    if session.options.commands:
        return False
    checkers = (checker for project in session.projects for checker in project.checkers())
    return any(checker.kind != "lint" and checker.owns(path) for checker in checkers)
