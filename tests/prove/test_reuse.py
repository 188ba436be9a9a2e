"""A second `prove` runs only what may have changed."""

import pytest
from support.proving import found

pytestmark = pytest.mark.usefixtures("only_tests", "few_runs")
SIDES = {"try": "true\n", ".gitignore": "rates/\n"}, {"try": "grep -r 1 rates\n"}


def test_an_unchanged_tree_is_not_run_again_until_an_ignored_file_changes(prove, repo, cli):
    def again(*options):
        return cli("prove", "--json", "--run", "sh try", *options, cwd=repo.path)

    repo.write({"rates/day/a": "1"})
    first, second = prove(*SIDES, "Try", "--run", "sh try"), again()
    assert (second.json, "$ sh try" in second.stderr) == (first.json, False)
    assert "$ sh try" in again("--fresh").stderr
    repo.write({"rates/day/a": "22"})
    assert found(again().json) == {"test-fails": "error"}
    assert "$ sh try" in again().stderr  # a failure is always worth another run


def test_the_base_s_diagnostics_are_kept_while_the_change_is_edited(prove, repo, cli):
    base = {"pyproject.toml": "[tool.ruff.lint]\nselect = ['F401']\n", "a.py": "import os\n"}
    base["test_a.py"] = "import a\ndef test_it():\n    assert a\n"
    assert "as before" not in prove(base, {"a.py": "import os\nA = 1\n"}).stderr
    repo.write({"a.py": "import os\nimport re\n"})
    done = cli("prove", "--json", cwd=repo.path)
    assert (found(done.json), "old code: as before" in done.stderr) == (
        {"lint-error": "warning"},
        True,
    )
