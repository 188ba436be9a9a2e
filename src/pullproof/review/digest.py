"""What is known of a change's intent, each entry with its source and the strongest first."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from pullproof.checks import claims
from pullproof.checks.context import Context
from pullproof.claims.reading.blocks import Source, normalise, read_blocks
from pullproof.claims.reading.sections import classify
from pullproof.model.pull import Issue, Run
from pullproof.model.report import Report, Truncation
from pullproof.model.review import Digest, Sourced
from pullproof.model.secrets import mask
from pullproof.review.sources import Sources

Field = Literal["promises", "goal", "non_goals", "operational_profile", "rationale"]

_CRITERIA = re.compile(r"(?i)acceptance|definition of done|done when|requirements?\b|^\W*expected")
_RATIONALE = re.compile(r"(?i)rationale|decision|motivation|^\W*why\b|trade.?off|architecture")
_CHECKBOX = re.compile(r"^\[[ xX]\]\s*")
_OF_THE_REPORTER = re.compile(r"I(?:'\w+)? ")  # an issue form's "I searched for duplicates"
_GUIDELINES = re.compile(
    r"(?i)(?:\.git(?:hub|ea|lab)/|docs/)?(?:review(?:ing|[-_]guidelines)?|(contributing|agents))\.md"
)
_DECISIONS = re.compile(r"(?i)(?:^|/)(?:adrs?|decisions|decision-records)/[^/]+\.(?:md|rst|adoc)$")
_WORD = re.compile(r"[A-Z]?[a-z]{4,}")
_LONGEST_ENTRY = 500
_LONGEST_DOCUMENT = 2500
_MAX_DECISIONS_READ = 200
_MAX_DECISIONS = 3
_MAX_TRACES = 8


class Briefing(Struct, frozen=True, kw_only=True):
    """What reviewers are told beside the change itself."""

    requirements: str = ""  # the user's own, as Markdown
    issues: tuple[Issue, ...] = ()
    failed_runs: tuple[Run, ...] = ()
    description_edited: bool = False  # since an earlier round at this head
    earlier: tuple[str, ...] = ()  # our reviews of earlier rounds, oldest first
    gaps: tuple[Truncation, ...] = ()


class _Entry(NamedTuple):
    field: Field
    source: str
    text: str


def words(text: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(text)}


def build(context: Context, report: Report, briefing: Briefing, sources: Sources) -> Digest:
    entries = [
        *_of_document(briefing.requirements, "context", binding=True),
        *(entry for issue in briefing.issues for entry in _of_issue(issue)),
        *_of_description(context, report),
        *_of_repository(context, sources),
        *_of_call_tree(context),
    ]

    def field(name: Field) -> tuple[Sourced, ...] | Literal["unknown"]:
        found = (Sourced(e.source, mask(e.text)) for e in entries if e.field == name and e.text)
        return tuple(dict.fromkeys(found)) or "unknown"

    goals = field("goal")
    return Digest(
        promises=field("promises"),
        goal="unknown" if goals == "unknown" else goals[0],
        non_goals=field("non_goals"),
        operational_profile=field("operational_profile"),
        rationale=field("rationale"),
    )


def _of_issue(issue: Issue) -> Iterator[_Entry]:
    yield _Entry("goal", f"issue-{issue.number}", issue.title[:_LONGEST_ENTRY])
    yield from _of_document(issue.body, f"issue-{issue.number}", binding=False)


def _of_document(text: str, name: str, *, binding: bool) -> Iterator[_Entry]:
    """In a `binding` text every list item is a requirement; elsewhere only stated criteria are."""
    source = Source(normalise(text[: claims.MAX_BODY]))
    heading = ""
    for block in read_blocks(source):
        gist = _CHECKBOX.sub("", " ".join(source.text[block.start : block.end].split()))
        is_caption = block.kind == "prose" and len(gist) < 40 and gist.endswith((":", "**"))
        if block.kind == "heading" or is_caption:
            heading = gist
            continue
        where, gist = f"{name}:line-{source.line_of(block.start)}", gist[:_LONGEST_ENTRY]
        is_task = block.ticked is False and not _OF_THE_REPORTER.match(gist)
        if field := _field_under(heading):
            yield _Entry(field, where, gist)
        elif is_task or (binding and block.kind == "item"):
            yield _Entry("promises", where, gist)
        elif binding:
            yield from (_Entry("goal", where, gist), _Entry("rationale", where, gist))


def _field_under(heading: str) -> Field | None:
    section = classify(heading, {})
    if section in ("out_of_scope", "operational"):
        return "non_goals" if section == "out_of_scope" else "operational_profile"
    if _CRITERIA.search(heading):
        return "promises"
    return "rationale" if _RATIONALE.search(heading) else None


def _of_description(context: Context, report: Report) -> Iterator[_Entry]:
    if not (description := context.subject.description):
        return
    yield _Entry("goal", "PR-title", description.title[:_LONGEST_ENTRY])
    yield from (_Entry("promises", claim.source, claim.text) for claim in report.claims)
    fields: dict[str, Field] = {
        "out_of_scope": "non_goals",
        "operational": "operational_profile",
        "background": "rationale",
    }
    for said in claims.read(description, context, claims.facts_of(context)):
        if said.section in fields and said.block.kind != "heading":
            yield _Entry(fields[said.section], said.location, said.text[:_LONGEST_ENTRY])


def _of_repository(context: Context, sources: Sources) -> Iterator[_Entry]:
    """Read from the base, so that a change cannot write its own reviewer's instructions."""

    def text(path: str) -> str:
        return " ".join(" ".join(sources.lines(path, "base")).split())

    known = sorted(context.subject.base.paths())
    guides = [match for path in known if (match := _GUIDELINES.fullmatch(path))]
    specific = [match[0] for match in guides if not match[1]]
    topic = words(" ".join(context.subject.change.paths))
    topic |= words(" ".join(change.subject for change in context.analysis.changes))
    records = [path for path in known if _DECISIONS.search(path)][-_MAX_DECISIONS_READ:]
    overlap = {path: len(topic & words(f"{path} {text(path)}")) for path in records}
    related = sorted(filter(overlap.get, records), key=lambda path: -overlap[path])
    for path in (*related[:_MAX_DECISIONS], *(specific or [match[0] for match in guides[:1]])):
        yield _Entry("rationale", f"{path} (base)", text(path)[:_LONGEST_DOCUMENT])


