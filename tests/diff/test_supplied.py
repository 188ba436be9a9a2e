"""Diffs that come from outside: their forms, their faults, and the trees they are laid on."""

import email.policy
import subprocess
from email.message import EmailMessage

import pytest

import pullproof
from pullproof.pipeline import Request, gather

PATCH = b"--- a/menu.txt\n+++ b/menu.txt\n@@ -1,3 +1,3 @@\n soup\n \n-tea\n+coffee\n"
BEFORE, AFTER = b"soup\n\ntea\n", b"soup\n\ncoffee\n"


def sides(root, diff, path="menu.txt"):
    subject = gather(Request(root=root, diff=diff))
    assert not subject.gaps
    return subject.base.read(path), subject.head.read(path)


@pytest.mark.parametrize("on_disk", [BEFORE, AFTER])
@pytest.mark.parametrize(
    "saved",
    [
        PATCH,
        b"\xef\xbb\xbf" + PATCH,
        PATCH.replace(b"\n", b"\r\n"),
        PATCH.decode().replace("\n", "\r\n").encode("utf-16"),
        PATCH.decode().encode("utf-16-le"),
        PATCH.replace(b"\n", b"\r"),
        PATCH.replace(b"\n \n", b"\n\n"),
        b"\n\n" + PATCH + b"\n\n",
        PATCH.rstrip(),
        PATCH.replace(b"\n", b"\r\n", 4),
        PATCH.replace(b"a/menu.txt", b"menu.txt.orig\t2020-01-01").replace(b"b/menu", b"menu"),
    ],
)
def test_a_diff_needs_no_repository_however_it_was_saved(tmp_path, saved, on_disk):
    (tmp_path / "menu.txt").write_bytes(on_disk)
    assert sides(tmp_path, saved) == (BEFORE, AFTER)


def test_a_diff_fits_a_checkout_with_other_line_ends(tmp_path):
    (tmp_path / "menu.txt").write_bytes(BEFORE.replace(b"\n", b"\r\n"))
    assert sides(tmp_path, PATCH)[1] == AFTER.replace(b"\n", b"\r\n")


def test_plain_diff_of_two_folders(repo):
    repo.write({"old/gone": "x\n", "old/kept": "1\n", "new/kept": "2\n", "new/born": "y\n"})
    patch = subprocess.run(["diff", "-ruN", "old", "new"], cwd=repo.path, capture_output=True)
    files = gather(Request(root=repo.path, diff=patch.stdout)).change.files
    assert {f.path: f.status for f in files} == {
        "born": "added",
        "gone": "deleted",
        "kept": "modified",
    }


@pytest.mark.parametrize("applied", [True, False])
def test_a_series_of_mails_is_one_change(repo, applied):
    base = repo.commit({"menu.txt": BEFORE})
    repo.commit({"menu.txt": b"soup\n\ncocoa\n", "draft": "x\n"}, "Try cocoa\n\n- or not")
    repo.commit({"menu.txt": AFTER, "draft": None}, "Serve café")
    mails = repo.git_bytes("format-patch", "--stdout", base)
    if not applied:
        repo.git("checkout", "--quiet", base)
    subject = gather(Request(root=repo.path, diff=mails))
    (file,) = subject.change.files
    assert (file.removed(), file.added()) == ([(3, "tea")], [(3, "coffee")])
    assert subject.description.body == "Try cocoa\n\n- or not\n\nServe café"
    assert subject.description.origin == "commits"


def test_a_staged_diff_fits_though_the_file_was_edited_again(repo):
    repo.commit({"menu.txt": BEFORE})
    repo.write({"menu.txt": "something else\n"})
    assert sides(repo.path, PATCH) == (BEFORE, AFTER)


def test_a_diff_that_fits_nowhere_is_a_gap(repo, cli, planted):
    repo.commit({"menu.txt": "bread\n"})
    report = cli("check", "--root", repo.path, "-", "--json", stdin=PATCH).json
    assert [gap["reason"] for gap in report["truncations"]] == ["diff_base_mismatch"]
    assert (report["verdict"], report["checks"][0]["status"]) == ("needs_review", "incomplete")


@pytest.mark.parametrize(
    ("diff", "code"),
    [
        (PATCH[:-13], "PARSE_ERROR"),
        (PATCH + b"+cake\n", "PARSE_ERROR"),
        (b"diff --git a/x b/x\nindex 1111..2222 100644\n", "PARSE_ERROR"),
        (b"diff --git a/x b/x\n--- a/x\n+++ b/x\n", "PARSE_ERROR"),
        (b"diff --cc x\n", "PARSE_ERROR"),
        (b"@@ -1 +1 @@\n-a\n+b\n", "PARSE_ERROR"),
        (PATCH.replace(b" soup\n", b" soup\n\\ No newline at end of file\n"), "PARSE_ERROR"),
        (b"diff --git a/x b/x  \nindex 11..22 100644  \n" + PATCH, "PARSE_ERROR"),
        (b"--- /dev/null\n+++ \n@@ -0,0 +1 @@\n+b\n", "PARSE_ERROR"),
        (b"diff --git a/x b/y\nrename from x\nrename to \n", "PARSE_ERROR"),
        (b"a shopping list\n", "PARSE_ERROR"),
        (PATCH.replace(b"/menu", b"/../menu"), "PATH_OUT_OF_BOUNDS"),
        (PATCH.replace(b"a/menu", b"/menu").replace(b"b/menu", b"/menu"), "PATH_OUT_OF_BOUNDS"),
    ],
)
def test_a_bad_diff_is_refused(tmp_path, diff, code):
    with pytest.raises(pullproof.Error) as raised:
        pullproof.check(tmp_path, diff=diff)
    assert raised.value.code == code


