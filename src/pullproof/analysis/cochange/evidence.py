"""The past commits that speak for each source file."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from pullproof.analysis.cochange.options import Diagnostics, Options
from pullproof.git.past import Past, PastCommit
from pullproof.model.errors import Error


class Evidence(Struct, frozen=True):
    commits: Sequence[PastCommit]
    from_blame: bool


def gather_evidence(
    past: Past, sources: Mapping[str, Sequence[int]], options: Options, diagnostics: Diagnostics
) -> dict[str, Evidence]:
    """Who wrote each source's changed lines; where they are too few, its latest commits."""
    blamed = {path: _blame(past, path, sources[path], options, diagnostics) for path in sources}
    if 0 < options.max_blame_commits < len({c for commits in blamed.values() for c in commits}):
        message = "the changed lines come from more commits than --max-blame-commits; raise it"
        raise Error("INVALID_REQUEST", message)
    thin = [path for path, commits in blamed.items() if len(commits) < options.min_denominator]
    latest = past.latest(thin, options.history_limit)
    evidence = {}
    for path, commits in blamed.items():
        if len(latest.get(path, ())) > len(commits):
            evidence[path] = Evidence(latest[path], from_blame=False)
            diagnostics.count("sources_with_history_evidence")
        elif commits:
            evidence[path] = Evidence(commits, from_blame=True)
            diagnostics.count("sources_with_blame_evidence")
        else:
            diagnostics.count("sources_without_evidence", "no_commit_evidence")
    return evidence


def _blame(
    past: Past, path: str, lines: Sequence[int], options: Options, diagnostics: Diagnostics
) -> list[PastCommit]:
    if not options.blame:
        return []
    if not lines:
        diagnostics.explain("no_changed_old_lines")
        return []
    try:
        return past.blame(path, _ranges(lines), ["-M"] * options.rename + ["-C"] * options.copy)
    except Error as error:
        if error.code != "IO_ERROR":
            raise
        diagnostics.explain("git_command_failed")
        return []


def _ranges(lines: Sequence[int]) -> list[tuple[int, int]]:
    ranges: list[tuple[int, int]] = []
    for line in lines:
        joins = ranges and ranges[-1][1] == line - 1
        ranges.append((ranges.pop()[0] if joins else line, line))
    return ranges
