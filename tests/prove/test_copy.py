"""The copy behaves as the checkout does, in the sandbox and without it."""

import hashlib
import os
import subprocess
import sys

import pytest
from support.proving import claim, found, gaps, make_environment, need, propose
from support.repo import Repo

pytestmark = pytest.mark.usefixtures("only_tests", "either_way")


def statuses(repo, cli, command):
    """The command's exit status on the new code and on the old."""
    said = cli("prove", "--run", command, cwd=repo.path).stderr
    lines = [line for line in said.splitlines() if "tests, " in line and "exit status" in line]
    return [int(line.split("exit status ")[1].split()[0]) for line in lines[:2]]


def test_it_has_uncommitted_work_modes_links_and_ignored_files(repo, cli):
    repo.commit({"data.txt": "old\n", ".gitignore": ".env\nsamples/\n"})
    repo.git("tag", "v1")
    checks = "grep new link && grep 3 .env samples/a && git describe --tags && wc -l long.log"
    repo.write({"data.txt": "new\n", "run": f"#!/bin/sh\n{checks} && rm -r data.txt samples/a\n"})
    repo.write({".env": "RATE=3\n", "samples/a": "3\n", "long.log": "line\n" * 6000})
    (repo.path / "run").chmod(0o755)
    (repo.path / "link").symlink_to("data.txt")
    assert statuses(repo, cli, "./run")[0] == 0
    assert (repo.path / "data.txt").exists() and (repo.path / "samples/a").exists()


def test_both_sides_have_their_line_ends_and_large_files(repo, cli):
    def pointer(content):
        name = hashlib.sha256(content).hexdigest()
        repo.write({f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}": content})
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize 4\n"

    base = {".gitattributes": "*.csv text eol=crlf\n", "a.csv": "1\n", "a.bin": pointer(b"old\n")}
    propose(repo, base, {"a.csv": "2\n", "a.bin": pointer(b"new\n")})
    repo.git("checkout", "--quiet", "main")
    command = "grep -q $(printf '\\r') a.csv && grep new a.bin"
    assert (
        "new code: exit status 0"
        in cli("prove", "--head=work", "--run", command, cwd=repo.path).stderr
    )


def test_a_submodule_is_at_each_side_s_commit(repo, cli, tmp_path):
    module = Repo(tmp_path / "module")
    module.commit({"status": "exit 0\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", module.path, "lib")
    repo.commit()
    repo.git("checkout", "--quiet", "-b", "work")
    Repo(repo.path / "lib", init=False).commit({"status": "exit 3\n"})
    repo.commit()
    done = cli("prove", "--json", "--run", "sh lib/status", cwd=repo.path)
    assert (found(done.json), gaps(done.json)) == ({"test-fails": "error"}, "")


def test_a_link_to_a_folder_beside_the_checkout_leads_there(repo, cli, tmp_path):
    (tmp_path / "samples").mkdir()
    (tmp_path / "samples/a").write_text("3")
    (repo.path / "samples").symlink_to("../samples")
    propose(repo, {"a.txt": "1"}, {"a.txt": "2"})
    assert statuses(repo, cli, "grep 3 samples/a") == [0, 0]


def test_an_editable_install_leads_to_the_copy_in_a_subprocess_too(repo, cli):
    base = {"lib/shop.py": "FEE = 0\n", ".gitignore": ".venv\n"}
    propose(repo, base, {"lib/shop.py": "FEE = 3\n"})
    (make_environment(repo.path / ".venv") / "shop.pth").write_text(f"{repo.path}/lib\n")
    command = "env -i .venv/bin/python -c 'import shop; exit(shop.FEE)'"
    said = cli("prove", "--run", command, cwd=repo.path).stderr
    assert "new code: exit status 3" in said and "old code: exit status 0" in said
    assert not list((repo.path / "lib").glob("__pycache__"))


def test_so_does_one_in_an_environment_elsewhere(repo, cli, tmp_path):
    propose(repo, {"lib/shop.py": "FEE = 0\n"}, {"lib/shop.py": "FEE = 3\n"})
    (make_environment(tmp_path / "env") / "shop.pth").write_text(f"{repo.path}/lib\n")
    command = f"{tmp_path}/env/bin/python -c 'import shop; exit(shop.FEE)'"
    assert found(cli("prove", "--json", "--run", command, cwd=repo.path).json) == {
        "test-fails": "error"
    }


def test_a_workspace_link_leads_into_the_copy(repo, cli):
    test = 'require("assert").equal(require("@shop/fees"), 1);\n'
    base = {"fees/index.js": "module.exports = 1;\n", "test.js": test, ".gitignore": "node_modules"}
    propose(repo, base, {"fees/index.js": "module.exports = 2;\n"})
    need("node")
    (repo.path / "node_modules/@shop").mkdir(parents=True)
    (repo.path / "node_modules/@shop/fees").symlink_to(repo.path / "fees")
    done = cli("prove", "--json", "--run", "node test.js", cwd=repo.path)
    assert found(done.json) == {"test-fails": "error"}


def test_a_native_library_that_nothing_rebuilt_is_a_gap(repo, cli):
    need("cc")
    test = "import ctypes\ndef test_fee():\n    assert ctypes.CDLL('./fee.so').fee() == 1\n"
    base = {"fee.c": "int fee(void) { return 1; }\n", "test_fee.py": test, ".gitignore": "*.so\n"}
    repo.write(base)
    subprocess.run(["cc", "-shared", "-o", "fee.so", "fee.c"], cwd=repo.path, check=True)
    propose(repo, base, {"fee.c": "int fee(void) { return 2; }\n"}, "Fee\n\nAll tests pass.")
    done = cli("prove", "--json", cwd=repo.path)
    assert (done.code, claim(done.json, "All tests")) == (2, "unverified")
    assert "nothing rebuilt `fee.so` from `fee.c`" in gaps(done.json)


def test_an_edit_of_the_same_size_is_not_taken_from_old_bytecode(repo, cli, few_runs):
    propose(repo, {"shop.py": "FEE = 0\n"}, {"shop.py": "FEE = 1\n"})
    command = f"{os.path.basename(sys.executable)} -c 'import shop; exit(shop.FEE)'"
    assert found(cli("prove", "--json", "--run", command, cwd=repo.path).json) == {
        "test-fails": "error"
    }
