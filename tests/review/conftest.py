import pytest
from support.models import FakeModel

BASE = {
    "shop/money.py": "def cents(amount):\n    return int(amount * 100)\n",
    "shop/cart.py": "def mean(prices):\n    return 0\n",
    "shop/page.py": "from shop.cart import mean\n\n\ndef show(cart):\n    return mean(cart)\n",
}
HEAD = {
    "shop/cart.py": "from shop.money import cents\n\n\n"
    "def mean(prices):\n    return cents(sum(prices) / len(prices))\n"
}


@pytest.fixture
def model(monkeypatch, sign_in):
    fake = FakeModel()
    for name, value in fake.environment().items():
        monkeypatch.setenv(name, value)
    yield fake
    fake.server.close()


@pytest.fixture
def files():
    return BASE, HEAD


@pytest.fixture
def review(repo, cli, model):
    """Reviews a change that makes `mean` divide. `base` and `head` add files on the first call."""

    def run(*options, base=None, head=None, body="- Averages are right now", using="openai:m"):
        if not (repo.path / "shop").exists():
            repo.commit(BASE | (base or {}))
            repo.commit(HEAD | (head or {}))
        change = ("--root", repo.path, "--base", "HEAD~", "--head", "HEAD")
        described = ("--title", "Average the prices in `mean`", "--body", "-")
        chosen = ("--model", using) if using else ()
        return cli("review", *change, *described, *chosen, *options, stdin=body)

    return run
