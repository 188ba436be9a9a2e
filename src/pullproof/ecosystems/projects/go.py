"""Go modules."""

import re
from collections.abc import Sequence
from functools import cached_property

from pullproof.ecosystems.checkers.checker import Checker
from pullproof.ecosystems.checkers.go import GoBuild, GolangciLint, GoVet
from pullproof.ecosystems.projects.project import Install, Project
from pullproof.ecosystems.projects.survey import Recipe
from pullproof.ecosystems.runners.go import GoTest
from pullproof.ecosystems.runners.runner import Runner
from pullproof.files import paths
from pullproof.model.words import words

_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_CONSTRAINT = re.compile(r"^//go:build (.*)", re.MULTILINE)
# The toolchain sets these by itself, and `ignore` marks a file that no package holds.
_NOT_OURS_TO_SET = words("""
    aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris unix
    wasip1 windows zos 386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le
    riscv64 s390x wasm cgo gc gccgo race msan asan ignore tools generate appengine tinygo
""")
_KEPT_OPTION = re.compile(r"--?(?:race|short|tags|timeout|p|parallel|mod|ldflags|gcflags)(=.*)?")
_SWITCHES = ("race", "short")


class GoProject(Project):
    suffixes = (".go",)
    manifests = ("go.mod",)
    lock_files = ("go.sum", "go.work")
    test_file = re.compile(r".*_test\.go")
    test_marker = re.compile(rb"^func Test(?!Main\()", re.MULTILINE)
    is_compiled = True
    dependency_folders = ("vendor",)

    @cached_property
    def name(self) -> str:
        module = _MODULE.search(self.survey.text(self.path("go.mod")))
        return module[1] if module else ""

    def depends_on(self, other: Project) -> bool:
        """In a workspace, a module may import another that its `go.mod` does not name."""
        if self.survey.nearest(self.folder, "go.work") is None:
            # Without one, a module that is only required comes from its release.
            replaced = re.findall(r"=>\s*(\.\S*)", self.survey.text(self.path("go.mod")))
            return other.folder in (paths.resolved(self.folder, each) for each in replaced)
        own = (
            p for p in self.survey.own_files if paths.is_under(p, self.folder) and p.endswith(".go")
        )
        return any(self.survey.head.find([f'"{other.name}'], own).values())

    @classmethod
    def import_names(cls, path: str) -> set[str]:
        """The top package goes by the module's name, which its path does not tell."""
        return {paths.file_name(paths.folder_of(path)) or "import"}

    @cached_property
    def _recipe(self) -> Recipe:
        return self.survey.test_recipe(self.folder, "go", "test") or Recipe({}, [])

    @cached_property
    def _options(self) -> list[str]:
        """The project's own, with the tags that the changed files need."""
        options, arguments = {}, iter(self._recipe.arguments)
        for word in arguments:
            if _KEPT_OPTION.fullmatch(word):
                name, has_value, value = word.lstrip("-").partition("=")
                options[name] = value if has_value or name in _SWITCHES else next(arguments, "")
        tags = {*options.pop("tags", "").replace(",", " ").split(), *self._needed_tags()}
        if tags:
            options["tags"] = ",".join(sorted(tags))
        return [f"-{name}={value}" if value else f"-{name}" for name, value in options.items()]

    def _needed_tags(self) -> set[str]:
        wanted, excluded = set[str](), set[str]()
        for path in self.changed_sources():
            for constraint in _CONSTRAINT.findall(self.survey.text(path)):
                for negation, tag in re.findall(r"(!?)([\w.]+)", constraint):
                    (excluded if negation else wanted).add(tag)
        return {tag for tag in wanted - excluded - _NOT_OURS_TO_SET if "." not in tag}

    def runners(self) -> Sequence[Runner]:
        return [GoTest(self.folder, self.name, self._options, self._recipe.variables)]

    def checkers(self) -> Sequence[Checker]:
        tags = [option for option in self._options if option.startswith("-tags=")]
        found: list[Checker] = [
            GoBuild(self.folder, ["go"], [*tags, "./..."]),
            GoVet(self.folder, ["go"], [*tags, "./..."]),
        ]
        settings = (f".golangci.{end}" for end in ("yml", "yaml", "toml", "json"))
        if self.survey.nearest(self.folder, *settings) and self.survey.on_path("golangci-lint"):
            found.append(GolangciLint(self.folder, ["golangci-lint"]))
        return found

    def install(self) -> Install:
        return Install(self.folder, "go mod download", [self.path("go.mod"), self.path("go.sum")])
