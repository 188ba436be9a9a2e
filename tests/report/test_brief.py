"""The brief says what the description leaves out, and nothing that is not so."""

import pytest

import pullproof
from pullproof.model.brief import plain_lines

FEE = "def fee(days, rate=2):\n    return days * rate\n"
RAISING = FEE.replace("    return", "    if days < 0:\n        raise ValueError(days)\n    return")
CAPPED = "def fee(days, rate=2, cap=9):\n    return min(days * rate, cap)\n"
TEST = "from fees import fee\n\n\ndef test_fee():\n    assert fee(1) == 2\n"
JOB = "on: push\njobs:\n  a:\n    permissions:\n      contents: %s\n"
OTHER_TEST = {"tests/test_other.py": "def test_other():\n    assert int('1') == 1\n"}


@pytest.fixture
def brief(repo):
    def lines(base, head, body="Tidy up.", topic=None):
        commits = {"base": repo.commit(base), "head": repo.commit(head)}
        report = pullproof.check(repo.path, title="Tidy", body=body, **commits)
        return plain_lines(item for item in report.brief if topic in (None, item.topic))

    return lines


FACTS = [
    (
        "fees.py",
        FEE,
        RAISING,
        "Behaviour: `fee` has a new `raise ValueError` (fees.py:3)",
        "`fee` raises ValueError.",
    ),
    (
        "fees.py",
        RAISING,
        FEE,
        "Behaviour: `fee` no longer has `raise ValueError` (fees.py:3, before the change)",
        "No ValueError from `fee`.",
    ),
    (
        "fees.py",
        FEE,
        FEE.replace("=2", "=3"),
        "Behaviour: `rate` of `fee` now defaults to `3`, not `2` (fees.py:1)",
        "The rate is 3.",
    ),
    (
        "fees.py",
        "LIMIT = 10\n",
        "LIMIT = 25\n",
        "Behaviour: `LIMIT` is now `25`, not `10` (fees.py:1)",
        "Allow 25.",
    ),
    (
        "fees.py",
        FEE,
        CAPPED,
        "API: `fee` now takes the optional `cap` (fees.py:1)",
        "Add a cap.",
    ),
    (
        "fees.py",
        FEE + "def tax(): ...\n",
        FEE,
        "API: `tax` is removed (fees.py:3, before the change)",
        "Drop `tax`.",
    ),
    (
        "Fees.java",
        "class Fees {\n  int fee(int d) {\n    return d;\n  }\n}\n",
        "class Fees {\n  int fee(int d) {\n"
        "    if (d < 0) throw new Error();\n    return d;\n  }\n}\n",
        "Behaviour: `Fees.fee` has a new `throw new Error` (Fees.java:3)",
        "fee throws Error.",
    ),
    (
        "Cargo.toml",
        "[dependencies]\n",
        '[dependencies]\nzap = "1"\n',
        "Dependency: adds `zap` (Cargo.toml:2)",
        "Use zap.",
    ),
    (
        ".github/workflows/a.yml",
        JOB % "read",
        JOB % "write",
        "Permission: CI gains `contents: write` (.github/workflows/a.yml:5)",
        "CI may write contents.",
    ),
]


@pytest.mark.parametrize(("path", "base", "head", "line", "telling"), FACTS)
def test_a_fact_is_given_unless_it_is_told(brief, path, base, head, line, telling):
    assert brief({path: base}, {path: head}, "Tidy up the token.") == [line]
    assert brief({path: base}, {path: head}, telling) == []


@pytest.mark.parametrize(
    "head",
    [
        FEE.replace("    return", '    """\n    raise ValueError(days)\n    """\n    return'),
        FEE.replace("    return", "    # raise ValueError(days)\n    return"),
        FEE.replace("    return", "    print('we raise ValueError')\n    return"),
    ],
)
def test_a_raise_that_is_not_code_is_no_fact(brief, head):
    assert brief({"fees.py": FEE}, {"fees.py": head}) == []


def test_a_raise_that_moves_to_a_helper_is_not_lost(brief):
    head = FEE.replace("    return", "    _check(days)\n    return")
    head += "def _check(days):\n    if days < 0:\n        raise ValueError(days)\n"
    assert brief({"fees.py": RAISING}, {"fees.py": head}) == []


@pytest.mark.parametrize(("offer", "lines"), [("", 0), ("from ._fees import fee\n", 1)])
def test_a_private_module_is_api_only_where_its_package_offers_it(brief, offer, lines):
    base = {"shop/__init__.py": offer, "shop/_fees.py": FEE}
    assert len(brief(base, {"shop/_fees.py": CAPPED})) == lines


def test_a_rewritten_expectation(brief):
    base = {"fees.py": FEE, "test_fees.py": TEST}
    assert brief(base, {"test_fees.py": TEST.replace("== 2", "== 7")}) == [
        "Expectation: `test_fee` now expects `7`, not `2` (test_fees.py:5)"
    ]


@pytest.mark.parametrize(
    ("others", "said"),
    [
        (OTHER_TEST, "no test was found that calls `fee`"),
        ({"tests/test_fees.py": TEST}, None),
        ({"tests/test_fees.py": TEST.replace("fee(1)", "eval('fee')(1)")}, "no test is added"),
        ({**OTHER_TEST, "cli.py": "from fees import fee\n\nfee(1)\n"}, "no test is added"),
        ({}, None),
    ],
)
def test_code_that_no_test_reaches(brief, others, said):
    head = {"fees.py": FEE.replace("days * rate", "abs(days * rate)")}
    lines = brief({"fees.py": FEE, **others}, head)
    assert [line.startswith(f"Tests: {said}") for line in lines] == [True] * bool(said)


def test_a_large_change_gets_a_reading_order(brief):
    base = {f"use{n}.py": "print(old)\n" for n in range(4)} | {"core.py": "", "uv.lock": "a = 1\n"}
    head = {f"use{n}.py": "print(new)\n" for n in range(4)} | {"uv.lock": "a = 2\nb = 3\n"}
    head |= {"core.py": "print(1)\n" * 20, "use3.py": "print(new, 1)\n"}
    assert brief(base, head) == [
        "Read first: `core.py` (+20 -0)",
        "Mechanical: only `old` to `new`: `use0.py` and 2 others; locked versions: `uv.lock`",
    ]


def test_no_topic_crowds_out_another(brief):
    def files(value, more):
        return {"a.py": "".join(f"N{n} = {value}\n" for n in range(30)), "requirements.txt": more}

    *constants, dependency = brief(files(1, ""), files(2, "zap\n"))
    assert len(constants) == 4 and constants[-1].endswith("and 26 more")
    assert dependency.startswith("Dependency: adds `zap`")


@pytest.mark.parametrize("name", ["text", "markdown", "html", "json"])
def test_every_format_for_people_holds_it_as_text(repo, cli, name):
    repo.commit({"a.py": "NAME = 'a'\n"})
    repo.write({"a.py": "NAME = '<b>\x1b[2J'\n"})
    printed = cli("check", "--git", "--format", name, cwd=repo.path).stdout
    assert " is now " in printed and "\x1b" not in printed
    assert name != "html" or "'<b>" not in printed.replace("&#x27;", "'")
