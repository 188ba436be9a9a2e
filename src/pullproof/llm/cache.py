"""Answers kept between runs, one file each. Disposable: a fault here only costs a request."""

import contextlib
import os
import tempfile
import zlib
from pathlib import Path

MAX_BYTES = 32 << 20
_BLOCK = 4096  # the least that a file takes of a disk
_CHECKSUM = 4


class AnswerCache:
    """Bytes by key. An answer is paid for, so it is written at once and waits for no lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: str) -> bytes | None:
        file = self._folder / key
        try:
            stored = file.read_bytes()
        except OSError:
            return None
        value = stored[_CHECKSUM:]
        if stored[:_CHECKSUM] != _checksum(key, value):
            return None
        with contextlib.suppress(OSError):
            os.utime(file)
        return value

    def put(self, key: str, value: bytes) -> None:
        with contextlib.suppress(OSError):
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
                file.write(_checksum(key, value) + value)
            Path(file.name).replace(self._folder / key)
        with contextlib.suppress(OSError):
            self._trim()

    def _trim(self) -> None:
        """Keeps what was used last. What a killed run left half written ages out like the rest."""
        files = []
        for entry in list(os.scandir(self._folder)):
            with contextlib.suppress(OSError):  # another run may have removed it
                found = entry.stat()
                files.append((found.st_mtime_ns, max(found.st_size, _BLOCK), entry.path))
        used = 0
        for _, size, path in sorted(files, reverse=True):
            used += size
            if used > MAX_BYTES:
                with contextlib.suppress(OSError):
                    os.unlink(path)


def _checksum(key: str, value: bytes) -> bytes:
    return zlib.crc32(value, zlib.crc32(key.encode())).to_bytes(_CHECKSUM)
