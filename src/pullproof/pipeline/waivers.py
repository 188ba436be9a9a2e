"""The four ways to waive a finding, which then stays in the report and does not block."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from pullproof.config import baseline
from pullproof.config.files import read_file
from pullproof.config.policy import Ignore, Policy, matches
from pullproof.model.errors import Error
from pullproof.model.patterns import regex
from pullproof.model.report import Finding
from pullproof.model.rules import RULES
from pullproof.model.rules.policy import IGNORE_ADDED
from pullproof.model.subject import Subject
from pullproof.model.text import excerpt
from pullproof.pipeline.request import Settings

_COMMENT = regex(r"pullproof:[ \t]*ignore\[([\w\s,-]{1,400})\]", re.IGNORECASE)
_WORD = regex(r"\w")
_PROSE = (".md", ".rst", ".txt", ".adoc")


class Waivers:
    def __init__(self, subject: Subject, policy: Policy, settings: Settings) -> None:
        for given in settings.waive:
            if not re.fullmatch("[0-9a-f]{8}", given):
                message = f"--waive {given} is not a finding's id; copy the 8 digits from a report"
                raise Error("INVALID_REQUEST", message)
        self.baseline_path, self._baseline = _read_baseline(subject, policy, settings.baseline)
        self._ids = settings.waive
        self._ignores = policy.ignore
        self._head = subject.head
        self._comments: dict[str, dict[int, set[str]]] = {}

    def apply(self, finding: Finding) -> Finding:
        if finding.id in self._ids:
            return replace(finding, waived="waiver")
        if finding.id in self._baseline:
            return replace(finding, waived="baseline")
        if any(_covers(ignore, finding) for ignore in self._ignores):
            return replace(finding, waived="config")
        return replace(finding, waived="comment") if self._is_commented(finding) else finding

    def _is_commented(self, finding: Finding) -> bool:
        if not finding.path or finding.rule == IGNORE_ADDED.id:
            return False
        if finding.path not in self._comments:
            self._comments[finding.path] = _ignored_lines(self._head.read(finding.path) or b"")
        return finding.rule in self._comments[finding.path].get(finding.line or 0, ())


def _covers(ignore: Ignore, finding: Finding) -> bool:
    return (
        ignore.rule in (None, finding.rule)
        and ignore.subject in (None, finding.subject)
        and ignore.id in (None, finding.id)
        and (not ignore.paths or matches(ignore.paths, finding.path or finding.subject))
    )


def _has_comment(text: str) -> bool:
    return "pullproof:" in text.lower() and _COMMENT.search(text) is not None  # the first is faster


def _rules_in(comment: re.Match[str]) -> list[str]:
    return [name for name in comment[1].lower().replace(",", " ").split() if name in RULES]


def _ignored_lines(data: bytes) -> dict[int, set[str]]:
    ignored: dict[int, set[str]] = {}
    content = data.decode("utf-8", "replace")
    if _has_comment(content):
        for number, line in enumerate(content.split("\n"), 1):
            for comment in _COMMENT.finditer(line):
                ignored.setdefault(number, set()).update(_rules_in(comment))
                if not _WORD.search(line, 0, comment.start()):
                    ignored.setdefault(number + 1, set()).update(_rules_in(comment))
    return ignored


def added_comments(subject: Subject) -> Iterator[Finding]:
    """The ignore comments that the change adds, less those whose line it only moved."""
    for file in subject.change.files:
        added = [(number, line) for number, line in file.added() if _has_comment(line)]
        if not added or file.path.endswith(_PROSE):
            continue
        moved = Counter(line.strip() for _, line in file.removed())
        for number, line in added:
            moved[line.strip()] -= 1
            comments = [comment for comment in _COMMENT.finditer(line) if _rules_in(comment)]
            if comments and moved[line.strip()] < 0:
                rules = ", ".join(rule for comment in comments for rule in _rules_in(comment))
                yield IGNORE_ADDED.finding(
                    rules,
                    f"this change waives `{rules}` here",
                    path=file.path,
                    line=number,
                    excerpt=excerpt(line, *comments[0].span()),
                    fix="have a reviewer confirm that the finding is wrong or accepted",
                )


def _read_baseline(
    subject: Subject, policy: Policy, given: Path | None
) -> tuple[str | None, set[str]]:
    """Where the baseline is in the repository, and its ids. A committed one comes from the base."""
    path = policy.baseline if given is None else _committed_path(subject, given)
    if path is not None:
        data = subject.base.read(path)
        if data is None and path not in subject.head.paths():
            message = f"the policy's baseline {path} does not exist; write it with --write-baseline"
            raise Error("INVALID_CONFIG", message)
    else:
        data = read_file(given, "--baseline") if given else None
    return path, {entry.id for entry in baseline.parse(data or b"", path or str(given))}


def _committed_path(subject: Subject, file: Path) -> str | None:
    # As written first: the change may have turned the file or a folder into a symlink.
    for full in (Path(os.path.abspath(file)), file.parent.resolve() / file.name):
        if subject.top and full.is_relative_to(subject.top):
            path = full.relative_to(subject.top).as_posix()
            committed = path in subject.head.paths() and path not in subject.untracked
            if committed or path in subject.base.paths():
                return path
    return None
