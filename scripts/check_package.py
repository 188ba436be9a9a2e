"""Installs pullproof from a built wheel and from a git URL, and runs it outside the checkout."""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
SHIPPED = """
from importlib.resources import files
for name in ("py.typed", "report.schema.json", "status.schema.json"):
    assert files("pullproof").joinpath(name).is_file(), name
"""


def run(folder: Path, *command: str | Path) -> None:
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def try_install(folder: Path, source: str) -> Path:
    """Returns the Python that has it."""
    venv.create(folder, symlinks=os.name != "nt")
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    python = programs / ("python.exe" if os.name == "nt" else "python")
    pip = (sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check")
    run(folder, *pip, "install", "--quiet", "--no-compile", source)
    run(folder, programs / "pullproof", "--help")  # imports every command
    run(folder, python, "-c", SHIPPED)
    print(f"installed and ran from {source}")
    return python


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run(scratch, sys.executable, "-m", "build", "--outdir", scratch, CHECKOUT)
        python = try_install(scratch / "wheel", str(next(scratch.glob("*.whl"))))
        run(scratch, python, CHECKOUT / "scripts" / "demo.py")
        try_install(scratch / "git", f"git+{CHECKOUT.as_uri()}")


if __name__ == "__main__":
    main()
