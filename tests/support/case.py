"""A whole pull request, and what should be found in it, as one inline text.

    --- title: Drop the tax rate
    --- body
    Removes `rate` from `billing/fees.py`.
                        ^^^^^^^^^^^^^^^^^ some-rule
    --- base: billing/tax.py
    def rate(region): ...
    --- head: billing/tax.py
    --- both: shop/cart.py
    from billing.tax import rate
    #                       ^^^^ caller-left-behind

A file with only a `base` section is deleted, and one with only a `head` section is added.

A line of carets is not part of the file. It expects a finding of that rule on the line above,
whose own mark overlaps the carets. `blocks` or `warns` after the rule also pins its merge
class; `doubts` is an unproven warning or note.
Where carets cannot stand, `also="some-rule other-rule"` expects one finding of each. An
error or a warning that nothing expects fails the test.
"""

import re
import textwrap
from dataclasses import dataclass, field

_SECTION = re.compile(r"--- (?:(base|head|both|title): ?(.*)|(body):?)$")
_MARK = re.compile(r"\s*(?:#|//|--)?\s*(\^+) ([a-z][\w-]*)(?: (blocks|warns|doubts))?\s*$")


@dataclass
class Mark:
    path: str | None  # None in the description
    line: int | None  # None in the title
    columns: range
    rule: str
    effect: str | None

    def expects(self, finding):
        if (finding.rule, finding.path, finding.line) != (self.rule, self.path, self.line):
            return False
        if self.effect == "doubts":
            if finding.blocks or finding.confidence != "likely":
                return False
        elif self.effect and not getattr(finding, self.effect):
            return False
        quoted = finding.excerpt
        return not quoted or (
            quoted.column < self.columns.stop and self.columns.start < quoted.end_column
        )


@dataclass
class Case:
    base: dict = field(default_factory=dict)
    head: dict = field(default_factory=dict)
    title: str | None = None
    body: str | None = None
    marks: list = field(default_factory=list)

    def commit_to(self, repo):
        """Commit both sides, the head on a branch `change`, and return the two ids."""
        base = repo.commit(self.base, "Start")
        repo.git("checkout", "--quiet", "-B", "change")
        return base, repo.commit(dict.fromkeys(self.base.keys() - self.head.keys()) | self.head)

    def verify(self, report, *, also=""):
        assert report.error is None, report.error
        left, missing = list(report.findings), []
        for mark in self.marks:
            if found := next((finding for finding in left if mark.expects(finding)), None):
                left.remove(found)
            else:
                missing.append(mark)
        for rule in also.split():
            if found := next((f for f in left if f.rule == rule), None):
                left.remove(found)
            else:
                missing.append(rule)
        shown = "".join(
            f"\n  {f.level} {f.rule} {f.path or f.source}:{f.line} {f.message} {f.excerpt}"
            for f in left
        )
        assert not missing, f"not found: {missing}\nunmarked findings:{shown or ' none'}"
        unmarked = [f for f in left if f.is_active]
        assert not unmarked, f"an error or a warning is not marked:{shown}"


def parse_case(text):
    sections = []
    for line in textwrap.dedent(text).strip("\n").split("\n"):
        if header := _SECTION.match(line):
            sections.append((header[1] or header[3], header, []))
        else:
            assert sections, f"a case starts with a `---` line, not {line!r}"
            sections[-1][2].append(line)
    case = Case()
    for kind, header, lines in sections:
        _add_section(case, kind, header, lines)
    return case


def _add_section(case, kind, header, lines):
    path = None if kind in ("title", "body") else header[2].strip()
    offset = header.start(2) if kind == "title" else 0
    kept = []
    for line in lines:
        if mark := _MARK.match(line):
            columns = range(mark.start(1) + 1 - offset, mark.end(1) + 1 - offset)
            number = None if kind == "title" else len(kept)
            case.marks.append(Mark(path, number, columns, mark[2], mark[3]))
        else:
            kept.append(line)
    content = "".join(f"{line}\n" for line in kept)
    if kind == "title":
        case.title = header[2]
    elif kind == "body":
        case.body = content
    if kind in ("base", "both"):
        case.base[path] = content
    if kind in ("head", "both"):
        case.head[path] = content
