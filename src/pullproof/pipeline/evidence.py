"""Reads evidence, and keeps only what is of this tree."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from pullproof.config.files import read_file
from pullproof.files import paths
from pullproof.files.text import decode
from pullproof.git.repository import native
from pullproof.languages import is_source
from pullproof.model.errors import Error
from pullproof.model.evidence import FAILING, SCHEMA, Proof, Suite, TestEvidence, Trial
from pullproof.model.report import Gap
from pullproof.model.secrets import mask
from pullproof.model.subject import Subject
from pullproof.toolfiles import results
from pullproof.toolfiles.data import parse_xml
from pullproof.toolfiles.tree import Unreadable

_KINDS = "the file that `prove` writes, JUnit XML, LCOV or Cobertura"
_KEPT = 20  # proofs in the cache


class _Versioned(Struct):
    schema: str = ""


def blank_proof(subject: Subject, files: Sequence[Path] = ()) -> Proof:
    """Names the two trees. Evidence that lies untracked in the checkout is no part of them."""
    aside = {path for path in subject.untracked if _is_evidence(subject, path, files)}
    base, head = hashlib.sha256(), hashlib.sha256()
    for digest, tree in ((base, subject.base), (head, subject.head)):
        rows = (
            f"{path}\0{tree.blob_id(path)}" for path in sorted(tree.paths()) if path not in aside
        )
        digest.update("\0".join(rows).encode("utf-8", "surrogateescape"))
    for file in sorted(subject.change.files, key=lambda file: file.path):  # what no blob id holds
        mode = file.new_mode if file.new_mode != (file.old_mode or "100644") else None
        link = file.added() if subject.head.blob_id(file.path) is None else None
        if file.new_path and file.path not in aside and (mode or link):
            head.update(ascii((file.path, mode, link)).encode())
    return Proof(base=base.hexdigest(), head=head.hexdigest())


def _is_evidence(subject: Subject, path: str, files: Sequence[Path]) -> bool:
    if subject.top and any(file.resolve() == subject.top / native(path) for file in files):
        return True
    return path.endswith(".json") and SCHEMA.encode() in (subject.head.read(path) or b"")[:60]


def encoded(proof: Proof) -> bytes:
    """By the standard library, since a name or a path may not be valid Unicode."""
    return json.dumps(msgspec.to_builtins(proof), indent=2).encode() + b"\n"


def keep(proof: Proof, subject: Subject, cache: Path) -> None:
    """For a later `check` of the same trees. It looks only if its base has a folder here."""
    folder = cache / "evidence" / str(subject.base_commit)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{proof.head}.json").write_bytes(encoded(proof))
        kept = sorted(folder.parent.glob("*/*.json"), key=lambda file: file.stat().st_mtime)
        for file in kept[:-_KEPT]:
            file.unlink()
            if not any(file.parent.iterdir()):
                file.parent.rmdir()


def gather_evidence(subject: Subject, files: Sequence[Path], kept: Path) -> TestEvidence:
    """What `files` hold. With no proof among them, the one in the folder `kept` for this tree."""
    trees = blank_proof(subject, files)
    proofs, reports, gaps = [], [], []
    hits: dict[str, dict[int, bool]] = {}
    for file in files:
        data = _read(file)
        found = _parse(decode(data, f"--evidence {file}"), file, subject)
        if why := _why_void(found, trees, file, data, subject):
            message = f"{file.name} counts for nothing: {why}"
            gaps.append(Gap(reason="evidence_ignored", message=message))
        elif isinstance(found, Proof):
            proofs.append(found)
        elif isinstance(found, Suite):
            reports.append(found)
        else:
            _merge(hits, found)
    if not proofs:
        with suppress(OSError, Unreadable):
            proof = _proof((kept / f"{trees.head}.json").read_text("ascii", "replace"), "")
            proofs += [proof] if proof.base == trees.base else []
    not_run = {
        file.path: tuple(line for line, _ in file.added() if hits[file.path].get(line) is False)
        for file in subject.change.files
        if file.path in hits
    }
    return TestEvidence(
        proofs=tuple(proofs),
        reports=tuple(reports),
        lines_not_run=not_run,
        gaps=tuple(gaps),
    )


def _read(file: Path) -> bytes:
    if file.is_file() and file.stat().st_size > results.MAX_BYTES:
        raise Error("INVALID_REQUEST", f"--evidence {file} is over the limit of 64 MiB; split it")
    return read_file(file, "--evidence")


def _parse(text: str, file: Path, subject: Subject) -> Proof | Suite | results.Hits:
    name, start = str(file), text.lstrip()[:3]
    try:
        if start.startswith("{"):
            return _proof(text, name)
        if start in ("TN:", "SF:"):
            return _of_changed_files(results.lcov_hits(text, name), (), subject, name)
        if not start.startswith("<"):
            raise Unreadable(name, "it is in no format that we read" if start else "it is empty")
        root = parse_xml(text, name)
        if root.tag == "coverage":
            return _of_changed_files(*results.cobertura_hits(root, name), subject, name)
        return _report(list(results.junit_cases(root, name)), file.name, subject)
    except Unreadable as error:
        message = f"cannot use --evidence {file}: {error.why}; give {_KINDS}"
        raise Error("PARSE_ERROR", message) from None


def _proof(text: str, name: str) -> Proof:
    try:
        document = json.loads(text)
        schema = msgspec.convert(document, _Versioned).schema
        if schema != SCHEMA:
            raise Unreadable(name, f"its schema is {schema[:40]!r}, and we read {SCHEMA!r}")
        return msgspec.convert(document, Proof)
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise Unreadable(name, f"it is cut short or damaged ({error})") from None


def _report(cases: Sequence[results.Case], name: str, subject: Subject) -> Suite:
    from pullproof.prove.locating import Locator

    locator, states = Locator(subject.head), [case.state for case in cases]
    trials = (
        Trial(name=c.name, path=locator.path_of(c), head=c.state, message=mask(c.message))
        for c in cases
        if c.state in (*FAILING, "flaky")
    )
    return Suite(
        command=name,
        passed=states.count("passed"),
        failed=sum(state in FAILING for state in states),
        skipped=states.count("skipped"),
        trials=tuple(trials),
        gaps=(f"{name} holds no test that ran",) if set(states) <= {"skipped"} else (),
    )


def _of_changed_files(
    hits: results.Hits, roots: Sequence[str], subject: Subject, name: str
) -> results.Hits:
    if not any(hits.values()):
        raise Unreadable(name, "it covers no line")
    wanted = {paths.file_name(path) for path in subject.change.paths}
    found: results.Hits = {}
    for written, lines in hits.items():
        written = written.replace("\\", "/").removeprefix("./")
        meanings = _meanings(written, roots, subject.head.paths())
        if paths.file_name(written) in wanted and (path := next(meanings, None)):
            _merge(found, {path: lines})
    return found


def _merge(hits: results.Hits, more: results.Hits) -> None:
    for path, lines in more.items():
        ran = hits.setdefault(path, {})
        ran.update({line: did or ran.get(line, False) for line, did in lines.items()})


def _meanings(written: str, roots: Sequence[str], known: Collection[str]) -> Iterator[str]:
    """A report's path starts at another machine's root, or somewhere inside the repository."""
    joined = [f"{root}/{written}".replace("\\", "/").split("/") for root in roots]
    tails = {
        "/".join(parts[n:]) for parts in (*joined, written.split("/")) for n in range(len(parts))
    }
    whole = sorted(filter(known.__contains__, tails), key=len, reverse=True)
    yield from (path for path in whole if len(path) >= len(written))
    if len(longer := [path for path in known if path.endswith(f"/{written}")]) == 1:
        yield longer[0]
    yield from whole


def _why_void(found: object, trees: Proof, file: Path, data: bytes, subject: Subject) -> str | None:
    tracked = sorted(subject.change.paths - subject.untracked)
    if any(content == data for _, content in subject.head.read_many(tracked)):
        return "the change itself holds it; have CI write it afresh"
    if isinstance(found, Proof):
        is_same = (found.base, found.head) == (trees.base, trees.head)
        return None if is_same else "it is of another tree; run `pullproof prove` again"
    if subject.top is None:
        return None
    inside = file.resolve().is_relative_to(subject.top)
    path = file.resolve().relative_to(subject.top).as_posix() if inside else ""
    if subject.base.read(path) == data:
        return "it was committed before the change; have CI write it afresh"
    # These formats name no tree. In CI a checkout may be younger than an artifact.
    if file.is_file() and not (subject.pull or os.environ.get("CI")):
        for path in filter(is_source, sorted(subject.change.paths)):
            with suppress(OSError):
                if (subject.top / native(path)).stat().st_mtime > file.stat().st_mtime:
                    return f"`{path}` was edited after it was written; run the tests again"
    return None
