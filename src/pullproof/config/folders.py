"""Where the user's own files go."""

from collections.abc import Mapping
from pathlib import Path


def cache_folder(environ: Mapping[str, str]) -> Path:
    """Our cache, which may not exist yet. An empty or relative setting counts as none."""
    named = (Path(environ.get(name, "")) for name in ("XDG_CACHE_HOME", "LOCALAPPDATA"))
    base = next((path for path in named if path.is_absolute()), None)
    return (base or Path("~/.cache").expanduser()) / "pullproof"
