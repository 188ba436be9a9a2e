"""Each kind of file change, read from commits and from the same change as a supplied diff."""

import pytest

from pullproof.pipeline import Request, gather


@pytest.fixture(params=["commits", "diff", "diff --binary", "staged"])
def last_commit(request, repo):
    def read():
        if request.param == "commits":
            return gather(Request(root=repo.path, base="HEAD~", head="HEAD"))
        if request.param == "staged":
            repo.git("reset", "--soft", "HEAD~")
            return gather(Request(root=repo.path, staged=True))
        patch = repo.git_bytes(*request.param.split(), "HEAD~", "HEAD")
        return gather(Request(root=repo.path, diff=patch))

    return read


def test_a_rename_has_both_paths_and_no_lines(repo, last_commit):
    repo.commit({"ol d/é.py": "x = 1\n"})
    repo.commit({"ol d/é.py": None, "new/é.py": "x = 1\n"})
    subject = last_commit()
    (file,) = subject.change.files
    assert (file.status, file.paths, file.added()) == ("renamed", ("new/é.py", "ol d/é.py"), [])
    assert subject.base.read(file.old_path) == subject.head.read(file.path) == b"x = 1\n"


def test_only_lf_ends_a_line_and_the_last_may_lack_it(repo, last_commit):
    repo.commit({"f": b"a\nb"})
    repo.commit({"f": b"a\nb\nx\ry\x0c\xe2\x80\xa8\nc\n"})
    assert last_commit().change.files[0].added() == [(2, "b"), (3, "x\ry\x0c\u2028"), (4, "c")]


def test_a_binary_is_listed_and_not_decoded(repo, last_commit):
    repo.commit({"z.txt": "1\n"})
    repo.commit({"icon.png": b"\x89PNG\0\1\2", "z.txt": "2\n"})
    subject = last_commit()
    icon, text = subject.change.files
    assert (icon.status, icon.binary, icon.hunks, text.added()) == ("added", True, (), [(1, "2")])
    assert "icon.png" in subject.head.paths() and "icon.png" not in subject.base.paths()


def test_a_submodule_is_one_entry_and_no_file(repo, last_commit):
    (repo.path / "ext").mkdir()
    for digit in "12":
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},ext")
        repo.git("commit", "-m", "Move the pointer")
    subject = last_commit()
    assert [(f.path, f.new_mode) for f in subject.change.files] == [("ext", "160000")]
    assert "ext" in subject.head.paths() and subject.head.read("ext") is None


def test_a_mode_change_has_both_modes(repo, last_commit):
    repo.commit({"go.sh": "true\n"})
    (repo.path / "go.sh").chmod(0o755)
    repo.commit()
    subject = last_commit()
    (file,) = subject.change.files
    assert (file.path, file.old_mode, file.new_mode, file.hunks) == (
        "go.sh",
        "100644",
        "100755",
        (),
    )
    assert subject.head.read("go.sh") == b"true\n"


def test_a_file_that_becomes_a_symlink_is_one_change(repo, last_commit):
    repo.commit({"link": "text\n"})
    repo.write({"link": None})
    (repo.path / "link").symlink_to("elsewhere")
    repo.commit()
    subject = last_commit()
    assert [(f.status, f.new_mode) for f in subject.change.files] == [("modified", "120000")]
    assert (subject.base.read("link"), subject.head.read("link")) == (b"text\n", None)


@pytest.mark.parametrize("source", [{"head": "HEAD"}, {"staged": True}, {}])
def test_git_settings_and_attributes_change_nothing(repo, monkeypatch, source):
    body = "".join(f"line {n}\n\n" for n in range(20))
    base = repo.commit({"a.py": body, "é.txt": body * 2, "b.bin": b"\0a"})
    repo.commit({"a.py": body + "x\n", "é.txt": None, "ü.txt": body * 2, "b.bin": b"\0b"}, "Café")

    def read():
        subject = gather(Request(root=repo.path, base=base, **source))
        return subject.change, subject.description

    expected = read()
    (repo.path / ".git/info").mkdir()
    repo.write({".git/info/attributes": "*.py -diff\n*.bin diff\n*.txt diff=loud\n"})
    for setting in (
        *("diff.noprefix=true", "diff.mnemonicPrefix=true", "color.ui=always", "diff.context=9"),
        *("diff.external=false", "diff.loud.textconv=false", "diff.renames=false"),
        *("core.quotePath=false", "diff.suppressBlankEmpty=true", "diff.algorithm=patience"),
        *("i18n.logOutputEncoding=latin1", "status.showUntrackedFiles=no", "status.branch=true"),
    ):
        repo.git("config", *setting.split("="))
    for name, value in (("GIT_DIR", "/nowhere"), ("GIT_DIFF_OPTS", "-u0"), ("LC_ALL", "de_DE")):
        monkeypatch.setenv(name, value)
    assert read() == expected
