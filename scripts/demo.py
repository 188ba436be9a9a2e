"""Checks a small pull request that has one false claim and one forgotten caller."""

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


def main() -> int:
    """Succeeds when pullproof blocks the pull request, as it should."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        git(folder, "init", "--quiet", "--initial-branch=main")
        commit(folder, BEFORE, "Open the shop")
        git(folder, "checkout", "--quiet", "-b", "by-country")
        commit(folder, AFTER, TITLE)
        print(f"# {TITLE}\n\n{BODY}\n$ pullproof check --title ... --body -\n", flush=True)
        command = [sys.executable, "-m", "pullproof", "check", "--title", TITLE, "--body", "-"]
        return int(subprocess.run(command, input=BODY.encode(), cwd=folder).returncode != 1)


if __name__ == "__main__":
    sys.exit(main())
