"""The forges that the environment names, and which token belongs to which."""

import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from pullproof.forges.site import Site
from pullproof.model.errors import Error

Env = Mapping[str, str]

GITHUB, GITEA, GITLAB = "GitHub", "Gitea", "GitLab"
_VARIABLE = {GITHUB: "GH_HOST", GITEA: "GITEA_URL", GITLAB: "GITLAB_HOST"}
_PUBLIC = (
    (GITHUB, "https://github.com"),
    (GITLAB, "https://gitlab.com"),
    (GITEA, "https://codeberg.org"),
    (GITEA, "https://gitea.com"),
)
_GITHUB_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN")
_ENTERPRISE_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


def ci_server(env: Env) -> tuple[str, str] | None:
    """The kind and address of the forge whose CI this process runs in."""
    if env.get("GITLAB_CI") and env.get("CI_SERVER_URL"):
        return GITLAB, _address(env, "CI_SERVER_URL")
    if env.get("GITHUB_ACTIONS") and env.get("GITHUB_SERVER_URL"):
        # Gitea's runner sets GitHub's variables too.
        is_gitea = env.get("GITEA_ACTIONS") or env.get("FORGEJO_ACTIONS")
        return GITEA if is_gitea else GITHUB, _address(env, "GITHUB_SERVER_URL")
    return None


def named(env: Env) -> list[tuple[str, str]]:
    """The kind and address of each forge that the user or their CI names."""
    found = [(kind, _address(env, name)) for kind, name in _VARIABLE.items() if env.get(name)]
    return found + ([server] if (server := ci_server(env)) else [])


def known(env: Env) -> list[tuple[str, str]]:
    return [*named(env), *_PUBLIC]


def is_github_cloud(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return host in ("github.com", "github.localhost") or host.endswith(".ghe.com")


def site(kind: str, url: str, env: Env) -> Site:
    """The site at `url`, with a token only if that token is meant for it."""
    variables = _token_variables(kind, url, env)
    token = next((_token(env, name) for name in variables if env.get(name, "").strip()), None)
    if variables:
        advice = f"set {variables[0]}"
    else:
        variable = _ENTERPRISE_TOKENS[0] if kind == GITHUB else f"{kind.upper()}_TOKEN"
        advice = f"set {_VARIABLE[kind]}={url} and {variable}"
    if kind == GITHUB:
        advice += " or run `gh auth login`"
        token = token or stored_github_token(urlsplit(url).netloc, env)
    return Site(kind, url, advice, token)


def _token_variables(kind: str, url: str, env: Env) -> tuple[str, ...]:
    server = ci_server(env)
    in_its_ci = server == (kind, url)
    home = next((address for other, address in named(env) if other == kind), None)
    if kind == GITLAB:
        return ("GITLAB_TOKEN",) if url == (home or "https://gitlab.com") else ()
    if kind == GITEA:
        own = ("GITEA_TOKEN",) if url == home else ()
        return (*own, "GITHUB_TOKEN") if in_its_ci else own
    if is_github_cloud(url):
        # In another server's Actions, GITHUB_TOKEN is that server's.
        elsewhere = server and server[0] != GITLAB and not in_its_ci
        return _GITHUB_TOKENS[:1] if elsewhere else _GITHUB_TOKENS
    own_server = _ENTERPRISE_TOKENS if url == home else ()
    return (*own_server, *_GITHUB_TOKENS) if in_its_ci else own_server


def _token(env: Env, name: str) -> str:
    token = env[name].strip()
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise Error("TOKEN_REFUSED", f"{name} holds characters that no token has: set it again")
    return token


def installed(name: str, env: Env) -> str | None:
    """A program on PATH, but not one in the current folder, which may be a pull request's."""
    found = shutil.which(name, path=env.get("PATH"))
    return found if found and Path(found).is_absolute() else None


def stored_github_token(host: str, env: Env) -> str | None:
    """What `gh auth login` stored for this host."""
    program = installed("gh", env)
    if program is None:
        return None
    # Given these variables, gh would hand their token out for any host.
    bare = {k: v for k, v in env.items() if k not in (*_GITHUB_TOKENS, *_ENTERPRISE_TOKENS)}
    command = [program, "auth", "token", f"--hostname={host}"]
    try:
        done = subprocess.run(
            command, env=bare, stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    words = done.stdout.decode("ascii", "ignore").split()
    return words[0] if done.returncode == 0 and len(words) == 1 else None


def _address(env: Env, name: str) -> str:
    text = env[name].strip()
    scheme = "http" if text == "github.localhost" else "https"
    try:
        parts = urlsplit(text if "://" in text else f"{scheme}://{text}")
        port = parts.port
    except ValueError:
        parts, port = urlsplit(""), None
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
        raise Error(
            "INVALID_REQUEST", f"{name} is not an address: write it as https://forge.example"
        )
    host = parts.netloc.lower()
    if (parts.scheme, port) in (("https", 443), ("http", 80)):
        host = host.rpartition(":")[0]
    path = parts.path.rstrip("/")
    for api in ("/api/v1", "/api/v3", "/api/v4"):
        path = path.removesuffix(api)
    return f"{parts.scheme}://{host}{path}"