def _of_call_tree(context: Context) -> Iterator[_Entry]:
    """For each changed function, the longest chain of callers that was found to reach it."""
    callers = [caller for caller in context.analysis.call_tree.callers if not caller.is_test]
    farthest = {c.chain[-1]: c for c in sorted(callers, key=lambda caller: len(caller.chain))}
    for caller in list(farthest.values())[:_MAX_TRACES]:
        chain = " -> ".join((caller.name or "top level", *caller.chain))
        yield _Entry("operational_profile", f"{caller.path}:{caller.line}", f"called as {chain}")


def spelt_out(digest: Digest, room: int) -> str:
    """The digest for a prompt. Each field gets a share of `room` characters."""
    fields: dict[str, Sequence[Sourced] | str] = {
        "Goal": digest.goal if isinstance(digest.goal, str) else [digest.goal],
        "Promises": digest.promises,
        "Non-goals": digest.non_goals,
        "Operational profile": digest.operational_profile,
        "Rationale and guidelines": digest.rationale,
    }
    share = room // max(1, sum(not isinstance(entries, str) for entries in fields.values()) - 1)
    return "\n".join(
        f"{name}: unknown"
        if isinstance(entries, str)
        else f"{name}:\n" + within((f"- [{e.source}] {e.text}" for e in entries), share)
        for name, entries in fields.items()
    )


def within(lines: Iterable[str], room: int) -> str:
    text = "\n".join(lines)
    return text if len(text) <= room else text[:room] + " [cut]"
