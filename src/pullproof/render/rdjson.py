"""The report in reviewdog's diagnostic format."""

from pullproof.model.report import Report
from pullproof.render.json import dumps
from pullproof.render.placing import DESCRIPTION, remarks
from pullproof.render.view import View

_SEVERITIES = {"error": "ERROR", "warning": "WARNING", "note": "INFO"}


def render(report: Report, view: View) -> str:
    diagnostics = [
        {
            "message": remark.text,
            "severity": _SEVERITIES[remark.level],
            "code": {"value": remark.rule},
            "location": {
                "path": remark.path or DESCRIPTION,
                "range": {"start": {"line": remark.line or 1}},
            },
        }
        for remark in remarks(report, view)
    ]
    return dumps({"source": {"name": "pullproof"}, "diagnostics": diagnostics})
