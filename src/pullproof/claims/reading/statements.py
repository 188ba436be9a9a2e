"""A description as statements: sentences with their section, their place and their mentions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from pullproof.claims.reading import lexicon as lex
from pullproof.claims.reading.blocks import (
    CAPTION_LEVEL,
    Block,
    Source,
    normalise,
    read_blocks,
)
from pullproof.claims.reading.grammar import Reading
from pullproof.claims.reading.lexicon import Verb
from pullproof.claims.reading.roles import Force, Mention
from pullproof.claims.reading.sections import Section, classify, summary_heading
from pullproof.claims.reading.tokens import Token, sentences, tokenize
from pullproof.model.patterns import regex
from pullproof.model.report import Excerpt

TITLE = "PR-title"
BODY = "PR-body"
CONVENTIONAL = regex(r"\s*(?P<type>[A-Za-z]+)(?:\((?P<scope>[^()]{0,80})\))?(?P<bang>!)?:\s+")
_BRINGS = ("add", "update", "extend", "new")
_OF_TESTS = regex(r"(?i)test|spec|cover|bench|fuzz|assert")
_DISCLAIMERS = (
    lex.HEDGES
    | lex.NEGATIONS
    | lex.UNTOUCHED
    | lex.words("already existing still you users steps must can need reproduce")
)


class Statement(Struct, kw_only=True):
    source: Source
    tokens: Sequence[Token]
    location: str
    section: Section
    block: Block
    mentions: Sequence[Mention] = ()
    verbs: Sequence[tuple[Verb, Token]] = ()
    ceiling: Force = Force.FIRM  # the most that its surroundings let it claim
    parent: "Statement | None" = None  # the item, lead-in or heading that it stands under
    opens_block: bool = True
    templated: bool = False

    @property
    def text(self) -> str:
        start = self.block.start if self.opens_block else self.tokens[0].start
        return " ".join(self.source.text[start : self.tokens[-1].end].split())

    @property
    def line(self) -> int | None:
        return self.line_of(self.tokens[0])

    def limit(self, ceiling: Force) -> None:
        self.ceiling = ceiling
        for mention in self.mentions:
            mention.force = min(mention.force, ceiling)

    def line_of(self, token: Token) -> int | None:
        return None if self.location == TITLE else self.source.line_of(token.start)

    def excerpt(self, token: Token | None = None) -> Excerpt:
        return self.source.excerpt((token or self.tokens[0]).start, (token or self.tokens[-1]).end)


def read_title(title: str) -> Statement | None:
    source = Source(" ".join(title.split()))
    prefix = CONVENTIONAL.match(source.text)
    tokens = tokenize(source.text, prefix.end() if prefix else 0, len(source.text))
    if not tokens:
        return None
    reading = Reading(tokens, heads_item=False)
    return Statement(
        source=source,
        tokens=tokens,
        location=TITLE,
        section="changes",
        block=Block("prose", 0, len(source.text)),
        mentions=reading.mentions,
        verbs=reading.verbs,
    )


def read_body(
    body: str, template: str = "", headings: Mapping[str, Section] | None = None
) -> list[Statement]:
    """`template` is the repository's pull request template; `headings` are its section names."""
    source = Source(normalise(body))
    blocks = read_blocks(source)
    titles = (_gist(source, block) for block in blocks if block.kind == "heading")
    has_account = any(
        classify(title, headings or {}) == "changes" and "user" not in title.lower()
        for title in titles
    )
    reader = _Reader(source, _Template(template), headings or {}, has_account)
    locations = _locations(source, blocks, headings or {})
    return [
        statement
        for index, block in enumerate(blocks)
        for statement in reader.read(block, locations.get(index, BODY))
    ]


class _Template:
    """The blocks of a template, which is parsed only if a description repeats some of its text."""

    def __init__(self, text: str) -> None:
        self._source = Source(normalise(text))
        self._words = " ".join(self._source.text.split())

    def __contains__(self, gist: str) -> bool:
        return gist in self._words and gist in self._gists

    @cached_property
    def _gists(self) -> set[str]:
        return {_gist(self._source, block) for block in read_blocks(self._source)}


def _gist(source: Source, block: Block) -> str:
    return " ".join(source.text[block.start : block.end].split())


