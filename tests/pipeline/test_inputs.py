"""What is checked, for each way of asking."""

import itertools
import shutil

import pytest
from support.repo import Repo

from pullproof.git import changes
from pullproof.model.errors import Error
from pullproof.pipeline import Request, gather


@pytest.fixture
def forked(repo):
    """On branch `work`, which edits one file; `main` has since gained another."""
    repo.commit({"src/a.txt": "1\n", "b.txt": "1\n", ".gitignore": "*.log\n"})
    repo.git("branch", "work")
    repo.commit({"later.txt": "x\n"})
    repo.git("checkout", "--quiet", "work")
    repo.commit({"src/a.txt": "2\n"}, "Edit a\n\nBecause.")
    return repo


def paths(root, **asked):
    return gather(Request(root=root, **asked)).change.paths


def error_of(root, **asked):
    with pytest.raises(Error) as raised:
        gather(Request(root=root, **asked))
    return raised.value


def test_each_source_from_a_subfolder(forked):
    forked.write({"b.txt": "2\n"})
    forked.git("add", "b.txt")
    forked.write({"new.txt": "x\n", "noise.log": "x\n"})
    root = forked.path / "src"
    assert paths(root) == paths(root, base="main") == {"src/a.txt", "b.txt", "new.txt"}
    assert paths(root, default="uncommitted") == {"b.txt", "new.txt"}
    assert paths(root, staged=True) == {"b.txt"}
    assert paths(root, head="work") == paths(root, base="main", head="work") == {"src/a.txt"}


def test_worktrees_and_bare_clones(forked, tmp_path):
    forked.git("worktree", "add", "--detach", tmp_path / "linked", "work")
    forked.git("clone", "--bare", ".", tmp_path / "bare")
    assert paths(tmp_path / "linked") == {"src/a.txt"}
    assert paths(tmp_path / "bare", base="main", head="work") == {"src/a.txt"}
    assert "--base and --head" in error_of(tmp_path / "bare").message


def test_a_shallow_clone_says_what_to_fetch(forked, tmp_path):
    forked.git("clone", "--depth=1", "--no-single-branch", forked.path.as_uri(), tmp_path / "thin")
    error = error_of(tmp_path / "thin", base="origin/main")
    assert error.code == "NO_MERGE_BASE" and "git fetch --unshallow" in error.message
    assert "origin/main?" in error_of(tmp_path / "thin", base="main").message
    Repo(tmp_path / "thin", init=False).git("fetch", "--unshallow")
    assert paths(tmp_path / "thin", base="origin/main") == {"src/a.txt"}


@pytest.mark.parametrize("base", [None, "origin/main"])
def test_a_shallow_clone_of_one_branch_is_not_an_empty_change(forked, tmp_path, base):
    forked.git("clone", "--depth=1", forked.path.as_uri(), tmp_path / "thin")
    assert "fetch-depth: 0" in error_of(tmp_path / "thin", base=base).message


def test_no_repository_and_no_commit_can_be_told_apart(repo, tmp_path):
    assert error_of(tmp_path).code == "NOT_GIT_REPOSITORY"
    assert error_of(repo.path).code == "UNBORN_HEAD"
    assert error_of(repo.path, base="HEAD").code == "INVALID_REQUEST"


def test_staged_reads_the_index_that_a_commit_hook_is_shown(forked, monkeypatch):
    shutil.copy(forked.path / ".git/index", forked.path / ".git/index.next")
    monkeypatch.setenv("GIT_INDEX_FILE", str(forked.path / ".git/index.next"))
    forked.write({"b.txt": "staged\n", "planned.txt": "x\n"})
    forked.git("add", "b.txt")
    forked.git("add", "--intent-to-add", "planned.txt")
    forked.write({"b.txt": "not staged\n"})
    subject = gather(Request(root=forked.path, staged=True))
    assert (subject.change.paths, subject.head.read("b.txt")) == ({"b.txt"}, b"staged\n")


def test_large_untracked_files_are_declared(forked):
    forked.write({"long": "x\n" * 5001, "wide": "x" * (257 << 10), "fits": "x\n" * 5000})
    subject = gather(Request(root=forked.path, default="uncommitted"))
    assert subject.change.paths == {"fits"} and not subject.change.complete
    assert [(gap.path, gap.reason) for gap in subject.gaps] == [
        ("long", "untracked_file_too_large"),
        ("wide", "untracked_file_too_large"),
    ]


@pytest.mark.parametrize("edits", [2, 3])
def test_the_working_tree_is_read_at_one_moment(forked, monkeypatch, edits):
    attempts, real = itertools.count(1), changes.diff

    def edited_meanwhile(*args, **options):
        change = real(*args, **options)
        if (attempt := next(attempts)) <= edits:
            forked.write({"b.txt": "x" * attempt})
        return change

    forked.write({"b.txt": "first"})
    monkeypatch.setattr(changes, "diff", edited_meanwhile)
    if edits == 3:
        assert error_of(forked.path).code == "REVIEW_INPUT_CHANGED"
    else:
        subject = gather(Request(root=forked.path))
        forked.write({"b.txt": "afterwards"})
        assert subject.head.read("b.txt") == b"xx"


def test_one_commit_speaks_for_the_change_until_something_follows_it(forked):
    def description(**asked):
        found = gather(Request(root=forked.path, **asked)).description
        return found.title, found.body, found.origin

    assert description() == ("Edit a", "Because.", "commit")
    assert description(title="Mine") == ("Mine", "", "given")
    forked.write({"b.txt": "2\n"})
    forked.git("add", "--all")
    assert description()[2] == "commits"
    forked.commit(message="Edit b")
    assert description() == ("", "Edit a\n\nBecause.\n\nEdit b", "commits")
    history = gather(Request(root=forked.path)).history
    assert [history.change_of(c).paths for c in history.commits()] == [{"src/a.txt"}, {"b.txt"}]


def test_a_file_missing_from_the_clone_is_a_gap(forked, cli, planted):
    blob = forked.git("rev-parse", "HEAD:.gitignore")
    (forked.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    command = ("check", "--root", forked.path, "--head", "work", "--json")
    assert cli(*command).json["truncations"] == []  # the checkout has the same bytes
    forked.write({".gitignore": "other\n"})
    report = cli(*command).json
    assert [(t["path"], t["reason"]) for t in report["truncations"]] == [
        (".gitignore", "file_unreadable")
    ]
    assert report["verdict"] == "needs_review"


def test_the_first_commit_can_be_checked_while_it_is_staged(repo):
    repo.write({"a.txt": "1\n"})
    repo.git("add", "a.txt")
    assert paths(repo.path, staged=True) == {"a.txt"}
    assert error_of(repo.path, staged=True, default="uncommitted").code == "UNBORN_HEAD"
