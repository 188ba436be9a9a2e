"""The facts of each file, read once and shared by both sides of a change."""

import os
from bisect import bisect_right
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from msgspec import DecodeError, msgpack

from pullproof.analysis.cache import FactsCache, pack_version
from pullproof.languages import Language, language_of, suffix_of
from pullproof.languages.facts import Definition, Import, Outline, Reference
from pullproof.model.errors import Error
from pullproof.model.snapshot import Snapshot

if TYPE_CHECKING:
    from pullproof.languages.reader import Reader

T = TypeVar("T")

MAX_SOURCE_BYTES = 8 * 2**20
_PARSED_BYTES_KEPT = 2 * 2**20  # a tree takes some twenty times its source
_NAMES_KEPT = 200  # of one file; past that, parsing it again is cheaper than the look-ups
_OUTLINE = msgpack.Decoder(Outline)
_REFERENCES = msgpack.Decoder(tuple[Reference, ...])
_SKIMMED = msgpack.Decoder(dict[str, list[str]])
_UNREADABLE = Outline(open=True, errors=((1, 2**31),))


class FileFacts:
    """An outline, indexed by name and by position."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.definitions: dict[str, list[Definition]] = {}
        self.imports: dict[str, list[Import]] = {}
        for definition in outline.definitions:
            self.definitions.setdefault(definition.name, []).append(definition)
        for binding in outline.imports:
            self.imports.setdefault(binding.name, []).append(binding)

    @property
    def readable(self) -> bool:
        return self.outline is not _UNREADABLE

    def named(self, name: str, owner: str) -> list[Definition]:
        return self._by_owner.get((owner, name), [])

    @cached_property
    def _by_owner(self) -> dict[tuple[str, str], list[Definition]]:
        groups: dict[tuple[str, str], list[Definition]] = {}
        for definition in self.outline.definitions:
            groups.setdefault((definition.owner, definition.name), []).append(definition)
        return groups

    def around(self, offset: int) -> Definition | None:
        """The innermost definition that holds the offset."""
        starts, parents = self._nesting
        index = bisect_right(starts, offset) - 1
        while index >= 0 and self.outline.definitions[index].end <= offset:
            index = parents[index]
        return self.outline.definitions[index] if index >= 0 else None

    @cached_property
    def _nesting(self) -> tuple[list[int], list[int]]:
        definitions = self.outline.definitions
        parents: list[int] = []
        for index, definition in enumerate(definitions):
            parent = index - 1
            while parent >= 0 and definitions[parent].end <= definition.start:
                parent = parents[parent]
            parents.append(parent)
        return [definition.start for definition in definitions], parents


class Shelf:
    def __init__(self, cache: FactsCache, base_commit: str | None) -> None:
        self._base_commit = base_commit
        self._skimmed: dict[str, dict[str, list[str]]] = {}
        self._cache = cache
        self._readers: OrderedDict[str, Reader] = OrderedDict()
        self._parsed_bytes = 0
        self._facts: dict[str, FileFacts] = {}
        self._references: dict[str, Sequence[Reference]] = {}
        self._given_up: set[str] = set()
        self._asked: Counter[str] = Counter()
        self.scripts: dict[str, Language] = {}  # known by shebang, on either side
        self.failures: dict[str, str] = {}  # the files that could not be read, and why

    def facts(self, snapshot: Snapshot, path: str) -> FileFacts:
        key = self._key(snapshot, path)
        if key not in self._facts:
            outline = self._cached(snapshot, path, key, _OUTLINE, lambda reader: reader.outline)
            self._facts[key] = FileFacts(outline or (_UNREADABLE if key else Outline()))
        return self._facts[key]

    def references(self, snapshot: Snapshot, path: str, name: str) -> Sequence[Reference]:
        key = f"{self._key(snapshot, path)}\0{name}"
        if key not in self._references:
            self._asked[path] += 1
            kept = key if self._asked[path] <= _NAMES_KEPT else ""
            found = self._cached(snapshot, path, kept, _REFERENCES, lambda r: r.references(name))
            self._references[key] = found or ()
        return self._references[key]

    def skim(
        self,
        snapshot: Snapshot,
        files: Sequence[str],
        topic: str,
        read: Callable[[bytes], Iterable[str]],
    ) -> dict[str, list[str]]:
        """A little about each of many files. It is kept in one piece, which is cheaper to load."""
        language = next(filter(None, map(language_of, files)), None)
        key = f"{topic}\0{language and pack_version(language)}\0{self._base_commit}"
        if key not in self._skimmed:
            try:
                self._skimmed[key] = _SKIMMED.decode(self._cache.get(key) or b"")
            except DecodeError:
                self._skimmed[key] = {}
        known, blobs = self._skimmed[key], {path: snapshot.blob_id(path) or "" for path in files}
        if unread := [path for path, blob in blobs.items() if blob and blob not in known]:
            known.update(
                (blobs[p], list(read(_as_utf8(data)))) for p, data in snapshot.read_many(unread)
            )
            self._cache.put(key, msgpack.encode(known))
        return {path: known.get(blob, []) for path, blob in blobs.items()}

    def reader(self, snapshot: Snapshot, path: str) -> "Reader | None":
        key = self._key(snapshot, path)
        if key in self._readers:
            self._readers.move_to_end(key)
            return self._readers[key]
        language, content = language_at(snapshot, path), snapshot.read(path)
        if language is None or content is None or key in self._given_up:
            return None
        if len(content) > MAX_SOURCE_BYTES:
            self.failures[path] = f"it is larger than {MAX_SOURCE_BYTES // 2**20} MiB"
            return None
        try:
            reader = self._readers[key] = language.load().read(path, _as_utf8(content))
        except TimeoutError:
            self._given_up.add(key)
            self.failures[path] = "it took too long to parse"
            return None
        self._parsed_bytes += len(reader.source)
        while self._parsed_bytes > _PARSED_BYTES_KEPT and len(self._readers) > 2:
            self._parsed_bytes -= len(self._readers.popitem(last=False)[1].source)
        return reader

    def _cached(
        self,
        snapshot: Snapshot,
        path: str,
        key: str,
        decoder: "msgpack.Decoder[T]",
        extract: "Callable[[Reader], T]",
    ) -> T | None:
        if stored := key and self._cache.get(key):
            try:
                return decoder.decode(stored)
            except DecodeError:
                pass  # read again, and overwritten
        try:
            reader = self.reader(snapshot, path)
            if reader is None:
                return None
            facts = extract(reader)
        except RecursionError:
            self.failures[path] = "it is nested too deeply"
            return None
        except Error:
            raise
        except Exception as bug:  # a reader's bug costs this file, not the run
            if os.environ.get("PULLPROOF_DEBUG"):
                raise
            self.failures[path] = f"pullproof hit a bug in it ({bug!r}); please report that"
            return None
        if not key:
            return facts
        with suppress(UnicodeEncodeError):  # facts that quote a path which is not UTF-8
            self._cache.put(key, msgpack.encode(facts))
        return facts

    def _key(self, snapshot: Snapshot, path: str) -> str:
        language, blob = language_at(snapshot, path), snapshot.blob_id(path)
        return f"{pack_version(language)}\0{blob}\0{path}" if language and blob else ""


def language_at(snapshot: Snapshot, path: str) -> Language | None:
    return language_of(path, None if suffix_of(path) else snapshot.read(path))


def _as_utf8(content: bytes) -> bytes:
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return content.decode("utf-16", errors="replace").encode()
    return content.removeprefix(b"\xef\xbb\xbf")
