"""Tries each thing that pullproof depends on, and says how to mend what does not work."""

import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from msgspec import Struct

from pullproof import llm
from pullproof.config import loading
from pullproof.config.coding_agents import installed_agents
from pullproof.config.extras import install_command
from pullproof.config.folders import cache_folder
from pullproof.execution.detection import find_sandbox
from pullproof.execution.sandbox import Unavailable
from pullproof.git import revisions
from pullproof.git.repository import Repository, text
from pullproof.languages import LANGUAGES, is_source, language_of, suffix_of
from pullproof.model.errors import Error
from pullproof.model.text import count
from pullproof.pipeline.policy import convert
from pullproof.pipeline.pulls import Surroundings

State = Literal["ok", "off", "broken"]  # what is off is optional, and was not set up
Answer = tuple[State, str]

_OLDEST_GIT, _FETCHES_WITH_TOKEN = (2, 30), (2, 31)
_MOST_COMMANDS = 6


class Diagnosis(Struct, frozen=True):
    name: str
    state: State
    detail: str


def diagnose(root: Path, environ: Mapping[str, str]) -> Iterator[Diagnosis]:
    here = Surroundings(root, environ)
    for name, probe in _PROBES.items():
        try:
            yield Diagnosis(name, *probe(here))
        except (Error, OSError) as error:
            yield Diagnosis(name, "broken", str(error))


def _git(here: Surroundings) -> Answer:
    said = text(Repository(Path(), here.environ).run("--version")).strip()
    version = tuple(map(int, re.findall(r"\d+", said)[:2]))
    if version < _OLDEST_GIT:
        return "broken", f"{said} is too old; install 2.31 or later"
    if version < _FETCHES_WITH_TOKEN:
        return "off", f"{said} cannot fetch with a token; install 2.31 or later"
    return "ok", said


def _repository(here: Surroundings) -> Answer:
    if not (checkout := here.checkout):
        return "off", "this is not a git repository; run from one, or give a pull request's URL"
    revisions.head_commit(checkout)
    if checkout.shallow:
        return "off", f"a shallow clone; to check a local branch, {revisions.DEEPEN}"
    return "ok", f"the default branch is at {revisions.default_branch(checkout)[:8]}"


def _policy(here: Surroundings) -> Answer:
    top = here.checkout.path if here.checkout else here.root
    for name in (loading.POLICY_FILE, loading.PROJECT_FILE):
        data = (top / name).read_bytes() if (top / name).is_file() else None
        if (table := loading.table_in(data, name)) is not None:
            convert(table, name)
            return "ok", f"{name} is valid"
    return "ok", "the defaults; `pullproof init config` starts a policy"


def _languages(here: Surroundings) -> Answer:
    listed = here.checkout and here.checkout.run("ls-files", "-z")
    paths = [path for path in text(listed or b"").split("\0") if is_source(path)]
    used = {language for path in paths if (language := language_of(path))}
    for language in used or LANGUAGES:
        try:
            language.load().read("", b"")
        except ImportError as error:
            return "broken", f"{language.name} does not load ({error}); reinstall pullproof"
    read = "reads " + ", ".join(sorted(language.name for language in used or LANGUAGES))
    unread = sorted({suffix_of(path) for path in paths if not language_of(path)})
    return "ok", read + (f"; changes to {', '.join(unread)} files are gaps" if unread else "")


def _cache(here: Surroundings) -> Answer:
    folder = cache_folder(here.environ)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return "off", f"cannot write to {folder}, so runs are slower; set XDG_CACHE_HOME"
    return "ok", str(folder)


def _sandbox(here: Surroundings) -> Answer:
    found = find_sandbox(here.environ)
    if isinstance(found, Unavailable):
        return "off", f"`prove` runs your own branch with your rights, and no one else's: {found}"
    slower = "" if found.has_overlays else "; with no overlays, it copies your dependencies"
    return "ok", f"`prove` runs every change in {found.name}{slower}"


def _tests(here: Surroundings) -> Answer:
    from pullproof.pipeline.proving import commands_here

    if not (here.checkout and here.checkout.has_work_tree):
        return "off", "`prove` finds them in a checkout"
    try:
        commands = [f"`{command}`" for command in commands_here(here.root, here.environ)]
    except Error as error:
        return "off", error.message
    if not commands:
        return "off", "no test runner was found; give `prove` a command with --run"
    more = f", and {len(commands) - _MOST_COMMANDS} more" if commands[_MOST_COMMANDS:] else ""
    return "ok", f"`prove` would run {', '.join(commands[:_MOST_COMMANDS])}{more}"


def _forge(here: Surroundings) -> Answer:
    try:
        place = here.place()
    except Error as error:
        return "off", error.message
    with here.connect(place) as forge:
        pulls = count(len(forge.open_pulls()), "open pull request")
    return "ok", f"{place.url} has {pulls}"


def _token(here: Surroundings) -> Answer:
    try:
        place = here.place()
    except Error:
        return "off", "none is needed without a forge"
    with here.connect(place) as forge:
        if not forge.site.token:
            return "off", f"to post, or to read a private repository, {forge.site.token_advice}"
        return "ok", f"signed in as {forge.login}"


def _model(here: Surroundings) -> Answer:
    name = here.environ.get("PULLPROOF_MODEL", "").strip()
    if name.lower() in ("", "none"):
        if found := installed_agents(here.environ):
            return "off", f"`{found[0]}` is installed: `review --model {found[0]}` needs no key"
        return "off", "only `review` uses one; set PULLPROOF_MODEL to openai:NAME or anthropic:NAME"
    llm.connect(name, here.environ, timeout=10)
    return "ok", f"{name.partition(':')[0]} is set up; nothing was sent to it"


def _mcp(_: Surroundings) -> Answer:
    if find_spec("mcp") is None:
        return "off", f"`pullproof mcp` needs an extra package: {install_command('mcp')}"
    return "ok", "`pullproof init mcp` registers the server"


_PROBES: dict[str, Callable[[Surroundings], Answer]] = {
    "git": _git,
    "repository": _repository,
    "policy": _policy,
    "languages": _languages,
    "cache": _cache,
    "sandbox": _sandbox,
    "tests": _tests,
    "forge": _forge,
    "token": _token,
    "model": _model,
    "mcp": _mcp,
}
