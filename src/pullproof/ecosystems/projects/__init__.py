"""The projects of a repository, and the tools that each one runs. Only `prove` imports these."""

from pullproof.ecosystems.projects.cargo import CargoProject
from pullproof.ecosystems.projects.dotnet import DotnetProject
from pullproof.ecosystems.projects.go import GoProject
from pullproof.ecosystems.projects.jvm import GradleProject, MavenProject
from pullproof.ecosystems.projects.node import NodeProject
from pullproof.ecosystems.projects.project import Project
from pullproof.ecosystems.projects.python import PythonProject

KINDS: tuple[type[Project], ...] = (
    PythonProject,
    NodeProject,
    GoProject,
    CargoProject,
    MavenProject,
    GradleProject,
    DotnetProject,
)
