"""The compile steps of Maven and Gradle."""

import re

from pullproof.ecosystems.checkers.checker import Checker
from pullproof.ecosystems.runners.jvm import SUFFIXES, gradle_options
from pullproof.ecosystems.tool import Command, Place, Selection
from pullproof.files import paths
from pullproof.model.snapshot import Snapshot

_STANDARD_FOLDER = re.compile(r"(?:(.*)/)?src/(?:main|test)/(?:java|kotlin)/")
_FILE = r"(?:file://)?(?P<path>\S+\.(?:java|kt|scala|groovy))"


class _Jvm(Checker):
    kind = "compile"
    suffixes = SUFFIXES
    is_implied_by_tests = True
    module_lists: tuple[str, ...] = ()  # the files that name the modules of a build

    def compiles(self, path: str, tree: Snapshot, output: str) -> bool:
        """If it is in a standard source folder, of a module that the build names."""
        standard = _STANDARD_FOLDER.match(self.within(path))
        if not (standard and self.owns(path)):
            return False
        if not standard[1]:
            return True
        module = paths.join(self.folder, standard[1])
        lists = (paths.join(f, name) for f in paths.ancestors(module) for name in self.module_lists)
        text = b"".join(text for _, text in tree.read_many(lists)).decode(errors="replace")
        always = re.sub(r"(?s)<profiles>.*?</profiles>", "", text)
        return paths.file_name(module) in re.findall(r"[\w.-]+", always)


class MavenCompile(_Jvm):
    name = "mvn test-compile"
    reporting = ("--batch-mode", "--fail-at-end", "test-compile")
    module_lists = ("pom.xml",)
    pattern = re.compile(
        rf"^\[ERROR\] {_FILE}:(?: ?\[| ?\()?(?P<line>\d+)(?:[,:] ?(?P<column>\d+))?[\])]?:? "
        r"(?:error: )?(?P<message>.*)",
        re.MULTILINE,
    )


class GradleCompile(_Jvm):
    name = "gradle testClasses"
    module_lists = ("settings.gradle", "settings.gradle.kts")
    # javac's `A.java:3: error: text`, and Kotlin's `e: file:///A.kt:3:5 text`.
    pattern = re.compile(
        rf"^\s*(?:e: |(?=\S+: error: )){_FILE}:(?P<line>\d+):(?P<column>\d+)? "
        r"(?:error: )?(?P<message>.*)",
        re.MULTILINE,
    )

    def command(self, place: Place, selection: Selection | None) -> Command:
        return Command([*self._start, *gradle_options(place), "testClasses"])
