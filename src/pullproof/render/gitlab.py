"""The report as a Code Quality artifact: a list of Code Climate issues."""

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
            "categories": ["Bug Risk" if remark.path else "Clarity"],
            "fingerprint": remark.id,
            "severity": _SEVERITIES[remark.level],
            "location": {
                "path": remark.path or DESCRIPTION,
                "lines": dict.fromkeys(("begin", "end"), remark.line or 1),
            },
        }
        for remark in remarks(report, view)
    ]
    return dumps(issues)
