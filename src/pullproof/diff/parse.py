"""Reads a unified diff: git's, a mail from `format-patch`, or that of plain `diff -u`."""

from msgspec.structs import replace

from pullproof.diff import names
from pullproof.model.change import Change, FileChange, Hunk, Status
from pullproof.model.errors import Error
from pullproof.model.patterns import regex

_HUNK = regex(r"@@ -(\d{1,10})(?:,(\d{1,10}))? \+(\d{1,10})(?:,(\d{1,10}))? @@")
_FIELD = regex(
    r"(old mode|new mode|deleted file mode|new file mode|rename from|rename to|copy from|copy to"
    r"|similarity index|dissimilarity index|index) (.*)"
)
_INDEX = regex(r"([0-9a-f]+)\.\.([0-9a-f]+)(?: (\d+))?")
_PLAIN_BINARY = regex(r"Binary files ((?>.+?(?= and ))) and (.+) differ")


def parse(data: bytes) -> Change:
    """The files of a diff, in order. Text around them, such as a mail's, is passed over."""
    return _Parser(data).change()


class _Parser:
    def __init__(self, data: bytes) -> None:
        # Only LF ends a line: a CR, a form feed or U+2028 is content.
        self.lines = data.decode("utf-8", "surrogateescape").split("\n")
        if not self.lines[-1]:
            self.lines.pop()
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        at = self.at + ahead
        return self.lines[at] if at < len(self.lines) else ""

    def fault(self, what: str) -> Error:
        line = min(self.at + 1, len(self.lines))
        return Error("PARSE_ERROR", f"line {line} of the diff: {what}; produce the diff again")

    def change(self) -> Change:
        files: list[FileChange] = []
        complete = True
        while self.at < len(self.lines):
            line = self.peek()
            if line.startswith("diff --git "):
                _append(files, self.git_file())
            elif self.at_names() and self.peek(2).startswith("@@ -"):
                files.append(self.plain_file())
            elif line.startswith(("diff --cc ", "diff --combined ", "* Unmerged path ")):
                raise Error(
                    "PARSE_ERROR",
                    "the diff is of a merge or a conflict; resolve it, or diff against one parent",
                )
            elif _HUNK.match(line):
                raise self.fault("a hunk belongs to no file")
            else:
                if line.startswith("Binary files ") and (binary := _PLAIN_BINARY.match(line)):
                    path = names.plain_path(binary[1], binary[2])
                    files.append(FileChange(path, path, "modified", binary=True))
                complete = complete and not line.startswith("Only in ")
                self.at += 1
            if files and "" in (files[-1].old_path, files[-1].new_path):
                raise self.fault("the file before this has no name")
        return Change(tuple(files), complete)

    def at_names(self) -> bool:
        return self.peek().startswith("--- ") and self.peek(1).startswith("+++ ")

    def names_fit(self, path: str) -> bool:
        """If not, the header had no hunks, and a plain diff of another file was joined on."""
        sides = (names.side_name(self.peek(ahead)[4:]) for ahead in (0, 1))
        return not path or any(f"/{side}".endswith(f"/{path}") for side in sides)

    def take_names(self) -> tuple[str, str]:
        self.at += 2
        return self.peek(-2)[4:], self.peek(-1)[4:]

    def plain_file(self) -> FileChange:
        old_line, new_line = self.take_names()
        path, hunks = names.plain_path(old_line, new_line), self.hunks()
        if names.side_name(old_line) is None and hunks[0].old_count == 0:
            return FileChange(None, path, "added", hunks)
        if names.side_name(new_line) is None and hunks[0].new_count == 0:
            return FileChange(path, None, "deleted", hunks)
        return FileChange(path, path, "modified", hunks)

    def git_file(self) -> FileChange:
        path = names.git_header_path(self.peek().removeprefix("diff --git "))
        self.at += 1
        fields = {}
        while field := _FIELD.match(self.peek()):
            fields[field[1]] = field[2]
            self.at += 1
        binary = self.peek().startswith(("Binary files ", "GIT binary patch"))
        self.at += binary
        hunks: tuple[Hunk, ...] = ()
        if not binary and self.at_names() and self.names_fit(_header(path, fields).path):
            plain = names.plain_path(*self.take_names())
            path, hunks = path or plain, self.hunks()
        file = replace(_header(path, fields), hunks=hunks, binary=binary)
        if not file.path or not (hunks or binary or _needs_no_hunks(file)):
            raise self.fault("a file's changes are missing, as if the diff was cut short")
        return file

    def hunks(self) -> tuple[Hunk, ...]:
        hunks = []
        while header := _HUNK.match(self.peek()):
            self.at += 1
            hunks.append(self.hunk(*(int(number or 1) for number in header.groups())))
        if not hunks or self.peek().startswith("@@"):
            raise self.fault("a hunk's header is missing or damaged")
        after = self.peek()  # the next file's names or a mail's signature may start with `-`
        if after.startswith(("+", "-")) and not after.startswith("--"):
            raise self.fault("a hunk has other lines than its header counts")
        return tuple(hunks)

    def hunk(self, old_start: int, old_count: int, new_start: int, new_count: int) -> Hunk:
        body: list[str] = []
        old_left, new_left = old_count, new_count
        unended = ""  # the markers of lines that have no newline
        while old_left or new_left or self.peek().startswith("\\"):
            if self.at == len(self.lines):
                raise self.fault("it ends inside a hunk, as if it was cut short")
            line = self.lines[self.at] or " "  # editors strip the marker of a blank line
            marker = line[0]
            if marker == "\\" and body:
                unended += body[-1][0]
            else:
                old_left -= marker != "+"
                new_left -= marker != "-"
                if marker not in " +-" or old_left < 0 or new_left < 0:
                    raise self.fault("a hunk has other lines than its header counts")
                if unended and unended + marker not in ("-+", "+-"):
                    raise self.fault("a line follows the one that is said to end the file")
                body.append(line)
            self.at += 1
        old_lacks, new_lacks = bool(unended.strip("+")), bool(unended.strip("-"))
        return Hunk(old_start, old_count, new_start, new_count, tuple(body), old_lacks, new_lacks)


