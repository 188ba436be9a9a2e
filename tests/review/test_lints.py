"""The scans that need no model. Each line that must be reported ends in `<-`."""

import pytest

SAMPLES = {
    "app/sync.py": """
        retry()  # fixes SEC-014 <-
        # see (PY-001) <-
        # review finding CODE-104 <-
        # SEC-14, SEC-0140, XSEC-014, sec-014, CWE-079, ADR-001, GO-001-b
        # tracked as PROJ-482, see https://tracker.test/QA-007
        # required by DOC-009, which the base knows, and by DEP-002, which the change defines
        name = "CALL-003"
        # ids such as FE-001
        try:
            sync()
        except Exception as problem:
            log.error(traceback.format_exc())
            flash(f"Failed: {problem}") <-
            flash(explain(problem))
            flash("A problem came up")
            return jsonify(trace=traceback.format_exc()) <-
        except QuotaError as problem:
            flash(str(problem))
        # flash(traceback.format_exc())
        """,
    "docs/needs.md": """
        - **DEP-002**: pin every package
        Write `QA-001` like this:
        ```
        see QA-002
        ```
        The timeout answers QA-003. <-
        """,
    "web/save.ts": """
        try { save() } catch (err) {
          console.error(err.stack);
          toast.error( <-
            err.message);
          alert("Could not save: " + err); <-
          toast.error(t("save.failed", { count, err: 1 }));
          monitor.alert(err.stack);
          if (err instanceof SaveError) {
            toast.error(err.message);
          }
        }
        if (isDev) alert(error.stack);
        """,
    "tests/test_sync.py": "alert(error.stack)  # SEC-001",
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_lints_report_these_lines_and_no_others(repo, cli, line_end):
    repo.commit({"docs/old.md": "DOC-009 says so\n", "old.py": "# SEC-002\n"})
    texts = {
        path: text.replace(" <-", "").replace("\n", line_end) for path, text in SAMPLES.items()
    }
    repo.commit(texts | {"old.py": None})
    outcome = cli("check", "--root", repo.path, "--base", "HEAD~", "--only", "lints", "--json")
    assert sorted((f["path"], f["line"]) for f in outcome.json["findings"]) == [
        (path, number)
        for path, text in SAMPLES.items()
        for number, line in enumerate(text.split("\n"), 1)
        if line.endswith("<-")
    ]
    assert (outcome.code, outcome.json["verdict"]) == (0, "needs_review")


def test_the_walk_says_what_it_deferred_and_where_it_stopped(repo, cli):
    chain = "".join(f"def step{n}():\n    return step{n - 1}()\n" for n in range(1, 8))
    edited = "".join(f"def work{n}():\n    return 1\n" for n in range(11))
    repo.commit({"a.py": f"def step0():\n    return 1\n{chain}{edited}"})
    repo.commit({"a.py": f"def step0():\n    return 1\n{chain}{edited}".replace(" 1\n", " 2\n")})
    report = cli("check", "--root", repo.path, "--base", "HEAD~", "--only", "impact", "--json").json
    tree = report["impact"]["call_tree"]
    assert (len(tree["walked"]), len(tree["deferred"]), tree["caps"]) == (10, 2, ["depth 5"])
    assert [caller["name"] for caller in tree["callers"]] == [f"step{n}" for n in range(1, 6)]
    [note] = report["findings"]
    assert "10 of 12" in note["message"] and report["verdict"] == "pass"
