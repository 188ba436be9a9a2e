"""Old against new, on real projects with real runners."""

import subprocess
import sys

import pytest

RULES = ("behaviour-differs", "call-now-crashes", "unmentioned-difference")
PROJECT = {"pyproject.toml": "[project]\nname = 'library'\n", "src/library/__init__.py": ""}


def warnings(report):
    return {(f["rule"], f["subject"]) for f in report["findings"] if f["rule"] in RULES}


def outcomes(report):
    return {(each["call"], each["before"], each["after"]) for each in report["differences"]}


def printed_on_both_sides(repo, *command):
    printed = []
    for branch in ("main", "work"):
        repo.git("checkout", "--quiet", branch)
        done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True, check=True)
        printed.append(done.stdout.strip())
    return printed


LOANS = """
    class Account:
        def __init__(self, name):
            self.name, self.days = name, []

        def borrow(self, days):
            self.days.append(days)

        def fine(self):
            return sum(5 for days in self.days if days > 14)

    def newest(years):
        return sorted(years)[-1]
"""
LOAN_TESTS = """
    import unittest
    import pytest
    from library.loans import Account, newest

    @pytest.fixture
    def account():
        return Account("Ada")

    @pytest.mark.parametrize("days, fine", [(3, 0), (30, 5)])
    def test_fine(account, days, fine):
        account.borrow(days)
        assert account.fine() == fine

    class Years(unittest.TestCase):
        def setUp(self):
            self.years = [1999, 1984]

        def test_newest(self):
            self.assertEqual(newest(self.years), 1999)
"""


def test_a_refactor_moves_a_boundary_and_changes_its_argument(prove, repo):
    new = LOANS.replace("> 14", ">= 14").replace(
        "return sorted(years)[-1]", "years.sort()\n        return years[-1]"
    )
    base = {**PROJECT, "src/library/loans.py": LOANS, "tests/test_loans.py": LOAN_TESTS}
    report = prove(base, {"src/library/loans.py": new}, "No change in behaviour.")
    assert outcomes(report) >= {
        ("account = Account('Ada'); account.borrow(14); account.fine()", "0", "5"),
        ("given = [1999, 1984]; newest(given); given", "[1999, 1984]", "[1984, 1999]"),
    }
    assert warnings(report) == {(RULES[0], "Account.fine"), (RULES[0], "newest")}
    assert [claim["status"] for claim in report["claims"]] == ["contradicted"]
    for each in report["differences"][:2]:
        printed = printed_on_both_sides(repo, sys.executable, "-Bc", each["program"])
        assert printed == [each["before"], each["after"]]


NOISY = """
    import random, secrets, time

    def ticket(kind):
        return kind + str(random.randrange(100)) + str(time.time_ns())

    def coin(sides):
        return secrets.choice(sides)

    def shelves(names):
        return list(set(names)), object()
"""
NOISY_TESTS = """
    from library.noisy import coin, shelves, ticket

    def test_all():
        assert ticket("a").startswith("a")
        assert coin("ht") in "ht"
        assert len(shelves(["a", "b", "c", "d"])[0]) == 4
"""


def test_chance_time_and_addresses_make_no_difference(prove):
    new = NOISY.replace("random.randrange(100)", "int(random.random() * 100)")
    new = new.replace("choice(sides)", "choice(sides[::-1])").replace("set(names)", "{*names}")
    base = {**PROJECT, "src/library/noisy.py": NOISY, "tests/test_noisy.py": NOISY_TESTS}
    report = prove(base, {"src/library/noisy.py": new}, "No change in behaviour.")
    assert warnings(report) == set()
    assert [each for each in report["differences"] if each["is_plausible"]] == []
    (claim,) = report["claims"]
    assert claim["status"] == "unverified"
    assert "calls agreed" in claim["evidence"][-1]["note"]


SHELF = """
    def label(title):
        return title[:1].upper()

    def copies(count):
        return max(count, 0)

    def deposit(price):
        return 10 if price > 50 else 0

    def digits(number):
        return len(str(abs(number)))
"""
SHELF_TESTS = """
    from library.shelf import copies, deposit, digits, label

    def test_label():
        assert label("dune") == "D"

    def test_copies():
        assert copies(2) == 2

    def test_deposit():
        assert deposit(500) == 10

    def test_digits():
        assert digits(120) == 3
"""


