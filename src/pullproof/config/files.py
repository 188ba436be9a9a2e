"""Reads the files that a user names."""

from pathlib import Path
from typing import BinaryIO

from pullproof.model.errors import Error

MAX_INPUT_BYTES = 100 << 20


def read_stream(stream: BinaryIO, name: str) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(1 << 20):
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_INPUT_BYTES:
            raise Error("INVALID_REQUEST", f"{name} is over the limit of 100 MiB; split it")
    return b"".join(chunks)


def read_file(path: Path, option: str) -> bytes:
    """The bytes at `path`. `option` is where the user named it."""
    try:
        with path.open("rb") as stream:
            return read_stream(stream, f"{option} {path}")
    except OSError as error:
        code = "FILE_NOT_FOUND" if isinstance(error, FileNotFoundError) else "IO_ERROR"
        message = f"cannot read {path} ({error.strerror}); {option} takes the path of a file"
        raise Error(code, message) from None
