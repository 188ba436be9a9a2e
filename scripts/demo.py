"""Checks a pull request with a false claim; proves a fix and a refactor; runs a probe."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

BEFORE = {
    "shop/__init__.py": "",
    "shop/shipping.py": "def shipping_cost(weight):\n    return 4 + weight * 2\n",
    "shop/checkout.py": (
        "from shop.shipping import shipping_cost\n\n\n"
        "def total(order):\n    return order.price + shipping_cost(order.weight)\n"
    ),
    "shop/quotes.py": (
        "from shop.shipping import shipping_cost\n\n\n"
        'def quote(parcel):\n    return f"Delivery: {shipping_cost(parcel.weight)}"\n'
    ),
    "docs/shipping.md": "# Shipping\n\nOne price, wherever the parcel goes.\n",
    "shop/post.py": (
        "def postage(cents):\n    return 495 if cents < 2000 else 295\n\n\n"
        "def average_weight(grams):\n    if not grams:\n        return 0\n"
        "    return sum(grams) / len(grams)\n"
    ),
    "tests/test_post.py": (
        "from shop.post import average_weight, postage\n\n\n"
        "def test_postage():\n    assert postage(1500) == 495\n\n\n"
        "def test_average_weight():\n    assert average_weight([100, 300]) == 200\n"
    ),
}
AFTER = {
    "shop/shipping.py": (
        "def shipping_cost(weight, country):\n"
        '    return (4 if country == "NL" else 9) + weight * 2\n'
    ),
    "shop/checkout.py": BEFORE["shop/checkout.py"].replace(".weight", ".weight, order.country"),
}
TITLE = "Charge shipping by country"
BODY = """\
## Summary

- Add a `country` parameter to `shipping_cost`
- Pass the order's country in `shop/checkout.py`
- Update `docs/shipping.md` with the new prices
"""
FIX_TITLE = "Fix the price of an empty parcel"
FIX_BODY = "Adds a regression test. All tests pass.\n"
FIX = {
    "shop/shipping.py": "def shipping_cost(weight):\n    return 4 + weight * 2 if weight else 0\n",
    "tests/test_shipping.py": (
        "from shop.shipping import shipping_cost\n\n\n"
        "def test_empty_parcel():\n    assert shipping_cost(0) < 5\n"
    ),
}
REFACTOR_TITLE = "Tidy the postage code"
REFACTOR_BODY = "Pure refactor. All tests pass.\n"
REFACTOR = {
    "shop/post.py": (
        "def postage(cents):\n    return 295 if cents > 2000 else 495\n\n\n"
        "def average_weight(grams):\n    return sum(grams) / len(grams)\n"
    ),
}
TIDY_TITLE = "Simplify the shipping cost"
TIDY_BODY = "No behaviour change.\n"
TIDY = {
    "shop/shipping.py": "def shipping_cost(weight):\n    return 2 * (2 + int(weight))\n",
    "tests/test_shipping.py": (
        "from shop.shipping import shipping_cost\n\n\n"
        "def test_parcel():\n    assert shipping_cost(3) == 10\n"
    ),
}
PROBE = """\
from shop.shipping import shipping_cost


def test_half_a_kilo():
    assert shipping_cost(0.5) == 5
"""


def git(folder: Path, *args: str) -> None:
    environ = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    author = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com")
    subprocess.run(["git", "-C", folder, *author, *args], env=environ, check=True)


def commit(folder: Path, files: dict[str, str], message: str) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content)
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", message)


def propose(folder: Path, files: dict[str, str], title: str, body: str, *command: str) -> int:
    git(folder, "checkout", "--quiet", "-B", "topic", "main")
    commit(folder, files, f"{title}\n\n{body}")
    shown = " ".join(word.replace(f"{folder.parent}{os.sep}", "") for word in command)
    print(f"# {title}\n\n{body}\n$ pullproof {shown}\n", flush=True)
    tools = (Path(sys.executable).parent, Path(__file__).resolve().parents[1] / ".venv" / "bin")
    environ = os.environ | {"PATH": os.pathsep.join((*map(str, tools), os.environ["PATH"]))}
    words = [sys.executable, "-m", "pullproof", *command, "--base=main"]
    done = subprocess.run(words, cwd=folder, env=environ)
    print(flush=True)
    return done.returncode


def main() -> int:
    """Succeeds when pullproof objects to each, as it should."""
    with tempfile.TemporaryDirectory() as name:
        folder, probe = Path(name, "shop"), Path(name, "half_a_kilo.py")
        folder.mkdir()
        probe.write_text(PROBE)
        git(folder, "init", "--quiet", "--initial-branch=main")
        commit(folder, BEFORE, "Open the shop")
        checked = propose(folder, AFTER, TITLE, BODY, "check")
        proved = propose(folder, FIX, FIX_TITLE, FIX_BODY, "prove", "--fail-on=needs_review")
        replayed = propose(
            folder, REFACTOR, REFACTOR_TITLE, REFACTOR_BODY, "prove", "--fail-on=needs_review"
        )
        probed = propose(folder, TIDY, TIDY_TITLE, TIDY_BODY, "prove", "--probe", str(probe))
        return int({checked, proved, replayed, probed} != {1})


if __name__ == "__main__":
    sys.exit(main())