def test_only_a_crash_a_hang_or_an_unmentioned_function_warns(prove):
    refusing = "if count < 0:\n            raise ValueError('too few')\n        return count"
    looping = (
        "n = 1\n        while number // 10:\n"
        "            number, n = number // 10, n + 1\n        return n"
    )
    new = SHELF.replace("[:1]", "[0]").replace("> 50", "> 80")
    new = new.replace("return max(count, 0)", refusing)
    new = new.replace("return len(str(abs(number)))", looping)
    base = {**PROJECT, "src/library/shelf.py": SHELF, "tests/test_shelf.py": SHELF_TESTS}
    body = "Make `copies` refuse what is negative, and speed up `label` and `digits`."
    report = prove(base, {"src/library/shelf.py": new}, body)
    assert warnings(report) == {(RULES[1], "label"), (RULES[1], "digits"), (RULES[2], "deposit")}
    assert outcomes(report) >= {
        ("copies(-1)", "0", "ValueError: too few"),
        ("digits(-1)", "1", "does not finish"),
    }


def test_an_intended_difference_is_a_fact_for_the_reviewer(prove, repo, cli):
    base = {**PROJECT, "src/library/shelf.py": SHELF, "tests/test_shelf.py": SHELF_TESTS}
    report = prove(base, {"src/library/shelf.py": SHELF.replace("> 50", "> 80")}, "Ease `deposit`.")
    assert warnings(report) == set()
    assert report["brief"][0]["text"] == "`deposit(51)` gave `10`, and now gives `0`"
    assert "replaying" not in cli("prove", "--base=main", "--skip=behaviour", cwd=repo.path).stderr


WRAP = "(text@S, width@N) { return text.length > width ? text.slice(0, width) + '~' : text; }"
NODE_PROJECTS = {
    "node:test": (
        '{"type": "module", "scripts": {"test": "node --test"}}',
        ("lib/clip.js", f"export function clip{WRAP}"),
        "test/clip.test.js",
        'import test from "node:test"; import assert from "node:assert";\n'
        'import { clip } from "../lib/clip.js";\n'
        'for (const [text, clipped] of [["abcd", "abc~"]])\n'
        "  test(text, () => assert.equal(clip(text, 3), clipped));",
    ),
    "jest": (
        '{"devDependencies": {"jest": "*"}}',
        ("lib/clip.js", f"'use strict';\nfunction clip{WRAP}\nmodule.exports = {{ clip }};"),
        "lib/clip.test.js",
        'const { clip } = require("./clip");\nlet width;\nbeforeEach(() => { width = 3; });\n'
        'test("clips", () => { const out = clip("abcd", width); expect(out).toBe("abc~"); });',
    ),
    "vitest": (
        '{"type": "module", "devDependencies": {"vitest": "*"}}',
        ("lib/clip.ts", f"export function clip(text@S, width@N)@S;\nexport function clip{WRAP}"),
        "lib/clip.test.ts",
        'import { expect, it } from "vitest"; import { clip } from "./clip.js";\n'
        'it.each([3])("clips", (width: number) => {\n'
        '  expect(clip("abcd" as string, width)).toBe("abc~");\n});',
    ),
}


@pytest.mark.parametrize("runner", NODE_PROJECTS)
def test_javascript_and_typescript(prove, repo, runner):
    manifest, (path, code), test_path, test = NODE_PROJECTS[runner]
    types = (": string", ": number") if path.endswith(".ts") else ("", "")
    code = code.replace("@S", types[0]).replace("@N", types[1])
    base = {"package.json": manifest, ".gitignore": "node_modules\n", path: code, test_path: test}
    head = {path: code.replace(" > ", " >= "), test_path: f"{test}\n// edited\n"}
    report = prove(base, head, "This is a pure refactor.")
    assert warnings(report) == {(RULES[0], "clip")}
    first = report["differences"][0]
    assert (first["call"], first["before"], first["after"]) == (
        'clip("abcd", 4)',
        '"abcd"',
        '"abcd~"',
    )
    assert printed_on_both_sides(repo, "node", "-e", first["program"]) == ['"abcd"', '"abcd~"']
