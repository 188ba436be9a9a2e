"""Tells cheaply that a branch holds no work, without loading the rest of the program."""

from collections.abc import Mapping
from pathlib import Path

from pullproof.git.repository import Repository, text
from pullproof.git.revisions import default_branch, resolve


def has_nothing_to_check(folder: Path, environ: Mapping[str, str], base: str | None) -> bool:
    """True outside git, before the first commit, and on a clean checkout of merged work."""
    repository = Repository(folder, environ)
    done = repository.attempt(
        "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=normal"
    )
    if done.returncode:
        return b"not a git repository (or any" in done.stderr
    lines = text(done.stdout).splitlines()
    head = next(line.split()[2] for line in lines if line.startswith("# branch.oid "))
    if head == "(initial)":
        return True
    if not all(line.startswith("# ") for line in lines):
        return False
    tip = default_branch(repository) if base is None else resolve(repository, base, "--base")
    if tip == head:
        return True
    return repository.attempt("merge-base", "--is-ancestor", head, tip).returncode == 0
