"""File contents by id, shared by every snapshot of one run."""

import contextlib
import hashlib
import subprocess
import threading
import weakref
from collections.abc import Iterable, Iterator

from pullproof.git.holders import Holders
from pullproof.git.repository import Repository
from pullproof.model.errors import Error

MAX_FILE_BYTES = 100 << 20
_KEPT_BYTES = 256 << 20
# One round of requests fits the smallest pipe, so writing it never waits on our own reading.
_ROUND = 60


class Blobs:
    """Reads through one long-lived `git cat-file`, and keeps what it read up to a cap."""

    def __init__(self, repository: Repository | None, kept_bytes: int = _KEPT_BYTES) -> None:
        self.unreadable: set[str] = set()  # asked for, but absent or too large
        self._repository = repository
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._kept: dict[str, bytes] = {}
        self._room = kept_bytes
        self.holders = Holders(self.read_many)

    def add(self, data: bytes) -> str:
        """Hold content that is not in the repository, under the id that git would give it."""
        name = self._repository.hash_name if self._repository else "sha1"
        blob = hashlib.new(name, b"blob %d\0%b" % (len(data), data), usedforsecurity=False)
        self._kept[blob.hexdigest()] = data
        return blob.hexdigest()

    def read(self, blob: str) -> bytes | None:
        return next((data for _, data in self.read_many([blob])), None)

    def read_many(self, blobs: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        wanted = []
        for blob in blobs:
            if blob in self._kept:
                yield blob, self._kept[blob]
            elif blob not in self.unreadable:
                wanted.append(blob)
        for start in range(0, len(wanted), _ROUND):
            with self._lock:
                fetched = self._fetch(wanted[start : start + _ROUND])
            yield from fetched

    def _fetch(self, blobs: list[str]) -> list[tuple[str, bytes]]:
        if self._repository is None:
            self.unreadable.update(blobs)
            return []
        if self._process is None:
            self._process = self._repository.start("cat-file", "--batch", stderr=subprocess.DEVNULL)
            weakref.finalize(self, _stop, self._process)
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # the reply that is missing says so
            self._process.stdin.write("".join(f"{blob}\n" for blob in blobs).encode())
            self._process.stdin.flush()
        return [(blob, data) for blob in blobs if (data := self._receive(blob)) is not None]

    def _receive(self, blob: str) -> bytes | None:
        assert self._process and self._process.stdout
        stream = self._process.stdout
        header = stream.readline().split()
        size = int(header[2]) if len(header) == 3 else -1
        if size > MAX_FILE_BYTES:
            for left in range(size + 1, 0, -(1 << 20)):
                stream.read(min(left, 1 << 20))
        if header and not 0 <= size <= MAX_FILE_BYTES:
            self.unreadable.add(blob)
            return None
        data = stream.read(max(size, 0))
        if stream.read(1) != b"\n":
            raise Error("IO_ERROR", f"git could not read object {blob}; run `git fsck`")
        if size <= self._room:
            self._room -= size
            self._kept[blob] = data
        return data


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    with contextlib.suppress(OSError), process:
        pass
