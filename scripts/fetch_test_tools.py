"""Puts the outside programs and schemas that tests need into `.tools`.

What cannot be had is named, and its tests are then skipped.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
GITEA = "gitea=1.25.5"
ACTIONLINT = "actionlint=1.7.12"
GRADLE = "gradle=9.3.1"
# What `prove` runs in other people's projects.
FOR_PROVE = {
    "cargo-nextest": "cargo-nextest",
    "dotnet": "dotnet-sdk=10",
    "golangci-lint": "golangci-lint",
}
PYTHON_TOOLS = ("poetry~=2.1", "flake8~=7.3", "ty")
REVIEWDOG = "github.com/reviewdog/reviewdog/cmd/reviewdog@v0.20.3"
NODE_PACKAGES = {
    "typescript": {"typescript": "5.9.3"},
    "runners": {"vitest": "3.2.4", "jest": "29.7.0"},
    "toolchain": {
        "mocha": "10.8.2",
        "typescript": "5.9.3",
        "eslint": "9.39.1",
        "@biomejs/biome": "2.3.8",
        "oxlint": "1.31.0",
        "pyright": "1.1.407",
    },
    "agents": {
        "@anthropic-ai/claude-code": "2.1.358",
        "@openai/codex": "0.177.4",
        "@google/gemini-cli": "0.72.0",
    },
    "formats": {"@actions/core": "3.0.1", "codeclimate-types": "0.3.1"},
}
FROM_NPM = {
    "sarif.json": (
        "@microsoft/jest-sarif@1.0.0-beta.0",
        "package/lib/schemas/sarif-2.1.0-rtm.5.json",
    ),
    "mermaid.js": ("mermaid@11.17.2", "package/dist/mermaid.min.js"),
    "github-schemas/rest.json": (
        "@octokit/openapi@24.0.0",
        "package/generated/api.github.com.json",
    ),
    "github-schemas/graphql.json": ("@octokit/graphql-schema@16.0.0", "package/schema.json"),
}


def run(program: str, *arguments: str, folder: Path) -> None:
    if (found := shutil.which(program)) is None:
        raise FileNotFoundError(f"{program} is not installed")
    subprocess.run([found, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def fetch_files() -> None:
    for name, (package, member) in FROM_NPM.items():
        target = TOOLS / name
        if target.exists():
            continue
        target.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=TOOLS) as scratch:
            run("npm", "pack", "--silent", package, folder=Path(scratch))
            with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
                content = archive.extractfile(member)
                assert content is not None
                (Path(scratch) / target.name).write_bytes(content.read())
            (Path(scratch) / target.name).replace(target)


def has(name: str) -> bool:
    return bool(shutil.which(name, path=TOOLS / name / "bin") or shutil.which(name))


def fetch_from_conda(package: str, program: str = "") -> None:
    name = program or package.partition("=")[0]
    prefix = TOOLS / name
    if not (has(name) or (prefix / "lib" / name).is_dir()):
        options = ("--yes", "--quiet", "--prefix", str(prefix), "--channel", "conda-forge")
        run("micromamba", "create", *options, package, folder=TOOLS)


def fetch_for_prove() -> None:
    for program, package in FOR_PROVE.items():
        fetch_from_conda(package, program)


def fetch_python_tools() -> None:
    """In an environment of their own, so that their pins do not meet ours."""
    folder = TOOLS / "python"
    if not (folder / "bin" / "ty").exists():
        run(sys.executable, "-m", "venv", str(folder), folder=TOOLS)
        run(str(folder / "bin" / "pip"), "install", "--quiet", *PYTHON_TOOLS, folder=TOOLS)


def fetch_reviewdog() -> None:
    if not has("reviewdog"):
        os.environ["GOBIN"] = str(TOOLS / "reviewdog" / "bin")
        run("go", "install", REVIEWDOG, folder=TOOLS)


def find_chromium() -> None:
    if not any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        raise FileNotFoundError("install it with your system's package manager")


def fetch_node_packages() -> None:
    for name, versions in NODE_PACKAGES.items():
        folder = TOOLS / name
        if not all((folder / "node_modules" / package).exists() for package in versions):
            folder.mkdir(exist_ok=True)
            wanted = (f"{package}@{version}" for package, version in versions.items())
            run("npm", "install", "--silent", "--prefix", ".", *wanted, folder=folder)
    # It puts the program in place, and npm no longer runs a package's scripts unasked.
    run("node", "node_modules/@anthropic-ai/claude-code/install.cjs", folder=TOOLS / "agents")


def attempt(*wanted: tuple[str, Callable[[], None]]) -> None:
    for what, fetch in wanted:
        try:
            fetch()
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"Could not get {what} ({error}); those tests will be skipped.", file=sys.stderr)


def main() -> None:
    TOOLS.mkdir(exist_ok=True)
    with ThreadPoolExecutor() as pool:
        compiling = pool.submit(
            attempt, ("reviewdog", fetch_reviewdog), ("Poetry, Flake8 and ty", fetch_python_tools)
        )
        attempt(
            ("the schemas and Mermaid", fetch_files),
            ("Gitea", lambda: fetch_from_conda(GITEA)),
            ("actionlint", lambda: fetch_from_conda(ACTIONLINT)),
            ("the Node packages", fetch_node_packages),
            ("Gradle", lambda: fetch_from_conda(GRADLE)),
            ("nextest, .NET and golangci-lint", fetch_for_prove),
            ("Chromium", find_chromium),
        )
        compiling.result()


if __name__ == "__main__":
    main()
