"""The Python API. Everything that the package does not re-export is private."""

import os
from collections.abc import Iterable
from pathlib import Path

from pullproof.model.errors import Error
from pullproof.pipeline import Request, Settings, gather, run
from pullproof.render.json.v1 import Report, public_report


def check(
    root: str | os.PathLike[str] = ".",
    *,
    pull: int | str | None = None,
    base: str | None = None,
    head: str | None = None,
    staged: bool = False,
    diff: str | bytes | None = None,
    title: str | None = None,
    body: str | None = None,
    only: str | Iterable[str] | None = None,
    strict: bool = False,
) -> Report:
    """Check a change, as `pullproof check` does. `diff` and `body` are text, not file names.

    Raises `pullproof.Error` when it could not check.
    """
    request = Request(
        root=Path(root),
        pull=None if pull is None else str(pull),
        base=base,
        head=head,
        staged=staged,
        diff=diff.encode("utf-8", "surrogateescape") if isinstance(diff, str) else diff,
        title=title,
        body=body and body.lstrip("\ufeff").replace("\r\n", "\n"),
    )
    names = only.replace(",", " ").split() if isinstance(only, str) else only or ()
    report = run(gather(request), Settings(only=tuple(names), strict=strict))
    if report.error:
        raise Error(report.error.code, report.error.message)
    return public_report(report)
