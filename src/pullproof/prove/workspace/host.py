"""What a sandbox shows of the machine: toolchains, and what the checkout links to."""

import os
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from pullproof.ecosystems import toolchains, virtualenvs
from pullproof.ecosystems.projects import KINDS
from pullproof.ecosystems.projects.survey import Survey
from pullproof.execution.environment import holds_credential
from pullproof.files import paths

_SYSTEM = tuple(
    map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/dev", "/proc", "/sys"))
)
_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
_SIGNS_OF_AN_INSTALL = ("lib", "libexec", "versions", "pyvenv.cfg")
_ABSOLUTE_PATH = re.compile(r"""(?:^|[\s='":])(/[^\s'":;&|<>()]+)""")
_RELATIVE_PATH = re.compile(r"(?<![\w./])(?:\./)?\.\./[\w./@-]*")


def readable_paths(survey: Survey, commands: Collection[str], linked: Iterable[Path]) -> list[Path]:
    """What tools need outside the checkout. It comes from the user's setup, never the change."""
    environ = survey.environ
    named = (Path(path) for command in commands for path in _ABSOLUTE_PATH.findall(command))
    wanted = {*toolchains.installs(environ), *linked, *named, *_on_path(environ)}
    wanted.update(path for kind in KINDS for path in kind.outside(survey))
    wanted.update(filter(_is_free_of_secrets, toolchains.settings(environ)))
    found = {each for path in wanted if os.path.exists(path) for each in _with_install(path)}
    found |= {path.resolve() for path in found}
    home = toolchains.home_of(environ)
    return outermost(path for path in found if _may_be_shown(path, survey.root, home))


def outermost(found: Iterable[Path]) -> list[Path]:
    known = set(found)
    return sorted(path for path in known if known.isdisjoint(path.parents))


def _on_path(environ: Mapping[str, str]) -> Iterator[Path]:
    """The folders of `PATH`, and the programs that links in those lead to."""
    for folder in map(Path, environ.get("PATH", "").split(os.pathsep)):
        if not (folder.is_absolute() and os.access(folder, os.R_OK) and folder.is_dir()):
            continue
        yield folder
        if folder not in (Path("/usr/bin"), Path("/bin"), Path("/usr/sbin"), Path("/sbin")):
            yield from (Path(e.path).resolve() for e in os.scandir(folder) if e.is_symlink())


def _with_install(path: Path) -> Iterator[Path]:
    """A program needs the folder that it was installed in, and a virtual environment its Python."""
    path = Path(os.path.normpath(path))
    yield path
    if "node_modules" in path.parts:
        yield Path(*path.parts[: path.parts.index("node_modules") + 1])
    folder = path if path.is_dir() else path.parent
    prefix = folder.parent
    if folder.name in _PROGRAM_FOLDERS and any((prefix / s).exists() for s in _SIGNS_OF_AN_INSTALL):
        yield prefix
        if (prefix / "pyvenv.cfg").exists():
            for needed in filter(os.path.exists, virtualenvs.needs(prefix)):
                is_elsewhere = not needed.is_relative_to(prefix)
                yield from _with_install(needed) if is_elsewhere else ()


def _is_free_of_secrets(file: Path) -> bool:
    try:
        return not holds_credential(file.read_text("utf-8", "replace"))
    except OSError:
        return False


def _may_be_shown(path: Path, checkout: Path, home: Path) -> bool:
    """Not what is shown anyway, and no folder that holds far more than one tool."""
    if any(path.is_relative_to(folder) for folder in (*_SYSTEM, checkout)):
        return False
    too_wide = (checkout, home / ".local" / "share", home / ".config", Path(tempfile.gettempdir()))
    is_plain = path.is_dir() or path.is_file()
    return is_plain and not any(each.is_relative_to(path) for each in (*too_wide, Path("/run")))


def linked_paths(survey: Survey, links: Mapping[str, str]) -> Iterator[Path]:
    """The folders beside the checkout that it uses, through `links` or a path in a manifest."""
    targets = [(paths.folder_of(path), target) for path, target in links.items()]
    manifests = {name for kind in KINDS for name in (*kind.manifests, *kind.lock_files[1:2])}
    for path in survey.trusted.paths():
        if paths.file_name(path) in manifests and not paths.is_sample(path):
            written = _RELATIVE_PATH.findall(survey.trusted_text(path))
            targets += ((paths.folder_of(path), target) for target in written)
    for path, folder in survey.installed.items():
        targets += _links_to_packages(path, folder)
    home = toolchains.home_of(survey.environ)
    for folder_name, target in targets:
        leads = Path(os.path.normpath(survey.root / folder_name / target))
        if not leads.is_relative_to(survey.root) and not _is_private(leads.resolve(), home):
            yield leads


def _links_to_packages(path: str, folder: Path) -> Iterator[tuple[str, str]]:
    """As `npm link` and `file:` dependencies make them."""
    if folder.name == "node_modules":
        for link in filter(Path.is_symlink, (*folder.glob("*"), *folder.glob("@*/*"))):
            yield (
                paths.folder_of(f"{path}/{link.relative_to(folder).as_posix()}"),
                os.readlink(link),
            )


def _is_private(path: Path, home: Path) -> bool:
    """Keys and tokens are kept in the home's hidden folders."""
    return path.is_relative_to(home) and str(path.relative_to(home)).startswith(".")