def _paths_and_status(
    path: str | None, fields: dict[str, str]
) -> tuple[str | None, str | None, Status]:
    if "copy from" in fields and "copy to" in fields:
        return names.unquote(fields["copy from"]), names.unquote(fields["copy to"]), "copied"
    if "rename from" in fields and "rename to" in fields:
        return names.unquote(fields["rename from"]), names.unquote(fields["rename to"]), "renamed"
    if "new file mode" in fields:
        return None, path, "added"
    if "deleted file mode" in fields:
        return path, None, "deleted"
    return path, path, "modified"


def _header(path: str | None, fields: dict[str, str]) -> FileChange:
    old, new, status = _paths_and_status(path, fields)
    index = _INDEX.match(fields.get("index", ""))
    old_blob, new_blob, mode = index.groups() if index else (None, None, None)
    return FileChange(
        old,
        new,
        status,
        old_mode=fields.get("old mode") or fields.get("deleted file mode") or mode,
        new_mode=fields.get("new mode") or fields.get("new file mode") or mode,
        old_blob=old_blob if old else None,
        new_blob=new_blob if new else None,
    )


def _needs_no_hunks(file: FileChange) -> bool:
    if file.status == "added":  # only an empty file, whose id is known under both hashes
        return not file.new_blob or file.new_blob.startswith(("e69d", "473a"))
    return file.status != "modified" or file.old_mode != file.new_mode


def _append(files: list[FileChange], file: FileChange) -> None:
    """Git writes a change of type, such as file to symlink, as a deletion and an addition."""
    gone = files[-1] if files else None
    if not (gone and (gone.status, file.status) == ("deleted", "added") and gone.path == file.path):
        files.append(file)
        return
    old, new = (side.hunks[0] if side.hunks else Hunk(0, 0, 0, 0, ()) for side in (gone, file))
    hunk = replace(
        new,
        old_start=old.old_start,
        old_count=old.old_count,
        lines=old.lines + new.lines,
        old_lacks_newline=old.old_lacks_newline,
    )
    binary = gone.binary or file.binary
    files[-1] = replace(
        file,
        status="modified",
        hunks=(hunk,) if hunk.lines and not binary else (),
        binary=binary,
        old_path=gone.old_path,
        old_mode=gone.old_mode,
        old_blob=gone.old_blob,
    )
