"""Commits and what each of them changed."""

from collections.abc import Sequence
from functools import cached_property

from pullproof.git import changes, revisions
from pullproof.git.blobs import Blobs
from pullproof.git.repository import Repository
from pullproof.model.change import Change
from pullproof.model.history import Commit


def read_commits(repository: Repository, *selection: str) -> list[Commit]:
    """The commits that `git rev-list` selects with these arguments, in its order."""
    output = repository.run("rev-list", "--format=%x00%H %P%x00%s%x00%b%x00", *selection, "--")
    fields = output.decode("utf-8", "replace").split("\0")
    commits = []
    for ids, title, body in zip(fields[1::4], fields[2::4], fields[3::4], strict=True):
        own, *parents = ids.split()
        commits.append(Commit(own, tuple(parents), title, body.replace("\r\n", "\n").strip()))
    return commits


class GitHistory:
    """The `History` of `base..head`."""

    def __init__(self, repository: Repository, blobs: Blobs, base: str, head: str) -> None:
        self.repository = repository
        self.base = base
        self.head = head
        self._blobs = blobs

    @cached_property
    def _commits(self) -> list[Commit]:
        if self.base == self.head:
            return []
        return read_commits(
            self.repository, "--topo-order", "--reverse", self.head, f"^{self.base}"
        )

    def commits(self) -> Sequence[Commit]:
        return self._commits

    def change_of(self, commit: Commit) -> Change:
        parent = commit.parents[0] if commit.parents else revisions.empty_tree(self.repository)
        return changes.between(self.repository, self._blobs, parent, commit.id)
