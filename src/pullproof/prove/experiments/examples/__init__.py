"""Makes the calls that a description gives as examples, on the old and the new code."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from pullproof.claims.types import Example
from pullproof.languages import suffix_of
from pullproof.model.behaviour import Answer, ExampleRun
from pullproof.model.evidence import Proof
from pullproof.prove.executor import NEEDS_SANDBOX
from pullproof.prove.experiments.examples.functions import Function, find_function
from pullproof.prove.experiments.examples.programs import ANSWER, WRITERS
from pullproof.prove.scenario import Scenario
from pullproof.prove.session import Session
from pullproof.prove.versions import Version
from pullproof.toolfiles.literals import read_call

MOST_EXAMPLES = 20
SECONDS = 10.0  # for one call, beyond what the tests took to build and run


def run(session: Session, proof: Proof) -> Proof:
    if not session.options.makes_calls:
        return proof
    calls = dict.fromkeys(claim.call for _, claim in session.description.asserted(Example))
    return replace(proof, examples=tuple(_run(session, c) for c in list(calls)[:MOST_EXAMPLES]))


def _run(session: Session, text: str) -> ExampleRun:
    call = read_call(text)
    if call is None:
        return ExampleRun(call=text, not_run=f"`{text}` was not run: it has more than literals")
    function = find_function(call.name, tuple(WRITERS), session.subject, session.analysis)
    if function is None:
        why = f"`{'.'.join(call.name)}` is not the name of one function of the project"
        return ExampleRun(call=text, not_run=why)
    found = ExampleRun(call=text, path=function.path, line=function.definition.line)
    if not session.executor.has_sandbox:
        return replace(found, not_run=f"an example {NEEDS_SANDBOX}")
    if not session.budget.left:
        return replace(found, not_run=f"no time was left to run `{text}`")
    after = _answer(session, session.versions.head, function, call.arguments)
    before = _answer(session, session.versions.base, function, call.arguments)
    session.executor.tell(f"example {text}: {'ran' if after else 'gave no steady result'}\n")
    return replace(found, before=before, after=after)


def _answer(
    session: Session, version: Version, function: Function, arguments: str
) -> Answer | None:
    """None unless the call can be made, and gives the same twice."""
    if function.path not in version.tree.paths():
        return None
    program = WRITERS[suffix_of(function.path)](function, arguments, version.tree, session)
    scenario = Scenario(
        version.edited({program.path: program.text.encode(errors="replace")}, ""),
        program.tool,
        label="",
        seconds=SECONDS + max((run.seconds for run in session.head_runs.values()), default=0),
        is_made_up=True,
    )
    answers = list(_answers(session.executor.run(scenario).output))
    return answers[0] if len(answers) == 2 and answers[0] == answers[1] else None


def _answers(output: str) -> Iterator[Answer]:
    for line in (line for line in output.split("\n") if line.startswith(ANSWER)):
        try:
            yield msgspec.json.decode(line.removeprefix(ANSWER), type=Answer)
        except msgspec.MsgspecError:
            return
