"""Which blobs hold which names. No blob is searched twice for a name, in later runs either."""

import hashlib
import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Protocol

from msgspec import DecodeError, msgpack

Places = Mapping[str, Sequence[str]]  # blob -> the paths that have it
ReadMany = Callable[[Places], Iterator[tuple[str, bytes]]]

_FEW_BLOBS = 64
_MANY_PASSES = 30  # cost about as much as an index of every word
_MANY_NAMES = 5000  # at once; to search for them again is cheaper than to look each up
_ENTRY = msgpack.Decoder(tuple[bytes, list[int]])


class Store(Protocol):
    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, value: bytes) -> None: ...


class Holders:
    """Blobs are numbered, so that a set of them is the bits of an integer."""

    def __init__(self, read_many: ReadMany) -> None:
        self._read_many = read_many
        self._numbers: dict[str, int] = {}
        self._blobs: list[str] = []
        self._searched: dict[str, int] = {}
        self._found: dict[str, set[int]] = {}
        self._store: Store | None = None
        self._wanted: dict[int, tuple[Places, int]] = {}
        self._packed: dict[int, bytes] = {}
        self._anchor, self._anchored = "", 0
        self._passed = 0  # blobs, each counted once for each search
        self._indexed: set[str] = set()
        self._by_word: dict[bytes, list[str]] = defaultdict(list)

    def keep_in(self, store: Store, anchor: Iterable[str]) -> None:
        """Keep what is learnt of the `anchor` blobs, for any run that has the same ones."""
        self._blobs = list(dict.fromkeys(anchor))
        self._numbers = {blob: number for number, blob in enumerate(self._blobs)}
        self._searched, self._found, self._wanted = {}, {}, {}
        self._store, self._anchored = store, len(self._blobs)
        self._anchor = hashlib.blake2s("".join(self._blobs).encode()).hexdigest()

    def of(self, names: Collection[str], blobs: Places) -> dict[str, set[str]]:
        """For each name, the blobs that hold it. No blob is searched twice for one name."""
        is_stored = len(names) <= _MANY_NAMES
        for name in names:
            if name not in self._searched:
                self._searched[name], self._found[name] = (
                    self._recall(name) if is_stored else (0, set())
                )
        searched = self._search_the_rest(names, blobs)
        if is_stored:
            for name in searched:
                self._keep(name)
        found = ((name, map(self._blobs.__getitem__, self._found[name])) for name in names)
        return {name: {blob for blob in held if blob in blobs} for name, held in found}

    def _wanted_bits(self, blobs: Places) -> int:
        """Asking again with the very same `blobs` spares a pass over them."""
        if len(blobs) <= _FEW_BLOBS:
            return self._bits(blobs)
        if id(blobs) not in self._wanted:
            self._wanted[id(blobs)] = blobs, self._bits(blobs)
        return self._wanted[id(blobs)][1]

    def _search_the_rest(self, names: Collection[str], blobs: Places) -> list[str]:
        """Searches the blobs that some name was not yet looked for in, and gives those names."""
        wanted, pending, new = self._wanted_bits(blobs), 0, []
        for name in filter(None, names):
            if unsearched := wanted & ~self._searched[name]:
                pending |= unsearched
                new.append(name)
        if new:
            self._search(new, pending, blobs)
        return new

    def _search(self, names: list[str], pending: int, blobs: Places) -> None:
        from pullproof.git.search import Search

        search = Search(names)
        flags = f"{pending:0{len(self._blobs)}b}"
        unsearched = {b: paths for b, paths in blobs.items() if flags[~self._numbers[b]] == "1"}
        self._passed += len(unsearched)
        index_pays = len(unsearched) > _FEW_BLOBS and self._passed > _MANY_PASSES * len(blobs)
        read, unread = self._narrowed(names, unsearched) if index_pays else ([], unsearched)
        for blob, data in self._read_many(unread):
            read.append(blob)
            for name in search.names_in(data):
                self._found[name].add(self._numbers[blob])
        done = pending if len(read) == len(unsearched) else self._bits(read)
        for name in names:
            self._searched[name] |= done

    def _narrowed(self, names: list[str], blobs: Places) -> tuple[list[str], Places]:
        """The blobs that the index rules out, and those that are still to be read."""
        candidates = self._candidates(names, blobs)
        if candidates is None:
            return [], blobs
        ruled_out = [blob for blob in blobs if blob in self._indexed and blob not in candidates]
        return ruled_out, {blob: blobs[blob] for blob in candidates if blob in blobs}

    def _candidates(self, names: Sequence[str], blobs: Places) -> set[str] | None:
        """The blobs that hold a word of any of the names. None if a name has no word."""
        from pullproof.git.search import words_in

        for blob, data in self._read_many({b: blobs[b] for b in blobs.keys() - self._indexed}):
            self._indexed.add(blob)
            for word in words_in(data):
                self._by_word[word].append(blob)
        words = [max(words_in(os.fsencode(name)), key=len, default=b"") for name in names]
        return {b for word in words for b in self._by_word.get(word, ())} if all(words) else None

    def _bits(self, blobs: Iterable[str]) -> int:
        numbers = []
        for blob in blobs:
            if (number := self._numbers.get(blob)) is None:
                number = self._numbers[blob] = len(self._blobs)
                self._blobs.append(blob)
            numbers.append(number)
        if len(numbers) <= _FEW_BLOBS:
            return sum(1 << number for number in set(numbers))
        digits = bytearray(b"0" * (len(self._blobs) + 1))
        for number in numbers:
            digits[~number] = ord("1")
        return int(digits, 2)

    def _key(self, name: str) -> str:
        return f"holders-2\0{self._anchor}\0{name}"

    def _recall(self, name: str) -> tuple[int, set[int]]:
        try:
            searched, found = _ENTRY.decode(
                (self._store and self._store.get(self._key(name))) or b""
            )
        except DecodeError:
            return 0, set()
        return int.from_bytes(zlib.decompress(searched)), set(found)

    def _keep(self, name: str) -> None:
        searched = self._searched[name] & ((1 << self._anchored) - 1)
        if self._store and searched:
            packed = self._packed.get(searched) or zlib.compress(
                searched.to_bytes(self._anchored // 8 + 1), 1
            )
            self._packed = {searched: packed}  # names that are searched together share it
            found = [number for number in self._found[name] if number < self._anchored]
            self._store.put(self._key(name), msgpack.encode((packed, found)))
