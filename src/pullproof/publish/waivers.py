"""`/pullproof waive ID`, in a comment by someone other than the author who may write."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from pullproof.forges import errors
from pullproof.forges.forge import Forge
from pullproof.model.marker import read_marker
from pullproof.model.pull import Comment, Review
from pullproof.model.report import Report
from pullproof.pipeline.finalising import with_waived
from pullproof.publish.posted import Posted
from pullproof.toolfiles.fences import without_fences

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_COMMAND = re.compile(
    r"^ {0,3}\\?/pullproof[ \t]+waive((?:[ \t,]+`?[0-9a-f]{8}\b`?)+)", re.MULTILINE | re.IGNORECASE
)


def honour_waivers(report: Report, forge: Forge, posted: Posted) -> Report:
    """`report`, less the findings that maintainers have waived on the pull request."""
    known = {finding.id for finding in report.findings if not finding.waived}
    waived = waived_ids(known, forge, posted)
    return with_waived(report, waived) if waived else report


def _written_by_others(posted: Posted) -> Iterator[tuple[str, str]]:
    """Each login and text, but for ours and the author's, who may not waive their own findings."""
    replies = (comment for thread in posted.threads for comment in thread.comments)
    reviews = (review for review in posted.reviews if review.state not in ("pending", "dismissed"))
    texts: list[Comment | Review] = [*posted.comments, *replies, *reviews]
    author = posted.pull.author.login if posted.pull.author else ""
    for text in texts:
        if text.author and not (text.author.is_(author) or read_marker(text.body)):
            yield text.author.login, text.body


def waived_ids(known: Collection[str], forge: Forge, posted: Posted) -> set[str]:
    """Those of the findings `known` that were waived in a comment, a thread or a review."""
    asked: dict[str, set[str]] = {}
    for login, body in _written_by_others(posted):
        named = " ".join(_COMMAND.findall(_HIDDEN.sub("", without_fences(body)))).lower()
        if ids := {id_ for id_ in re.findall(r"\w+", named) if id_ in known}:
            asked.setdefault(login, set()).update(ids)
    waived: set[str] = set()
    for login, ids in asked.items():
        with suppress(errors.Forbidden):  # a waiver that cannot be verified does not count
            if forge.may_write(login):
                waived |= ids
    return waived
