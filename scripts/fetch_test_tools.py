"""Puts the outside programs and schemas that tests need into `.tools`.

What cannot be had is named, and its tests are then skipped.
"""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
GITEA = "gitea=1.25.5"
TYPESCRIPT = "typescript@5.9.3"
SCHEMAS = {
    "rest.json": ("@octokit/openapi@24.0.0", "package/generated/api.github.com.json"),
    "graphql.json": ("@octokit/graphql-schema@16.0.0", "package/schema.json"),
}


def run(program: str, *arguments: str, folder: Path) -> None:
    if (found := shutil.which(program)) is None:
        raise FileNotFoundError(f"{program} is not installed")
    subprocess.run([found, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def fetch_schemas() -> None:
    for name, (package, member) in SCHEMAS.items():
        target = TOOLS / "github-schemas" / name
        if target.exists():
            continue
        target.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=TOOLS) as scratch:
            run("npm", "pack", "--silent", package, folder=Path(scratch))
            with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
                content = archive.extractfile(member)
                assert content is not None
                (Path(scratch) / name).write_bytes(content.read())
            (Path(scratch) / name).replace(target)


def fetch_gitea() -> None:
    prefix = TOOLS / "gitea"
    if not (shutil.which("gitea", path=prefix / "bin") or shutil.which("gitea")):
        options = ("--yes", "--quiet", "--prefix", str(prefix), "--channel", "conda-forge")
        run("micromamba", "create", *options, GITEA, folder=TOOLS)


def fetch_typescript() -> None:
    if not (TOOLS / "typescript/node_modules/typescript").exists():
        (TOOLS / "typescript").mkdir(exist_ok=True)
        run("npm", "install", "--silent", "--prefix", ".", TYPESCRIPT, folder=TOOLS / "typescript")


def main() -> None:
    TOOLS.mkdir(exist_ok=True)
    for what, fetch in (
        ("GitHub's schemas", fetch_schemas),
        ("Gitea", fetch_gitea),
        ("TypeScript", fetch_typescript),
    ):
        try:
            fetch()
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"Could not get {what} ({error}); those tests will be skipped.", file=sys.stderr)


if __name__ == "__main__":
    main()
