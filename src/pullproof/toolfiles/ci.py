"""CI files: GitHub's workflows and actions, GitLab's pipelines, and others more loosely."""

from collections.abc import Iterator

from pullproof.files.paths import folder_of
from pullproof.model.patterns import regex
from pullproof.model.words import words
from pullproof.toolfiles.data import Yaml, read_yaml
from pullproof.toolfiles.mention import TOP, UNKNOWN, Mention, Need, folder_after, path_in
from pullproof.toolfiles.programs import mentions_in
from pullproof.toolfiles.shell import commands
from pullproof.toolfiles.tree import Tree

_EXPRESSION = regex(r"\$\{\{\s*([^{}]*?)\s*\}\}")
_EXPRESSIONS = {"github.workspace": "GITHUB_WORKSPACE", "github.action_path": "GITHUB_ACTION_PATH"}
_OWN_HEAD = regex(r"|\$\{\{[^}]*(?:head|github\.sha|github\.ref|github\.repository)[^}]*\}\}")
_FETCHES = regex(r"\b(?:git|gh|curl|wget|tar|unzip|rsync|scp|cp)\b")
_FILE_INPUTS = words(
    "file context config-file node-version-file python-version-file go-version-file"
)
_COMMAND_KEYS = words("""
    run script command commands bash entry cmd cmds install before_install before_script
    after_script after_success
""")


def workflow(path: str, tree: Tree) -> Iterator[Mention]:
    root = read_yaml(path, tree)
    triggers = {*root["on"].entries(), *(item.text for item in root["on"].items())} - {""}
    for job in root["jobs"].entries().values():
        yield from _local_use(job["uses"], "", "needed")
        defaults = root["defaults"]["run"].entries() | job["defaults"]["run"].entries()
        # A workflow that is only called checks out its caller, which may be another repository.
        need: Need = "used" if triggers == {"workflow_call"} or _is_optional(job) else "needed"
        yield from _steps(job, defaults, need)


def _steps(job: Yaml, defaults: dict[str, Yaml], need: Need) -> Iterator[Mention]:
    """`top` is where the steps run: the repository's top, or None if other files may be there."""
    top = None if any(map(_may_bring_files, job["steps"].items())) or job["container"] else ""
    for step in job["steps"].items():
        inputs = step["with"]
        if step["uses"].text.startswith("actions/checkout") and not inputs["path"]:
            ours = all(_OWN_HEAD.fullmatch(inputs[key].text) for key in ("repository", "ref"))
            top = "" if ours else None
        yield from _step(step, defaults, top, need, {})


def action(path: str, tree: Tree) -> Iterator[Mention]:
    """Its steps run in the folder of whoever uses it."""
    runs, folder = read_yaml(path, tree)["runs"], folder_of(path)
    for node in filter(None, (runs["main"], runs["pre"], runs["post"], runs["image"])):
        yield path_in(folder, node.text, node.line, "needed")
    for step in runs["steps"].items():
        yield from _step(step, {}, None, "needed", {"GITHUB_ACTION_PATH": f"{TOP}/{folder}"})


def _may_bring_files(step: Yaml) -> bool:
    """In a job with no such step, a path can mean nothing but the repository's own file."""
    return bool(step["uses"] or _FETCHES.search(step["run"].text))


def _is_optional(part: Yaml) -> bool:
    never = part["if"].text.strip("${} ") == "false"
    return never or part["continue-on-error"].text not in ("", "false")


def _local_use(uses: Yaml, top: str | None, need: Need) -> Iterator[Mention]:
    if uses.text.startswith("./"):
        yield path_in(top, uses.text, uses.line, need)


def _step(
    step: Yaml, defaults: dict[str, Yaml], top: str | None, need: Need, variables: dict[str, str]
) -> Iterator[Mention]:
    if _is_optional(step) or "hashFiles" in step["if"].text:
        need = "used"
    yield from _local_use(step["uses"], top, need)
    for key, value in step["with"].entries().items():
        if key in _FILE_INPUTS and step["uses"].text.startswith(("actions/setup", "docker/")):
            yield path_in(top, value.text, value.line, "used")
    if step["run"]:
        yield from _run(step["run"], defaults | step.entries(), top, need, variables)


def _run(
    script: Yaml, settings: dict[str, Yaml], top: str | None, need: Need, variables: dict[str, str]
) -> Iterator[Mention]:
    folder = top
    if place := settings.get("working-directory"):
        yield path_in(top, place.text, place.line, need)
        folder = folder_after(top, place.text)
    shell = settings.get("shell", Yaml()).text or "bash"
    if shell.startswith(("bash", "sh", "pwsh", "powershell")):
        text = _EXPRESSION.sub(lambda found: f"${{{_EXPRESSIONS.get(found[1], '_')}}}", script.text)
        known = variables | {"GITHUB_WORKSPACE": UNKNOWN if top is None else TOP}
        yield from mentions_in(commands(text, script.line, folder, known), need)


def gitlab(path: str, tree: Tree) -> Iterator[Mention]:
    root = read_yaml(path, tree)
    for included in root["include"].items():
        if (local := included["local"] or included).text:
            yield path_in("", local.text.lstrip("/"), local.line, "needed")
    for name, job in root.entries().items():
        yield from _gitlab_job(name, job, root)


def _gitlab_job(name: str, job: Yaml, root: Yaml) -> Iterator[Mention]:
    before = job["before_script"] or root["default"]["before_script"] or root["before_script"]
    # What a job inherits may change its folder, and a hidden job may never run.
    sure = not (job["extends"] or job["allow_failure"].text == "true" or name.startswith("."))
    if job["script"]:
        yield from _in_one_shell([before, job["script"]], "needed" if sure else "used")
    yield from _in_one_shell([job["after_script"]], "used")


def other(path: str, tree: Tree) -> Iterator[Mention]:
    """Commands under the keys that CI systems and task runners share."""
    for node in read_yaml(path, tree).walk():
        for key, value in node.entries().items():
            if key in _COMMAND_KEYS and not value.entries():
                yield from _in_one_shell([value], "named")


def _in_one_shell(parts: list[Yaml], need: Need) -> Iterator[Mention]:
    """A list of commands, in which a `cd` holds for those after it."""
    folder: str | None = ""
    for node in (node for part in parts for node in part.walk() if node.text):
        found = commands(f"{node.text}\ntrue", node.line, folder, {"CI_PROJECT_DIR": TOP})
        yield from mentions_in(found, need)
        folder = found[-1].folder if found else None  # where the added command runs
