"""One small change to a shop, against which any description can be checked."""

import pytest
from msgspec.structs import replace
from support.repo import Repo

from pullproof.model.subject import Description
from pullproof.pipeline import Request, Settings, gather, run

BASE = {
    "README.md": "# Shop\n",
    ".gitignore": "*.pyc\n",
    "docs/pricing.md": "Prices are in cents.\n",
    "docs/refunds.md": "Refunds take a week.\n",
    "app/cache.py": "TTL_SECONDS = 30\n\n\ndef lookup(key):\n"
    "    found = STORE.get(key)\n    return found\n",
    "app/pool.py": "POOL_SIZE = 4\n\n\ndef borrow_slot():\n    return 1\n",
    "app/queue.py": "def enqueue(job):\n    return job\n",
    "app/legacy.py": "def _old_lookup(key):\n    return key\n",
    "app/jobs/nightly.py": "print('night')\n",
    "app/cli.py": "FLAGS = ['--quiet', '--colour']\n",
    "tests/test_pool.py": "def test_borrow():\n    assert True\n",
}
HEAD = {
    ".gitignore": "*.pyc\ncache-state.json\n",
    "docs/pricing.md": "Prices are in cents, and are cached. See docs/refunds.md.\n",
    "app/cache.py": "TTL_SECONDS = 60\n\n\ndef lookup(key):\n    found = STORE.get(key.lower())\n"
    "    return found\n\n\ndef evict_expired():\n    dry_run = False\n",
    "app/legacy.py": None,
    "app/expiry.py": "class ExpiryClock:\n    pass\n",
    "app/cli.py": "FLAGS = ['--quiet', '--no-cache']\n",
}


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("shop"))
    base, head = repo.commit(BASE), repo.commit(HEAD)
    return gather(Request(root=repo.path, base=base, head=head))


@pytest.fixture
def audit(shop):
    """`audit(body, title=...)` is the report of the claims check on the shop's change."""

    def check(body, title="Expire cache entries", origin="given"):
        described = replace(shop, description=Description(title, body, origin))
        return run(described, Settings(only=("claims",)))

    return check
