"""One installation of a forge, and the token that belongs to it."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Site:
    kind: str
    url: str  # where its pages are, with no final slash
    token_advice: str  # how to give it a token, worded to follow "or" or a colon
    token: str | None = field(default=None, repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc
