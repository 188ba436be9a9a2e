"""What `key-changes` prints as JSON. Fields may be added, never changed or removed."""

from msgspec import Struct


class PathClaim(Struct, frozen=True, kw_only=True):
    """`path` of a folder keeps its slash, `span` is as written, and `bullet` counts from 1."""

    path: str
    directory: bool
    anchored: bool
    span: str
    bullet: int
    preview: str


class Comparison(Struct, frozen=True, kw_only=True, omit_defaults=True):
    root: str
    number: int | None = None
    head: str | None = None
    changed: tuple[str, ...]
    claims: tuple[PathClaim, ...]
    unmet: tuple[PathClaim, ...]
    unnamed: tuple[str, ...]
    unresolved: tuple[PathClaim, ...]


class Refusal(Struct, frozen=True):
    root: str
    reason: str
    message: str
