"""Writes the sentences that a change's description should have."""

from pullproof.checks import claims
from pullproof.checks.context import Context
from pullproof.claims import describe


def write_description(context: Context, *, only_missing: bool) -> str:
    """A whole Key Changes section, or the bullets that the subject's description lacks."""
    facts = claims.facts_of(context)
    description = context.subject.description
    try:
        if only_missing and description:
            return "\n".join(describe.missing(claims.read(description, context, facts), facts))
        return "\n".join([describe.HEADING, "", *describe.section(facts)])
    finally:
        context.save()