def test_a_diff_never_reads_through_a_symlink(tmp_path):
    (tmp_path / "private.txt").write_bytes(BEFORE)
    (tmp_path / "root").mkdir()
    (tmp_path / "root/menu.txt").symlink_to(tmp_path / "private.txt")
    subject = gather(Request(root=tmp_path / "root", diff=PATCH))
    assert subject.base.read("menu.txt") is subject.head.read("menu.txt") is None


@pytest.mark.parametrize("on_disk", [BEFORE, AFTER])
def test_a_diff_follows_lines_that_have_moved(tmp_path, on_disk):
    (tmp_path / "menu.txt").write_bytes(b"Menu\nsoup\n" + on_disk)
    subject = gather(Request(root=tmp_path, diff=PATCH))
    assert subject.change.files[0].added() == [(5, "coffee")]
    assert subject.head.read("menu.txt") == b"Menu\nsoup\n" + AFTER


@pytest.mark.parametrize("on_disk", [b"a\nb\nc\n", b"a\nc\n"])
def test_a_deletion_without_context_is_not_applied_twice(tmp_path, on_disk):
    (tmp_path / "f").write_bytes(on_disk)
    patch = b"--- f\n+++ f\n@@ -2 +1,0 @@\n-b\n"
    assert sides(tmp_path, patch, "f") == (b"a\nb\nc\n", b"a\nc\n")


@pytest.mark.parametrize(
    "header",
    [
        b"diff --git a/run b/run\nold mode 100644\nnew mode 100755\n",
        b"diff --git a/run b/run\nBinary files a/run and b/run differ\n",
    ],
)
def test_a_plain_diff_after_a_file_without_hunks_keeps_its_own(tmp_path, header):
    (tmp_path / "run").write_bytes(b"x\n")
    (tmp_path / "menu.txt").write_bytes(BEFORE)
    assert sides(tmp_path, header + PATCH) == (BEFORE, AFTER)


def test_wrong_numbers_for_the_new_side_are_worked_out_again(tmp_path):
    (tmp_path / "menu.txt").write_bytes(BEFORE)
    subject = gather(Request(root=tmp_path, diff=PATCH.replace(b"+1,3", b"+91,3")))
    assert subject.change.files[0].added() == [(3, "coffee")]


def test_lines_are_not_added_to_the_end_of_a_line(tmp_path):
    (tmp_path / "f").write_bytes(b"a")
    subject = gather(Request(root=tmp_path, diff=b"--- f\n+++ f\n@@ -1,0 +2 @@\n+b\n"))
    assert [gap.reason for gap in subject.gaps] == ["diff_base_mismatch"]


@pytest.mark.parametrize("attached", [False, True])
@pytest.mark.parametrize("encoding", ["quoted-printable", "base64"])
@pytest.mark.parametrize("policy", [email.policy.default, email.policy.SMTP], ids=["LF", "CRLF"])
def test_a_mail_as_a_client_saves_it(tmp_path, policy, encoding, attached):
    dear = ("café = " + "9" * 90).encode()
    patch = PATCH.replace(b"coffee", dear).decode()
    mail = EmailMessage(policy)
    mail["Subject"] = "[PATCH] Serve coffee"
    mail.set_content("See the patch." if attached else f"Why.\n---\n{patch}", cte=encoding)
    if attached:
        mail.add_attachment(patch, subtype="x-patch", cte=encoding)
    (tmp_path / "menu.txt").write_bytes(BEFORE)
    assert sides(tmp_path, mail.as_bytes()) == (BEFORE, AFTER.replace(b"coffee", dear))


@pytest.mark.parametrize(("stated", "found"), [(3, 2), (6, 7), (40, 7)])
def test_a_hunk_that_fits_twice_takes_the_nearer_place(tmp_path, stated, found):
    (tmp_path / "f").write_bytes(b"-\ntea\n-\n-\n-\n-\ntea\n-\n")
    patch = b"--- f\n+++ f\n@@ -%d +%d @@\n-tea\n+coffee\n" % (stated, stated)
    assert gather(Request(root=tmp_path, diff=patch)).change.files[0].added() == [(found, "coffee")]


def test_a_plain_diff_names_a_binary(tmp_path):
    patch = b"Binary files a/logo.png and b/logo.png differ\n"
    assert gather(Request(root=tmp_path, diff=patch)).change.paths == {"logo.png"}


@pytest.mark.parametrize(("copy", "gaps"), [(AFTER, 0), (b"bread\n" + AFTER, 1)])
def test_a_copy_that_is_there_already_must_have_come_from_its_original(tmp_path, copy, gaps):
    (tmp_path / "old.txt").write_bytes(BEFORE)
    (tmp_path / "menu.txt").write_bytes(copy)
    header = b"diff --git a/old.txt b/menu.txt\ncopy from old.txt\ncopy to menu.txt\n"
    patch = header + PATCH.replace(b"a/menu", b"a/old")
    assert len(gather(Request(root=tmp_path, diff=patch)).gaps) == gaps


def test_a_file_that_becomes_a_link_must_have_had_the_removed_lines(tmp_path):
    (tmp_path / "menu.txt").write_bytes(b"bread\n")
    patch = b"diff --git a/menu.txt b/menu.txt\nold mode 100644\nnew mode 120000\n" + PATCH
    subject = gather(Request(root=tmp_path, diff=patch))
    assert [gap.reason for gap in subject.gaps] == ["diff_base_mismatch"]
