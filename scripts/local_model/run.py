"""Reviews the demo's pull request with a small real model.

It shows that a real server takes our requests, and that a poor model changes nothing that code
proved and gets no false quote into the report. It says nothing about the quality of reviews.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import relay
import server

sys.path.append(str(Path(__file__).resolve().parent.parent))
import demo

BODY = f"{demo.BODY}- Parcels that stay in the Netherlands become cheaper\n"


def make_shop(shop: Path) -> None:
    demo.git(shop.parent, "init", "--quiet", "--initial-branch=main", shop.name)
    demo.commit(shop, demo.BEFORE, "Open the shop")
    demo.git(shop, "checkout", "--quiet", "-b", "by-country")
    demo.commit(shop, demo.AFTER, demo.TITLE)


def review(shop: Path, model: str, url: str) -> dict:
    command = [sys.executable, "-m", "pullproof", "review", "--root", str(shop), "--base", "main"]
    command += ["--title", demo.TITLE, "--body", "-", "--json", "--model", model]
    command += ["--model-window", str(server.WINDOW), "--model-timeout", "900"]
    own = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "", "XDG_CACHE_HOME": str(shop.parent)}
    done = subprocess.run(
        command, input=BODY.encode(), stdout=subprocess.PIPE, env=os.environ | own
    )
    report = json.loads(done.stdout)
    if report["error"]:
        sys.exit(f"FAIL the review did not finish: {report['error']['message']}")
    return report


def invented(shop: Path, said: dict) -> list[dict]:
    """The remarks that quote what the cited file holds nowhere."""
    code = {f"{p.relative_to(shop)}": "".join(p.read_text().split()) for p in shop.rglob("*.py")}
    return [
        remark
        for remark in (*said["findings"], *said["good"])
        if remark["path"] not in code
        or "".join(remark["quote"].split()) not in code[remark["path"]]
    ]


def expectations(shop: Path, said: dict, plain: dict, first: dict, second: dict) -> dict[str, bool]:
    def proved(report: dict) -> list[tuple[str, str]]:
        found = (f for f in report["findings"] if f["confidence"] != "model")
        return [(finding["id"], finding["merge_class"]) for finding in found]

    def is_real(at: dict) -> bool:
        lines = (shop / at["path"]).read_text().split("\n")
        return lines[at["line"] - 1] == at["excerpt"]["text"]

    section, again = first["review"], second["review"]["usage"]
    quotes = [at for f in opinions(first) for at in (f, *f["evidence"]) if at["path"]]
    noise = len(invented(shop, said))
    answered = section["reviewers"] and section["promises"] and not first["truncations"]
    return {
        "the reviewer and the promise audit gave answers that fit the schema": bool(answered),
        "the model invented quotes, and each was counted": section["dropped"] >= noise > 0,
        "no false quote is in the report": all(map(is_real, quotes)),
        "what code proved still stands": proved(first) == proved(plain) != [],
        "the pull request is still blocked": first["verdict"] == plain["verdict"] == "fail",
        "a second run sent nothing": again["requests"] == 0 < again["cached"],
        "a second run found the same": second["findings"] == first["findings"],
    }


def opinions(report: dict) -> list[dict]:
    return [finding for finding in report["findings"] if finding["confidence"] == "model"]


def main() -> int:
    for ending in (signal.SIGTERM, signal.SIGHUP):  # so that the server is ended too
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    reviews: list[str] = []
    with (
        tempfile.TemporaryDirectory() as name,
        server.served(Path(name)) as model_url,
        relay.relayed(model_url, reviews) as url,
    ):
        shop = Path(name, "shop")
        make_shop(shop)
        models = ("none", f"openai:{server.NAME}", f"openai:{server.NAME}")
        plain, first, second = (review(shop, model, url) for model in models)
        results = expectations(shop, json.loads(reviews[-1]), plain, first, second)
    kept, dropped = len(opinions(first)), first["review"]["dropped"]
    print(f"{server.WEIGHTS}: findings kept {kept}, remarks dropped {dropped}")
    for expected, holds in results.items():
        print(f"{'ok  ' if holds else 'FAIL'} {expected}")
    return int(not all(results.values()))


if __name__ == "__main__":
    sys.exit(main())
