"""CI and settings that demand less than they did."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from pullproof.analysis.resolve.project import Project
from pullproof.analysis.shortcuts.shortcut import Shortcut
from pullproof.analysis.testing.reading import is_sample
from pullproof.languages.toolkit.testing.tokens import number, shortened
from pullproof.model.change import Change, FileChange
from pullproof.model.report import Gap
from pullproof.toolfiles import checkers, strictness
from pullproof.toolfiles.checkers import Run
from pullproof.toolfiles.strictness import Key, Setting
from pullproof.toolfiles.tree import Unreadable

_ON = ("true", "strict", "yes")


class LoweredBar:
    def __init__(
        self, change: Change, base: Project, head: Project, is_own: Callable[[str], bool]
    ) -> None:
        self._change, self._base, self._head = change, base, head
        self.found: list[Shortcut] = []
        self.gaps: list[Gap] = []
        for file in change.files:
            if not file.hunks or not is_own(file.path) or is_sample(file.path):
                continue
            try:
                if file.old_path and strictness.holds_commands(file.path):
                    self.found += self._commands(file, file.old_path)
                is_new_list = file.status == "added" and file.path.endswith("conftest.py")
                if (file.status == "modified" or is_new_list) and strictness.holds_settings(
                    file.path
                ):
                    self.found += self._settings(file)
            except Unreadable as error:
                message = f"{error.path} was not compared: {error.why}"
                self.gaps.append(Gap(path=file.path, reason="parse_error", message=message))

    def _commands(self, file: FileChange, old_path: str) -> Iterator[Shortcut]:
        before = checkers.runs(old_path, self._base)
        after = checkers.runs(file.path, self._head) if before and file.new_path else []
        old, new = _without(before, after), _without(after, before)
        for run in old:
            twins = [each for each in new if each.tool == run.tool]
            if run.excuse:
                continue
            if twins:
                words = set(run.text.split())
                twin = max(twins, key=lambda each: len(words & set(each.text.split())))
                new.remove(twin)
                if what := self._weaker(run, twin):
                    yield _lowered(file, twin.line, run.tool, f"`{run.tool}` {what}", twin.excuse)
            elif all(each.tool != run.tool for each in after) and not self._may_have_moved(run):
                message = f"`{shortened(run.text, 60)}` is no longer run here"
                found = _lowered(file, run.line, run.tool, message)
                is_gone = file.status == "deleted"
                yield replace(found, path=old_path, side="base", is_certain=False, is_minor=is_gone)

    def _weaker(self, old: Run, new: Run) -> str:
        if new.excuse:
            return f"can no longer fail the build: `{new.excuse}`"
        if left_out := self._existing(new.exclusions - old.exclusions):
            return f"now leaves tests or files out: `{left_out[0]}`"
        if old.minimum and (new.minimum or 0) < old.minimum:
            return f"now asks for {new.minimum or 0:g}% coverage, and not {old.minimum:g}%"
        if flags := sorted(old.strict_flags - new.strict_flags):
            return f"now runs without `{flags[0]}`"
        was, now = (set(filter(self._is_path, run.operands)) for run in (old, new))
        if now and (dropped := self._uncovered(was, now)):
            return f"no longer runs on `{dropped[0]}`"
        return ""

    def _is_path(self, text: str) -> bool:
        path = text.removeprefix("./").removesuffix("...").rstrip("/")
        return self._head.exists(path) or self._head.is_folder(path)

    def _uncovered(self, was: set[str], now: set[str]) -> list[str]:
        starts = tuple(each.removeprefix("./").rstrip("./") for each in now)
        added = "\n".join(text for file in self._change.files for _, text in file.added())
        left = (each for each in was if not each.removeprefix("./").startswith(starts))
        return sorted(each for each in left if f" {each} " not in added.replace("\n", " ") + " ")

    def _existing(self, exclusions: set[str]) -> list[str]:
        """Less those of a folder that the change itself brings, or that is in no commit."""
        kept = []
        for each in sorted(exclusions):
            path = each.rpartition("=")[2].rpartition(" ")[2].strip("\"'").partition("::")[0]
            path = path.removeprefix("<rootDir>").strip("./*")
            is_path = each.startswith(("--ignore", "--exclude")) or not each.startswith("-")
            if not is_path or "*" in path or any(path in p for p in self._base.snapshot.paths()):
                kept.append(each)
        return kept

    def _may_have_moved(self, run: Run) -> bool:
        """Whether the change adds anything that could run it, or another checker, in its place."""
        for file in self._change.files:
            if strictness.holds_commands(file.path) or file.path.endswith((".yml", ".toml", ".sh")):
                for _, text in file.added():
                    line = text.strip(" \t-")
                    runs_other = line.startswith(("uses:", "run:")) and "echo" not in line
                    if not line.startswith("#") and (checkers.mentions_checker(line) or runs_other):
                        return True
        return False

    def _settings(self, file: FileChange) -> Iterator[Shortcut]:
        before = strictness.settings(file.path, self._base)
        after = strictness.settings(file.path, self._head)
        for key in {**before, **after}:
            old, new = before.get(key), after.get(key)
            if old != new and (found := self._setting(file, key, old, new)):
                yield found

    def _setting(
        self, file: FileChange, key: Key, old: Setting | None, new: Setting | None
    ) -> Shortcut | None:
        name, meaning = key[-1], (old or new or Setting("strict", ())).meaning
        was, now = (each.values if each else () for each in (old, new))
        lines = [(n, text) for f in self._change.files for n, text in f.added()]
        if new is None and (any(name in text for _, text in lines) or meaning == "included"):
            return None  # it has moved
        what = ""
        if meaning == "minimum":
            low, high = (_least(values) for values in (now, was))
            if high is not None and (low is not None or new is None) and (low or 0) < high:
                what = f"is lowered from {high:g} to {low:g}" if low is not None else "is removed"
        elif meaning == "strict":
            is_off = any(each.lower() == "false" for each in now)
            if (_is_on(was) and not _is_on(now)) or (is_off and old is None):
                what = "is switched off" if new else "is removed"
        elif meaning == "lenient" and sum(map(_is_true, now)) > sum(map(_is_true, was)):
            what = "is switched on"
        elif meaning == "options":
            what = self._weaker(Run("", " ".join(was), 0), Run("", " ".join(now), 0))
        elif meaning == "included":
            dropped = self._uncovered(set(filter(self._is_path, was)), set(now))
            what = f"no longer holds `{dropped[0]}`" if dropped else ""
        elif meaning in ("excluded", "unchecked"):
            added = set(now) - set(was)
            more = self._existing(added) if meaning == "excluded" else sorted(added)
            what = f"now holds `{shortened(more[0], 60)}`" if more else ""
        if not what:
            return None
        value = what.split("`")[1] if "`" in what else name
        own = file.added()
        line = next((n for word in (value, name) for n, text in own if word in text), None)
        found = _lowered(file, line or max(file.hunks[0].new_start, 1), name, f"`{name}` {what}")
        # What is simply removed may be inherited from another file.
        is_minor = meaning == "unchecked" or (meaning == "strict" and new is None and len(own) > 0)
        return replace(found, is_minor=is_minor, is_certain=new is not None and not is_minor)


def _without(runs: Sequence[Run], others: Sequence[Run]) -> list[Run]:
    left = [(run.text, run.excuse) for run in others]
    found = []
    for run in runs:
        if (run.text, run.excuse) in left:
            left.remove((run.text, run.excuse))
        else:
            found.append(run)
    return found


def _least(values: Sequence[str]) -> float | None:
    numbers = (number((each.rstrip("%"),)) for each in values)
    return min((each for each in numbers if each is not None), default=None)


def _is_true(value: str) -> bool:
    return value.lower() in _ON


def _is_on(values: Sequence[str]) -> bool:
    return bool(values) and all(map(_is_true, values))


def _lowered(file: FileChange, line: int, subject: str, message: str, cause: str = "") -> Shortcut:
    if ":" in cause:  # a key of the step or the job, which stands on a line of its own
        key = cause.partition(":")[0] + ":"
        near = [number for number, text in file.added() if key in text]
        line = min(near, key=lambda number: abs(number - line), default=line)
    return Shortcut(
        kind="lowered-bar",
        path=file.path,
        line=line,
        subject=subject,
        message=message,
        topics=tuple(message.split("`")[1::2]),
    )
