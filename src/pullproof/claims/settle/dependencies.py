"""A dependency added, removed or bumped."""

from collections.abc import Sequence

from pullproof.claims.facts import Facts
from pullproof.claims.lines import Hit, Lines
from pullproof.claims.purpose import Purpose, purpose_of
from pullproof.claims.reading.transitions import DependencyClaim
from pullproof.claims.settle.outcome import Fault, Met, Outcome
from pullproof.model.patterns import regex
from pullproof.model.report import Evidence
from pullproof.model.rules.description import CLAIM_DEPENDENCY_UNMET

_IMPORT = regex(r"\b(?:import|require|use|using|from)\b")
_DECLARING: tuple[Purpose, ...] = ("manifest", "lock")


def settle(claim: DependencyClaim, facts: Facts) -> Outcome | None:
    """None when the manifests have nothing to say: the word need not mean a package."""
    name = claim.name.text
    if len(name) < 2 or " " in name:
        return None
    added, removed = (_declaring(lines, name) for lines in (facts.added, facts.removed))
    if claim.action == "bumped" and claim.version:
        return _bumped(claim, claim.version.text.lstrip("v^~>="), added, facts)
    if shown := added if claim.action == "added" else removed:
        return Met((shown[0].evidence(f"{claim.action} here"),))
    if not facts.subject.change.complete:
        return None
    declared = facts.manifests.find(name)
    if claim.action == "removed" and declared and not facts.removed.spells(name):
        return _fault(claim, "it is still declared", (declared[0].evidence("still here"),))
    undeclared = facts.manifests.rows and not (declared or facts.having(*_DECLARING))
    # A module of the repository can be depended on without any manifest.
    is_package = claim.name.kind == "code" and name.islower() and not facts.in_tree(name)
    if claim.action == "added" and undeclared and is_package and _only_code(name, facts):
        return _fault(claim, "no manifest declares it", (Evidence(note="no manifest changed"),))
    return None


def _bumped(
    claim: DependencyClaim, version: str, added: Sequence[Hit], facts: Facts
) -> Outcome | None:
    name = claim.name.text
    for hit in added:
        if version in hit.text:
            return Met((hit.evidence(f"is now at {version}"),))
    if version in facts.added.text or not facts.subject.change.complete:
        return None
    if versioned := [hit for hit in added if any(map(str.isdigit, hit.text[hit.end :]))]:
        evidence = (versioned[0].evidence("another version"),)
        return _fault(claim, f"no changed line holds {version}", evidence)
    declared = facts.manifests.find(name)
    if declared and not facts.having(*_DECLARING) and not facts.added.spells(name):
        return _fault(claim, "no manifest changed", (declared[0].evidence("not changed"),))
    return None


def _declaring(lines: Lines, name: str) -> list[Hit]:
    hits = [*lines.find(name), *lines.find(name.lower())]
    return sorted(
        (hit for hit in hits if purpose_of(hit.path) in _DECLARING),
        key=lambda hit: purpose_of(hit.path) == "lock",
    )


def _only_code(name: str, facts: Facts) -> bool:
    """Packages are also declared in scripts, workflows and build files that we do not know."""
    hits = facts.added.find(name)
    return bool(hits) and all(
        _IMPORT.search(hit.text)
        and purpose_of(hit.path) in ("code", "test", "docs")
        and not any(map(str.isdigit, hit.text))
        for hit in hits
    )


def _fault(claim: DependencyClaim, reason: str, evidence: tuple[Evidence, ...]) -> Fault:
    name = claim.name.text
    return Fault(
        rule=CLAIM_DEPENDENCY_UNMET,
        subject=name,
        message=f"the description says `{name}` is {claim.action}, but {reason}",
        fix="push the change to the manifest, or correct the description",
        token=claim.version or claim.name,
        evidence=evidence,
    )
