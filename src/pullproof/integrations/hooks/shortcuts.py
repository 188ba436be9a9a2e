"""The warnings about shortcuts that an agent has not owned up to."""

from msgspec.structs import replace

from pullproof.checks import RULES
from pullproof.integrations.hooks.protocol import Event
from pullproof.model.report import Finding, Report
from pullproof.model.subject import Description, Subject
from pullproof.pipeline import Settings, run


def unmentioned(
    event: Event, subject: Subject, report: Report, settings: Settings
) -> list[Finding]:
    """The agent's last message counts as a description, beside the commit messages."""
    found = [f for f in report.findings if f.rule in RULES and RULES[f.rule].check == "shortcuts"]
    if not (found and event.last_message):
        return [finding for finding in found if finding.warns]
    blocking = {finding.id for finding in found if finding.blocks}
    told = replace(subject, description=Description("", event.last_message, "message"))
    again = run(told, replace(settings, only=("shortcuts",))).findings
    again = tuple(finding for finding in again if finding.id not in blocking)
    warned = {finding.id for finding in found if finding.warns}
    # One that the message is at odds with has the pattern that read the claim.
    return [f for f in again if (f.warns and f.id in warned) or (f.pattern and not f.waived)]
