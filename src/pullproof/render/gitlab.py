"""The report as a Code Quality artifact."""

from pullproof.model.report import Report
from pullproof.render.json import dumps
from pullproof.render.placing import DESCRIPTION, remarks
from pullproof.render.view import View

_SEVERITIES = {"error": "blocker", "warning": "minor", "note": "info"}


def render(report: Report, view: View) -> str:
    issues = [
        {
            "type": "issue",
            "description": remark.text,
            "check_name": remark.rule,
            "fingerprint": remark.id,
            "severity": _SEVERITIES[remark.level],
            "location": {"path": remark.path or DESCRIPTION, "lines": {"begin": remark.line or 1}},
        }
        for remark in remarks(report, view)
    ]
    return dumps(issues)
