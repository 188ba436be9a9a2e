"""Finds the symbols that may be dead, cheaply, and has each of them judged.

A name that stands several times in code outside tests is taken as live without parsing
anything. Only the few that remain are looked up, and only in the files that hold them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from pullproof.analysis.compare.changes import EditedLines
from pullproof.analysis.compare.comparison import Comparison
from pullproof.analysis.dead_code.liveness import Liveness, Usage, is_candidate
from pullproof.analysis.resolve.project import Project
from pullproof.files import paths
from pullproof.languages.api.facts import Reference, Trait
from pullproof.languages.api.values import Foreign, Symbol

_WORD = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")
_WORDS_ONLY = bytes(n if _WORD.fullmatch(b"a%c" % n) else ord(" ") for n in range(256))
_LEADING_DIGITS = re.compile(rb"[0-9](?<= [0-9])[0-9]*")
# Roughly the comments of any language. Cutting too much only sends more names to be judged.
_COMMENT = re.compile(rb"(?://|\#[ \t]|/\*|\n[ \t]*\*[ \t])[^\n]*")
_MAX_HOLDERS = 6  # more files than this do not all merely mention a name in comments
_FEW_NAMES = 8
_MAX_RECURSIONS = 6


class Suspect(NamedTuple):
    symbol: Symbol
    usage: Usage
    added: bool = False
    last_use: tuple[str, Reference] | None = None  # at the base, on a line that the change removed


class Finder:
    """`eligible` says which files may hold candidates. Uses count wherever they are."""

    def __init__(self, project: Project, eligible: Callable[[str], bool]) -> None:
        self._project = project
        self._eligible = eligible

    def in_files(self, files: Collection[str] | None = None) -> list[Suspect]:
        """Among all the symbols of these files, or of the whole tree."""
        rare = self._project.summary("rare words", self._sources(), self._rare_words)
        wanted = {
            path: set(words) for path, words in rare.items() if files is None or path in files
        }
        return [Suspect(symbol, usage) for symbol, usage in self._judge(self._defined(wanted))]

    def _rare_words(self, sources: Iterable[tuple[str, bytes]]) -> dict[str, list[str]]:
        """By file, the words that stand in all of them no more often than a declaration needs."""
        totals: Counter[bytes] = Counter()
        first_seen: dict[str, list[bytes]] = {}
        last_seen: dict[bytes, str] = {}
        for path, content in sources:
            words, known = _split(self._code(path, content)), len(totals)
            totals.update(words)
            first_seen[path] = list(islice(reversed(totals), len(totals) - known))
            if self._allowance(path) > 1:
                last_seen.update(dict.fromkeys(words, path))
        rare: dict[str, set[bytes]] = defaultdict(set)
        for path, words in first_seen.items():
            allowance = self._allowance(path)
            rare[path].update(word for word in words if totals[word] <= allowance)
        for word, path in last_seen.items():
            if totals[word] <= self._allowance(path):
                rare[path].add(word)
        return {path: [w.decode(errors="replace") for w in ws] for path, ws in rare.items() if ws}

    def in_change(self, comparison: Comparison) -> list[Suspect]:
        """Among the symbols that the change adds, and those of which it removes a use."""
        added = self._added_candidates(comparison)
        dropped = _dropped_words(comparison)
        names = {word for s in added for word in _words_of(s.definition.name)} | dropped.keys()
        rare = self._rare(names, comparison.change.paths)
        symbols = self._defined(rare)
        last_uses = {s: _last_use(s, dropped, comparison) for s in symbols if s not in added}
        caused = [symbol for symbol in symbols if symbol in added or last_uses[symbol]]
        return [Suspect(s, usage, s in added, last_uses.get(s)) for s, usage in self._judge(caused)]

    def _judge(self, symbols: list[Symbol]) -> Iterator[tuple[Symbol, Usage]]:
        judged = [pair for pair in Liveness(self._project).judge(symbols) if pair[1] != "live"]
        dead = {(s.path, s.definition.qualified) for s, usage in judged if usage == "dead"}
        # A dead type stands for its members.
        return (pair for pair in judged if (pair[0].path, pair[0].definition.owner) not in dead)

    def _sources(self) -> list[str]:
        return list(filter(self._is_counted, self._project.all_sources()))

    def _is_counted(self, path: str) -> bool:
        project = self._project
        if project.language(path) is None:
            return False
        plain = project.is_searched(path) and not paths.is_test(path)
        return plain or self._eligible(path)

    def _code(self, path: str, content: bytes) -> bytes:
        return _COMMENT.sub(b"", self._project.pack(path).conventions.without_tests(content))

    def _allowance(self, path: str) -> int:
        """How often a name stands in code when it is only declared."""
        return self._project.pack(path).conventions.declarations

    def _added_candidates(self, comparison: Comparison) -> set[Symbol]:
        return {
            Symbol(change.path, change.after)
            for change in comparison.changes
            if change.kind == "added" and not comparison.was_moved_here(change)
            if is_candidate(change.after) and self._eligible(change.path)
        }

    def _rare(self, names: set[str], changed: Collection[str]) -> dict[str, set[str]]:
        """By file, those of the names that stand no more often than a declaration needs."""
        held = self._names_by_holder(self._rare_in_changed_files(names, changed))
        counts = {path: self._counts(path, its_names) for path, its_names in held.items()}
        holders = Counter(chain.from_iterable(held.values()))
        totals = Counter[str]()
        for path, counted in counts.items():
            self._discount_recursion(path, counted, {n for n in counted if holders[n] == 1})
            totals.update(counted)
        return {
            path: {name for name in counted if totals[name] <= self._allowance(path)}
            for path, counted in counts.items()
        }

    def _rare_in_changed_files(self, names: set[str], changed: Collection[str]) -> set[str]:
        """Most names are used right where they are added, which spares searching for them."""
        totals = Counter[str]()
        for path in filter(self._is_counted, filter(self._project.exists, changed)):
            counted = self._counts(path, names)
            self._discount_recursion(path, counted, set(counted))
            totals.update(counted)
        return {name for name in names if totals[name] <= 2}

    def _names_by_holder(self, names: set[str]) -> dict[str, set[str]]:
        """A name that many files hold is left out, since it is surely used."""
        sources = self._sources() if names else []
        by_file: dict[str, set[str]] = defaultdict(set)
        for name, holders in self._project.snapshot.find(names, sources).items():
            if len(holders) <= _MAX_HOLDERS:
                for path in holders:
                    by_file[path].add(name)
        return by_file

    def _discount_recursion(self, path: str, counted: Counter[str], names: set[str]) -> None:
        """A function's calls of itself do not keep it alive."""
        project = self._project
        for name in [name for name in names if 1 < counted[name] <= _MAX_RECURSIONS]:
            if not project.pack(path).scoping.may_define(path, project, name, None):
                continue
            for own in project.facts(path).definitions.get(name, ()):
                if own.parameters is not None:
                    body = _COMMENT.sub(b"", (project.read(path) or b"")[own.start : own.end])
                    counted[name] -= max(len(_whole(name).findall(body)) - 1, 0)

    def _counts(self, path: str, names: set[str]) -> Counter[str]:
        """How often each name stands in the file. For few names, searching beats splitting."""
        code = self._code(path, self._project.read(path) or b"")
        if len(names) > _FEW_NAMES:
            words = (word.decode(errors="replace") for word in _split(code))
            return Counter(word for word in words if word in names)
        wanted = [name for name in names if name.encode() in code]
        return Counter(name for name in wanted for _ in _whole(name).finditer(code))

    def _defined(self, words: dict[str, set[str]]) -> list[Symbol]:
        """The candidates that each file defines under one of its words."""
        files = [path for path in sorted(words) if self._may_define(path, words[path])]
        self._project.prefetch((path, None) for path in files)
        return [symbol for path in files for symbol in self._defined_in(path, words[path])]

    def _may_define(self, path: str, words: set[str]) -> bool:
        if not (words and self._eligible(path)):
            return False
        pack = self._project.pack(path)
        few = len(words) <= _FEW_NAMES
        return not few or any(
            pack.scoping.may_define(path, self._project, word, None) for word in words
        )

    def _defined_in(self, path: str, words: set[str]) -> Iterator[Symbol]:
        project = self._project
        seen = set()
        definitions = project.outline(path).definitions
        for definition in sorted(definitions, key=lambda d: Trait.PROTOTYPE in d.traits):
            key = definition.owner, definition.name
            if (
                key not in seen
                and is_candidate(definition)
                and not words.isdisjoint(_words_of(definition.name))
            ):
                seen.add(key)
                yield Symbol(path, definition)


