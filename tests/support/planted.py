"""A check that reports what a test plants, for testing what the pipeline does with findings."""

from pullproof.checks.check import Check
from pullproof.checks.impact import CALLER_LEFT_BEHIND
from pullproof.checks.result import CheckResult
from pullproof.model.errors import Error
from pullproof.model.report import Evidence, Gap
from pullproof.model.text import excerpt

_CONFIDENCE = {"BROKEN": "proven", "DOUBTFUL": "likely"}


def run(context):
    head = context.subject.head
    found = head.find([*_CONFIDENCE, "UNREAD", "GIVE_UP"])
    if found["GIVE_UP"]:
        raise Error("IO_ERROR", "gave up")
    findings = [
        CALLER_LEFT_BEHIND.finding(
            word,
            f"`{word}` is still used",
            confidence=confidence,
            path=path,
            line=number,
            excerpt=excerpt(line, line.index(word), line.index(word) + len(word)),
            evidence=(
                Evidence(
                    path="lib.txt",
                    line=12,
                    note="removed",
                    side="base",
                    excerpt=excerpt("def old", 4),
                ),
            ),
            fix="stop using it",
        )
        for word, confidence in _CONFIDENCE.items()
        for path, data in head.read_many(found[word])
        for number, line in enumerate(data.decode(errors="surrogateescape").split("\n"), 1)
        if word in line
    ]
    gaps = [Gap(path=path, reason="planted", message="unread") for path in found["UNREAD"]]
    return CheckResult(findings=tuple(findings), gaps=tuple(gaps))


CHECK = Check(name="planted", run=run, rules=())
