"""What `scripts/fetch_test_tools.py` puts in `.tools`."""

import shutil
from pathlib import Path

TOOLS = Path(__file__).parents[3] / ".tools"
REST_SCHEMA = TOOLS / "github-schemas" / "rest.json"
GRAPHQL_SCHEMA = TOOLS / "github-schemas" / "graphql.json"


def gitea_program():
    return shutil.which("gitea", path=TOOLS / "gitea" / "bin") or shutil.which("gitea")
