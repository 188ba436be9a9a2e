"""The ignored folders that tools write: what is installed, what is built, and what is cached."""

from collections.abc import Collection, Iterator

from pullproof.ecosystems.projects import KINDS
from pullproof.files import paths
from pullproof.model.words import words

DEPENDENCY_FOLDERS = frozenset(name for kind in KINDS for name in kind.dependency_folders)
# Python takes its bytecode for fresh if the source has the same size and the same second.
BYTECODE_FOLDER = "__pycache__"
_CACHES = words(f"""
    {BYTECODE_FOLDER} .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .gradle .turbo
    .nx .idea .vscode .direnv .worktrees htmlcov .nyc_output
""")
_NATIVE_LIBRARIES = (".so", ".pyd", ".dylib", ".dll", ".node", ".wasm")
_NATIVE_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".pyx", ".pxd", ".rs", ".zig", ".f90")


def is_left_behind(path: str, files: Collection[str], has_overlays: bool) -> bool:
    """Whether an ignored path holds results of the checkout's own code, which could mislead."""
    name, folder = paths.file_name(path), paths.folder_of(path)
    if name in _CACHES or name.endswith(".pyc"):
        return True
    if name == "target" and paths.join(folder, "Cargo.toml") in files:
        return not has_overlays  # sound to build on, and too large to copy
    beside = (paths.file_name(file) for file in files if paths.folder_of(file) == folder)
    kinds = [kind for kind in KINDS if name in kind.build_folders]
    endings = tuple(manifest for kind in kinds for manifest in kind.manifests or ("proj",))
    return bool(kinds) and any(file.endswith(endings) for file in beside)


def build_folders(only_sources_differ: bool) -> Iterator[str]:
    """The names of the folders that may stay when the copy turns from one tree into another."""
    yield BYTECODE_FOLDER
    for kind in KINDS:
        if kind.rebuilds_soundly or only_sources_differ:
            yield from kind.build_folders


def is_native_library(path: str) -> bool:
    return path.endswith(_NATIVE_LIBRARIES)


def is_native_source(path: str) -> bool:
    return path.endswith(_NATIVE_SOURCES)
