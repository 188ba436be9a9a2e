"""Brings a pull request's commits into private refs. No branch, tag or file is touched."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pullproof.git.repository import Repository, failure, text
from pullproof.model.errors import Error

_OPTIONS = (
    *("--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--refmap="),
    *("--no-write-fetch-head", "--no-auto-gc"),
)
_DEEPER = ("--depth=50", "--depth=1000", "--unshallow")
_SIDES = ("base", "head")
_LOCKED = re.compile(
    rb"cannot lock ref|\.lock': File exists|reference already exists|incorrect old"
)


class _LockedError(Error):
    pass


@dataclass(frozen=True)
class Source:
    """`remote` names the same repository in the checkout, and is tried if `url` fails."""

    url: str
    authorization: str | None = field(repr=False)
    remote: str | None = None

    @property
    def key(self) -> str:
        return hashlib.sha256(self.url.casefold().encode()).hexdigest()[:16]


def fetch_range(
    repository: Repository, source: Source, name: str, base: str, head: str
) -> tuple[str, str]:
    """Fetches two refs or commits, with history enough to compare them; returns their commits."""
    prefix = f"refs/pullproof/{source.key}/{name}"
    try:
        return _fetch_into(repository, source, prefix, base, head)
    except _LockedError:  # by another run, or for good by one that was killed
        prefix += f"-{os.urandom(4).hex()}"
    try:
        return _fetch_into(repository, source, prefix, base, head)
    finally:
        for side in _SIDES:
            repository.attempt("update-ref", "-d", f"{prefix}/{side}")


def _fetch_into(
    repository: Repository, source: Source, prefix: str, base: str, head: str
) -> tuple[str, str]:
    refs = [f"{prefix}/{side}" for side in _SIDES]
    refspecs = [f"+{wanted}:{ref}" for wanted, ref in zip((base, head), refs, strict=True)]
    for depth in _DEEPER if repository.shallow else (None,):
        _fetch(repository, source, [depth] if depth else [], refspecs)
        base_commit, head_commit = text(repository.run("rev-parse", *refs)).split()
        if not repository.shallow or _is_whole(repository, base_commit, head_commit):
            break
    return base_commit, head_commit


def has_range(repository: Repository, base: str, head: str) -> bool:
    """Whether two commits are here, with the history between them."""
    present = repository.attempt(
        "rev-list", "-n1", f"{base}^{{commit}}", f"{head}^{{commit}}", "--"
    )
    return present.returncode == 0 and (not repository.shallow or _is_whole(repository, base, head))


def _is_whole(repository: Repository, base: str, head: str) -> bool:
    """A merge base found in cut-off history may be the wrong one, so neither side may be cut."""
    return not repository.run("rev-list", "--max-parents=0", f"{base}...{head}", "--").strip()


def _fetch(
    repository: Repository, source: Source, options: Sequence[str], refspecs: Sequence[str]
) -> None:
    trusted = Repository(repository.path, _environment(repository.environ, source))
    command = ("fetch", *_OPTIONS, *options, "--")
    done = trusted.attempt(*command, source.url, *refspecs)
    if done.returncode and _LOCKED.search(done.stderr):
        cause = failure("fetch", done.stderr).message
        raise _LockedError("FETCH_FAILED", f"{cause}; if no git is running, delete the .lock file")
    if done.returncode == 0:
        return
    if source.remote and repository.attempt(*command, source.remote, *refspecs).returncode == 0:
        return
    cause = failure("fetch", done.stderr).message
    raise Error("FETCH_FAILED", f"{cause}; check that the token may read the code of {source.url}")


def _environment(environ: Mapping[str, str], source: Source) -> dict[str, str]:
    """The token travels in the environment: any user can read a process's arguments."""
    settings = [("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", "120")]
    if source.authorization:
        header = f"http.{source.url}.extraHeader"
        # The empty value drops a header that CI's checkout left. Git would follow a redirect
        # to any host with ours.
        settings += [(header, ""), (header, f"Authorization: {source.authorization}")]
        settings += [(f"http.{source.url}.followRedirects", "false")]
    given = environ.get("GIT_CONFIG_COUNT", "")
    first = int(given) if given.isdecimal() else 0
    added = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for index, (key, value) in enumerate(settings, first):
        added |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    authorities = environ.get("SSL_CERT_FILE") or environ.get("REQUESTS_CA_BUNDLE")
    return {**({"GIT_SSL_CAINFO": authorities} if authorities else {}), **environ, **added}
