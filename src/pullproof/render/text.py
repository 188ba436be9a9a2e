"""The report for a person."""

from pullproof.model.report import Report
from pullproof.render.terminal import inert
from pullproof.render.view import View


def render(report: Report, view: View) -> str:
    lines = [f"{f.path}:{f.line}: {f.rule}: {f.message}" for f in report.findings]
    return "\n".join(map(inert, [*lines, report.verdict]))
