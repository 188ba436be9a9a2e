"""Output formats. Each is a module with `render(report, view) -> str`."""

from importlib import import_module

from pullproof.model.report import Report
from pullproof.render.view import View

FORMATS = {
    "text": "pullproof.render.text",
    "json": "pullproof.render.json",
    "markdown": "pullproof.render.markdown",
    "audit": "pullproof.render.audit",
    "html": "pullproof.render.html",
    "sarif": "pullproof.render.sarif",
    "github": "pullproof.render.github",
    "gitlab": "pullproof.render.gitlab",
    "rdjson": "pullproof.render.rdjson",
}


def render(report: Report, name: str, view: View | None = None) -> str:
    rendered: str = import_module(FORMATS[name]).render(report, view or View())
    return rendered
