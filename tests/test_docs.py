"""The manual says what the program does."""

import re
import runpy
import shlex

from support.proving import use_real_tools
from support.shop import CHECKOUT

README = (CHECKOUT / "README.md").read_text("utf-8")


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)).splitlines()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_references_match_the_code():
    for file, text in runpy.run_path(CHECKOUT / "scripts/write_references.py")["pages"]().items():
        assert file.read_text("utf-8") == text, "run `make docs`"


def test_the_readmes_commands_run_and_its_output_is_real(github, cli, tmp_path, monkeypatch):
    demo = runpy.run_path(CHECKOUT / "scripts/demo.py")
    github.commit("main", demo["BEFORE"])
    assert github.open_pull(demo["AFTER"], demo["TITLE"], demo["BODY"]) == 1
    checkout = github.clone(tmp_path / "shop")
    demo["git"](checkout, "switch", "--quiet", "--create", "topic")
    demo["commit"](checkout, demo["AFTER"], f"{demo['TITLE']}\n\n{demo['BODY']}")
    printed = cli("check", cwd=checkout).stdout.splitlines()
    demo["git"](checkout, "switch", "--quiet", "--create", "fix", "main")
    demo["commit"](checkout, demo["FIX"], f"{demo['FIX_TITLE']}\n\n{demo['FIX_BODY']}")
    use_real_tools(monkeypatch)
    printed += cli("prove", cwd=checkout).stdout.splitlines()
    demo["git"](checkout, "switch", "--quiet", "--create", "refactor", "main")
    message = f"{demo['REFACTOR_TITLE']}\n\n{demo['REFACTOR_BODY']}"
    demo["commit"](checkout, demo["REFACTOR"], message)
    printed += cli("prove", cwd=checkout).stdout.splitlines()
    demo["git"](checkout, "switch", "--quiet", "--create", "tidy", "main")
    demo["commit"](checkout, demo["TIDY"], f"{demo['TIDY_TITLE']}\n\n{demo['TIDY_BODY']}")
    (probe := tmp_path / "half_a_kilo.py").write_text(demo["PROBE"])
    printed += cli("prove", "--probe", probe, "--skip=behaviour", cwd=checkout).stdout.splitlines()
    demo["git"](checkout, "switch", "--quiet", "topic")
    shown = [line for line in blocks("console") if not line.startswith("$ ")]
    assert [line for line in shown if line not in ("...", *printed)] == []

    origin = "https://example.com/acme/pullproof@v1"
    monkeypatch.setattr("pullproof.integrations.setup.source._installed_from", lambda: origin)
    commands = [shlex.split(line, comments=True) for line in blocks("sh")]
    ours = [words[1:] for words in commands if words[0] == "pullproof"]
    assert len(ours) > 5
    for words in ours:
        outcome = cli(*words, cwd=checkout)
        assert outcome.code == (words[0] in ("check", "prove")), (words, outcome)


def test_every_link_leads_somewhere_and_every_page_is_listed():
    pages = list((CHECKOUT / "docs").rglob("*.md"))
    for page in (*pages, *CHECKOUT.glob("*.md")):
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
            file = page.parent / (target or page.name)
            assert file.exists(), (page.name, target)
            assert not anchor or anchor in anchors(file), (page.name, target, anchor)
    assert [page for page in pages if page.relative_to(CHECKOUT).as_posix() not in README] == []
