"""The history before a change: which commits touched a file, and what else they touched."""

import hashlib
import re
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from msgspec import Struct

from pullproof.git.holders import Store
from pullproof.git.repository import Repository, text
from pullproof.model.errors import Error

_FORMAT = "--format=%x00%H %P%x00%at %ae%x00"
_BLAMED = re.compile(r"^([0-9a-f]{40,64}) \d+ \d+ \d+$", re.MULTILINE)
_PAGE = 1000  # commits
_PATHS_PER_CALL = 200
_MAX_RANGES = 200
_MAX_HOPS = 3


class PastCommit(Struct, frozen=True):
    id: str
    parents: tuple[str, ...]
    time: int
    author: str


class Touch(Struct, frozen=True):
    status: str
    path: str
    renamed_from: str | None = None


class Past:
    """The commits up to `base`, newest first, as far back as `depth` of them (0 for all)."""

    def __init__(
        self,
        repository: Repository,
        base: str,
        *,
        depth: int = 0,
        merges: bool,
        seconds: int = 0,
        store: Store | None = None,
    ) -> None:
        self._repository = repository
        self._base = base
        self._store = store
        self._depth = depth
        self._merges = merges
        self._deadline = time.monotonic() + seconds if seconds else None
        self._listed: list[PastCommit] = []
        self._exhausted = False

    def blame(
        self, path: str, ranges: Sequence[tuple[int, int]], options: Sequence[str]
    ) -> list[PastCommit]:
        """The commits that last wrote these lines."""
        ids: set[str] = set()
        for start in range(0, len(ranges), _MAX_RANGES):
            lines = [f"-L{first},{last}" for first, last in ranges[start : start + _MAX_RANGES]]
            fixed = ("--incremental", "--no-textconv", "--no-ignore-revs-file")
            output = self._run("blame", *fixed, *options, *lines, self._base, "--", path)
            ids.update(_BLAMED.findall(output))
        found = self._commits("--no-walk", "--stdin", stdin=sorted(ids)) if ids else []
        return [commit for commit in found if self._counts(commit)]

    def latest(self, paths: Collection[str], limit: int) -> dict[str, list[PastCommit]]:
        """The last `limit` commits to each path, through its renames."""
        found: dict[str, list[PastCommit]] = {path: [] for path in paths}
        names = {path: path for path in paths}  # what each was called this far back
        for page in self._pages() if paths and limit else ():
            starts = dict.fromkeys(names, 0)
            while starts:
                births = self._collect(page, starts, names, found, limit)
                starts = self._follow(page, births, names)
            names = {path: name for path, name in names.items() if len(found[path]) < limit}
            if not names:
                break
        return found

    def files(self, commits: Collection[PastCommit]) -> dict[str, list[str]]:
        touches = self._touches(commits, "--no-renames")
        return {commit.id: [each.path for each in touches.get(commit.id, ())] for commit in commits}

    def later_names(self, paths: Collection[str], since: int) -> dict[str, str]:
        """What became of those `paths` that were renamed after the time `since`."""
        recent = self._commits_since(since) if paths else []
        names = {path: path for path in paths}
        wanted = set(paths)
        for _ in range(_MAX_HOPS):
            moves = self._moves_of(wanted, recent)
            wanted = {moves[name] for name in wanted if name in moves}
            names = {path: moves.get(name, name) for path, name in names.items()}
        return {path: name for path, name in names.items() if name != path}

    def _commits_since(self, since: int) -> list[PastCommit]:
        recent: list[PastCommit] = []
        for page in self._pages():
            recent += (commit for commit in page if commit.time >= since)
            if not page or page[-1].time < since:
                break
        return recent

    def _moves_of(self, paths: set[str], commits: list[PastCommit]) -> dict[str | None, str]:
        """From old path to new, in those of the commits that delete one of the `paths`."""
        deleting = self._touches_of(commits, paths, "--diff-filter=D")
        renames = self._renames([commit for commit in commits if commit.id in deleting])
        return {t.renamed_from: t.path for each in reversed(renames.values()) for t in each}

    def _collect(
        self,
        page: Sequence[PastCommit],
        starts: dict[str, int],
        names: dict[str, str],
        found: dict[str, list[PastCommit]],
        limit: int,
    ) -> dict[str, int]:
        """Extend `found` from `page`. Returns where in it each path's name first appeared."""
        bearers: dict[str, list[str]] = {}
        for path in starts:
            bearers.setdefault(names[path], []).append(path)
        touches = self._touches_of(page[min(starts.values()) :], bearers)
        births: dict[str, int] = {}
        for index, commit in enumerate(page):
            for touch in touches.get(commit.id, ()):
                for path in bearers.get(touch.path, ()):
                    if index >= starts[path] and path not in births and len(found[path]) < limit:
                        found[path].append(commit)
                        if touch.status == "A" and len(commit.parents) < 2:
                            births[path] = index
        return births

    def _follow(
        self, page: Sequence[PastCommit], births: dict[str, int], names: dict[str, str]
    ) -> dict[str, int]:
        """Give each path its earlier name, or drop it. Returns where in `page` each goes on."""
        renames = self._renames({page[index] for index in births.values()})
        starts = {}
        for path, index in births.items():
            name = names.pop(path)
            for touch in renames.get(page[index].id, ()):
                if touch.path == name and touch.renamed_from:
                    names[path], starts[path] = touch.renamed_from, index + 1
        return starts

    def _counts(self, commit: PastCommit) -> bool:
        # Where a shallow history ends, one commit seems to add every file.
        if self._repository.shallow and not commit.parents:
            return False
        return self._merges or len(commit.parents) < 2

    def _pages(self) -> Iterator[list[PastCommit]]:
        start = 0
        while start < (self._depth or start + 1):
            if start >= len(self._listed) and not self._exhausted:
                # Each listing walks from the top again, so they double in length.
                size = self._depth or max(_PAGE, start)
                more = self._commits(f"--skip={start}", f"--max-count={size}", self._base)
                self._listed += more
                self._exhausted = len(more) < size
            if start >= len(self._listed):
                return
            yield [commit for commit in self._listed[start : start + _PAGE] if self._counts(commit)]
            start += _PAGE

    def _commits(self, *selection: str, stdin: Iterable[str] = ()) -> list[PastCommit]:
        fields = self._run("rev-list", _FORMAT, *selection, "--", stdin=stdin).split("\0")
        commits = []
        for ids, stamp in zip(fields[1::3], fields[2::3], strict=True):
            own, *parents = ids.split()
            seconds, _, author = stamp.partition(" ")
            commits.append(PastCommit(own, tuple(parents), int(seconds or 0), author.lower()))
        return commits

    def _renames(self, commits: Collection[PastCommit]) -> dict[str, list[Touch]]:
        return self._touches(commits, "--find-renames", "-l200", "--diff-filter=R")

    def _touches_of(
        self, commits: Collection[PastCommit], paths: Iterable[str], *options: str
    ) -> dict[str, list[Touch]]:
        touches: dict[str, list[Touch]] = {}
        remaining = iter(sorted(paths))
        while batch := list(islice(remaining, _PATHS_PER_CALL)):
            for commit, each in self._touches(commits, *options, "--", *batch).items():
                touches.setdefault(commit, []).extend(each)
        return touches

    def _touches(self, commits: Collection[PastCommit], *options: str) -> dict[str, list[Touch]]:
        """What each commit changed against its first parent, for those that changed anything."""
        if not commits:
            return {}
        pairs = (" ".join((commit.id, *commit.parents[:1])) for commit in commits)
        fixed = ("--stdin", "-r", "--root", "-z", "--name-status")
        tokens = iter(
            self._recalled("diff-tree", *fixed, *options, stdin=[*pairs]).split("\0")[:-1]
        )
        touches: dict[str, list[Touch]] = {}
        current: list[Touch] = []
        for token in tokens:
            if len(token) >= 40:
                current = touches.setdefault(token, [])
            else:
                old = next(tokens) if token[0] == "R" else None
                current.append(Touch(token[0], next(tokens), old))
        return touches

    def _recalled(self, *args: str, stdin: list[str]) -> str:
        """For a question that names each commit and its parent: its answer never changes."""
        key = "past\0" + hashlib.sha256(repr((args, stdin)).encode()).hexdigest()
        if self._store and (kept := self._store.get(key)) is not None:
            return text(kept)
        output = self._run(*args, stdin=stdin)
        if self._store:
            self._store.put(key, output.encode("utf-8", "surrogateescape"))
        return output

    def _run(self, *args: str, stdin: Iterable[str] = ()) -> str:
        if self._deadline and time.monotonic() > self._deadline:
            raise Error("TIMEOUT", "reading the history took too long; raise --timeout-secs")
        lines = "".join(f"{line}\n" for line in stdin)
        return text(self._repository.run(*args, stdin=lines.encode()))
