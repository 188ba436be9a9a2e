"""Reviews the demo's pull request with a small real model under llama.cpp.

It shows that a real server takes our requests, and that a poor model changes nothing that code
proved and gets no false quote into the report. It says nothing about the quality of reviews.
"""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
import weights

SCRIPTS = Path(__file__).resolve().parent.parent
TOOLS = SCRIPTS.parent / ".tools"
WINDOW = "8192"

sys.path.append(str(SCRIPTS))
import demo  # noqa: E402


def llama_server() -> str:
    prefix = TOOLS / "llama"
    search = os.pathsep.join((str(prefix / "bin"), os.environ["PATH"]))
    if not shutil.which("llama-server", path=search) and shutil.which("micromamba"):
        options = ("--yes", "--quiet", "--prefix", str(prefix), "--channel", "conda-forge")
        subprocess.run(["micromamba", "create", *options, "llama.cpp=*=cpu*"], check=True)
    found = shutil.which("llama-server", path=search)
    return found or sys.exit("Install llama.cpp or micromamba, then run this again.")


@contextlib.contextmanager
def served(model: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [llama_server(), "--model", str(model), "--port", str(port), "--ctx-size", WINDOW]
    command += ["--threads", "1", "--parallel", "1", "--temp", "0", "--repeat-penalty", "1.3"]
    # Portable builds have no fast path for anything but 32-bit floats.
    command += ["--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"]
    url, log = f"http://127.0.0.1:{port}/v1", TOOLS / "llama-server.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as server,
    ):
        try:
            while not is_up(url):
                if server.poll() is not None:
                    sys.exit(f"llama-server stopped; see {log}")
                time.sleep(0.2)
            yield url
        finally:
            server.terminate()


def is_up(url: str) -> bool:
    try:
        return httpx.get(f"{url}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


def review(folder: Path, model: str, url: str) -> dict:
    command = [sys.executable, "-m", "pullproof", "review", "--root", str(folder / "shop")]
    command += ["--base", "main", "--title", demo.TITLE, "--body", "-", "--json", "--model", model]
    command += ["--model-window", WINDOW, "--model-timeout", "900"]
    own = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "", "XDG_CACHE_HOME": str(folder / "cache")}
    body = f"{demo.BODY}- Parcels that stay in the Netherlands become cheaper\n".encode()
    done = subprocess.run(command, input=body, stdout=subprocess.PIPE, env=os.environ | own)
    return json.loads(done.stdout)


def expectations(folder: Path, plain: dict, first: dict, second: dict) -> dict[str, bool]:
    def settled(report: dict) -> list[tuple[str, str]]:
        found = (f for f in report["findings"] if f["confidence"] != "model")
        return [(finding["id"], finding["merge_class"]) for finding in found]

    def is_real(at: dict) -> bool:
        lines = (folder / "shop" / at["path"]).read_text().split("\n")
        return lines[at["line"] - 1] == at["excerpt"]["text"]

    opinions = [finding for finding in first["findings"] if finding["confidence"] == "model"]
    quotes = [at for f in opinions for at in (f, *f["evidence"]) if at["path"]]
    usage, again = first["review"]["usage"], second["review"]["usage"]
    return {
        "the server answered, and counted tokens": usage["output_tokens"] > 0,
        "every answer was usable, at once or on repair": first["error"] is None,
        "what code proved still stands": settled(first) == settled(plain) != [],
        "every quote in the report is real": all(map(is_real, quotes)),
        "a second run cost nothing": again["requests"] == 0 < again["cached"],
    }


def main() -> int:
    TOOLS.mkdir(exist_ok=True)
    model = TOOLS / "small-model.gguf"
    if not model.exists():
        weights.write_gguf(model)
    with tempfile.TemporaryDirectory() as name, served(model) as url:
        folder, shop = Path(name), Path(name) / "shop"
        demo.git(folder, "init", "--quiet", "--initial-branch=main", "shop")
        demo.commit(shop, demo.BEFORE, "Open the shop")
        demo.git(shop, "checkout", "--quiet", "-b", "by-country")
        demo.commit(shop, demo.AFTER, demo.TITLE)
        models = ("none", f"openai:{weights.MODEL}", f"openai:{weights.MODEL}")
        plain, first, second = (review(folder, each, url) for each in models)
        results = expectations(folder, plain, first, second)
    kept = sum(finding["confidence"] == "model" for finding in first["findings"])
    print(f"{weights.MODEL}: {kept} findings kept, {first['review']['dropped']} remarks dropped")
    if first["error"]:
        print(first["error"]["message"])
    for expected, holds in results.items():
        print(f"{'ok  ' if holds else 'FAIL'} {expected}")
    return int(not all(results.values()))


if __name__ == "__main__":
    sys.exit(main())
