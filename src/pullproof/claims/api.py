"""The changes to a project's public API that can break its users."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pullproof.claims.purpose import ships
from pullproof.model.report import Evidence

if TYPE_CHECKING:
    from pullproof.analysis.session import Analysis
    from pullproof.languages.sites import SymbolChange


def breaks(analysis: "Analysis") -> Iterator["SymbolChange"]:
    from pullproof.analysis.signatures import compatibility
    from pullproof.languages.values import Symbol

    comparison, base = analysis.comparison, analysis.base
    for change in analysis.changes:
        if change.kind not in ("removed", "signature") or not ships(change.old_path):
            continue
        pack = base.pack(change.old_path)
        if change.kind == "removed":
            owners = comparison.at(change.path, change.before.owner)
            if comparison.has_moved(change) or any(owner.kind == "removed" for owner in owners):
                continue
        elif pack.compatibility(change, comparison, compatibility(pack, change)):
            continue
        if pack.is_api(Symbol(change.old_path, change.before), base):
            yield change


def evidence_of(change: "SymbolChange") -> Evidence:
    if change.kind == "removed":
        note = f"public `{change.subject}` is removed"
        return Evidence(path=change.old_path, line=change.before.line, side="base", note=note)
    note = f"public `{change.subject}` was `{change.before.signature[:200]}`"
    return Evidence(path=change.path, line=change.after.line, note=note)
