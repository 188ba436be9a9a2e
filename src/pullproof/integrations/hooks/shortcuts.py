"""The warnings about shortcuts that an agent has neither owned up to nor been told of."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from pullproof.checks import RULES
from pullproof.integrations.hooks.last_message import session_file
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


def not_yet_told(event: Event, findings: Sequence[Finding]) -> list[Finding]:
    """Remembers them for the session, so that a later turn is not sent back for the same."""
    if not findings or not event.session:
        return list(findings)
    file, known = session_file("told", event.session), []
    with suppress(OSError, ValueError):
        known = file.read_text("ascii").split()
    fresh = [finding for finding in findings if finding.id not in known]
    with suppress(OSError):  # the agent then hears of them once in each turn
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n".join((*known, *(finding.id for finding in fresh))), "ascii")
    return fresh
