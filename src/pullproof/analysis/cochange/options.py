"""How co-change is mined, and the account that it gives of itself."""

from collections import Counter

from msgspec import Struct


class Options(Struct, frozen=True, kw_only=True):
    """A limit of 0 is no limit."""

    min_confidence: float = 0.3
    min_samples: int = 2
    min_denominator: int = 2
    min_score: float = 0.0
    history_limit: int = 20
    per_source_limit: int = 10
    smoothing: bool = True
    smoothing_alpha: float = 1.0
    smoothing_beta: float = 8.0
    author_unit_window_days: int = 7
    commit_size_pivot: int = 8
    max_files_per_commit: int = 100
    max_source_files: int = 500
    max_blame_commits: int = 0
    timeout_secs: int = 0
    rename: bool = False
    copy: bool = False
    include_merges: bool = False
    include_generated: bool = False
    blame: bool = True
    follow_partners: bool = True  # through their renames, as the sources always are
    depth: int = 0  # how many commits to search


_COUNTERS = (
    *("sources_requested", "sources_with_blame_evidence", "sources_with_history_evidence"),
    *("sources_without_evidence", "new_files_without_history", "candidate_pairs"),
    *("skipped_min_denominator", "filtered_min_samples", "filtered_min_confidence"),
    *("filtered_min_score", "truncated_per_source_limit", "commit_scan_failures"),
    *("excluded_generated_sources", "filtered_generated_candidates"),
)


class Diagnostics:
    """Tells "nothing was found" from "nothing was examined"."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter(dict.fromkeys(_COUNTERS, 0))
        self.reasons: list[str] = []

    def count(self, counter: str, reason: str | None = None, amount: int = 1) -> None:
        self.counts[counter] += amount
        if reason:
            self.explain(reason)

    def explain(self, reason: str) -> None:
        if reason not in self.reasons:
            self.reasons.append(reason)

    def as_json(self) -> dict[str, int | list[str]]:
        return {**self.counts, "reasons": self.reasons}
