"""A symbol, flag, option, key or environment variable added, removed, renamed or changed."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from pullproof.claims.facts import Facts, file_evidence
from pullproof.claims.lines import Hit, Lines, fold
from pullproof.claims.paths import name_of
from pullproof.claims.purpose import purpose_of
from pullproof.claims.reading import lexicon as lex
from pullproof.claims.reading.roles import Force, Mention
from pullproof.claims.settle.outcome import Fault, Met, Open, Outcome
from pullproof.model.patterns import regex
from pullproof.model.report import Evidence
from pullproof.model.rules.description import CLAIM_NAME_UNMET
from pullproof.model.text import count

_FLAG = regex(r"(--?[A-Za-z][\w-]*)(?:[= ]\S+)?")
_SYMBOL = regex(
    r"[@$#.:*&]{0,2}(?:[\w$-]+(?:\.|::|#|->))*(?P<name>[A-Za-z_][\w-]*)[?!]?"
    r"(?:\(.*|<.*>|\[.*\]|\s*[:=]\s.*|=.*)?"
)
_COMPOUND = regex(r"[a-z0-9][A-Z]|[A-Za-z0-9][_-][A-Za-z]|^--|^_")
_ONLY_IN_CODE = regex(r"\w_\w|^[a-z]{2,}[A-Z][a-z]")
_PRODUCT = regex(r"[A-Z]+[a-z]+[A-Z]+[a-z]*\d*|[a-z]{1,3}[A-Z]{2,}")
_TEST = regex(r"test_\w|[Tt]est[A-Z]")
_SHORTEST = 3
_NEAR = 0.93
_MOST_COMPARED = 2000


def name_in(text: str) -> str | None:
    """The identifier in `Client.send(x)`, `--out=FILE` or `retries: 3`; None for other text."""
    if flag := _FLAG.fullmatch(text):
        return flag[1]
    symbol = _SYMBOL.fullmatch(text)
    return symbol["name"] if symbol else None


def is_distinctive(name: str) -> bool:
    """Whether no one would write this as an ordinary word."""
    return _COMPOUND.search(name) is not None


def settle(mention: Mention, facts: Facts) -> Iterator[Outcome]:
    name = name_in(mention.text)
    if len(name or mention.text) < _SHORTEST or mention.role == "untouched":
        return
    if evidence := _shown(mention, name or mention.text, facts):
        yield Met(evidence)
    elif mention.force >= Force.LIKELY and (mention.role != "label" or _TEST.match(name or "")):
        fault = _refute(mention, name, facts) if name and facts.subject.change.complete else None
        yield fault or Open(f"no changed line shows what is said of `{mention.text}`")


def _shown(mention: Mention, name: str, facts: Facts) -> tuple[Evidence, ...]:
    added, removed = _best(facts.added, name), _best(facts.removed, name)
    if mention.role in ("removed", "renamed"):
        if removed:
            return (removed.evidence(f"`{name}` is on a removed line"),)
    elif added:
        return (added.evidence(f"`{name}` is on an added line"),)
    elif removed and mention.role != "added":
        return (removed.evidence(f"`{name}` is on a removed line"),)
    if mention.role in ("changed", "place", "label") and (
        edit := facts.enclosing.edit_within(name)
    ):
        return (edit,)
    statuses = {"added": ("added", "renamed", "copied"), "removed": ("deleted", "renamed")}
    for path in facts.named_after(name):
        if facts.by_path[path].status in statuses.get(mention.role, (facts.by_path[path].status,)):
            return (file_evidence(facts.by_path[path]),)
    return ()


def _best(lines: Lines, name: str) -> Hit | None:
    """The line that best shows `name`: in code rather than in tests or prose."""
    rank = {"code": 0, "docs": 2, "lock": 3}
    return min(lines.find(name), key=lambda hit: rank.get(purpose_of(hit.path), 1), default=None)


def _refute(mention: Mention, name: str, facts: Facts) -> Fault | None:
    distinctive = is_distinctive(name) or "(" in mention.text
    if mention.token.kind != "code" and not distinctive:
        return None
    is_code = distinctive and (mention.token.kind == "code" or bool(_ONLY_IN_CODE.search(name)))
    is_topic = mention.noun in lex.ABOUT or not is_code
    if mention.noun and mention.noun not in lex.SYMBOL_NOUNS and is_topic:
        return None
    if not _is_surely_a_name(mention, name):
        return None
    if mention.noun == "test" and not _TEST.match(name):  # "the `parse` tests" test `parse`
        return None
    if mention.role == "added":
        return _not_added(mention, name, facts)
    if mention.role in ("removed", "renamed"):
        return _not_removed(mention, name, facts)
    if mention.role in ("used", "label") or _TEST.match(name):  # it must at least exist
        absent = is_code and not facts.holders(name)
        return _not_added(mention, name, facts) if absent else None
    return _not_changed(mention, name, facts) if distinctive else None


def _is_surely_a_name(mention: Mention, name: str) -> bool:
    """Products are written like classes, and terms of art like keys: TypeScript, `if-else`."""
    if "-" in name.strip("-") and not name.startswith("-") and mention.role == "used":
        return mention.noun in lex.SYMBOL_NOUNS
    if mention.token.kind == "code" or not _PRODUCT.fullmatch(mention.text):
        return True
    has_acronym = any(part.isupper() and part.isalpha() for part in (name[:2], name[-2:]))
    return mention.noun in lex.DECLARATIONS or not (mention.noun or has_acronym)


def _spelt(name: str, lines: Lines, facts: Facts) -> bool:
    """Whether the lines or the changed paths hold the name in some other form."""
    if facts.in_a_changed_path(name) or lines.spells(name):
        return True
    if _TEST.match(name) and any(word.startswith(name) for word in lines.words):
        return True
    if name.startswith("--no-") and lines.find(name[5:]):
        return True
    # Frameworks derive a flag or a variable from a field, and accessors from a property.
    derived = re.fullmatch(r"[A-Z]+_([A-Z]+_[A-Z_]+)|[gs]et_?([A-Za-z_]{6,})", name)
    stem = derived and (derived[1] or derived[2])
    return bool(stem) and any(fold(word) == fold(stem or "") for word in lines.words)


def _not_added(mention: Mention, name: str, facts: Facts) -> Fault | None:
    if _spelt(name, facts.added, facts):
        return None
    holders = facts.holders(name)
    said = f"the description says `{name}` is {'added' if mention.role == 'added' else 'there'}"
    if not holders:
        near = _near(name, facts.added)
        evidence = [Evidence(note="searched every file of the head")]
        evidence += [hit.evidence("did you mean this?") for hit in facts.added.find(near or "")[:1]]
        return _fault(mention, name, f"{said}, but no file holds it", evidence, proven=not near)
    # What was there already may have been added to something under another name.
    if mention.force < Force.FIRM or facts.is_near(name) or name in facts.added.text:
        return None
    if mention.token.kind != "code" and _PRODUCT.fullmatch(mention.text):
        return None
    evidence = list(facts.sighting(name, "already here before the change"))
    fault = _fault(mention, name, f"{said}, but no added line holds it", evidence)
    # A thing that exists is "added" to a table, a list or a page in words that need not spell it.
    fault = replace(fault, proven=is_distinctive(name) or "(" in mention.text)
    return fault if mention.placed else fault.already_true()


def _not_removed(mention: Mention, name: str, facts: Facts) -> Fault | None:
    if _spelt(name, facts.removed, facts) or facts.added.find(name):
        return None
    said = f"the description says `{name}` is {mention.role}"
    if facts.holders(name):
        # It may be hidden, deprecated or filtered out by the edit beside it.
        if facts.is_near(name):
            return None
        evidence = list(facts.sighting(name, "still here"))
        return _fault(mention, name, f"{said}, but no removed line holds it", evidence)
    if mention.force < Force.FIRM:
        return None
    nowhere = [Evidence(note="no file holds it, before or after the change")]
    proven = not _near(name, facts.removed)
    return _fault(
        mention, name, f"{said}, but the base does not have it either", nowhere, proven=proven
    )


def _not_changed(mention: Mention, name: str, facts: Facts) -> Fault | None:
    """The behaviour of a name can change through others, so this is proof only if no code did."""
    if mention.force < Force.FIRM or (mention.token.kind != "code" and "(" not in mention.text):
        return None
    if facts.in_a_changed_path(name) or facts.added.spells(name) or facts.removed.spells(name):
        return None
    holders = {path for path in facts.holders(name) if purpose_of(path) == "code"}
    if not holders or facts.changed_file_holds(name):
        return None
    inert = all(purpose in ("test", "docs") for purpose in facts.purposes.values())
    if not inert and "(" not in mention.text:
        return None
    files = ", ".join(name_of(path) for path in sorted(holders)[:3])
    evidence = [
        *facts.sighting(name, "the same before and after"),
        Evidence(note=f"it is in {count(len(holders), 'source file')} ({files}), none changed"),
    ]
    message = f"the description says `{name}` is changed, but no file that holds it is"
    proven = inert and mention.verb in ("fix", "change", "modify", "rewrite", "refactor")
    return _fault(mention, name, message, evidence, proven=proven)


def _near(name: str, lines: Lines) -> str | None:
    """A changed name so like `name` that this is a slip of the pen."""
    from difflib import get_close_matches

    alike = sorted(w for w in lines.words if abs(len(w) - len(name)) <= 1 and w[0] == name[0])
    cutoff = min(_NEAR, 1 - 1.01 / len(name)) if len(name) > 7 else _NEAR
    return next(iter(get_close_matches(name, alike[:_MOST_COMPARED], 1, cutoff)), None)


def _fault(
    mention: Mention, name: str, message: str, evidence: list[Evidence], *, proven: bool = True
) -> Fault:
    return Fault(
        rule=CLAIM_NAME_UNMET,
        subject=name,
        message=message,
        fix="push the missing change, or correct the name in the description",
        token=mention.token,
        evidence=tuple(evidence),
        proven=proven,
        sought=("removed" if mention.role in ("removed", "renamed") else "added", name),
    )
