"""Real git repositories, built in a few lines."""

import subprocess
from pathlib import Path


class Repo:
    """A repository at `path`, on branch `main`."""

    def __init__(self, path, *, init=True):
        self.path = Path(path)
        if init:
            self.path.mkdir(parents=True, exist_ok=True)
            self.git("init", "--quiet", "--initial-branch=main", "--template=")

    def git_bytes(self, *args, stdin=b""):
        command = ["git", "-C", self.path, *args]
        done = subprocess.run(command, input=stdin, capture_output=True)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout

    def git(self, *args, stdin=b""):
        return self.git_bytes(*args, stdin=stdin).decode(errors="surrogateescape").strip()

    def write(self, files):
        """Write text or bytes to each path; None deletes it."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files=None, message="Change files", *options):
        """Write `files`, commit everything, and return the commit's id."""
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message, *options)
        return self.git("rev-parse", "HEAD")
