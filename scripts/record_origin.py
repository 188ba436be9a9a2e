"""A build hook: notes the repository and commit that a package is built from, for `init`."""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NAME = "ORIGIN"


def origin(root: Path) -> str | None:
    if (root / NAME).exists():  # an unpacked source package
        return (root / NAME).read_text("utf-8")
    if not (root / ".git").exists():
        return None
    try:
        url, commit = (
            subprocess.run(["git", "-C", root, *asked], capture_output=True, text=True, check=True)
            for asked in (("config", "remote.origin.url"), ("rev-parse", "HEAD"))
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    address = re.sub(r"^(https?://)[^/]*@", r"\1", url.stdout.strip())  # no password is shipped
    is_hosted = re.match(r"https?://|(ssh://)?git@", address)
    return f"{address}@{commit.stdout.strip()}" if is_hosted else None


class RecordOrigin(BuildHookInterface):  # pullproof: ignore[dead-symbol]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable" or not (found := origin(Path(self.root))):
            return
        self._scratch = tempfile.TemporaryDirectory()
        file = Path(self._scratch.name, NAME)
        file.write_text(found, "utf-8")
        table = "extra_metadata" if self.target_name == "wheel" else "force_include"
        build_data[table][str(file)] = NAME
