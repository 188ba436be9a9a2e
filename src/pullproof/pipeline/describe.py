"""Writes the sentences that a change's description should have."""

from pullproof.checks.context import Context
from pullproof.claims import describe


def write_description(context: Context, *, only_missing: bool) -> str:
    """A whole Key Changes section, or the bullets that the subject's description lacks."""
    try:
        if only_missing and context.subject.description:
            return "\n".join(describe.missing(context.description, context.facts))
        return "\n".join([describe.HEADING, "", *describe.section(context.facts)])
    finally:
        context.readings.save()
