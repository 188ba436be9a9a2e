"""The coding agents that can serve as a model."""

import shutil
from collections.abc import Mapping

CODING_AGENTS = ("claude", "codex", "gemini")


def installed_agents(environ: Mapping[str, str]) -> list[str]:
    """Those on PATH. None of them is started."""
    return [name for name in CODING_AGENTS if shutil.which(name, path=environ.get("PATH"))]
