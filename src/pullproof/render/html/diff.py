"""The diff, with an anchor on each line that evidence can point at."""

from collections.abc import Iterator, Sequence

from pullproof.model.change import FileChange, Hunk
from pullproof.render.html.tags import Html, tag

_MAX_LINES = 10_000
_MAX_FILE_LINES = 2_000
_MAX_WIDTH = 500
_KINDS = {"+": ".added", "-": ".removed", " ": ""}


class Diff:
    def __init__(self, files: Sequence[FileChange]) -> None:
        self._anchors: dict[tuple[str, str, int | None], str] = {}
        self._room = _MAX_LINES
        self.files = [self._file(file) for file in files]

    def anchor(self, path: str | None, line: int | None, side: str = "head") -> str | None:
        """The id of that line, or else of its file, if the page shows it."""
        keys = ((side, path or "", line), ("head", path or "", None))
        return next((self._anchors[key] for key in keys if key in self._anchors), None)

    def _mark(self, *keys: tuple[str, str, int | None]) -> str:
        name = f"d{len(self._anchors)}"
        self._anchors.update(dict.fromkeys(keys, name))
        return name

    def _file(self, file: FileChange) -> Html:
        name = self._mark(*(("head", path, None) for path in file.paths))
        rows: list[Html] = []
        room = min(self._room, _MAX_FILE_LINES)
        hidden = 0
        for hunk in file.hunks:
            shown = hunk.lines[:room]
            rows += self._rows(file, hunk, shown) if shown else ()
            room -= len(shown)
            self._room -= len(shown)
            hidden += len(hunk.lines) - len(shown)
        note = f"{hidden} more lines were checked but are not shown" if hidden else ""
        note = "binary" if file.binary else note
        title = " ← ".join(file.paths)
        counts = f"{file.status} +{len(file.added())} \u2212{len(file.removed())}"
        return tag(
            "details.file",
            tag("summary", tag("code", title), tag("span.quiet", counts)),
            rows,
            tag("p.quiet", note) if note else None,
            id=name,
            open="",
        )

    def _rows(self, file: FileChange, hunk: Hunk, lines: Sequence[str]) -> Iterator[Html]:
        old, new = hunk.old_start, hunk.new_start
        yield tag("div.hunk", f"@@ -{old},{hunk.old_count} +{new},{hunk.new_count} @@")
        for line in lines:
            marker, text = line[0], line[1:].rstrip("\r")
            keys = [("base", file.old_path or "", old)] * (marker != "+")
            keys += [("head", file.path, new)] * (marker != "-")
            yield tag(
                f"div.line{_KINDS[marker]}",
                tag("i", str(old if marker == "-" else new)),
                tag("b", marker),
                tag("span", text[:_MAX_WIDTH] + "…" * (len(text) > _MAX_WIDTH)),
                id=self._mark(*keys),
            )
            old, new = old + (marker != "+"), new + (marker != "-")
