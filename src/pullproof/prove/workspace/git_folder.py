"""The copy's own `.git`, for tests and build tools that ask git about their folder.

The real one is no use: its config may hold tokens, and its hooks are run on the host.
"""

import os
import shutil
from pathlib import Path

from pullproof.execution.sandbox import Mount
from pullproof.git.repository import Repository, native, text
from pullproof.prove.workspace.content import common_folder


def make_repository(
    source: Repository, top: Path, commit: str | None, links: Path
) -> tuple[Repository, list[Mount]]:
    """A repository in `top` with the source's tags, branches and objects, and `commit` as HEAD.

    The objects are borrowed through the folder `links`, and a sandbox needs the mounts for that.
    """
    own = Repository(top, source.environ)
    own.environ.pop("GIT_INDEX_FILE", None)
    own.run("init", "--quiet", "--template=", f"--object-format={source.hash_name}")
    common = common_folder(source)
    mounts = [
        Mount(store, links / f"objects-{number}")
        for number, store in enumerate(_object_stores(source, common))
    ]
    for mount in mounts:
        mount.target.symlink_to(mount.source)
    borrowed = b"".join(os.fsencode(mount.target) + b"\n" for mount in mounts)
    (top / ".git/objects/info/alternates").write_bytes(borrowed)
    if source.shallow:
        shutil.copy(common / "shallow", top / ".git")
    kinds = ("refs/heads", "refs/remotes", "refs/tags")
    refs = source.run("for-each-ref", "--format=%(objectname) %(refname)", *kinds)
    (top / ".git/packed-refs").write_bytes(refs)
    if commit:
        own.attempt("update-ref", "--no-deref", "HEAD", commit)
        own.attempt("read-tree", commit)
    return own, mounts


def _object_stores(source: Repository, common: Path) -> list[Path]:
    """Its own, and those that it borrows from."""
    stores = [common / "objects"]
    if (common / "objects/info/alternates").exists():
        lines = text(source.run("-c", "core.quotePath=false", "count-objects", "-v")).splitlines()
        borrowed = (line.partition(": ")[2] for line in lines if line.startswith("alternate: "))
        stores += (Path(native(path)) for path in borrowed)
    return stores


def export_submodule(checkout: Repository, path: str, commit: str, target: Path) -> bool:
    """Writes a submodule's files at `commit` into `target`. False if the checkout lacks them."""
    folder = checkout.path / native(path)
    if not (folder / ".git").exists():
        return False
    module = Repository(folder, checkout.environ)
    module.environ.pop("GIT_INDEX_FILE", None)
    if text(module.attempt("rev-parse", "HEAD").stdout).strip() == commit:
        # As it stands, with its own submodules and whatever was built in it.
        shutil.copytree(folder, target, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        return True
    index = target.with_name(f".{target.name}.index")
    module.environ["GIT_INDEX_FILE"] = str(index)
    if module.attempt("read-tree", commit).returncode:
        return False
    module.run("checkout-index", "--all", f"--prefix={target}/")
    index.unlink()
    return True
