"""A small change with one forgotten caller and one false claim, and the outside programs."""

import shutil
import sys
from pathlib import Path

import pytest

from support.forges.tools import TOOLS

CHECKOUT = TOOLS.parent
BEFORE = {
    "fees.py": "def fee(days):\n    return days\n",
    "bill.py": "from fees import fee\n\n\ndef bill():\n    return fee(3)\n",
    "notes.md": "Fees are daily.\n",
}
BREAKING = {"fees.py": "def fee(days, rate):\n    return days * rate\n"}
HARMLESS = {"fees.py": "def fee(days):\n    return days * 2\n"}
TRUE = "## Summary\n\n- Update `fees.py`\n"
FALSE = TRUE + "- Update `notes.md`\n"


def branch(repo, files, message="Raise the fee"):
    repo.commit(BEFORE)
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit(files, message)
    return repo


def program(*names):
    """The first of `names` that is installed, or a skip."""
    for name in names:
        for path in (TOOLS / name / "bin", Path(sys.executable).parent, None):
            if found := shutil.which(name, path=path):
                return found
    return pytest.skip(f"{names[0]} is missing: see CONTRIBUTING.md")


def fetched(name):
    if not (TOOLS / name).exists():
        pytest.skip(f"{name} is missing: `make test` gets it with npm")
    return TOOLS / name
