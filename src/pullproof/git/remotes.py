"""Where a checkout came from, and where its current branch goes."""

from msgspec import Struct

from pullproof.git.repository import Repository, text

# A fork's pull requests are opened on the repository that it was forked from.
_PREFERRED = ("upstream", "origin")
_SHARED_BRANCHES = ("main", "master", "trunk", "develop")


class Branch(Struct, frozen=True):
    """`remote` is a remote's name or a URL, and `upstream` a full ref there."""

    name: str
    remote: str | None
    upstream: str | None

    @property
    def pushed_names(self) -> list[str]:
        """What it may be called on a remote. To track the default branch is not to push to it."""
        tracked = (self.upstream or "").removeprefix("refs/heads/")
        return [self.name, *([] if tracked in ("", self.name, *_SHARED_BRANCHES) else [tracked])]


def _settings(repository: Repository, pattern: str) -> dict[str, str]:
    found = text(repository.attempt("config", "-z", "--get-regexp", pattern).stdout)
    return dict(entry.partition("\n")[::2] for entry in reversed(found.split("\0")) if entry)


def remote_urls(repository: Repository) -> dict[str, list[str]]:
    """Each remote's URL as written and as `insteadOf` rewrites it, the likeliest base first."""
    settings = _settings(repository, r"^remote\..*\.(url|gh-resolved)$")
    names = [key[len("remote.") : -len(".url")] for key in settings if key.endswith(".url")]

    def rank(name: str) -> tuple[bool, int, str]:
        chosen = settings.get(f"remote.{name}.gh-resolved") == "base"
        return not chosen, _PREFERRED.index(name) if name in _PREFERRED else len(_PREFERRED), name

    def rewritten(name: str) -> str:
        return text(repository.attempt("remote", "get-url", "--", name).stdout).strip()

    return {n: [settings[f"remote.{n}.url"], rewritten(n)] for n in sorted(names, key=rank)}


def current_branch(repository: Repository) -> Branch | None:
    ref = text(repository.attempt("symbolic-ref", "--quiet", "HEAD").stdout).strip()
    if not ref:
        return None
    name = ref.removeprefix("refs/heads/")
    settings = _settings(repository, r"^branch\.")
    remote = settings.get(f"branch.{name}.pushremote") or settings.get(f"branch.{name}.remote")
    return Branch(name, remote, settings.get(f"branch.{name}.merge"))
