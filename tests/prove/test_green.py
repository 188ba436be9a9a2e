"""Green needs evidence: what it takes to pass, to verify, and to block."""

import socketserver
import threading

import pytest
from support.proving import claim, found, gaps

from pullproof.model.evidence import RUNS_TO_BLOCK, RUNS_TO_VERIFY
from pullproof.prove.experiments.tests import hangs

pytestmark = pytest.mark.usefixtures("only_tests")

ALL_PASS = "Fees\n\nAll tests pass."
SHOP = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "shop.py": "def fee(days):\n    return days\n",
    "tests/test_one.py": "from shop import fee\ndef test_one():\n    assert fee(1) == 1\n",
    "tests/test_owed.py": "from shop import fee\ndef test_owed():\n    assert fee(-1) == -1\n",
}
SAME = {"shop.py": "def fee(days):\n    return days + 0\n"}
BROKEN = {"shop.py": "def fee(days):\n    return abs(days)\n"}


@pytest.mark.parametrize(
    ("options", "gap"),
    [
        ((), "no test runner was found"),
        (("--run", "pytest --junitxml={junit}"), "ran no test"),
        (("--run", "echo '<testsuite' > {junit}"), "cut short"),
        (("--run", "no-such-program"), "could not start"),
        (("--run", "false {junit}"), "on the base either"),
    ],
)
def test_tests_that_cannot_run_are_no_success(prove, options, gap):
    done = prove({"a.py": "A = 1\n"}, {"a.py": "A = 2\n"}, ALL_PASS, *options)
    assert (done.code, claim(done.json, "All tests")) == (2, "unverified")
    assert gap in gaps(done.json)


def test_nor_are_tests_that_all_fail_on_both_sides(prove):
    database = (
        "import pytest\n@pytest.fixture(autouse=True)\ndef db():\n    raise OSError('down')\n"
    )
    done = prove(SHOP | {"conftest.py": database}, SAME)
    assert (done.code, "cannot show a fault" in gaps(done.json)) == (2, True)


def test_nor_tests_that_do_not_load_the_changed_code(prove):
    done = prove(SHOP | {"other.py": "A = 1\n"}, {"other.py": "A = 2\n"})
    assert (done.code, gaps(done.json)) == (2, "no test loads `other.py`")


def test_nor_tests_that_load_another_copy_of_it(prove, tmp_path):
    (tmp_path / "installed").mkdir()
    (tmp_path / "installed/shop.py").write_text(SHOP["shop.py"])
    pinned = {
        "conftest.py": f"import sys\nsys.path.insert(0, {str(tmp_path / 'installed')!r})\nimport shop\n"
    }
    done = prove(SHOP | pinned, BROKEN, ALL_PASS, "--allow-read", tmp_path / "installed")
    assert (done.code, claim(done.json, "All tests")) == (2, "unverified")


@pytest.mark.parametrize(
    "head", [{"README.md": "Fees\n"}, {"shop.py": "# Fees\n" + SHOP["shop.py"]}]
)
def test_a_change_with_nothing_to_run_succeeds(prove, head):
    done = prove(SHOP, head)
    assert (done.code, done.json["verdict"]) == (0, "pass")


def test_a_failure_that_has_nothing_to_do_with_the_change_is_no_gap(prove, repo, cli):
    done = prove(SHOP | {"tests/test_other.py": "def test_other():\n    assert 0\n"}, SAME)
    assert (done.code, done.json["verdict"]) == (0, "pass")
    assert "passed: 2 passed, 1 failing already" in cli("check", cwd=repo.path).stdout


@pytest.mark.parametrize(
    ("head", "options"),
    [
        (BROKEN, ("--run", "pytest tests/test_one.py --junitxml={junit}")),
        (SAME, ("--run", "pytest -k 'one or owed' --junitxml={junit}")),
        (SAME, ("--env", "PYTEST_ADDOPTS")),
        (BROKEN | {"conftest.py": "collect_ignore = ['tests/test_owed.py']\n"}, ()),
        (BROKEN | {"pytest.ini": SHOP["pytest.ini"] + "addopts = -k 'not owed'\n"}, ()),
    ],
)
def test_all_tests_pass_needs_all_tests_also_later(
    prove, repo, cli, monkeypatch, few_runs, head, options
):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k test_o")
    assert claim(prove(SHOP, head, ALL_PASS, *options).json, "All tests") == "unverified"
    assert claim(cli("check", "--json", cwd=repo.path).json, "All tests") == "unverified"


@pytest.mark.parametrize(
    ("before", "expected"), [("", "unverified"), ("import gone\n", "verified")]
)
def test_only_a_new_skip_leaves_it_open(prove, before, expected):
    test = "import pytest\nextra = pytest.importorskip('extra', exc_type=ImportError)\n"
    base = SHOP | {
        "extra.py": before + "A = 1\n",
        "tests/test_extra.py": test + "def test_a(): ...\n",
    }
    report = prove(base, SAME | {"extra.py": "import gone\nA = 2\n"}, ALL_PASS).json
    assert claim(report, "All tests") == expected


