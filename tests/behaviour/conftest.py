import shutil
import textwrap

import pytest
from support.proving import TOOLS, propose, use_real_tools


@pytest.fixture
def prove(repo, cli, monkeypatch):
    """Commits two versions of some files, and gives the report on the second."""
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is missing")
    use_real_tools(monkeypatch)

    def run(base, head, body, *options):
        if "node_modules" in base.get(".gitignore", ""):
            (repo.path / "node_modules").symlink_to(TOOLS / "runners" / "node_modules")
        base, head = ({k: textwrap.dedent(v) for k, v in each.items()} for each in (base, head))
        propose(repo, base, head, f"Work on the library\n\n{textwrap.dedent(body)}")
        return cli("prove", "--base=main", "--json", *options, cwd=repo.path).json

    return run
