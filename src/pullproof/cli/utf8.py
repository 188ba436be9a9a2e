"""Git's paths are read as UTF-8, so Python must name files in UTF-8 too."""

import locale
import os
import sys


def restart_in_utf8() -> None:
    """For a POSIX system with an older locale. The console keeps its own encoding."""
    os.environ.setdefault("PYTHONIOENCODING", locale.getencoding())
    words = (
        word if os.path.exists(word) else word.encode("utf-8", "surrogateescape")
        for word in sys.orig_argv[1:]
    )
    os.execv(sys.executable, [sys.executable, "-X", "utf8", *words])
