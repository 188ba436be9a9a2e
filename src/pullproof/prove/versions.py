"""The trees that are run: old or new tests with old or new code, and edits of those."""

from collections.abc import Collection, Mapping
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from pullproof.files import paths
from pullproof.git.snapshots import Listing, Tree
from pullproof.languages import is_source, language_of
from pullproof.model.change import Change

_DOCUMENTS = (".md", ".mdx", ".rst", ".adoc")
_ABOUT_THE_PROJECT = (
    "LICENSE",
    "LICENCE",
    "COPYING",
    "NOTICE",
    "AUTHORS",
    "CODEOWNERS",
    "CHANGELOG",
)
_NEVER_RUN_HERE = (
    ".github/",
    ".gitea/",
    ".gitlab/",
    ".gitlab-ci.yml",
    ".circleci/",
    "docs/",
    "doc/",
)
_TEST_FOLDERS = frozenset({"__snapshots__", "__mocks__", "__fixtures__"})
_UNLOADABLE = b'pullproof )( "this file must not load\n'


class Version(Struct, frozen=True, kw_only=True, eq=False):
    """A tree to run. The two flags say from which side it takes links, modes and submodules."""

    tree: Tree
    new_tests: bool
    new_code: bool
    label: str

    def edited(self, files: Mapping[str, bytes], label: str) -> "Version":
        """This version with other content in some files, which may be new."""
        written = {path: self.tree.blobs.add(content) for path, content in files.items()}
        return replace(self, tree=self.tree.edited((), written), label=label)

    def broken(self, files: Collection[str], label: str) -> "Version":
        """This version with text in `files` that no language can load."""
        return self.edited(dict.fromkeys(files, _UNLOADABLE), label)


def is_test_side(path: str) -> bool:
    return paths.is_test(path) or not _TEST_FOLDERS.isdisjoint(path.split("/"))


def has_anything_to_run(change: Change) -> bool:
    return any(is_test_side(path) or not _is_document(path) for path in change.paths)


def _is_document(path: str) -> bool:
    if is_source(path):
        return False
    is_about_the_project = paths.file_name(path).startswith(_ABOUT_THE_PROJECT)
    return is_about_the_project or path.endswith(_DOCUMENTS) or path.startswith(_NEVER_RUN_HERE)


class Versions:
    """`tests` and `code` are the changed paths of each kind. A file can be both."""

    def __init__(self, change: Change, base: Tree, head: Tree) -> None:
        self.head = Version(tree=head, new_tests=True, new_code=True, label="new tests, new code")
        self.base = Version(tree=base, new_tests=False, new_code=False, label="old tests, old code")
        self.tests = {path for path in change.paths if is_test_side(path)}
        self.code = {path for path in change.paths - self.tests if not _is_document(path)}
        self._inline = [path for path in sorted(self.code) if self._has_inline_tests(path)]
        for path in self._inline:
            old, new = base.read(path) or b"", head.read(path) or b""
            if _joined(path, b"", old) != _joined(path, b"", new):
                self.tests.add(path)
                if _joined(path, old, b"") == _joined(path, new, b""):
                    self.code.remove(path)

    def _has_inline_tests(self, path: str) -> bool:
        trees = (self.base.tree, self.head.tree)
        return any(_joined(path, b"", tree.read(path) or b"") for tree in trees)

    @cached_property
    def without_change(self) -> Version:
        tree = self._crossed(code=self.base.tree, tests=self.head.tree)
        return Version(tree=tree, new_tests=True, new_code=False, label="new tests, old code")

    @cached_property
    def old_tests(self) -> Version:
        tree = self._crossed(code=self.head.tree, tests=self.base.tree)
        return Version(tree=tree, new_tests=False, new_code=True, label="old tests, new code")

    def _crossed(self, code: Tree, tests: Tree) -> Tree:
        if not self.tests:
            return code
        if not self.code:
            return tests
        return self._with_tests(code, tests)

    def tests_on(self, other: Version, label: str) -> Version:
        """Another change's version, with the tests as this one has them."""
        tree = self._with_tests(other.tree, self.head.tree)
        return replace(other, tree=tree, label=label)

    def _with_tests(self, code: Tree, tests: Tree) -> Tree:
        whole = self.tests.difference(self._inline)
        written: Listing = {path: tests.blob_id(path) for path in whole if path in tests.paths()}
        for path in self.tests.intersection(self._inline):
            if (source := code.read(path)) is not None:
                written[path] = code.blobs.add(_joined(path, source, tests.read(path) or b""))
        return code.edited(whole, written)

    @cached_property
    def sources(self) -> list[str]:
        """The changed source files, other than tests, that the head still has."""
        return sorted(
            path for path in self.code if is_source(path) and self.head.tree.blob_id(path)
        )


def _joined(path: str, code: bytes, tests: bytes) -> bytes:
    language = language_of(path)
    return language.load().conventions.with_tests_of(code, tests) if language else code
