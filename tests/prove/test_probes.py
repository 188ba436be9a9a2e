"""`prove --probe`: a test or a program, run on the old and the new code."""

import pytest
from support.proving import PROJECTS, install, only_probes, propose

from pullproof.render import FORMATS

shop = PROJECTS["pytest"].files
BASE, HEAD = {"fee": 1, "tax": 1}, {"fee": 2, "tax": 1}
GO = """package shop
import "testing"
func TestIt(t *testing.T) { if NAME() != 1 { t.Fatal() } }
"""
NODE = 'import { NAME } from "./src/shop.js";\nif (NAME() !== 1) throw new Error("no");\n'


@pytest.fixture
def probe(repo, cli, tmp_path_factory, monkeypatch):
    def run(code, *options, name="repro.py", repeats=False):
        only_probes(monkeypatch, repeats)
        file = tmp_path_factory.mktemp("probe") / name
        file.write_text(code)
        return cli("prove", "--probe", str(file), *(options or ["--json"]), cwd=repo.path)

    return run


def levels(done):
    return {f["rule"]: f["merge_class"] for f in done.json["findings"] if f["probe"]}


def gaps(done):
    listed = done.json["truncations"]
    return " ".join(gap["message"] for gap in listed if gap["reason"] == "probe_shows_nothing")


def test_a_regression_blocks_and_every_format_carries_the_probe(repo, probe, cli):
    propose(repo, shop(BASE, {"tax": 1}), shop(HEAD, {"tax": 1}), "Tidy\n\nNo behaviour change.")
    code = "import shop\n\ndef test_the_old_fee():\n    assert shop.fee() == 1\n"
    done = probe(code)
    assert (done.code, levels(done)) == (1, {"regression-reproduced": "blocking"})
    (finding,) = (each for each in done.json["findings"] if each["probe"])
    assert (finding["path"], finding["line"]) == ("src/shop/__init__.py", 2)
    assert finding["probe"] == {
        "path": "tests/test_repro.py",
        "code": code,
        "command": "pytest tests/test_repro.py",
    }
    assert done.json["claims"][-1]["status"] == "contradicted"
    assert not repo.git("status", "--porcelain", "--ignored")
    for name in FORMATS:
        assert "def test_the_old_fee():" in cli("check", "--format", name, cwd=repo.path).stdout


@pytest.mark.parametrize(
    ("code", "said", "expected"),
    [
        ("fee() == 1", "`fee` now returns 2.", {"regression-reproduced": None}),
        ("fee() == 1", "`fee` no longer crashes.", {"regression-reproduced": "blocking"}),
        ("fee() == 2", "Fix the fee.", {"probe-passes": None}),
        ("fee() == 3", "Fix the fee.", {"fault-reproduced": "non_blocking"}),
        ("fee() > 0", "Fix the fee.", {}),
    ],
)
def test_what_a_program_shows(repo, probe, code, said, expected):
    propose(repo, shop(BASE, {"tax": 1}), shop(HEAD, {"tax": 1}), f"Change\n\n{said}")
    done = probe(f"import shop\nassert shop.{code}\n")
    assert (levels(done), gaps(done)) == (expected, "")


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("import shops\n", "does not load: ModuleNotFoundError"),
        ("def test_it():\n    assert fee() == 1\n", "does not load: NameError"),
        ("import shop\nassert shop.tax() == 5\n", "never reaches the changed code"),
    ],
)
def test_probes_that_show_nothing(repo, probe, code, why):
    propose(repo, shop(BASE, {"tax": 1}), shop(HEAD, {"tax": 1}))
    done = probe(code)
    assert levels(done) == {}
    assert why in gaps(done)


def test_a_flaky_probe_shows_nothing(repo, probe):
    propose(repo, shop(BASE, {"tax": 1}), shop(HEAD, {"tax": 1}))
    # Each run has a folder with the next number, in which the runner is told to report.
    code = "import re, shop\n"
    code += "def test_it(request):\n"
    code += "    number = int(re.search(r'run-(\\d+)', request.config.option.xmlpath)[1])\n"
    code += "    assert shop.fee() == 1 or number % 5 == 0\n"
    done = probe(code, repeats=True)
    assert levels(done) == {}
    assert "flaky" in gaps(done)


@pytest.mark.parametrize(
    ("kind", "name", "code"),
    [
        ("go", "repro.go", GO),
        ("cargo", "repro.rs", "#[test]\nfn it() { assert_eq!(shop::NAME(), 1); }\n"),
        ("vitest", "repro.js", NODE),
    ],
    ids=["go", "rust", "node"],
)
def test_other_languages(repo, probe, kind, name, code):
    project = PROJECTS[kind]
    install(project, repo)
    propose(repo, project.files(BASE, {"tax": 1}), project.files(HEAD, {"tax": 1}))
    done = probe(code.replace("NAME", "fee"), name=name)
    assert (levels(done), gaps(done)) == ({"regression-reproduced": "blocking"}, "")


def test_an_empty_probe_is_refused(repo, probe):
    propose(repo, shop(BASE, {}), shop(HEAD, {}))
    done = probe("\n", "--format", "text")
    assert (done.code, "is empty" in done.stderr) == (2, True)