def test_a_hang_that_the_base_lacks_blocks(prove, monkeypatch):
    monkeypatch.setattr(hangs, "_SUSPICIOUS_SILENCE", 1)
    monkeypatch.setattr(hangs, "_MARGIN_TO_BLOCK", 2)
    monkeypatch.setattr(hangs, "_MARGIN", 1)
    done = prove({"work.sh": "true\n"}, {"work.sh": "sleep 300\n"}, "Work", "--run", "sh work.sh")
    assert (done.code, "now hangs" in done.stdout) == (1, True)


def test_a_suite_that_is_slow_on_both_sides_is_a_gap(prove):
    sides = {"work.sh": "sleep 300\n"}, {"work.sh": "sleep 301\n"}
    done = prove(*sides, "Work", "--run", "sh work.sh", "--timeout=0.5")
    assert (done.code, "raise --timeout" in gaps(done.json)) == (2, True)


def test_a_hang_on_the_old_code_is_the_test_failing_without_the_fix(prove, monkeypatch):
    monkeypatch.setattr(hangs, "_MARGIN", 1)
    endless = "import time\ndef fee(days):\n    while days is None:\n        time.sleep(1)\n    return days\n"
    test = "from shop import fee\ndef test_none():\n    assert fee(None) is None\n"
    head = {"shop.py": SHOP["shop.py"], "tests/test_none.py": test}
    report = prove(SHOP | {"shop.py": endless}, head, "Fix the endless loop").json
    assert claim(report, "Fix the") == "verified"


def test_two_tests_of_one_name_are_two_tests(prove, few_runs):
    report = '<testsuite><testcase name="same"><failure/></testcase><testcase name="same">@</testcase></testsuite>'
    sides = ({"results.txt": report.replace("@", state)} for state in ("", "<failure/>"))
    assert (
        found(prove(*sides, "Fees", "--run", "cp results.txt {junit}").json)["test-fails"]
        == "error"
    )


@pytest.mark.parametrize("parameter", ["str(uuid.uuid4())", "__file__"])
def test_a_parameter_that_differs_on_each_run_is_not_flakiness(
    prove, few_runs, either_way, parameter
):
    test = f"import pytest, uuid\nfrom shop import fee\n@pytest.mark.parametrize('it', [{parameter}])\n"
    base = {"tests/test_owed.py": test + "def test_owed(it):\n    assert fee(-1) == -1\n"}
    done = prove(SHOP | base, BROKEN)
    assert "passed on the base, and now fails" in done.stdout
    assert "/tree/" not in done.stdout


def test_what_an_earlier_run_left_is_not_a_fix(prove, tmp_path, either_way):
    test = f"import os, shop\ndef test_once():\n    os.makedirs({str(tmp_path / 'ledger')!r})\n"
    report = prove(SHOP, SAME | {"tests/test_once.py": test}, "Fix the duplicate").json
    assert claim(report, "Fix the") == "unverified"


@pytest.fixture
def scripted():
    """`scripted("PF")` gives a command whose one test passes on the first run, and then fails."""
    results = []

    class Answer(socketserver.BaseRequestHandler):
        def handle(self):
            failure = "<failure/>" if results.pop(0) == "F" else ""
            test = f'<testcase name="test_it" file="test_it.py">{failure}</testcase>'
            self.request.sendall(f'<testsuite>{test}<testcase name="other"/></testsuite>'.encode())

    with socketserver.TCPServer(("127.0.0.1", 0), Answer) as server:

        def command(script):
            results.extend(script)
            return f"bash -c 'cat < /dev/tcp/127.0.0.1/{server.server_address[1]}' > {{junit}}"

        threading.Thread(target=server.serve_forever).start()
        yield command
        server.shutdown()


NEW_TEST = SAME | {"test_it.py": "import shop\ndef test_it():\n    assert shop.fee\n"}


@pytest.mark.parametrize(
    ("agreeing", "blocks"), [(RUNS_TO_BLOCK - 1, False), (RUNS_TO_BLOCK, True)]
)
def test_a_failure_blocks_only_if_enough_runs_agree(prove, scripted, agreeing, blocks):
    # The run after the first that passes is of the whole suite again.
    done = prove(SHOP, NEW_TEST, "Fees", "--run", scripted("F" * agreeing + "P" * 20))
    assert (found(done.json).get("test-fails") == "error") == blocks, done.stderr


@pytest.mark.parametrize(("last", "expected"), [("F", "unverified"), ("P", "verified")])
def test_a_fix_is_verified_only_if_enough_runs_agree(prove, scripted, last, expected):
    half = RUNS_TO_VERIFY // 2
    results = "P" + "F" * half + "P" * (half - 2) + last + "F" * 20
    done = prove(SHOP, NEW_TEST, "Fee\n\nAdds a regression test.", "--run", scripted(results))
    assert claim(done.json, "Adds a") == expected, done.stderr
