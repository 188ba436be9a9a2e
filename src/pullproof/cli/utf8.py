"""Git's paths are read as UTF-8, so Python must name files in UTF-8 too."""

import io
import os
import sys


def restart_in_utf8() -> None:
    """For a POSIX system with an older locale. Returns in the second process."""
    # An option, not PYTHONIOENCODING: pipx starts Python with -E, which ignores that.
    if console := sys._xoptions.get("console"):
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding=str(console), errors="backslashreplace")
        return
    console = sys.stdout.encoding
    words = (
        word if os.path.exists(word) else word.encode("utf-8", "surrogateescape")
        for word in sys.orig_argv[1:]
    )
    os.execv(sys.executable, [sys.executable, "-X", "utf8", "-X", f"console={console}", *words])
