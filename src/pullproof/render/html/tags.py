"""Builds a self-contained page. A string is text unless `tag` made it."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from html import escape
from importlib.resources import files

from pullproof.model.secrets import mask
from pullproof.render.markup import safe_url
from pullproof.render.terminal import spelt_out


class Html(str):
    """Markup that is safe as it stands."""


Content = str | Iterable["Content"] | None


def tag(name: str, /, *content: Content, **attributes: str | int | None) -> Html:
    """`name` may carry classes, as in `p.note`. In an attribute's name, `_` stands for `-`."""
    element, *classes = name.split(".")
    values = {"class": " ".join(classes) or None} | attributes
    written = "".join(
        f' {key.replace("_", "-")}="{_text(str(value))}"'
        for key, value in values.items()
        if value is not None
    )
    return Html(f"<{element}{written}>{_markup(content)}</{element}>")


def _markup(content: Content) -> str:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return _text(mask(content))
    return "".join(map(_markup, content or ()))


def _text(text: str) -> str:
    # `##[` starts a command anywhere in a CI log.
    return escape(spelt_out(text)).replace("##", "#&#35;")


def prose(text: str) -> list[Content]:
    """`text` with its code spans set as code."""
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return [text]
    return [tag("code", part) if n % 2 else part for n, part in enumerate(parts)]


def link(label: Content, url: str | None) -> Content:
    address = safe_url(url)
    return tag("a", label, href=address, rel="noreferrer") if address else label


def badge(word: str, tone: str) -> Html:
    return tag(f"span.badge.{tone}", word)


def page(title: str, *body: Content) -> str:
    """The page's policy lets only our own style and script run, and lets nothing load."""
    assets = files(__package__)
    style, script = (assets.joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}; base-uri \'none\'">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{tag('title', title)}<style>{style}</style></head>\n"
        f"<body>{_markup(body)}<script>{script}</script></body></html>"
    )


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