def _locations(
    source: Source, blocks: Sequence[Block], own: Mapping[str, Section]
) -> dict[int, str]:
    """The names of the summary's bullets and of the out-of-scope items, by block index."""
    heads = [i for i, block in enumerate(blocks) if block.kind == "heading" and block.depth <= 3]
    ends = dict(zip(heads, [*heads[1:], len(blocks)], strict=False))
    items = [i for i, block in enumerate(blocks) if block.kind == "item"]
    deferred = [
        index
        for head in heads
        if classify(_gist(source, blocks[head]), own) == "out_of_scope"
        for index in range(head, ends[head])
        if blocks[index].kind == "item"
    ]
    chosen = summary_heading([(blocks[i].depth, _gist(source, blocks[i])) for i in heads])
    if chosen is not None:
        summary = range(heads[chosen], ends[heads[chosen]])
    elif items:
        after = (i for i in range(items[0], len(blocks)) if not _in_list(blocks[i]))
        summary = range(items[0], next(after, len(blocks)))
    else:
        summary = range(0)
    bullets = [index for index in items if index in summary]
    return {
        **{index: f"{BODY}:summary-bullet-{n}" for n, index in enumerate(bullets, 1)},
        **{index: f"{BODY}:out-of-scope-item-{n}" for n, index in enumerate(deferred, 1)},
    }


def _in_list(block: Block) -> bool:
    return block.kind in ("item", "prose") and block.depth > 0


class _Reader:
    """Goes through the blocks in order, keeping the headings and list items that are open."""

    def __init__(
        self,
        source: Source,
        template: _Template,
        own: Mapping[str, Section],
        has_account: bool,
    ) -> None:
        self.has_account = has_account  # whether some section is there to say what changed
        self.caption_end: int | None = None  # of a caption that rules only what comes next
        self.source, self.template, self.own = source, template, own
        self.headings: list[tuple[int, Section, Statement | None]] = []
        self.items: dict[int, Statement] = {}  # by depth; 0 is the paragraph that leads in

    def read(self, block: Block, location: str) -> Iterator[Statement]:
        tokens = tokenize(self.source.text, block.start, block.end)
        if block.kind in ("heading", "close") or self._is_caption(block, tokens):
            yield from self._open_section(block, tokens)
            return
        self._end_caption(block)
        depth = block.depth or int(block.kind != "prose")
        self.items = {level: item for level, item in self.items.items() if level < depth}
        parent = self.items[max(self.items)] if self.items else self._heading
        templated = _gist(self.source, block) in self.template
        for index, sentence in enumerate(sentences(tokens)):
            statement = self._statement(block, sentence, location, parent, first=index == 0)
            statement.templated = templated
            if block.ticked is False or block.kind == "header" or templated:
                statement.limit(Force.NONE)
            leads_in = sentence[-1].word == ":"
            if leads_in or (index == 0 and block.kind == "item"):
                self.items[depth] = statement
            if block.ticked or not (templated or block.kind == "header" or block.ticked is False):
                yield statement

    @property
    def _section(self) -> Section:
        return self.headings[-1][1] if self.headings else "other"

    @property
    def _heading(self) -> Statement | None:
        return self.headings[-1][2] if self.headings else None

    def _is_caption(self, block: Block, tokens: Sequence[Token]) -> bool:
        """A short line in bold, or ending in a colon, that does the work of a heading."""
        if block.kind != "prose" or block.depth or not 0 < len(tokens) <= 5:
            return False
        text = _gist(self.source, block)
        bold = text.startswith("**") and text.rstrip(":").endswith("**")
        return bold or (text.endswith(":") and classify(text, self.own) is not None)

    def _end_caption(self, block: Block) -> None:
        """ "Example:" rules the list or paragraph right after it, and not the rest of the body."""
        if self.caption_end is None or block.kind != "prose" or block.depth:
            return
        if self.source.text[self.caption_end : block.start].strip():
            self.headings.pop()
            self.caption_end = None

    def _open_section(self, block: Block, tokens: Sequence[Token]) -> Iterator[Statement]:
        level = block.depth or CAPTION_LEVEL
        self.items, self.caption_end = {}, None
        while self.headings and self.headings[-1][0] >= level:
            self.headings.pop()
        if block.kind == "close" or not tokens:
            return
        text, around = _gist(self.source, block), self._section
        section = classify(re.sub(r"`[^`]*`", "", text), self.own) or around
        # A top-level heading is often the title again, and rules nothing beneath it.
        inherits = around not in ("changes", "other") and self.headings[-1][0] > 1
        resumes = section == "changes" and (level > 6 or "chang" in text.lower())
        if inherits and (around in ("ignored", "out_of_scope") or not resumes):
            section = around
        elif level == 1 and len(tokens) > 6:
            section = "other"
        if block.kind == "prose" and not text.startswith("**"):
            self.caption_end = block.end
        parent = self._heading
        self.headings.append((level, section, None))
        heading = Block("heading", block.start, block.end, level)
        statement = self._statement(heading, tokens, BODY, parent, first=True)
        self.headings[-1] = (level, section, statement)
        if statement.mentions and text not in self.template:
            yield statement

    def _statement(
        self,
        block: Block,
        tokens: Sequence[Token],
        location: str,
        parent: Statement | None,
        *,
        first: bool,
    ) -> Statement:
        heads_item = first and (block.kind != "prose" or _may_have_label(tokens))
        reading = Reading(tokens, heads_item=heads_item)
        statement = Statement(
            source=self.source,
            tokens=tokens,
            location=location,
            section=self._run_in_section(tokens) or self._section,
            block=block,
            mentions=reading.mentions,
            verbs=reading.verbs,
            parent=parent,
            opens_block=first,
        )
        statement.limit(_ceiling(statement, reading, self.has_account))
        return statement

    def _run_in_section(self, tokens: Sequence[Token]) -> Section | None:
        """The section of one sentence that begins "Follow-up:" or "Background:"."""
        words = [token.word for token in tokens[:4]]
        if ":" not in words or "" in words[: words.index(":")]:
            return None
        section = classify(" ".join(words[: words.index(":")]), self.own)
        return section if section in ("ignored", "background", "out_of_scope") else None


