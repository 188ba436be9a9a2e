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
_NO_ORIGIN = "CI must install pullproof, and this copy came from no hosted repository"


class Source(Struct, frozen=True):
    url: str
    name: str
    revision: str


def find_source(given: str | None) -> Source:
    """`given`, or else the repository and commit that this copy came from."""
    if not (match := _ADDRESS.fullmatch((given or _installed_from()).strip())):
        why = "--from is not an address with a revision" if given else _NO_ORIGIN
        example = "--from https://HOST/OWNER/pullproof@REVISION"
        raise Error("INVALID_REQUEST", f"{why}; name a repository that CI can reach: {example}")
    site = f"{match['scheme'] or 'https'}://{match['host'] or match['ssh']}"
    return Source(f"{site}/{match['name']}", match["name"], match["revision"])


def _installed_from() -> str:
    try:
        package = metadata.distribution("pullproof")
        record = json.loads(package.read_text("direct_url.json") or "{}")
        url, commit = record.get("url", ""), record.get("vcs_info", {}).get("commit_id")
        if commit and not url.startswith("file:"):
            return f"{url}@{commit}"
        built_from = package.read_text("extra_metadata/ORIGIN")  # see scripts/record_origin.py
        return built_from or (_origin_of(url, commit) if url.startswith("file:") else "")
    except (metadata.PackageNotFoundError, Error):
        return ""


def _origin_of(url: str, commit: str | None) -> str:
    folder = Path(url2pathname(urlsplit(url).path)).resolve()
    clone = Repository.discover(folder, os.environ)
    if clone.path != folder:  # a copy inside some other project
        return ""
    origin = text(clone.run("config", "remote.origin.url")).strip()
    return f"{origin}@{commit or text(clone.run('rev-parse', 'HEAD')).strip()}"
