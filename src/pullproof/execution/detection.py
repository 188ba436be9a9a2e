"""Finds the sandbox that works on this machine, by trying it."""

import shutil
import sys
from collections.abc import Mapping

from pullproof.execution.sandbox import Sandbox, Unavailable


def find_sandbox(environ: Mapping[str, str]) -> Sandbox | Unavailable:
    platform, path = sys.platform, environ.get("PATH")
    if platform == "darwin":
        from pullproof.execution import seatbelt

        return seatbelt.probe("/usr/bin/sandbox-exec")
    if platform != "linux":
        return Unavailable("this system has none that pullproof can use", "run it in WSL")
    if program := shutil.which("bwrap", path=path):
        from pullproof.execution import bubblewrap

        return bubblewrap.probe(program)
    return Unavailable("bubblewrap is not installed", "install the `bubblewrap` package")
