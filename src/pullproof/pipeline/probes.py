"""Reads the probes that a user names."""

from pathlib import Path

from pullproof.config.files import read_file
from pullproof.files.text import decode
from pullproof.model.errors import Error
from pullproof.model.probe import MAX_PROBE_BYTES, Probe


def read_probe(file: Path, top: Path | None) -> Probe:
    """One that lies in the repository keeps its folder, so that its relative imports work."""
    data = read_file(file, "--probe")
    if len(data) > MAX_PROBE_BYTES:
        message = f"--probe {file} is over the limit of {MAX_PROBE_BYTES:,} bytes; shorten it"
        raise Error("INVALID_REQUEST", message)
    code = decode(data, f"--probe {file}").replace("\r\n", "\n")
    if not code.strip():
        raise Error("INVALID_REQUEST", f"--probe {file} is empty; write a test or a program in it")
    whole = file.resolve()
    path = whole.relative_to(top).as_posix() if top and whole.is_relative_to(top) else file.name
    return Probe(by="user", reason="it was given with --probe", path=path, code=code)
