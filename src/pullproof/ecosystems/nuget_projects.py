"""Which project a source belongs to, and which others that project refers to."""

from pullproof.files import paths
from pullproof.toolfiles.tree import Tree


def project_files(project: Tree) -> dict[str, str]:
    """By their folders."""

    def find() -> dict[str, str]:
        found = (path for path in project.snapshot.paths() if path.endswith(".csproj"))
        return {paths.folder_of(path): path for path in found}

    return project.cached("csproj", find)


def holding(path: str, project: Tree) -> str:
    """The folder of the project file that the source belongs to."""
    files = project_files(project)
    return next((folder for folder in paths.ancestors(path) if folder in files), "")


def sees(user: str, source: str, project: Tree) -> bool:
    """Whether both files are of one project, or references lead from the first to the second."""
    files, own = project_files(project), holding(user, project)

    def reached() -> list[str]:
        found = [own]
        for folder in found:  # grows
            path = files.get(folder, "")
            shared = (
                f"{above}/Directory.Build.props".lstrip("/") for above in paths.ancestors(path)
            )
            text = b"".join(project.read(p) or b"" for p in (path, *shared))
            found += [
                other
                for other, file in files.items()
                if other not in found and paths.file_name(file).encode() in text
            ]
        return found

    return holding(source, project) in project.cached(("references", own), reached)


def has_static_usings(project: Tree) -> bool:
    """Whether a project file brings some type's members into scope in all its sources."""
    files = (path for path in project.snapshot.paths() if path.endswith((".csproj", ".props")))
    return any(b'Static="' in (project.read(path) or b"") for path in files)
