"""A second, independent look at each opinion that would block."""

from collections.abc import Sequence

from msgspec.structs import replace

from pullproof.llm.budget import tokens
from pullproof.llm.client import Client
from pullproof.model.report import Evidence, Finding
from pullproof.review.asking import as_data, ask, fixed_cost, instructions
from pullproof.review.forms import Challenge
from pullproof.review.material import Piece, joined
from pullproof.review.opinions import Opinion, sentence
from pullproof.review.sources import Sources

_REACH = 25  # lines shown on each side of the cited one


def challenged(
    opinion: Opinion, pieces: Sequence[Piece], client: Client, sources: Sources
) -> Finding:
    """The finding as the challenge leaves it. The challenger sees code, never the description."""
    finding, at = opinion.finding, opinion.citation
    system = instructions("gates", "challenge")
    notes = " ".join(evidence.note for evidence in finding.evidence)
    charge = f"{at.path}:{at.line}: {finding.message}. {notes}\n{finding.intent_basis}"
    parts = {
        "The accusation": charge,
        "The cited code": sources.listing(at.path, at.line - _REACH, at.line + _REACH),
    }
    room = (client.prompt_room - fixed_cost(system, Challenge) - tokens(as_data(parts))) * 3 // 4
    shown = []
    for piece in sorted(pieces, key=lambda piece: piece.file.path != at.path):
        # A promise may be kept anywhere in the change.
        if (piece.file.path == at.path or not finding.path) and piece.size <= room:
            shown.append(piece)
            room -= piece.size
    answer = ask(client, sources, system, as_data(parts | {"The change": joined(shown)}), Challenge)
    proof, said = sources.verify(answer), sentence(answer.explanation)
    if not proof or answer.outcome == "unsure":
        return unconfirmed(finding)
    if answer.outcome == "upheld":
        return replace(finding, evidence=(*finding.evidence, Evidence(note=f"upheld: {said}")))
    evidence = (*finding.evidence, proof.evidence(f"refuted: {said}"))
    return replace(finding, merge_class="disputed", intent_basis=None, evidence=evidence)


def unconfirmed(finding: Finding) -> Finding:
    note = Evidence(note="it would block, but a second look did not confirm it")
    evidence = (*finding.evidence, note)
    return replace(finding, merge_class="non_blocking", intent_basis=None, evidence=evidence)
