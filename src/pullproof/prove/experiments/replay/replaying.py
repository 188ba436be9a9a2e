"""Replays one language's calls: from the changed functions to the differences that are shown."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pullproof.files import paths
from pullproof.model.behaviour import Difference, Replay
from pullproof.model.snapshot import Snapshot
from pullproof.prove.experiments.replay.judging import Comparison
from pullproof.prove.experiments.replay.language import Language, Record, function_of
from pullproof.prove.experiments.replay.machine import Machine, Outcome
from pullproof.prove.experiments.replay.recipes import Recipe
from pullproof.prove.experiments.replay.recording import Recording
from pullproof.prove.experiments.replay.search import Search
from pullproof.prove.experiments.replay.syntax import calls
from pullproof.prove.experiments.replay.targets import Targets
from pullproof.prove.experiments.replay.variation import Variation, interleaved
from pullproof.prove.session import Session

MOST_RECIPES = 300
LONGEST_OUTCOME = 300


class Replaying:
    def __init__(self, session: Session, language: Language, targets: Targets) -> None:
        self._subject, self._analysis = session.subject, session.analysis
        self._language, self._targets = language, targets
        self._machine = Machine(session, language, targets)
        self._recording = Recording(session, language, self._machine)

    def run(self) -> Replay:
        known = self._targets.functions
        new = [each for each in self._recording.of_head() if function_of(each.function) in known]
        old = [each for each in self._recording.of_base() if function_of(each.function) in known]
        if not (new or old):
            return Replay(not_run="no test calls the changed functions")
        recorded = self._recipes(new, old)
        like = (new or old)[0]
        search = Search(self._machine, Variation(self._language, self._targets, recorded), like)
        found = search.differences(recorded)
        if not (found or search.agreed):
            return Replay(not_run="no call of the tests could be made again on both sides")
        tested = self._tested(new)
        reached = {label for each in (*found, *search.agreed) for label in each.reached}
        return Replay(
            differences=tuple(self._difference(each, like, tested) for each in found),
            agreed=len(search.agreed),
            reached=self._names(sorted(reached)),
            tested=self._names(sorted(tested)),
        )

    def _recipes(self, new: Sequence[Record], old: Sequence[Record]) -> list[Recipe]:
        """The shortest calls of each changed function and edited statement, taken in turn."""
        by_function: dict[str, dict[Recipe, None]] = defaultdict(dict)
        for tree, records in ((self._subject.head, new), (self._subject.base, old)):
            for record, recipe in self._read(tree, records):
                if calls(self._language.syntax, "\n".join(recipe.lines)):
                    by_function[record.function][recipe] = None
        streams = (iter(sorted(each, key=lambda r: r.size)) for each in by_function.values())
        return list(itertools.islice(dict.fromkeys(interleaved(streams)), MOST_RECIPES))

    def _read(self, tree: Snapshot, records: Sequence[Record]) -> Iterator[tuple[Record, Recipe]]:
        by_file = defaultdict(list)
        for record in _sample(records):
            by_file[record.path].append(record)
        helpers = self._changed_helpers()
        for each in by_file.values():
            for record, recipe in self._language.recipes(tree, each):
                if not any(helper.search(line) for helper in helpers for line in recipe.imports):
                    yield record, recipe

    def _changed_helpers(self) -> list[re.Pattern[str]]:
        """A recipe that imports one of these would show how the tests changed, and not the code."""
        changed = (path for path in self._subject.change.paths if self._recording.is_test(path))
        return list(map(_import_of, changed))

    def _tested(self, records: Sequence[Record]) -> set[str]:
        """The changed functions that a new or edited test reaches."""
        cases = [each.new for each in self._analysis.tests.cases if each.new]
        # Where no test of an edited file changed, its data did, and any of them may use that.
        by_data = self._subject.change.paths - {test.path for test in cases}
        return {
            function_of(record.function)
            for record in records
            if record.path in by_data
            or any(
                test.path == record.path
                and test.case.first_line <= record.line <= test.case.last_line
                for test in cases
            )
        }

    def _names(self, labels: Sequence[str]) -> tuple[str, ...]:
        known = self._targets.functions
        return tuple(dict.fromkeys(known[label].name for label in labels if label in known))

    def _difference(self, found: Comparison, like: Record, tested: set[str]) -> Difference:
        recipe = found.variant.recipe
        called = [call.function for call in calls(self._language.syntax, recipe.expression)]
        functions = [f for label, f in self._targets.functions.items() if label in found.reached]
        direct = (each for each in functions if each.name.rpartition(".")[2] in called)
        function = next(direct, (functions or list(self._targets.functions.values()))[0])
        before, after = _contrasted(found.old, found.new)
        return Difference(
            function=function.name,
            path=function.path,
            line=function.line,
            call=recipe.call,
            before=before,
            after=after,
            program=self._language.program(recipe, like),
            through=tuple(dict.fromkeys((*self._names(found.reached), *called))),
            is_plausible=found.is_plausible,
            is_crash=found.is_crash,
            is_tested=not tested.isdisjoint(found.reached),
        )


def _import_of(path: str) -> re.Pattern[str]:
    """Matches a statement that imports the file, alone or by way of its folder."""
    name = re.escape(paths.file_name(path).rpartition(".")[0])
    folder = re.escape(paths.file_name(paths.folder_of(path)) or ".")
    return re.compile(rf"(?:^from |^import |{folder}(?:[./]| import )){name}(?![\w-])")


def _sample(records: Sequence[Record]) -> list[Record]:
    """Enough records to fill the recipes, spread over the functions and the lines of tests."""
    groups: dict[str, dict[tuple[str, int], list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        groups[record.function][record.path, record.line].append(record)
    streams = (interleaved(map(iter, lines.values())) for lines in groups.values())
    return list(itertools.islice(interleaved(streams), 3 * MOST_RECIPES))


def _contrasted(old: Outcome, new: Outcome) -> tuple[str, str]:
    """Both outcomes, cut so that the place where they part is kept."""
    before = old.text
    after = "does not finish" if new.kind == "timeout" else new.text
    same = sum(
        1 for _ in itertools.takewhile(lambda p: p[0] == p[1], zip(before, after, strict=False))
    )
    start = same - 20 if same > LONGEST_OUTCOME - 40 else 0

    def cut(text: str) -> str:
        opening = "..." if start else ""
        ending = "..." if len(text) > start + LONGEST_OUTCOME else ""
        return opening + text[start : start + LONGEST_OUTCOME] + ending

    return cut(before), cut(after)
