"""The change for which the files in `tests/release` were written."""

BASE = {
    "fees.py": "def fee(days):\n    return days\n\n\ndef rebate():\n    return 1\n",
    "bill.py": "from fees import fee, rebate\n\n\ndef bill():\n    return fee(3) - rebate()\n",
    "notes.md": "Fees are daily.\n",
}
HEAD = {"fees.py": "def fee(days, rate):\n    return days * rate\n\n\ndef spare():\n    pass\n"}
TITLE = "Give `fee` a rate"
BODY = "## Key Changes\n\n- Update `fees.py`\n- Update `notes.md`\n"


def commit_change(repo, files=None):
    repo.commit(BASE)
    repo.commit({"notes.md": "Fees are due daily.\n"} | (files or {}), "Reword the notes (#1)")
    repo.git("switch", "--quiet", "--create", "topic")
    repo.commit(HEAD, TITLE)


def open_pull(host):
    host.commit("main", BASE)
    return host.open_pull(HEAD, TITLE, BODY)
