"""Runs a change's tests, and makes their results the evidence of its checks."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from pullproof.checks.context import Context
from pullproof.model.evidence import Proof
from pullproof.pipeline.evidence import blank_proof, keep
from pullproof.pipeline.request import Request
from pullproof.prove.proving import prove


def is_by_someone_else(request: Request) -> bool:
    """Of a pull request. Where the forge does not say who we are, it is."""
    from pullproof.forges.errors import ForgeError
    from pullproof.pipeline.pulls import open_pull

    try:
        with open_pull(request.pull or "", request.root, request.environ) as (forge, number):
            author = forge.pull(number).author
            return not (author and author.is_(forge.login))
    except ForgeError:
        return True


def run_tests(
    request: Request,
    context: Context,
    commands: Sequence[str],
    timeout: float,
    evidence_files: Sequence[Path],
    tell: Callable[[str], None],
) -> Proof:
    subject = context.subject
    proof = blank_proof(subject, evidence_files)
    if not subject.change.complete:
        proof = replace(proof, gaps=("no test was run, since a part of the change is missing",))
    elif subject.change.files:
        proof = prove(
            subject,
            context.analysis,
            proof,
            commands=commands,
            timeout=timeout,
            environ=request.environ,
            cache=context.cache,
            tell=tell,
        )
    if any(suite.passed or suite.failed for suite in proof.suites):
        keep(proof, subject, context.cache)
    return proof
