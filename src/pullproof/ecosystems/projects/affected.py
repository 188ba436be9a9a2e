"""Which projects a change can affect: those that hold it, and those that depend on these."""

from collections.abc import Collection, Iterator, Sequence

from pullproof.ecosystems.projects import KINDS
from pullproof.ecosystems.projects.project import Project
from pullproof.ecosystems.projects.survey import Survey
from pullproof.files import paths


def affected_projects(survey: Survey, changed: Collection[str]) -> list[Project]:
    """`changed` are the paths that could matter to a run. With none, every project is given."""
    projects = [project for kind in KINDS for project in kind.find(survey)]
    if not changed:
        return projects
    found = {project for path in changed for project in _of_own_kind(path, projects)}
    # Data, a script or native code may be read by whichever project holds it.
    for path in changed:
        if not any(paths.is_under(path, project.folder) for project in found):
            found.update(_nearest(path, projects))
    pending = list(found)
    while pending:
        used = pending.pop()
        users = [each for each in projects if each not in found and _uses(each, used)]
        found.update(users)
        pending += users
    return [project for project in projects if project in found]


def _of_own_kind(path: str, projects: Sequence[Project]) -> Iterator[Project]:
    name = paths.file_name(path)
    yield from _nearest(
        path, [p for p in projects if path.endswith(p.suffixes) or name in p.manifests]
    )
    # A workspace's lock file speaks for every member.
    folder = paths.folder_of(path)
    yield from (p for p in projects if name in p.lock_files and paths.is_under(p.folder, folder))


def _nearest(path: str, projects: Sequence[Project]) -> list[Project]:
    holding = [project for project in projects if paths.is_under(path, project.folder)]
    deepest = max((len(project.folder) for project in holding), default=0)
    return [project for project in holding if len(project.folder) == deepest]


def _uses(project: Project, other: Project) -> bool:
    if type(project) is not type(other):
        return False
    # The top of a workspace often has the tests and the settings of its members.
    is_above = not project.is_compiled and paths.is_under(other.folder, project.folder)
    return is_above or (not _is_example(project) and project.depends_on(other))


def _is_example(project: Project) -> bool:
    """These are seldom installed, and use a release of the project as often as the project."""
    names = ("example", "examples", "docs", "website", "benchmarks", "bench", "demo", "demos")
    return any(part in names for part in project.folder.split("/"))
