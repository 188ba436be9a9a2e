"""Where a CI job can get this same pullproof."""

import json
import os
import re
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from msgspec import Struct

from pullproof.git.repository import Repository, text
from pullproof.model.errors import Error

_ADDRESS = re.compile(
    r"(?:git\+)?(?:(?P<scheme>https?)://(?:[^/@]*@)?(?P<host>[\w.:-]+)/"
    r"|(?:ssh://)?git@(?P<ssh>[\w.-]+)(?::\d+/|[:/]))"
    r"(?P<name>[\w./-]+?)(?:\.git)?/?@(?P<revision>[\w./-]+)"
)


class Source(Struct, frozen=True):
    url: str
    name: str
    revision: str


def find_source(given: str | None) -> Source:
    """`given`, or else the repository and commit that this copy was installed from."""
    if not (match := _ADDRESS.fullmatch((given or _installed_from()).strip())):
        wanted = "pass --from URL@REVISION, naming a git repository that holds pullproof"
        raise Error("INVALID_REQUEST", f"cannot tell where CI should get pullproof; {wanted}")
    site = f"{match['scheme'] or 'https'}://{match['host'] or match['ssh']}"
    return Source(f"{site}/{match['name']}", match["name"], match["revision"])


def _installed_from() -> str:
    try:
        record = json.loads(metadata.distribution("pullproof").read_text("direct_url.json") or "{}")
        url = record.get("url", "")
        if not url.startswith("file:"):
            return f"{url}@{record.get('vcs_info', {}).get('commit_id', '')}"
        clone = Repository.discover(Path(url2pathname(urlsplit(url).path)), os.environ)
        origin = text(clone.run("remote", "get-url", "origin")).strip()
        return f"{origin}@{text(clone.run('rev-parse', 'HEAD')).strip()}"
    except (metadata.PackageNotFoundError, Error):
        return ""
