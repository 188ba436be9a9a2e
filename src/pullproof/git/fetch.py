"""Brings a pull request's commits into private refs. No branch, tag or file is touched."""

import hashlib
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pullproof.git.repository import Repository, failure, text
from pullproof.model.errors import Error

_OPTIONS = (
    *("--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--refmap="),
    *("--no-write-fetch-head", "--no-auto-gc"),
)
_DEEPER = ("--depth=50", "--depth=1000", "--unshallow")


@dataclass(frozen=True)
class Source:
    """`remote` names the same repository in the checkout, and is tried if `url` fails."""

    url: str
    authorization: str | None = field(repr=False)
    remote: str | None = None

    @property
    def key(self) -> str:
        return hashlib.sha256(self.url.casefold().encode()).hexdigest()[:16]


def cached_clone(source: Source, cache: Path, environ: Mapping[str, str]) -> Repository:
    """A bare repository to fetch into when there is no checkout of `source`."""
    path = cache / "repositories" / f"{source.key}.git"
    try:
        if not all((path / part).exists() for part in ("HEAD", "objects", "refs")):
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(path, ignore_errors=True)
            _create(path, environ)
    except OSError as error:
        message = f"cannot keep a clone in {cache} ({error.strerror}); set XDG_CACHE_HOME"
        raise Error("IO_ERROR", message) from None
    return Repository.discover(path, environ)


def _create(path: Path, environ: Mapping[str, str]) -> None:
    # Made aside and moved, so that a second process never sees half of it. Only we may read it.
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        fresh = Path(scratch) / "clone"
        fresh.mkdir(mode=0o700)
        Repository(fresh, environ).run("init", "--quiet", "--bare", "--template=")
        try:
            fresh.rename(path)
        except OSError:
            if not path.exists():
                raise


def fetch_range(
    repository: Repository, source: Source, name: str, base: str, head: str
) -> tuple[str, str]:
    """Fetches two refs or commits, with history enough to compare them; returns their commits."""
    refs = [f"refs/pullproof/{source.key}/{name}/{side}" for side in ("base", "head")]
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
    if done.returncode and b"lock" in done.stderr:  # another run is fetching the same refs
        done = trusted.attempt(*command, source.url, *refspecs)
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
