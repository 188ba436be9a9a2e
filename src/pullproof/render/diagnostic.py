"""One finding as a compiler would show it: what, where, why, and what to do."""

from collections.abc import Iterator, Sequence

from pullproof.model.probe import Reproduction
from pullproof.model.report import Evidence, Excerpt, Finding
from pullproof.render.causes import Cause
from pullproof.render.probes import code_lines
from pullproof.render.terminal import inert, paint, width

_MAX_EVIDENCE = 4
_MAX_OTHER_PLACES = 4
_MAX_OTHER_ERRORS = 50
_DOUBTS = {"likely": "likely, not proven", "model": "a model's opinion, not proven"}


def label(finding: Finding) -> tuple[str, str]:
    """What to call a finding, and the style to paint it in."""
    if finding.waived:
        return "waived", "dim"
    if finding.blocks:
        return "error", "red"
    return ("warning", "yellow") if finding.warns else ("note", "blue")


def place(finding: Finding) -> str:
    if finding.path:
        return _place(finding.path, finding.line, finding.excerpt)
    if finding.source and "title" in finding.source.lower():
        return "title"
    return _place("description", finding.line, finding.excerpt) if finding.line else ""


def _place(name: str, line: int | None, quoted: Excerpt | None) -> str:
    # The columns of a line that was cut short are not the file's.
    column = quoted.column if line and quoted and not quoted.text.startswith("…") else None
    return inert(":".join(str(part) for part in (name, line, column) if part))


def header(finding: Finding, colour: bool) -> str:
    name, style = label(finding)
    message = paint(f": {inert(finding.message)}", "bold", colour)
    return paint(f"{name}[{inert(finding.rule)}]", style, colour) + message


def diagnostic(cause: Cause, colour: bool, everything: bool) -> list[str]:
    """A finding in full: its header, its code, the code of its evidence, and remarks."""
    finding = cause.first
    evidence = finding.evidence if everything else finding.evidence[:_MAX_EVIDENCE]
    block = _Block(_margin(finding, evidence), colour)
    if where := place(finding):
        block.point("-->", where)
    if finding.excerpt:
        block.quote(finding.line, finding.excerpt, "^", "", label(finding)[1])
    for each in evidence:
        if each.excerpt:
            block.point("...", _evidence_place(each) or "description")
            block.quote(each.line, each.excerpt, "-", each.note, "blue")
    for note in _unquoted(evidence, hidden=len(finding.evidence) - len(evidence)):
        block.remark("note", note)
    for kind, text in _closing_remarks(cause, everything):
        block.remark(kind, text)
    if finding.probe and (finding.is_active or everything):
        block.listing(finding.probe)
    return [header(finding, colour), *block.lines]


def _margin(finding: Finding, evidence: Sequence[Evidence]) -> int:
    """The width of the longest line number that is shown."""
    numbers = [finding.line, *(each.line for each in evidence if each.excerpt)]
    return max(len(str(number or 1)) for number in numbers)


def _unquoted(evidence: Sequence[Evidence], hidden: int) -> Iterator[str]:
    for each in evidence:
        if not each.excerpt:
            yield f"{each.note} ({_evidence_place(each)})" if each.path else each.note
    if hidden:
        yield f"and {hidden} more; show them with --all"


def _closing_remarks(cause: Cause, everything: bool) -> Iterator[tuple[str, str]]:
    finding = cause.first
    for line in _other_places(cause, everything):
        yield "also", line
    if finding.confidence in _DOUBTS:
        yield "note", _DOUBTS[finding.confidence]
    if finding.fix:
        yield "help", finding.fix
    if finding.id and not finding.is_plain_note:  # nobody needs to waive a note
        yield "id", finding.id


def _other_places(cause: Cause, everything: bool) -> Iterator[str]:
    most = _MAX_OTHER_ERRORS if cause.first.blocks else _MAX_OTHER_PLACES
    shown = cause.rest if everything else cause.rest[:most]
    for other in shown:
        doubt = " (not proven)" if cause.first.blocks and not other.blocks else ""
        id_ = f" (id {other.id})" if other.blocks else ""
        yield ": ".join(filter(None, (place(other), cause.detail(other)))) + doubt + id_
    if more := len(cause.rest) - len(shown):
        yield f"{more} more; show them with --all"


def _evidence_place(evidence: Evidence) -> str:
    where = _place(evidence.path, evidence.line, evidence.excerpt) if evidence.path else ""
    return f"{where}, before the change" if where and evidence.side == "base" else where


class _Block:
    """The lines under a header, which share one gutter."""

    def __init__(self, gutter: int, colour: bool) -> None:
        self.lines: list[str] = []
        self._gutter = gutter
        self._colour = colour

    def _add(self, margin: str, text: str = "") -> None:
        self.lines.append(f"{paint(margin, 'blue', self._colour)} {text}".rstrip())

    def point(self, arrow: str, where: str) -> None:
        self._add(" " * self._gutter + arrow, where)

    def remark(self, kind: str, text: str) -> None:
        self._add(f"{'':{self._gutter}} =", f"{paint(kind, 'bold', self._colour)}: {inert(text)}")

    def listing(self, probe: Reproduction) -> None:
        """Without a gutter, so that it can be copied."""
        self.remark("probe", f"save as {probe.path}, and run `{probe.command}`")
        self.lines += ["", *(f"    {line}".rstrip() for line in code_lines(probe))]

    def quote(self, line: int | None, quoted: Excerpt, mark: str, note: str, style: str) -> None:
        start, end = quoted.column - 1, quoted.end_column - 1
        indent = min(start, len(quoted.text) - len(quoted.text.lstrip()))
        lead = width(inert(quoted.text[indent:start]))
        marks = mark * max(1, width(inert(quoted.text[indent:end])) - lead)
        bar = f"{'':{self._gutter}} |"
        self._add(bar)
        self._add(f"{line or '':>{self._gutter}} |", inert(quoted.text[indent:]))
        self._add(bar, " " * lead + paint(f"{marks} {inert(note)}".rstrip(), style, self._colour))
        self._add(bar)
