"""`go build`, `go vet` and golangci-lint."""

import re
from collections.abc import Iterator

from pullproof.ecosystems.checkers.checker import Checker
from pullproof.ecosystems.tool import Place
from pullproof.files import paths
from pullproof.model.diagnostic import Diagnostic
from pullproof.model.snapshot import Snapshot

_PASSED_OVER = re.compile(r"(?:^|/)(?:[_.]|testdata/|vendor/)")
_CONSTRAINT = re.compile(rb"^//(?:go:build| \+build) ", re.MULTILINE)
_FOR_ONE_PLATFORM = re.compile(
    r"_(?:aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris"
    r"|wasip1|windows|zos|386|amd64|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm)"
    r"(?:_test)?\.go$"
)


class GoBuild(Checker):
    """By `go list`, which compiles the tests too, and spends no time on linking."""

    name = "go build"
    kind = "compile"
    suffixes = (".go",)
    reporting = ("list", "-export", "-test")
    is_implied_by_tests = True

    def compiles(self, path: str, tree: Snapshot, output: str) -> bool:
        """A file with a constraint may or may not have been compiled, so it does not count."""
        modules = (f for f in paths.ancestors(path) if paths.join(f, "go.mod") in tree.paths())
        if not self.owns(path) or next(modules, None) != self.folder:
            return False
        if _PASSED_OVER.search(self.within(path)) or _FOR_ONE_PLATFORM.search(path):
            return False
        return not _CONSTRAINT.search(tree.read(path) or b"")


class _GoLinter(Checker):
    suffixes = (".go",)

    def diagnostics(self, place: Place, output: str) -> Iterator[Diagnostic]:
        # Errors of the compiler are its own to report.
        found = super().diagnostics(place, output)
        return (each for each in found if not each.message.endswith(("(typecheck)", "(compile)")))


class GoVet(_GoLinter):
    name = "go vet"
    reporting = ("vet",)


class GolangciLint(_GoLinter):
    name = "golangci-lint run"
    reporting = ("run", "--max-issues-per-linter=0", "--max-same-issues=0", "--color=never")
