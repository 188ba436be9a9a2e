"""Maven and Gradle builds. Each is run whole, from its top."""

import re
import shlex
from collections.abc import Sequence
from typing import Self

from pullproof.ecosystems.checkers.checker import Checker
from pullproof.ecosystems.checkers.jvm import GradleCompile, MavenCompile
from pullproof.ecosystems.projects.project import Install, Project
from pullproof.ecosystems.projects.survey import Survey, outermost
from pullproof.ecosystems.runners.jvm import SUFFIXES, Gradle, Maven
from pullproof.ecosystems.runners.runner import Runner
from pullproof.ecosystems.toolchains import has_wrapped_tool


class _JvmProject(Project):
    suffixes = SUFFIXES
    test_file = re.compile(r"(?:.*/)?src/test/.*(?:Test|Tests|TestCase)\.(?:java|kt)")
    test_marker = re.compile(rb"(?s)\A(?!.*\babstract class\b).*@(?:Parameterized)?Test\b")
    is_compiled = True
    program = ""
    wrapper = ""
    wrapper_settings = ""

    @classmethod
    def find(cls, survey: Survey) -> Sequence[Self]:
        return [cls(folder, survey) for folder in outermost(survey.folders_with(*cls.manifests))]

    def _start(self) -> list[str]:
        """The wrapper, unless it would first have to download a tool that is installed."""
        if self.path(self.wrapper) not in self.survey.trusted.paths():
            return [self.program]
        settings = self.survey.trusted_text(self.path(self.wrapper_settings))
        must_download = "distributionUrl=http" in settings and not has_wrapped_tool(
            settings, self.survey.environ
        )
        if must_download and self.survey.on_path(self.program):
            return [self.program]
        return ["sh", f"./{self.wrapper}"]


class MavenProject(_JvmProject):
    manifests = ("pom.xml",)
    test_settings = ("pom.xml",)
    build_folders = ("target",)
    rebuilds_soundly = False
    program, wrapper, wrapper_settings = "mvn", "mvnw", ".mvn/wrapper/maven-wrapper.properties"

    def runners(self) -> Sequence[Runner]:
        return [Maven(self.folder, self._start())]

    def checkers(self) -> Sequence[Checker]:
        return [MavenCompile(self.folder, self._start())]

    def install(self) -> Install:
        script = shlex.join([*self._start(), "--batch-mode", "dependency:go-offline"])
        return Install(self.folder, script, [self.path("pom.xml")])


class GradleProject(_JvmProject):
    manifests = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
    test_settings = ("build.gradle",)
    build_folders = ("build", ".gradle")
    program, wrapper = "gradle", "gradlew"
    wrapper_settings = "gradle/wrapper/gradle-wrapper.properties"

    @classmethod
    def find(cls, survey: Survey) -> Sequence[Self]:
        of_maven = survey.folders_with("pom.xml")
        return [project for project in super().find(survey) if project.folder not in of_maven]

    def runners(self) -> Sequence[Runner]:
        return [Gradle(self.folder, self._start())]

    def checkers(self) -> Sequence[Checker]:
        return [GradleCompile(self.folder, self._start())]

    def install(self) -> Install:
        script = shlex.join([*self._start(), "--no-daemon", "testClasses"])
        return Install(self.folder, script, [self.path(name) for name in self.manifests])
