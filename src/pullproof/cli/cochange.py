"""`pullproof cochange`."""

import os
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from pullproof.analysis.cochange.mining import Mined, mine, sources_of
from pullproof.analysis.cochange.options import Diagnostics, Options
from pullproof.cli import options, output
from pullproof.cli.analysis_options import skipped
from pullproof.cli.help import Command, tuning_option
from pullproof.config.policy import matches
from pullproof.files.text import decode
from pullproof.git.history import GitHistory
from pullproof.git.repository import NOT_A_REPOSITORY, UNBORN_HEAD, Repository
from pullproof.model.errors import Error
from pullproof.model.subject import Subject
from pullproof.model.text import count
from pullproof.pipeline import Request, gather
from pullproof.pipeline.policy import load_policy
from pullproof.render.terminal import inert

_WHOLE, _SHARE, _REAL = click.IntRange(0), click.FloatRange(0, 1), click.FloatRange(0, 1e6)
_NUMBERS = (
    ("min-confidence", _SHARE, "Least share of a file's commits that hold the partner."),
    ("min-samples", _WHOLE, "Fewest commits that hold both."),
    ("min-denominator", _WHOLE, "Fewest commits to judge a file by."),
    ("min-score", _SHARE, "Least smoothed score."),
    ("history-limit", _WHOLE, "Latest commits read of a file, where blame gives too few."),
    ("per-source-limit", _WHOLE, "Most partners of one file."),
    ("smoothing-alpha", _REAL, "Prior weight for changing together."),
    ("smoothing-beta", _REAL, "Prior weight against it."),
    ("author-unit-window-days", _WHOLE, "An author's commits in one window score once."),
    ("commit-size-pivot", _WHOLE, "With no window, larger commits than this weigh less."),
    ("max-files-per-commit", _WHOLE, "Larger commits are dropped."),
    ("max-source-files", _WHOLE, "Refuse more files than this."),
    ("max-blame-commits", _WHOLE, "Refuse more blamed commits than this."),
    ("timeout-secs", _WHOLE, "Give up after this long."),
)


def _numbers(command: options.Callback) -> options.Callback:
    for name, kind, text in reversed(_NUMBERS):
        default = getattr(Options(), name.replace("-", "_"))
        option = tuning_option(
            f"--{name}", type=kind, default=default, show_default=True, help=text, metavar="N"
        )
        command = option(command)
    return command


@click.command(cls=Command)
@options.diff_options
@click.option("--paths", multiple=True, metavar="A,B", help="Files to ask about, from --root.")
@click.option("--paths-file", metavar="FILE", help="The same, one to a line (- for stdin).")
@tuning_option("--exclude-glob", multiple=True, metavar="GLOB", help="Never propose these files.")
@tuning_option("--rename", is_flag=True, help="Follow lines that moved within a file.")
@tuning_option("--copy", is_flag=True, help="Follow lines that came from other files.")
@tuning_option("--include-merges", is_flag=True, help="Count merge commits.")
@tuning_option("--include-generated", is_flag=True, help="Count generated files.")
@tuning_option("--smoothing/--no-smoothing", default=True, help="Rank by score, or by confidence.")
@_numbers
@options.config_option
@options.json_or_text_option
def cochange(
    request: Request,
    paths: tuple[str, ...],
    paths_file: str | None,
    exclude_glob: tuple[str, ...],
    config: Path | None,
    format_name: str,
    **tuning: Any,
) -> int:
    """List the files that usually change with these, and did not.

    The files are those of a diff, or of --paths. It judges nothing: the exit code is 0.
    """
    named = _named(request.root, paths, paths_file)
    with_diff = named is None or _names_a_diff(request)
    try:
        subject = gather(request if with_diff else _at_head(request))
        if not isinstance(subject.history, GitHistory):
            raise Error(NOT_A_REPOSITORY, f"{request.root} has no git history")
    except Error as error:
        if error.code not in (NOT_A_REPOSITORY, UNBORN_HEAD):
            raise
        _print(Mined((), 0, Diagnostics()), format_name, error)
        return 0
    changed = sources_of(subject.change)
    asked = {path: changed.get(path, []) for path in _from_top(subject, request.root, named or [])}
    policy = load_policy(subject, config)
    with output.progress("Reading history"):
        mined = mine(
            subject.history,
            subject.base,
            changed | asked if with_diff else asked,
            Options(**tuning),
            lambda path: policy.excludes(path) or matches(exclude_glob, path),
        )
    if with_diff:
        mined = replace(mined, gaps=mined.gaps + subject.gaps)
    _print(mined, format_name)
    return 0


def _names_a_diff(request: Request) -> bool:
    """Beside `--paths`, `--base` only says where the history ends."""
    return not replace(request, base=None).names_nothing


def _at_head(request: Request) -> Request:
    """For questions about named files: the history up to HEAD, or up to the fork with `--base`."""
    if Repository.discover(request.root, request.environ).has_work_tree:
        return replace(request, default="uncommitted")
    return replace(request, base=request.base or "HEAD", head="HEAD")


def _named(root: Path, paths: tuple[str, ...], paths_file: str | None) -> list[str] | None:
    if not paths and paths_file is None:
        return None
    names = [
        n for given in paths for n in ([given] if (root / given).exists() else given.split(","))
    ]
    if paths_file is not None:
        names += decode(options.read_input(paths_file, "--paths-file"), paths_file).split("\n")
    return [name.strip() for name in names if name.strip()]


def _from_top(subject: Subject, root: Path, names: list[str]) -> list[str]:
    found = []
    for name in names:
        full = Path(os.path.normpath(root.resolve() / name))
        if Path(name).is_absolute() or not full.is_relative_to(root.resolve()):
            raise Error("PATH_OUT_OF_BOUNDS", f"{name} is not a relative path inside {root}")
        path = full.relative_to(subject.top or root.resolve()).as_posix()
        spellings = [path, path.replace("\\", "/").removeprefix("./")]
        known = [p for p in spellings if p in subject.base.paths() or p in subject.head.paths()]
        if not known:
            raise Error("FILE_NOT_FOUND", f"{name} is not a file of this repository; check --paths")
        found.append(known[0])
    return found


def _print(mined: Mined, format_name: str, skip: Error | None = None) -> None:
    if format_name == "text":
        lines = [
            f"{pair.file_b} changed in {pair.co_changes} of {pair.denominator} commits "
            f"({pair.confidence:.0%}) with {pair.file_a}"
            for pair in mined.pairs
        ]
        lines += (f"not checked: {gap.message}" for gap in mined.gaps)
        read = f"{count(len(mined.pairs), 'pair')} in {count(mined.commits, 'commit')}"
        output.write("\n".join(map(inert, [*lines, f"skipped: {skip}" if skip else read])))
        return
    result = {"entries": mined.pairs, "commits_analyzed": mined.commits}
    if skip:
        result["skipped"] = skipped(skip)
    else:
        result["diagnostics"] = mined.diagnostics.as_json()
    output.print_json(result | ({"truncations": mined.gaps} if mined.gaps else {}))
