"""On random trees, every way of naming a change gives git's files and both trees' bytes."""

import tempfile

from hypothesis import given, settings
from hypothesis import strategies as st
from support.repo import Repo

from pullproof.diff.apply import apply, compare, reverse
from pullproof.pipeline import Request, gather

NAMES = ["a.txt", "b/a.txt", "a b/c d", "b c b", "naïve.md", 'q"t', "tab\there", "nl\nx", "-x", "*"]
LINES = [b"one", b"two", b"", b" ", b"-- a/x", b"++ b/x", b"@@ -1 +1 @@", b"diff --git a/x b/x"]
LINES += [b"\\ No newline at end of file", b"a\rb", b"crlf\r", b"\x0c", b"\xe2\x80\xa8", b"caf\xe9"]
texts = st.lists(st.sampled_from(LINES), max_size=14).map(b"\n".join)
trees = st.dictionaries(st.sampled_from(NAMES), texts, max_size=4)


@st.composite
def pairs(draw):
    """Two trees, in which some files are edited, moved or copied versions of others."""
    old, new = draw(trees), draw(trees)
    for content in old.values():
        if draw(st.booleans()):
            new[draw(st.sampled_from(NAMES))] = content + draw(st.sampled_from([b"", b"\nend\n"]))
    return old, new


def contents(snapshot):
    return dict(snapshot.read_many(snapshot.paths()))


def assert_sides(subject, old, new):
    assert (contents(subject.base), contents(subject.head)) == (old, new)
    assert subject.change.paths == {p for p in old | new if old.get(p) != new.get(p)}
    assert [gap.reason for gap in subject.gaps] == ["nothing_compared"] * (old == new)
    for file in subject.change.files:
        before, after = old.get(file.old_path, b""), new.get(file.new_path, b"")
        assert apply(file.hunks, before) == after
        assert apply(reverse(file.hunks), after) == before
        for number, line in file.added():
            assert after.split(b"\n")[number - 1] == line.encode(errors="surrogateescape")


@settings(max_examples=settings().max_examples // 2)
@given(pairs(), st.sampled_from(["--no-prefix", "-U0", "--binary", "-C", "--color"]))
def test_every_input_agrees_with_git(pair, option):
    old, new = pair
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(folder)
        base = repo.commit(old)
        repo.write(dict.fromkeys(old) | new)
        assert_sides(gather(Request(root=repo.path)), old, new)
        repo.git("add", "--all")
        assert_sides(gather(Request(root=repo.path, staged=True)), old, new)
        head = repo.commit()
        assert_sides(gather(Request(root=repo.path, base=base, head=head)), old, new)
        patch = repo.git_bytes("diff", option, base, head)
        assert_sides(gather(Request(root=repo.path, diff=patch)), old, new)
        repo.git("checkout", "--quiet", base)
        assert_sides(gather(Request(root=repo.path, diff=patch)), old, new)


@given(texts, texts)
def test_our_own_hunks_apply_and_reverse(old, new):
    hunks = compare(old, new)
    assert apply(hunks, old) == new
    assert apply(reverse(hunks), new) == old
