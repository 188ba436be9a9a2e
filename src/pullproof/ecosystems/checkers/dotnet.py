"""`dotnet build`."""

import re

from pullproof.ecosystems.checkers.checker import Checker
from pullproof.ecosystems.runners.dotnet import OPTIONS, SUFFIXES


class DotnetBuild(Checker):
    """By its text: each project would overwrite one SARIF log."""

    name = "dotnet build"
    kind = "compile"
    suffixes = SUFFIXES
    reporting = ("build", *OPTIONS, "-v:q")
    pattern = re.compile(
        r"^\s*(?P<path>\S.*?)\((?P<line>\d+),(?P<column>[\d,]+)\): error (?P<code>\w+): "
        r"(?P<message>.*?)(?: \[[^\]]*\])?$",
        re.MULTILINE,
    )
