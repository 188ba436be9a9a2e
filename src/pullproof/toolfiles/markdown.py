"""The links of a Markdown file."""

from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import unquote

from pullproof.files.paths import folder_of
from pullproof.model.patterns import regex
from pullproof.toolfiles.mention import Mention, is_literal
from pullproof.toolfiles.tree import Tree, text_of

if TYPE_CHECKING:
    from markdown_it.token import Token

_HTML_LINK = regex(r"""<(?:a|img|source)\b[^<>]*?\b(?:href|src)=["']([^"']+)""")


def links(path: str, tree: Tree) -> Iterator[Mention]:
    text = text_of(path, tree)
    lines = text.split("\n")
    for target, rows in _targets(text):
        name = unquote(target.partition("#")[0].partition("?")[0])
        if not is_literal(name.removeprefix("/")):
            continue
        row = next(
            (row for row in rows if row < len(lines) and name in unquote(lines[row])), rows[0]
        )
        if name.startswith("/"):  # from the top of the repository, or of some site
            yield Mention("path", name, row + 1, "named")
        else:
            yield Mention("path", name, row + 1, "used", (folder_of(path),))


def _targets(text: str) -> Iterator[tuple[str, list[int]]]:
    """Each link's target, with the rows that may spell it: its block's, then its definition's."""
    from markdown_it import MarkdownIt

    definitions: dict[str, dict[str, dict[str, list[int]]]] = {}
    blocks = MarkdownIt("commonmark").enable("table").parse(text, definitions)
    defined = {str(d["href"]): d["map"] for d in definitions.get("references", {}).values()}
    first, last = 0, 1
    for block in blocks:
        first, last = block.map or (first, last)
        for token in (block, *(block.children or ())):
            for target in _targets_of(token):
                yield target, [first, *range(first + 1, last), *range(*defined.get(target, (0, 0)))]


def _targets_of(token: "Token") -> list[str]:
    if token.type in ("link_open", "image"):
        return [str(token.attrs.get("href") or token.attrs.get("src") or "")]
    if token.type.startswith("html") and not token.content.lstrip().startswith("<!--"):
        return _HTML_LINK.findall(token.content)
    return []
