"""The report's sections about code, exactly as they are written in JSON."""

from typing import Literal

from msgspec import Struct, field


class Section(Struct, frozen=True, omit_defaults=True):
    """A key that is empty, zero or false is left out."""


class HunkRange(Section, frozen=True):
    old_start: int
    old_count: int
    new_start: int
    new_count: int


class AffectedSymbol(Section, frozen=True):
    name: str
    kind: str
    change_type: Literal["added", "modified", "removed"]


class SignatureChange(Section, frozen=True):
    name: str
    old_signature: str
    new_signature: str


class Caller(Section, frozen=True):
    """A use of a changed symbol. `name` encloses it, and `symbols` are what it depends on."""

    path: str
    name: str
    line: int
    symbols: tuple[str, ...]
    confidence: Literal["exact", "inferred", "bare"]
    status: Literal["fits", "broken", "unproven"]
    reason: str = ""


class FileImpact(Section, frozen=True):
    path: str
    hunks: tuple[HunkRange, ...]
    affected_symbols: tuple[AffectedSymbol, ...]
    signature_changes: tuple[SignatureChange, ...] = ()
    impacted_callers: tuple[Caller, ...] = ()
    low_confidence_callers: tuple[Caller, ...] = ()
    informational_callers: tuple[Caller, ...] = ()


class ReachingTest(Section, frozen=True):
    """A test that calls changed symbols, directly or through `depth` - 1 other functions."""

    path: str
    name: str
    line: int
    symbols: tuple[str, ...]
    depth: int


class IndirectCaller(Section, frozen=True):
    """`chain` is what it calls, and so on down to a changed function."""

    path: str
    name: str
    line: int
    chain: tuple[str, ...]


class CallTreeSection(Section, frozen=True):
    """The walk up from the functions that were edited. `caps` names the limits that it met."""

    walked: tuple[str, ...]
    deferred: tuple[str, ...] = ()
    caps: tuple[str, ...] = ()
    callers: tuple[IndirectCaller, ...] = ()


class ImpactSection(Section, frozen=True):
    """`tests_partial` says that the search for tests met its limit, so there may be more."""

    changes: tuple[FileImpact, ...]
    tests: tuple[ReachingTest, ...] = ()
    tests_partial: bool = False
    call_tree: CallTreeSection | None = None


class ContractChange(Section, frozen=True):
    kind: str
    breaks: str


class ApiEntry(Section, frozen=True):
    name: str
    kind: str
    file: str
    line: int
    old_signature: str = ""
    new_signature: str = ""
    reason: str = ""
    refs_internal: int = 0
    no_resolved_internal_callers: bool = False
    contract_change: ContractChange | None = None


class ApiMove(Section, frozen=True):
    name: str
    kind: str
    source: str = field(name="from")
    target: str = field(name="to")


Bump = Literal["none", "patch", "minor", "major"]


class ApiChanges(Section, frozen=True):
    """`bump` is the semantic-version step that users outside the repository need."""

    added: tuple[ApiEntry, ...]
    removed: tuple[ApiEntry, ...]
    modified: tuple[ApiEntry, ...]
    bump: Bump
    bump_causes: tuple[str, ...] = ()
    moved: tuple[ApiMove, ...] = ()
    removed_dead: tuple[ApiEntry, ...] = ()
    property_to_field: tuple[ApiEntry, ...] = ()
    const_value_changes: tuple[ApiEntry, ...] = ()
    compatible_modified: tuple[ApiEntry, ...] = ()
    modified_closed_in_diff: tuple[ApiEntry, ...] = ()
    uncertain_removals: tuple[ApiEntry, ...] = ()
    removed_unresolved: tuple[ApiEntry, ...] = ()


class DeadSymbol(Section, frozen=True):
    name: str
    kind: str
    file: str
    line: int
