"""What `init` can set up."""

import re
import shutil
from collections.abc import Callable, Collection, Iterator
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from textwrap import indent

from msgspec import Struct

from pullproof.config.extras import install_command
from pullproof.config.loading import POLICY_FILE, PROJECT_FILE, table_in
from pullproof.integrations.setup import agent_hooks
from pullproof.integrations.setup.edits import Edit, Json, in_json, member, plan
from pullproof.integrations.setup.source import find_source

_GITHUB = "https://github.com/"
_REPOS = re.compile(r"^repos:[ \t]*(?P<empty>\[\])?[ \t]*(#.*)?(\n|\Z)", re.MULTILINE)
_IN_USE = re.compile(r"^[^#\n]*pullproof", re.MULTILINE)


class Target(Struct, frozen=True):
    """`merge` gets the file's text and `--from`."""

    file: str
    summary: str
    merge: Callable[[str, str | None], str]
    afterwards: str
    skills: str | None = None  # the folder in which a coding agent looks for them


def _template(name: str) -> str:
    return files(__package__).joinpath("templates", name).read_text("utf-8")


def _mcp(document: Json) -> None:
    server = {"command": "pullproof", "args": ["mcp"]}
    member(document, "mcpServers", {}).setdefault("pullproof", server)


def _json(change: Callable[[Json], None]) -> Callable[[str, str | None], str]:
    return lambda text, _: in_json(change)(text)


def _policy(text: str, _: str | None) -> str:
    return text if text.strip() else _template("pullproof.toml")


def _pre_commit(text: str, _: str | None) -> str:
    if _IN_USE.search(text):
        return text
    text = text if text.strip() else "repos:\n"
    if not (repos := _REPOS.search(text)):
        raise ValueError("it has no `repos:` list in block style")
    before, after = text[: repos.end()], text[repos.end() :]
    if repos["empty"] or not before.endswith("\n"):
        before = f"{text[: repos.start()]}repos:\n"
    first = re.search(r"^( *)-\s", after, re.MULTILINE)
    margin = first[1] if first and not repos["empty"] else "  "
    return before + indent(_template("pre-commit.yaml"), margin) + after


def _workflow(
    template: str = "workflow.yml", *, on_gitea: bool
) -> Callable[[str, str | None], str]:
    def merge(text: str, given: str | None) -> str:
        if text.strip():
            return text
        source = find_source(given)
        action = f"{source.url if on_gitea else source.name}@{source.revision}"
        workflow = _template(template).replace("OWNER/pullproof@REVISION", action)
        workflow = workflow.replace("URL@REVISION", f"{source.url}@{source.revision}")
        return workflow.replace("  merge_group:\n", "") if on_gitea else workflow

    return merge


def _pipeline(text: str, given: str | None) -> str:
    if _IN_USE.search(text):
        return text
    source = find_source(given)
    job = _template("gitlab-ci.yml").replace("URL@REVISION", f"{source.url}@{source.revision}")
    stages = re.search(r"^stages:.*(\n[ \t#-].*|\n(?=\n))*", text, re.MULTILINE)
    if stages and not re.search(r"(?<![\w-])test(?![\w-])", stages[0]):
        first = re.search(r"[\[-]\s*([^,\]\n#]+)", stages[0])
        if first is None:
            raise ValueError("its `stages` cannot be read")
        job = job.replace("stage: test", f"stage: {first[1].strip()}")
    return f"{text.rstrip()}\n\n{job}".lstrip("\n")


def _agent(
    file: str, name: str, add_hooks: Callable[[Json], None], afterwards: str, home: str = ".agents"
) -> Target:
    return Target(file, f"{name}'s hooks", _json(add_hooks), afterwards, f"{home}/skills")


_RESTART = "restart the agent"
_COMMIT = "commit the file; it runs on the next pull request"
TARGETS = {
    "config": Target(POLICY_FILE, "A policy file", _policy, "it takes effect once merged"),
    "claude": _agent(
        ".claude/settings.json", "Claude Code", agent_hooks.claude, _RESTART, ".claude"
    ),
    "codex": _agent(".codex/hooks.json", "Codex", agent_hooks.codex, "trust them with /hooks"),
    "copilot": _agent(".github/hooks/pullproof.json", "Copilot", agent_hooks.copilot, _RESTART),
    "cursor": _agent(".cursor/hooks.json", "Cursor", agent_hooks.cursor, "restart Cursor"),
    "gemini": _agent(".gemini/settings.json", "Gemini CLI", agent_hooks.gemini, _RESTART),
    "mcp": Target(".mcp.json", "The MCP server", _json(_mcp), _RESTART),
    "pre-commit": Target(
        ".pre-commit-config.yaml",
        "Hooks for pre-commit",
        _pre_commit,
        "run `pre-commit install -t pre-commit -t commit-msg`",
    ),
    "github": Target(
        ".github/workflows/pullproof.yml", "A GitHub workflow", _workflow(on_gitea=False), _COMMIT
    ),
    "github-prove": Target(
        ".github/workflows/pullproof-prove.yml",
        "The same, running the tests first",
        _workflow("workflow-prove.yml", on_gitea=False),
        "commit the file, and remove pullproof.yml if you have it",
    ),
    "gitea": Target(
        ".gitea/workflows/pullproof.yml", "A Gitea workflow", _workflow(on_gitea=True), _COMMIT
    ),
    "gitlab": Target(
        ".gitlab-ci.yml",
        "A GitLab job",
        _pipeline,
        "commit the file; a private project needs a GITLAB_TOKEN variable",
    ),
}


def cautions(names: Collection[str], given: str | None) -> Iterator[str]:
    """What would keep these targets from working once they are written."""
    runs_here = any(TARGETS[name].skills or name in ("mcp", "pre-commit") for name in names)
    if runs_here and not shutil.which("pullproof"):
        yield "this needs `pullproof` on PATH, and it is not; install it with pipx"
    if "mcp" in names and not find_spec("mcp"):
        yield f"the server needs an extra package: {install_command('mcp')}"
    on_github = not {"github", "github-prove"}.isdisjoint(names)
    if on_github and not (source := find_source(given)).url.startswith(_GITHUB):
        yield (
            f"GitHub takes the action {source.name} from its own server; "
            f"unless that is {source.url}, push a copy there and name it under `uses`"
        )


def plan_target(name: str, top: Path, source: str | None) -> list[Edit]:
    """The edit of the target's own file, then that of its skill, if it has one."""
    target = TARGETS[name]
    if name == "config":
        project = plan(top, PROJECT_FILE, str)
        # A new file would hide the policy that is there.
        if table_in(project.saved, PROJECT_FILE) is not None:
            return [project]
    edits = [plan(top, target.file, lambda text: target.merge(text, source))]
    if target.skills:
        skill = f"{target.skills}/pullproof/SKILL.md"
        edits.append(plan(top, skill, lambda text: text or _template("skill.md")))
    return edits
