"""Writes the brief from what the checks have read already."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from pullproof.brief import access, api, behaviour, testing
from pullproof.brief.fact import Fact, some
from pullproof.brief.reading_order import reading_order
from pullproof.checks.context import Context
from pullproof.claims.evidence.purpose import ships
from pullproof.files import paths
from pullproof.languages.api.facts import Trait
from pullproof.languages.api.sites import SymbolChange
from pullproof.model.brief import LABELS, BriefItem
from pullproof.model.patterns import regex
from pullproof.model.report import Finding

MAX_LINES = 10
_MAX_PER_TOPIC = 4
_WORD = regex(r"\w+(?:\.\d+)*")


def write(context: Context, findings: Sequence[Finding]) -> tuple[BriefItem, ...]:
    """Leaves out what the description, an error or a warning says."""
    description = context.subject.description
    told = _Told(f"{description.title}\n{description.body}" if description else "")
    active = [finding for finding in findings if finding.is_active]
    places = {(f.path, f.line) for f in active if f.line}
    places |= {
        (each.path, each.line) for f in active if f.blocks for each in f.evidence if each.line
    }
    items = [
        fact.item
        for fact in _facts(context, told)
        if not told.holds(*fact.cues) and (fact.item.path, fact.item.line) not in places
    ]
    files = [f for f in context.subject.change.files if not context.policy.excludes(f.path)]
    noted = {item.path for item in items} | {finding.path or "" for finding in active}
    items += (fact.item for fact in reading_order(files, context.subject.head, noted))
    return _fitted(list(dict.fromkeys(items)))


class _Told:
    def __init__(self, text: str) -> None:
        self._words = set(_WORD.findall(text.lower()))

    def holds(self, *cues: str) -> bool:
        words = [word for cue in cues for word in _WORD.findall(cue.lower())]
        return bool(words) and self._words.issuperset(words)


def _facts(context: Context, told: _Told) -> Iterator[Fact]:
    """A check that did not run has read nothing, so its part is left out."""
    ran, analysis = context.reported, context.analysis
    if "api" in ran and analysis.changed_sources:
        shipped = {f.path for f in analysis.changed_sources if _is_shipped(f.path, context)}
        shipped |= {f.old_path or "" for f in analysis.changed_sources if f.path in shipped}
        changes = [c for c in analysis.changes if _counts(c, shipped)]
        public = [item for item in analysis.api if _counts(item.change, shipped)]
        public = [
            item for item in public if item.bump != "patch" and analysis.is_published(item.change)
        ]
        yield from behaviour.defaults(changes)
        yield from behaviour.errors(changes, analysis)
        yield from behaviour.constants(changes)
        yield from api.removals(public, analysis.comparison)
        yield from api.signatures(public)
        added = [item.change for item in public if item.change.kind == "added"]
        owners = {change.after.qualified for change in added}
        outermost = [change for change in added if change.after.owner not in owners]
        yield from api.additions([c for c in outermost if not told.holds(c.after.name)])
        if "uses" in ran and "shortcuts" in ran:
            measured = context.evidence.lines_not_run  # coverage knows better, and has a finding
            yield from testing.untested([c for c in changes if c.path not in measured], analysis)
    if "shortcuts" in ran and analysis.changed_sources:
        yield from testing.expectations(analysis)
    untold = {
        name: item for name, item in access.dependencies(context.facts) if not told.holds(name)
    }
    for path in dict.fromkeys(item.path for item in untold.values()):
        names = [name for name, item in untold.items() if item.path == path]
        yield Fact(replace(untold[names[0]], text=f"adds {some(names)}"))
    yield from access.permissions(context.facts)


def _is_shipped(path: str, context: Context) -> bool:
    content = context.subject.head.read(path) or context.subject.base.read(path)
    return ships(path) and context.analysis.is_own(path) and not paths.is_generated(path, content)


def _counts(change: SymbolChange, shipped: set[str]) -> bool:
    return change.path in shipped and Trait.TEST not in change.after.traits


def _fitted(items: Sequence[BriefItem]) -> tuple[BriefItem, ...]:
    """Topics take turns, so that none crowds out another."""
    topics = {topic: [item for item in items if item.topic == topic] for topic in LABELS}
    turns = [t for turn in range(_MAX_PER_TOPIC) for t in topics if turn < len(topics[t])]
    room = Counter(turns[:MAX_LINES])
    kept: list[BriefItem] = []
    for topic, found in topics.items():
        if shown := found[: room[topic]]:
            kept += (*shown[:-1], replace(shown[-1], more=len(found) - len(shown)))
    return tuple(kept)
