"""`--install`: each side's locked dependencies, for the copy alone, kept for the next run."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from pullproof.ecosystems import outputs, toolchains, virtualenvs
from pullproof.ecosystems.projects.affected import affected_projects
from pullproof.ecosystems.projects.project import Install
from pullproof.ecosystems.projects.survey import Survey
from pullproof.ecosystems.tool import Shell
from pullproof.files import paths
from pullproof.git.repository import native, text
from pullproof.prove.executor import Executor
from pullproof.prove.scenario import Scenario
from pullproof.prove.versions import Version, Versions
from pullproof.prove.workspace.copy import remove_folder
from pullproof.prove.workspace.workspace import Workspace
from pullproof.toolfiles.results import gist

_MOST_KEPT = 6  # installs of one checkout


def install(
    survey: Survey, versions: Versions, workspace: Workspace, executor: Executor, kept: Path
) -> list[str]:
    """Gives the workspace what each side needs. Returns a gap for each install that failed."""
    gaps: list[str] = []
    installer = _Installer(workspace, executor, kept / "installs")
    for version in (versions.head, versions.base):
        side = Survey(version.tree, survey.trusted, survey.changed, survey.root, survey.environ, {})
        projects = affected_projects(side, versions.code | versions.tests)
        steps = {(s.folder, s.script): s for project in projects if (s := project.install())}
        gaps += filter(None, (installer.install(step, version) for step in steps.values()))
    installer.prune()
    return list(dict.fromkeys(gaps))


class _Installer:
    def __init__(self, workspace: Workspace, executor: Executor, folder: Path) -> None:
        self._workspace, self._executor, self._folder = workspace, executor, folder
        self._failures: dict[Path, str] = {}
        folder.mkdir(exist_ok=True)

    def install(self, step: Install, version: Version) -> str | None:
        """Runs the step, unless one with the same manifests and lock files has been kept."""
        inputs = [step.folder, step.script, *(str(version.tree.blob_id(f)) for f in step.files)]
        result = self._folder / hashlib.sha256(ascii(inputs).encode()).hexdigest()[:16]
        if not result.exists() and result not in self._failures:
            self._run(step, version, result)
        if result in self._failures:
            return self._failures[result]
        os.utime(result)
        folders = {path: result / native(path) for path in _dependency_folders(result, "")}
        self._workspace.installed[version.new_code] |= folders
        return None

    def _run(self, step: Install, version: Version, result: Path) -> None:
        workspace, tool = self._workspace, Shell(step.script, step.folder, step.title)
        usual = workspace.installed[version.new_code]
        # The checkout's own dependencies stay out, or the install would only patch them.
        workspace.installed[version.new_code] = {}
        self._executor.tell(f"$ {tool}\n")
        label = "for the new code" if version.new_code else "for the old code"
        variables = {
            **toolchains.FOR_INSTALLS,
            "SCRATCH": "$SCRATCH",
            "BUILDS": str(workspace.builds),
        }
        scenario = Scenario(version, tool, label=label, variables=variables)
        run = self._executor.run(scenario, network=True)
        workspace.installed[version.new_code] = usual
        if run.status or not run.is_complete:
            why = run.problem or gist(run.output[-5000:]) or "it did not finish"
            self._failures[result] = self._executor.environment.mask(f"`{tool}` failed: {why}")
        else:
            self._keep(step, result)

    def _keep(self, step: Install, result: Path) -> None:
        workspace, partial = self._workspace, result.with_suffix(".partial")
        remove_folder(partial)
        partial.mkdir()
        for path in list(_dependency_folders(workspace.top, step.folder)):
            target = partial / native(path)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(workspace.top / native(path), target)
            if virtualenvs.python_in(target):  # the next copy will be somewhere else
                virtualenvs.relocate(target, self._at_the_checkout)
        partial.rename(result)

    def _at_the_checkout(self, text: str) -> str:
        return text.replace(str(self._workspace.top), str(self._workspace.root))

    def prune(self) -> None:
        oldest_first = sorted(self._folder.iterdir(), key=os.path.getmtime)
        in_use = {source for side in self._workspace.installed.values() for source in side.values()}
        for folder in oldest_first[:-_MOST_KEPT]:
            if not any(source.is_relative_to(folder) for source in in_use):
                remove_folder(folder)


def _dependency_folders(top: Path, folder: str) -> Iterator[str]:
    """Those below `folder`, as paths from `top`. A tracked `vendor` was not installed."""
    for entry in os.scandir(top / native(folder)):
        path = paths.join(folder, text(os.fsencode(entry.name)))
        if not entry.is_dir(follow_symlinks=False) or entry.name in (".git", "vendor"):
            continue
        if entry.name in outputs.DEPENDENCY_FOLDERS:
            yield path
        else:
            yield from _dependency_folders(top, path)
