"""How to add optional packages to this installation, whichever tool made it."""

import os
import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path


def install_command(extra: str) -> str:
    """It names the extra's own packages: `pullproof[extra]` would be looked up in an index."""
    from importlib import metadata

    try:
        declared = metadata.requires("pullproof") or []
    except metadata.PackageNotFoundError:
        declared = []
    lines = (re.fullmatch(rf"(.+?) *; *extra == .{extra}.", line) for line in declared)
    packages = [line[1] for line in lines if line] or [f".[{extra}]"]
    if Path(sys.prefix, "pipx_metadata.json").exists():
        words = ["pipx", "inject", Path(sys.prefix).name]
    elif find_spec("pip"):
        words = [sys.executable, "-m", "pip", "install"]
    else:
        words = ["uv", "pip", "install", "--python", sys.executable]
    if os.name == "nt":
        return " ".join([subprocess.list2cmdline(words), *(f'"{name}"' for name in packages)])
    return shlex.join([*words, *packages])
