"""Does the code deliver what was promised? Asked only of promises that code could not settle."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from pullproof.llm.budget import tokens
from pullproof.model.report import Finding, Report
from pullproof.model.review import AuditedPromise, Digest, Sourced
from pullproof.model.rules.review import CLAIM_PARTLY_DELIVERED, CLAIM_UNFULFILLED
from pullproof.model.secrets import mask
from pullproof.model.text import excerpt
from pullproof.review.digest import words
from pullproof.review.forms import MAX_RULINGS, Ruling
from pullproof.review.material import Piece
from pullproof.review.opinions import Opinion, sentence
from pullproof.review.sources import Citation


class Batch(Struct, frozen=True):
    """Promises with the code that should deliver them. `is_whole` if that is all of the change."""

    promises: Sequence[Sourced]
    pieces: Sequence[Piece]
    is_whole: bool

    @property
    def listed(self) -> str:
        return "\n".join(f"{n}. {promise.text}" for n, promise in enumerate(self.promises, 1))

    @property
    def size(self) -> int:
        return tokens(self.listed) + sum(piece.size for piece in self.pieces)


def open_promises(digest: Digest, report: Report) -> list[Sourced]:
    settled = {(c.source, mask(c.text)) for c in report.claims if c.status != "unverified"}
    promises = () if digest.promises == "unknown" else digest.promises
    return [promise for promise in promises if (promise.source, promise.text) not in settled]


def batches(promises: Sequence[Sourced], pieces: Sequence[Piece], room: int) -> list[Batch]:
    vocabularies = [words(piece.text) for piece in pieces]
    made = []
    for start in range(0, len(promises), MAX_RULINGS):
        batch = Batch(promises[start : start + MAX_RULINGS], (), False)
        topic, left, chosen = words(batch.listed), room - batch.size, []
        for index in sorted(range(len(pieces)), key=lambda i: -len(topic & vocabularies[i])):
            if pieces[index].size <= left:
                chosen.append(index)
                left -= pieces[index].size
        shown = [pieces[index] for index in sorted(chosen)]
        made.append(Batch(batch.promises, shown, len(shown) == len(pieces)))
    return made


def unsettled(promise: Sourced) -> AuditedPromise:
    return AuditedPromise(source=promise.source, text=promise.text, state="cannot_tell")


def audited(promise: Sourced, ruling: Ruling, at: Citation) -> AuditedPromise:
    note = sentence(ruling.explanation)
    return replace(unsettled(promise), state=ruling.state, note=note, path=at.path, line=at.line)


def opinion_of(
    promise: AuditedPromise, at: Citation, report: Report, *, may_block: bool
) -> Opinion:
    is_partial = promise.state == "partial"
    rule = CLAIM_PARTLY_DELIVERED if is_partial else CLAIM_UNFULFILLED
    said = sentence(promise.text, 200)
    line = next((claim.line for claim in report.claims if claim.text == promise.text), None)
    finding = rule.finding(
        said,
        f'"{said}" is {"only partly" if is_partial else "not"} delivered',
        confidence="model",
        source=promise.source,
        line=line,
        excerpt=excerpt(promise.text) if line else None,
        evidence=(at.evidence(promise.note),),
        fix="deliver it, or say in the description that it is left out"
        if promise.source.startswith("PR-")
        else f"deliver it, or change the requirement ({promise.source})",
    )
    if may_block and not is_partial:
        basis = f'G-INTENT: "{said}"'
        finding = replace(finding, merge_class="blocking", intent_basis=basis, tags=("G-INTENT",))
    return Opinion(finding, at)


def less_disputed(
    audit: Sequence[AuditedPromise], findings: Sequence[Finding]
) -> list[AuditedPromise]:
    """A promise on which two looks disagree is open again."""
    disputed = {(f.source, f.subject) for f in findings if f.merge_class == "disputed"}
    return [
        unsettled(Sourced(p.source, p.text)) if (p.source, sentence(p.text, 200)) in disputed else p
        for p in audit
    ]
