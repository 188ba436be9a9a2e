"""The report as the workflow commands that make annotations in Actions."""

from collections import Counter

from pullproof.model.report import Report
from pullproof.render.placing import Remark, remarks
from pullproof.render.terminal import inert
from pullproof.render.view import View

_PER_LEVEL = 10  # a runner drops the rest without a word
_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def render(report: Report, view: View) -> str:
    seen: Counter[str] = Counter()
    lines = []
    for remark in remarks(report, view):
        seen[remark.level] += 1
        if seen[remark.level] <= _PER_LEVEL:
            lines.append(_command(remark))
    if left_out := seen.total() - len(lines):
        lines.append(f"{left_out} more are over the limit on annotations; see the summary.")
    return "\n".join(lines)


def _command(remark: Remark) -> str:
    values = {"file": remark.path, "line": remark.line, "title": f"pullproof {remark.rule}"}
    properties = ",".join(f"{key}={_property(str(v))}" for key, v in values.items() if v)
    text = remark.text.replace("%", "%25").replace("\n", "%0A")
    return f"::{_COMMANDS[remark.level]} {properties}::{text}"


def _property(value: str) -> str:
    return inert(value).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
