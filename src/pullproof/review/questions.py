"""What the questions of one review share: the model, the code that it is shown, and the intent."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from pullproof.checks.context import Context
from pullproof.llm.backend import ModelError
from pullproof.llm.budget import tokens
from pullproof.llm.client import Client
from pullproof.model.change import FileChange
from pullproof.model.report import Gap, Report
from pullproof.model.review import Digest
from pullproof.review import background, digest, team
from pullproof.review.asking import as_data, fixed_cost, instructions
from pullproof.review.briefing import Briefing
from pullproof.review.forms import Cited
from pullproof.review.material import Material, Piece, reviewable
from pullproof.review.sources import Citation, Sources

# Tokens.
TYPICAL_ANSWER = 600
_SMALLEST_GROUP = 300
_LARGEST_GROUP = 24_000  # attention thins out well before a large window is full
_SURROUNDINGS = 4000  # or half as much as the hunks, if that is more
_NAMED_FILES = 2000

_PARTIAL = "You see only part of the change. What you do not see may be in another part."


class Questions(Struct, frozen=True, kw_only=True):
    """The read-only input of every stage of a review."""

    context: Context
    client: Client
    sources: Sources
    digest: Digest
    description: str  # the author's own sentences
    background: str  # what follows the code in a question
    files: Sequence[FileChange]  # those worth a model's time, riskiest first
    withheld: Sequence[Gap]  # the files that it may not, or cannot, be shown
    pieces: Mapping[str, Sequence[Piece]]  # the code of each file, as it is shown
    overhead: int  # tokens that a question and its answer cost besides the code
    room: int  # tokens of code in one question

    @property
    def all_pieces(self) -> list[Piece]:
        return [piece for pieces in self.pieces.values() for piece in pieces]

    @property
    def budget(self) -> int:
        return self.client.budget.usage.budget


class Losses(Struct):
    """What one stage could not do. Each stage fills in its own, and returns it."""

    gaps: list[Gap] = []
    errors: list[ModelError] = []
    false_quotes: int = 0

    def not_reviewed(self, message: str) -> None:
        self.gaps.append(Gap(reason="not_reviewed", message=message))

    def verify(self, cited: Cited, sources: Sources, *, older: bool = False) -> Citation | None:
        """Where the quote stands. One that is not where the model says is counted."""
        citation = sources.verify_older(cited) if older else sources.verify(cited)
        if citation is None:
            self.false_quotes += 1
        return citation


def prepare(context: Context, report: Report, client: Client, briefing: Briefing) -> Questions:
    """Chooses what the model is shown, within its window and the budget. It asks nothing."""
    sources = Sources(context.subject, context.policy.excludes)
    intent = digest.build(context, report, briefing, sources)
    material = Material(context, sources)
    description = background.description_of(context)
    files, withheld = reviewable(context, report)

    named = material.named_in(description, min(_NAMED_FILES, client.prompt_room // 16))
    known = background.background(context, intent, report, briefing, client.prompt_room)
    after_code = f"{as_data({'Files that the description names': named})}\n\n{known}".lstrip()
    longest_task = max(tokens(instructions("reviewer", role)) for role in team.FOCUS)
    overhead = fixed_cost() + longest_task + tokens(after_code) + TYPICAL_ANSWER
    # A quarter of the window stays free for what the model asks to read.
    free = (client.prompt_room - overhead) * 3 // 4
    room = max(_SMALLEST_GROUP, min(free, _LARGEST_GROUP))
    return Questions(
        context=context,
        client=client,
        sources=sources,
        digest=intent,
        description=description,
        background=after_code,
        files=files,
        withheld=withheld,
        pieces=_pieces(material, files, room, client.budget.usage.budget),
        overhead=overhead,
        room=room,
    )


def noting_partial(task: str, *, is_whole: bool) -> str:
    """`task`, which says so if the question holds only part of the change."""
    return task if is_whole else f"{task}\n\n{_PARTIAL}"


def _pieces(
    material: Material, files: Sequence[FileChange], room: int, budget: int
) -> dict[str, list[Piece]]:
    hunks = sum(tokens("".join(hunk.lines)) for file in files for hunk in file.hunks)
    # What surrounds some hunks must not leave others unread.
    wanted = max(_SURROUNDINGS, min(hunks // 2, budget // 8 - hunks))
    surroundings = min(wanted, budget // 16)
    largest_piece = min(room // 2, max(_SMALLEST_GROUP, budget // 16))
    return material.pieces(files, largest_piece, surroundings)
