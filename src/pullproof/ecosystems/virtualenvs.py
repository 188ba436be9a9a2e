"""Python's virtual environments: where they are, what they hold, and how to move a copy of one."""

import base64
import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from pullproof.ecosystems.toolchains import home_of

_SITE_PACKAGES = ("lib/*/site-packages", "Lib/site-packages")
_POINTING_AT_SOURCES = ("*.pth", "*.egg-link", "__editable__*.py", "_editable_impl_*.py")
_ABSOLUTE_PATH = re.compile(r"""(?:^|['"])(/[^'"\n]+)""", re.MULTILINE)
_LARGEST_SCRIPT = 100_000


def python_in(home: Path) -> Path | None:
    """Its interpreter, from `home`."""
    candidates = (Path("bin", "python"), Path("Scripts", "python.exe"))
    return next((python for python in candidates if os.path.lexists(home / python)), None)


def has(home: Path, module: str) -> bool:
    return any((folder / module).is_dir() for folder in site_packages(home))


def of_poetry(project: Path, environ: Mapping[str, str]) -> list[Path]:
    """Poetry names an environment after a hash of the project's path."""
    digest = hashlib.sha256(os.fsencode(os.path.normcase(project.resolve()))).digest()
    mark = base64.urlsafe_b64encode(digest).decode()[:8]
    home = home_of(environ)
    caches = (Path(environ.get("XDG_CACHE_HOME") or home / ".cache"), home / "Library" / "Caches")
    folders = (cache / "pypoetry" / "virtualenvs" for cache in caches)
    return sorted(
        (each for folder in folders for each in folder.glob(f"*-{mark}-py*")), reverse=True
    )


def needs(home: Path) -> Iterator[Path]:
    """The environment, the Python that it was made from, and the sources of editable installs."""
    yield home
    if python := python_in(home):
        yield (home / python).resolve()
    if (settings := home / "pyvenv.cfg").is_file():
        made_from = re.findall(
            r"^home = (.*)", settings.read_text("utf-8", "replace"), re.MULTILINE
        )
        yield from map(Path, made_from)
    for file in _pointers(home):
        yield from map(Path, _ABSOLUTE_PATH.findall(file.read_text("utf-8", "replace")))


def relocate(home: Path, translate: Callable[[str], str]) -> None:
    """Rewrites the paths that a copied environment holds, so that it leaves the original alone."""
    scripts = (file for folder in ("bin", "Scripts") for file in home.glob(f"{folder}/*"))
    for file in (*scripts, *_pointers(home)):
        if file.is_symlink() or not file.is_file() or file.stat().st_size > _LARGEST_SCRIPT:
            continue
        text = os.fsdecode(file.read_bytes())
        if "\0" not in text and (moved := translate(text)) != text:
            file.write_bytes(os.fsencode(moved))


def site_packages(home: Path) -> list[Path]:
    return [folder for pattern in _SITE_PACKAGES for folder in home.glob(pattern)]


def _pointers(home: Path) -> list[Path]:
    folders = site_packages(home)
    return [
        file for folder in folders for name in _POINTING_AT_SOURCES for file in folder.glob(name)
    ]
