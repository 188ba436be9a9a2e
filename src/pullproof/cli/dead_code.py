"""`pullproof dead-code`."""

from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from pullproof.checks.context import Context
from pullproof.checks.dead_code import Eligibility, Options
from pullproof.cli import analysis_options as shared
from pullproof.cli import options, output, reporting
from pullproof.cli.help import Command, policy_option, tuning_option
from pullproof.model.errors import Error
from pullproof.model.report import Report
from pullproof.model.subject import Subject
from pullproof.pipeline import Request, Settings, context_for, run
from pullproof.pipeline.local import whole_tree

_FILE = click.Path(dir_okay=False, path_type=Path)
_GENERATED_SHOWN = 10


@click.command("dead-code", cls=Command)
@options.diff_options
@tuning_option("--glob", "globs", multiple=True, help="Look for dead code only in such files.")
@shared.candidate_options
@shared.exclusion_options
@options.config_option
@policy_option("--baseline", type=_FILE, help="Waive the findings listed in this file.")
@reporting.write_baseline_option
@policy_option("--strict", is_flag=True, help="Exit 1 if anything is dead.")
@options.json_or_text_option
def dead_code(
    request: Request,
    globs: tuple[str, ...],
    candidates: dict[str, Any],
    exclude: tuple[str, ...],
    config: Path | None,
    baseline: Path | None,
    write_baseline: Path | None,
    strict: bool,
    format_name: str,
) -> int:
    """List the symbols that nothing uses.

    It reads the whole tree. Given a diff (--git, --base, --staged, ...), it lists only what that
    diff killed, or added unused.
    """
    # `--head` alone names a tree.
    with_diff = not replace(request, head=None).names_nothing
    subject = shared.gather_or_skip(request) if with_diff else whole_tree(request)
    if isinstance(subject, Error):
        _print_skip(subject, request.root, format_name)
        return 0
    table = {"scope": "change" if with_diff else "tree", "globs": globs, "strict-additions": True}
    flags = shared.policy_flags(exclude) | {"dead-code": table | candidates}
    settings = Settings(
        only=("dead-code",), strict=strict, config=config, baseline=baseline, flags=flags
    )
    context = context_for(subject, settings)
    with output.progress("Looking for unused symbols"):
        report = _below(run(subject, settings, context), subject, request.root)
    if report.error:
        raise Error(report.error.code, report.error.message)
    if write_baseline:
        reporting.add_to_baseline(write_baseline, report)
    if format_name == "text":
        output.print_report(report, "text", everything=True)
    else:
        output.print_json(_result(report, context, request.root))
    return int(any(finding.blocks for finding in report.findings))


def _print_skip(why: Error, root: Path, format_name: str) -> None:
    if format_name == "text":
        output.print_note(f"nothing to look at: {why.message}")
        return
    empty = {"dir": str(root.resolve()), "scanned_files": 0, "dead_symbols": []}
    output.print_json(empty | {"skipped": shared.skipped(why)})


def _count_scanned(context: Context, eligible: Eligibility) -> int:
    """The source files that could hold a dead symbol. `eligible` notes those it passes over."""
    head = context.analysis.head
    whole = context.policy.options(Options).scope == "tree"
    files = head.snapshot.paths() if whole else filter(head.exists, context.subject.change.paths)
    return sum(eligible(path) for path in sorted(files) if head.language(path))


def _below(report: Report, subject: Subject, root: Path) -> Report:
    """Only what lies in the folder that was asked about."""
    inside = subject.top and root.resolve().is_relative_to(subject.top)
    folder = root.resolve().relative_to(subject.top or "").as_posix() if inside else "."
    if folder == ".":
        return report
    findings = tuple(f for f in report.findings if (f.path or "").startswith(f"{folder}/"))
    tested = tuple(s for s in report.test_only_symbols or () if s.file.startswith(f"{folder}/"))
    return replace(report, findings=findings, test_only_symbols=tested)


def _result(report: Report, context: Context, root: Path) -> dict[str, object]:
    eligible = Eligibility(context)
    scanned = _count_scanned(context, eligible)
    standing = {(f.path, f.subject) for f in report.findings if not f.waived}
    generated = {
        "generated": len(eligible.generated),
        "paths": eligible.generated[:_GENERATED_SHOWN],
    }
    extras = {
        "test_only_symbols": report.test_only_symbols,
        "unverified_symbols": report.unverified_symbols,
        "generated_candidates_skipped": generated if eligible.generated else None,
        "waived": sum(bool(finding.waived) for finding in report.findings),
        "truncations": report.gaps,
    }
    return {
        "dir": str(root.resolve()),
        "scanned_files": scanned,
        "dead_symbols": [s for s in report.dead_symbols or () if (s.file, s.name) in standing],
        **{key: value for key, value in extras.items() if value},
    }
