"""The consequences of a change that no statement reaches."""

import re
from collections.abc import Iterator, Sequence

from pullproof.claims.consequences import Consequence, consequences
from pullproof.claims.facts import Facts
from pullproof.claims.reading.statements import Statement
from pullproof.claims.settle.files import changed_by
from pullproof.claims.vocabulary import terms


class Reach:
    """What a description mentions, in any role."""

    def __init__(self, statements: Sequence[Statement], facts: Facts) -> None:
        own = [s for s in statements if not s.templated and s.section != "out_of_scope"]
        texts = {mention.text for statement in own for mention in statement.mentions}
        self.paths = {path for text in texts for path in changed_by(text, facts)}
        written = {token.text.lower() for statement in own for token in statement.tokens}
        prefixes = (s.source.text[: s.tokens[0].start].lower() for s in own if s.line is None)
        self.words = written | set(re.findall(r"[\w-]+", " ".join((*written, *prefixes))))
        self.terms = terms(token for statement in own for token in statement.tokens)

    def covers(self, consequence: Consequence) -> bool:
        return (
            (consequence.by_path and consequence.path in self.paths)
            or not self.words.isdisjoint(consequence.cues)
            or not self.terms.isdisjoint(consequence.stems)
        )


def omissions(reach: Reach, facts: Facts) -> Iterator[Consequence]:
    """Most serious first, and each subject of a file once."""
    seen: set[tuple[str, str]] = set()
    for consequence in consequences(facts):
        key = consequence.path, consequence.subject
        if key not in seen and not reach.covers(consequence) and not facts.is_quiet(key[0]):
            seen.add(key)
            yield consequence
