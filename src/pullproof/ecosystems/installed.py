"""The source of a checkout's installed dependencies, and nothing else on the disk."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path

from pullproof.ecosystems import toolchains, virtualenvs
from pullproof.files import paths
from pullproof.model.secrets import mask
from pullproof.model.subject import Subject

_MAX_FILES, _LARGEST_FILE = 2000, 1 << 20
_GO_REQUIREMENT = re.compile(r"^(?:require)?\s+([\w./~-]+) (v[\w.+-]+)", re.MULTILINE)
_CRATE = re.compile(r'^name = "([\w-]+)"\r?\nversion = "([\w.+-]+)"', re.MULTILINE)


class Installed:
    def __init__(
        self, subject: Subject, environ: Mapping[str, str], is_source: Callable[[str], bool]
    ) -> None:
        self._subject, self._environ, self._is_source = subject, environ, is_source
        self._home = toolchains.home_of(environ)
        above = (folder for path in subject.change.paths for folder in paths.ancestors(path))
        self._folders = sorted({"", *above}, key=len, reverse=True)

    def files(self, wanted: str) -> dict[str, Path]:
        """The source files at or below `wanted`, which starts with a package's name."""
        if not wanted or ".." in wanted.split("/"):
            return {}
        for root, inside in self._candidates(wanted):
            start = root / inside
            found = islice(start.rglob("*"), _MAX_FILES) if start.is_dir() else [start]
            files = {
                paths.resolved(wanted, file.relative_to(start).as_posix()): file
                for file in sorted(found)
                if self._may_be_shown(file, root)
            }
            if files:
                return files
        return {}

    def lines(self, file: Path) -> list[str]:
        return mask(file.read_text("utf-8", "replace")).splitlines()

    def _candidates(self, wanted: str) -> Iterator[tuple[Path, str]]:
        """Folders of packages, each with the path that `wanted` would have in it."""
        yield from ((root, wanted) for root in self._in_the_checkout())
        if active := self._environ.get("VIRTUAL_ENV"):
            yield from (
                (root, wanted) for root in virtualenvs.site_packages(Path(active).resolve())
            )
        go = Path(self._environ.get("GOPATH") or self._home / "go") / "pkg" / "mod"
        modules = Path(self._environ.get("GOMODCACHE") or go).resolve()
        for module, version in sorted(self._required("go.mod", _GO_REQUIREMENT), reverse=True):
            if paths.is_under(wanted, module):
                escaped = re.sub("[A-Z]", lambda letter: f"!{letter[0].lower()}", module)
                yield modules, f"{escaped}@{version}{wanted.removeprefix(module)}"
        crates = Path(self._environ.get("CARGO_HOME") or self._home / ".cargo") / "registry" / "src"
        for crate, version in self._required("Cargo.lock", _CRATE):
            if paths.is_under(wanted, crate):
                inside = f"{crate}-{version}{wanted.removeprefix(crate)}"
                yield from ((registry.resolve(), inside) for registry in crates.glob("*"))

    def _in_the_checkout(self) -> Iterator[Path]:
        """They are not resolved, so a link that the change put in their place leads nowhere."""
        if (top := self._subject.top) is None:
            return
        for folder in self._folders:
            yield top / folder / "node_modules"
            for name in (".venv", "venv"):
                yield from virtualenvs.site_packages(top / folder / name)

    def _required(self, name: str, entry: re.Pattern[str]) -> Iterator[tuple[str, str]]:
        for folder in self._folders:
            text = self._subject.head.read(paths.join(folder, name)) or b""
            yield from entry.findall(text.decode("utf-8", "replace"))

    def _may_be_shown(self, file: Path, root: Path) -> bool:
        if not (self._is_source(file.name) or file.name == "package.json") or not file.is_file():
            return False
        return file.resolve().is_relative_to(root) and file.stat().st_size <= _LARGEST_FILE