def _may_have_label(tokens: Sequence[Token]) -> bool:
    return tokens[0].word == "in" or any(token.word in (":", "—") for token in tokens[:8])


def _ceiling(statement: Statement, reading: Reading, has_account: bool) -> Force:
    if statement.section in ("ignored", "out_of_scope", "operational"):
        return Force.NONE
    if statement.tokens[-1].word == "?" or _disclaimed(statement.parent):
        return Force.NONE
    if reading.by_author:
        return Force.FIRM
    if _tells_behaviour(statement):
        return Force.WEAK
    if statement.section in ("changes", "other", "tests"):
        return Force.FIRM
    if statement.section == "testing":
        # Steps taken to try the change are not part of it, but the tests that it brings are.
        opening = reading.verbs[0][0] if reading.verbs else None
        brings = opening and opening.form != "base" and opening.lemma in _BRINGS
        is_new = any(mention.verb == "new" for mention in reading.mentions)
        of_tests = any(_OF_TESTS.search(token.text) for token in statement.tokens)
        return Force.FIRM if (brings or is_new) and of_tests else Force.WEAK
    # Among the reasons, "Adds `x`" still reports the change; "Add `x`" may be a step to reproduce.
    reports = any(verb.form in ("third", "past") for verb, _ in reading.verbs[:1])
    if reports or (reading.verbs and not has_account and not _is_numbered(statement)):
        return Force.LIKELY if has_account else Force.FIRM
    return Force.WEAK


def _is_numbered(statement: Statement) -> bool:
    source, start = statement.source, statement.block.start
    return source.text[source.starts[source.line_of(start) - 1] : start].strip()[:1].isdigit()


def _tells_behaviour(statement: Statement) -> bool:
    """Under "The installer now:" or "Add an installer", "Creates `x`" is what that does."""
    parent = statement.parent
    if not (parent and parent.block.kind != "heading" and statement.verbs):
        return False
    if statement.verbs[0][0].form != "third" or any(m.role == "label" for m in parent.mentions):
        return False
    if parent.verbs:
        return parent.verbs[-1][0].action == "add" and parent.verbs[-1][0].form != "third"
    words = {lex.singular(token.word) for token in parent.tokens[-12:]}
    return bool(words & {"the", "it", "now", "which", "that"}) and words.isdisjoint(lex.THE_CHANGE)


def _disclaimed(parent: Statement | None) -> bool:
    """Whether the lead-in says that what follows is not part of the change."""
    if parent is None or parent.block.kind == "heading":
        return False
    if parent.ceiling == Force.NONE:
        return True
    leads_in = parent.tokens[-1].word == ":" and not parent.verbs
    return leads_in and any(token.word in _DISCLAIMERS for token in parent.tokens[-12:])