def _whole(name: str) -> re.Pattern[bytes]:
    """It starts with the literal, which is found many times faster than a boundary."""
    return re.compile(rb"%b(?<=\b%b)\b" % ((re.escape(name.encode()),) * 2))


def _split(code: bytes) -> list[bytes]:
    """The same as `_WORD.findall`, but faster."""
    return _LEADING_DIGITS.sub(b" ", b" " + code.translate(_WORDS_ONLY)).split()


def _words_of(text: str) -> list[str]:
    return [word.decode(errors="replace") for word in _WORD.findall(text.encode(errors="replace"))]


def _dropped_words(comparison: Comparison) -> dict[str, list[str]]:
    """The words that removed lines of source hold more often than added ones, with their files."""
    dropped: dict[str, list[str]] = defaultdict(list)
    for file in comparison.change.files:
        path = file.old_path
        if path and comparison.base.is_searched(path) and comparison.base.language(path):
            gone, come = (_words_in(lines) for lines in (file.removed(), file.added()))
            for word in gone - come:
                dropped[word].append(path)
    return dropped


def _words_in(lines: Iterable[tuple[int, str]]) -> Counter[str]:
    code = "".join(f"\n{text}" for _, text in lines).encode(errors="replace")
    return Counter(_words_of(_COMMENT.sub(b"", code).decode(errors="replace")))


def _last_use(
    symbol: Symbol, dropped: dict[str, list[str]], comparison: Comparison
) -> tuple[str, Reference] | None:
    """A use that the change removed, unless it provably was a use of something else."""
    name, base = symbol.definition.name, comparison.base
    files = {file.old_path: file for file in comparison.change.files}
    for path in dict.fromkeys(p for word in _words_of(name) for p in dropped.get(word, ())):
        removed = EditedLines(files[path], "-")
        uses = [r for r in base.references(path, name) if removed.touch(r.line, r.line)]
        for reference in sorted(uses, key=lambda use: use.role != "call"):
            if not isinstance(base.resolver.meaning(path, reference), Foreign):
                return path, reference
    return None
