"""A description's examples are run, in each language."""

import pytest

PROJECTS = {
    "python": ("maths/halves.py", "def Half(n):\n    return 10 // n * 0 + n // @\n", {}),
    "typescript": (
        "src/halves.ts",
        "export function Half(n: number): number {\n"
        "  if (!n) throw new RangeError('zero');\n  return Math.floor(n / @);\n}\n",
        {"package.json": '{"type": "module"}', ".gitignore": "node_modules\n"},
    ),
    "go": (
        "halves.go",
        "package maths\n\nfunc Half(n int) int { return 10/n*0 + n/@ }\n",
        {"go.mod": "module example.com/maths\n\ngo 1.21\n"},
    ),
    "rust": (
        "src/lib.rs",
        "pub fn Half(n: i32) -> i32 { 10 / n * 0 + n / @ }\n",
        {"Cargo.toml": '[package]\nname = "maths"\nversion = "0.1.0"\nedition = "2021"\n'},
    ),
}
BODY = """
    - `Half(12)` now returns `6` instead of `4`
    - `Half(9)` now returns `5`
    - `Half(0)` still throws
"""


def statuses(report):
    return [claim["status"] for claim in report["claims"]]


@pytest.mark.parametrize("language", PROJECTS)
def test_a_true_example_is_verified_and_a_false_one_blocks(prove, language):
    path, code, others = PROJECTS[language]
    old, new = code.replace("@", "3"), code.replace("@", "2")
    report = prove({**others, path: old}, {path: new}, BODY, "--run=true")
    assert statuses(report) == ["verified", "contradicted", "verified"]
    (finding,) = (each for each in report["findings"] if each["rule"] == "example-false")
    assert finding["message"] == "`Half(9)` gives `4`, and the description says `5`"
    assert finding["merge_class"] == "blocking"


def test_what_may_be_meant_otherwise_accuses_nobody(prove):
    path, code, _ = PROJECTS["python"]
    body = """
        - `Half(12)` returns `4`, which is wrong
        - With rounding on, `Half(9)` returns `5`
        - `Half(9, 1)` returns `5`
        - `math.Half(9)` returns `5`
        - `print("a")` returns `5`
        - `Half(int("9"))` returns `5`
    """
    report = prove(
        {path: code.replace("@", "3")}, {path: code.replace("@", "2")}, body, "--run=true"
    )
    assert statuses(report) == ["unverified"] * 6
    assert report["claims"][0]["evidence"][0]["note"] == "`Half(12)` gave `4` before the change"


def test_one_test_does_not_verify_a_fix_for_all_inputs(prove):
    test = "from signs import sign\n\ndef test_sign():\n    assert sign(-2) == -1\n"
    base = {"pyproject.toml": "", "signs.py": "def sign(n):\n    return 1\n"}
    head = {"signs.py": "def sign(n):\n    return -1 if n == -2 else 1\n", "test_signs.py": test}
    report = prove(base, head, "- Fix `sign` for -2\n- Fix `sign` for all negative numbers")
    assert statuses(report) == ["verified", "unverified"]
    assert report["claims"][1]["unchecked"] == "all negative numbers"
