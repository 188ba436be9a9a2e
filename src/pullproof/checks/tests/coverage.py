"""The added lines that no test ran."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from pullproof.checks.context import Context
from pullproof.checks.tests import rules
from pullproof.checks.tests.results import MOST_LISTED, Judged, Results
from pullproof.files import paths
from pullproof.model.evidence import TestEvidence
from pullproof.model.report import Evidence, Finding
from pullproof.model.text import count


def judge(context: Context, results: Results) -> Judged:
    return Judged(list(_lines_not_run(context.evidence)))


def _lines_not_run(evidence: TestEvidence) -> Iterator[Finding]:
    files = [(p, ns) for p, ns in evidence.lines_not_run.items() if ns and not paths.is_test(p)]
    files.sort(key=lambda each: -len(each[1]))
    if files:
        (path, lines), total = files[0], sum(len(lines) for _, lines in files)
        where = f"`{path}` ({_ranges(lines)})"
        where += f" and {count(len(files) - 1, 'more file')}" if files[1:] else ""
        yield rules.LINES_NOT_RUN.finding(
            path,
            f"no test ran {count(total, 'added line')} in {where}",
            path=path,
            line=lines[0],
            evidence=tuple(Evidence(path=p, line=ns[0], note=_ranges(ns)) for p, ns in files[1:50]),
        )


def _ranges(lines: Sequence[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(lines), lambda e: e[1] - e[0])]
    shown = (f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs[:MOST_LISTED])
    return (
        ("lines " if lines[1:] else "line ") + ", ".join(shown) + ", ..." * bool(runs[MOST_LISTED:])
    )
