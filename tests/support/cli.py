"""Runs the command line inside the test's own process."""

import contextlib
import io
import json
import sys
from dataclasses import dataclass
from unittest import mock

from pullproof.cli import main


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


def run_cli(*args, stdin=b"", cwd=None):
    data = stdin if isinstance(stdin, bytes) else stdin.encode()
    streams = {
        name: io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", write_through=True)
        for name, content in (("stdin", data), ("stdout", b""), ("stderr", b""))
    }
    with mock.patch.multiple(sys, **streams), contextlib.chdir(cwd or "."):
        code = main([str(arg) for arg in args])
    stdout, stderr = (streams[name].buffer.getvalue().decode() for name in ("stdout", "stderr"))
    return Outcome(code, stdout, stderr)
