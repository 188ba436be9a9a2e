"""Serves a small chat model from Hugging Face with an Ollama of its own, on a free local port."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
from huggingface_hub import snapshot_download

WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
NAME = "small"
WINDOW = 16384

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
LOG = TOOLS / "ollama.log"
START_SECONDS = 60
# Several threads wait for each other, which on a busy machine is far slower than one.
PARAMETERS = {"num_thread": 1, "num_ctx": WINDOW, "seed": 1}


def ollama() -> str:
    prefix = TOOLS / "ollama"
    search = os.pathsep.join((str(prefix / "bin"), os.environ["PATH"]))
    if not shutil.which("ollama", path=search) and shutil.which("micromamba"):
        options = ("--yes", "--quiet", "--prefix", str(prefix), "--channel", "conda-forge")
        subprocess.run(["micromamba", "create", *options, "ollama=*=cpu*"], check=True)
    found = shutil.which("ollama", path=search)
    return found or sys.exit("Install Ollama or micromamba, then run this again.")


@contextlib.contextmanager
def served(home: Path) -> Iterator[str]:
    """Yields the address of its OpenAI API. All that the server keeps goes into `home`."""
    TOOLS.mkdir(exist_ok=True)
    program = ollama()
    write_model_file(home)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"http://127.0.0.1:{probe.getsockname()[1]}"
    environ = {"HOME": str(home), "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
    with LOG.open("wb") as log:
        options = {"env": environ, "cwd": home, "stdout": log, "stderr": log}
        server = subprocess.Popen([program, "serve"], start_new_session=True, **options)
        try:
            wait_for(server, url)
            if subprocess.run([program, "create", NAME], **options).returncode:
                sys.exit(f"Ollama did not take the model; see {LOG}")
            yield f"{url}/v1"
        finally:
            # The model runs in a child of the server, and neither has anything to save.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def write_model_file(home: Path) -> None:
    cached = snapshot_download(WEIGHTS, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    shutil.copytree(cached, home / "weights")  # Ollama does not follow the cache's links
    lines = [f"PARAMETER {name} {value}" for name, value in PARAMETERS.items()]
    (home / "Modelfile").write_text("\n".join(["FROM ./weights", *lines, ""]))


def wait_for(server: subprocess.Popen, url: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(httpx.TransportError):
            httpx.get(url, trust_env=False)
            return
        time.sleep(0.2)
    sys.exit(f"Ollama did not start; see {LOG}")
