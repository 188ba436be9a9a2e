"""`pullproof describe`."""

from hypothesis import given, settings
from hypothesis import strategies as st
from support.cli import run_cli
from support.repo import Repo

FOLDERS = ["", "lib/", "lib/deep/", "tests/", "docs/", ".github/workflows/", "db/migrations/"]
NAMES = ["a.py", "b.ts", "test_c.py", "unchanged.md", "{x,y}.py", "a b.txt", "é.py", "Makefile"]
NAMES += ["new", "q`q.py", "n.py:12", "requirements.txt", "*.py", "CODEOWNERS", "a|b (1).py"]
TEXTS = [
    "",
    "def fee(a):\n    return a\n",
    "def fee(a, b):\n    return a\n\n\nclass Till:\n    def open(self): ...\n",
    "def test_fee(): ...\n",
    "export function md(a: number) {}\nexport const $ = 1\n",
    "tinyq\nsix.moves\n",
    "  contents: write\n",
    "".join(f"value_{n} = {n}\n" for n in range(60)),
    "\0binary",
]
trees = st.dictionaries(
    st.builds(str.__add__, st.sampled_from(FOLDERS), st.sampled_from(NAMES)),
    st.tuples(st.none() | st.sampled_from(TEXTS), st.none() | st.sampled_from(TEXTS)),
    max_size=8,
)


@settings(max_examples=settings().max_examples // 2)
@given(trees, st.sampled_from(["top.txt", "lib/inner.txt"]))
def test_what_it_writes_passes_check_and_key_changes(tmp_path_factory, tree, edited):
    repo = Repo(tmp_path_factory.mktemp("described"))
    base = {path: old for path, (old, _) in tree.items() if old is not None}
    head = {path: new for path, (_, new) in tree.items() if new is not None or path in base}
    repo.commit(base)
    repo.commit({**head, edited: "edited\n"})

    def command(name, *args, stdin=""):
        return run_cli(name, "--base", "HEAD~", *args, stdin=stdin, cwd=repo.path)

    body = command("describe").stdout
    report = command("check", "--only", "claims", "--body", "-", "--json", stdin=body).json
    assert [f["message"] for f in report["findings"] if f["merge_class"]] == [], body
    compared = command("key-changes", "--body", "-", stdin=body)
    assert compared.code == 0, body + compared.stderr


def test_it_names_symbols_and_groups_a_folder(repo, cli):
    repo.commit({"lib/tax.py": "def rate(a): ...\ndef old(): ...\n", "lib/x.md": "same\n"})
    icons = {f"art/icons/{n}.svg": str(n) for n in range(6)}
    moved = {"lib/x.md": None, "docs/x.md": "same\n"}
    repo.commit({"lib/tax.py": "def rate(a, b): ...\nclass Band:\n    low = 1\n", **icons, **moved})
    assert cli("describe", "--base", "HEAD~", cwd=repo.path).stdout.splitlines() == [
        "## Key Changes",
        "",
        "- Update `lib/tax.py`: add `Band`; change the signature of `rate`; remove `old`.",
        "- Rename `lib/x.md` to `docs/x.md`.",
        "- Add 6 files in `art/icons/`.",
    ]


def test_given_a_body_it_writes_only_what_is_missing(repo, cli):
    repo.commit({"requirements.txt": "click\n"})
    repo.commit({"lib/a.py": "\n", "requirements.txt": "click\ntinyq\n", "uv.lock": "x\n"})

    def missing(body):
        return cli("describe", "--base", "HEAD~", "--body", "-", stdin=body, cwd=repo.path)

    body = "- Add `lib/a.py` and update `requirements.txt`.\n"
    rest = missing(body).stdout
    assert rest == "- Update `./requirements.txt`: now depends on `tinyq`.\n"
    assert missing(body + rest).stdout == ""


def test_no_change_is_an_error(repo, cli):
    repo.commit({"a": "1"})
    done = cli("describe", cwd=repo.path)
    assert (done.code, "nothing to describe" in done.stderr) == (2, True)
