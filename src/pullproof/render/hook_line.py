"""The one line of JSON that `review --hook` prints."""

from collections import defaultdict
from typing import Any

from pullproof.model.report import Report
from pullproof.model.sections import ApiChanges, ApiEntry, Caller, FileImpact
from pullproof.render.impacts import symbols_of, unresolved

_HOOK_KEYS = {
    "added": "add",
    "removed": "rm",
    "modified": "mod",
    "removed_dead": "rm_dead",
    "property_to_field": "property_to_field",
    "const_value_changes": "const_value",
    "compatible_modified": "mod_compat",
    "modified_closed_in_diff": "mod_closed",
    "uncertain_removals": "rm_unverified",
    "removed_unresolved": "rm_unresolved",
}
_HINT = "Follow each change through, or keep its old form working; `check --strict` explains."


def hook_summary(report: Report) -> dict[str, Any]:
    """Empty when there is nothing to say."""
    if report.compared_nothing:
        return {}
    summary = _present(
        impacts=[_references(file, callers) for file, callers in unresolved(report)],
        impact_info=_informational(report),
        api=_api_with_mismatch(report),
        dead=_blocking_dead_symbols(report),
        cochange=[
            {"f": pair.file, "w": pair.expected_with, "c": round(pair.confidence * 100)}
            for pair in report.missing_cochanges or ()
        ],
        trunc=[_present(f=gap.path, r=gap.reason) for gap in report.unread],
    )
    return summary | {"hint": _HINT} if summary else {}


def _informational(report: Report) -> list[dict[str, Any]]:
    """The callers that need no edit, in files that the change leaves alone."""
    files = report.impact.changes if report.impact else ()
    changed = {file.path for file in files}
    found = []
    for file in files:
        if callers := [each for each in file.informational_callers if each.path not in changed]:
            found.append(_references(file, callers))
    return found


def _blocking_dead_symbols(report: Report) -> list[dict[str, Any]]:
    blocking = {(finding.path, finding.subject) for finding in report.findings if finding.blocks}
    return [
        {"n": symbol.name, "f": symbol.file, "l": symbol.line}
        for symbol in report.dead_symbols or ()
        if (symbol.file, symbol.name) in blocking
    ]


def _api_with_mismatch(report: Report) -> dict[str, Any]:
    api = _api(report.api_changes) if report.api_changes else {}
    if any(gap.reason == "diff_base_mismatch" for gap in report.gaps):
        api["diff_base_mismatch"] = True
    return api


def _references(file: FileImpact, callers: list[Caller]) -> dict[str, Any]:
    refs = [_present(p=c.path, ln=c.line, s=c.symbols, why=c.reason) for c in callers]
    return {"src": file.path, "syms": symbols_of(callers), "refs": refs}


def _api(changes: ApiChanges) -> dict[str, Any]:
    buckets: dict[str, Any] = defaultdict(list)
    for bucket, key in _HOOK_KEYS.items():
        for entry in getattr(changes, bucket):
            buckets[key].append(_entry(entry))
    for move in changes.moved:
        buckets["moved"].append({"n": move.name, "from": move.source, "to": move.target})
    return dict(buckets) | ({"add_scope": "unreferenced_in_diff"} if changes.added else {})


def _entry(entry: ApiEntry) -> dict[str, Any]:
    return _present(
        n=entry.name,
        f=entry.file,
        ri=entry.refs_internal,
        no_callers=entry.no_resolved_internal_callers,
        contract=entry.contract_change,
        reason=entry.reason,
    )


def _present(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}
