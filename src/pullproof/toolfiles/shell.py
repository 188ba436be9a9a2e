"""Reads the commands of a shell script, and the words that they would get, without running it.

Text that only a run would tell stands in a word as `UNKNOWN`.
"""

import posixpath
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from pullproof.model.patterns import regex
from pullproof.model.words import words
from pullproof.toolfiles.mention import TOP, UNKNOWN, folder_after

if TYPE_CHECKING:
    from tree_sitter import Node

_MAX_DEPTH = 100
_BRANCHES = words("""
    if_statement case_statement while_statement for_statement c_style_for_statement
    function_definition negated_command
""")
_OWN_SHELL = words("subshell command_substitution process_substitution")
_VARIABLE = regex(r"\$\{?(?P<name>\w+)(?:\[0\]|:-\$0)?(?P<folder_only>%/\*)?\}?")
_GIVES_UP = regex(r"\b(?:exit(?! 0)|return 1|die|fail|false)\b")
# Before other characters a backslash stays: CI steps for Windows write paths with it.
_ESCAPE_IN_WORD = regex(r"""\\\n|\\([ \t"'$`\\;&|()<>*?\[\]{}#!~])""")
_ESCAPE_IN_QUOTES = regex(r'\\\n|\\([$`"\\])')
_ESCAPE_IN_HEREDOC = regex(r"\\\n|\\([$`\\])")
_EXPANDS = regex(r"[$`]")
_LEADING_TABS = regex(r"(?m)^\t+")


class Word(NamedTuple):
    text: str
    line: int


class Command(NamedTuple):
    """An output redirection is the command `>`, whose `stdin` is what the file will hold."""

    words: tuple[Word, ...]
    folder: str | None  # None if it is not known
    required: bool  # it always runs, and nothing catches its failure
    stdin: str = UNKNOWN


def commands(
    script: str, line: int, folder: str | None, variables: Mapping[str, str] | None = None
) -> list[Command]:
    """`line` is that of the script's start. The variable `0` is the script's own path."""
    return list(Shell(line, folder, variables).run(script))


class Shell:
    """Follows `cd` and assignments through a script. Folders are relative to the repository.

    A subclass that knows a real file system overrides the methods without an underscore.
    """

    enters_functions = True
    longest_variable = 1000  # a value may double at each assignment

    def __init__(
        self, line: int, folder: str | None, variables: Mapping[str, str] | None = None
    ) -> None:
        self.folder = folder
        self._line = line
        self._variables = dict(variables or {})
        self._contents: dict[int, str] = {}  # what `cat` writes, by the id of the redirection

    def run(self, script: str) -> Iterator[Command]:
        """The commands in order. Each is read only once the one before it has been taken."""
        import tree_sitter_bash
        from tree_sitter import Language, Parser

        parser = Parser(Language(tree_sitter_bash.language()))
        root = parser.parse(script.encode("utf-8", "replace")).root_node
        return self._walk(root, required=not root.has_error, depth=0)

    def folder_after(self, folder: str | None, target: str) -> str | None:
        """Where `cd` leads."""
        return folder_after(folder, target)

    def absolute(self, folder: str) -> str:
        """What `pwd` prints."""
        return f"{TOP}/{folder}".rstrip("/")

    def file_text(self, name: str) -> str:
        """What `cat` prints."""
        return UNKNOWN

    # Statements

    def _walk(self, node: "Node", required: bool, depth: int) -> Iterator[Command]:
        if depth > _MAX_DEPTH or (node.type == "function_definition" and not self.enters_functions):
            return
        folder = self.folder
        parts_are_required = required and _always_runs_its_parts(node)
        for child in node.named_children:
            yield from self._walk(child, parts_are_required, depth + 1)
        yield from self._statement(node, required)
        if node.type in _OWN_SHELL:
            self.folder = folder
        elif node.type in _BRANCHES and self.folder != folder:
            self.folder = None  # the `cd` may or may not have run

    def _statement(self, node: "Node", required: bool) -> Iterator[Command]:
        if node.type == "command":
            yield from self._command(node, required)
        elif node.type == "file_redirect" and ">" in _text(node) and node.named_children:
            target = node.child_by_field_name("destination") or node.named_children[-1]
            content = self._contents.get(node.id, UNKNOWN)
            yield Command((Word(">", 0), self._word(target)), self.folder, False, content)
        elif node.type == "variable_assignment" and node.parent and node.parent.type != "command":
            self._assign(node, required)

    def _command(self, node: "Node", required: bool) -> Iterator[Command]:
        found = tuple(map(self._word, _words_of(node)))
        if not found:
            return
        stdin = _stdin(node)
        yield Command(found, self.folder, required, stdin)
        program, *arguments = (word.text for word in found)
        if program in ("cd", "pushd", "popd"):
            self.folder = self.folder_after(self.folder, arguments[-1]) if arguments else None
        elif program == "cat" and not arguments:
            for redirect in _redirects(node):
                if redirect.children[0].type == ">":  # and not `>>`
                    self._contents[redirect.id] = stdin

    def _assign(self, node: "Node", required: bool) -> None:
        name, written = _text(node.children[0]), node.child_by_field_name("value")
        value = self._value(written) if written else ""
        may_keep_another = not required and self._variables.get(name, value) != value
        is_appended = node.children[1].type != "="
        is_unknown = may_keep_another or is_appended or len(value) > self.longest_variable
        self._variables[name] = UNKNOWN if is_unknown else value

    # Words

    def _word(self, node: "Node") -> Word:
        return Word(self._value(node), self._line + node.start_point.row)

    def _value(self, node: "Node", depth: int = 0) -> str:
        if depth > _MAX_DEPTH:
            return UNKNOWN
        match node.type:
            case "word" | "number":
                return _ESCAPE_IN_WORD.sub(r"\1", _text(node))
            case "raw_string":
                return _text(node)[1:-1]
            case "string":
                return self._quoted(node, depth + 1)
            case "concatenation" | "command_name":
                return "".join(self._value(child, depth + 1) for child in node.named_children)
            case "command_substitution":
                return self._output(node, depth + 1)
        return self._variable(_text(node).strip())

    def _quoted(self, string: "Node", depth: int) -> str:
        source, position, parts = string.text or b"", 1, []
        for child in string.named_children:
            if child.type != "string_content":
                # The grammar counts the spaces before an expansion as part of it.
                start = child.end_byte - len((child.text or b"").lstrip()) - string.start_byte
                parts += [_unescaped(source[position:start]), self._value(child, depth)]
                position = child.end_byte - string.start_byte
        return "".join([*parts, _unescaped(source[position:-1])])

    def _variable(self, expansion: str) -> str:
        variable = _VARIABLE.fullmatch(expansion)
        if variable is None:
            return UNKNOWN
        name = "0" if variable["name"] == "BASH_SOURCE" else variable["name"]
        value = self._pwd(self.folder) if name == "PWD" else self._variables.get(name, UNKNOWN)
        if variable["folder_only"]:
            return posixpath.dirname(value) or UNKNOWN
        return value

    def _output(self, substitution: "Node", depth: int) -> str:
        """What `$(...)` gives: `cat`, and the usual ways in which a script finds a folder."""
        if cat := _lone_cat(substitution):
            files = [self._value(word, depth) for word in _words_of(cat)[1:]]
            return (self.file_text(files[0]) if files else _stdin(cat)).rstrip("\n")
        folder, printed = self.folder, UNKNOWN
        for command in _in_sequence(substitution):
            program, *arguments = (self._value(child, depth) for child in command.named_children)
            last = "".join(arguments[-1:])
            if program == "cd":
                folder = self.folder_after(folder, last)
            else:
                printed = self._printed_path(program, last, folder)
        return printed

    def _printed_path(self, program: str, argument: str, folder: str | None) -> str:
        if program == "pwd":
            return self._pwd(folder)
        if program == "dirname" and argument.startswith(f"{TOP}/"):
            return posixpath.dirname(posixpath.normpath(argument))
        if program in ("realpath", "readlink") and argument.startswith(TOP):
            return argument
        return TOP if (program, argument) == ("git", "--show-toplevel") else UNKNOWN

    def _pwd(self, folder: str | None) -> str:
        return UNKNOWN if folder is None else self.absolute(folder)


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _unescaped(quoted: bytes) -> str:
    return _ESCAPE_IN_QUOTES.sub(r"\1", quoted.decode(errors="replace"))


def _words_of(command: "Node") -> list["Node"]:
    return [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]


def _always_runs_its_parts(node: "Node") -> bool:
    """False for a branch, for `test ... && ...`, and for `... || ...` that carries on."""
    if node.type != "list":
        return node.type not in _BRANCHES
    first, last = node.named_children[0], node.named_children[-1]
    catches_failure = node.children[1].type == "||" and not _GIVES_UP.search(_text(last))
    return not (catches_failure or _is_test(first))


def _is_test(node: "Node") -> bool:
    while node.type == "list":
        node = node.named_children[0]
    return node.type == "test_command" or _text(node).startswith(("test ", "command -v", "which "))


def _in_sequence(node: "Node") -> list["Node"]:
    found, pending = [], [node]
    while pending:
        current = pending.pop()
        if current.type == "command":
            found.append(current)
        else:
            pending += reversed(current.named_children)
    return found


def _lone_cat(substitution: "Node") -> "Node | None":
    """Its only command, if that is `cat` of one file or of a here-document, piped nowhere."""
    if substitution.named_child_count != 1:
        return None
    statement = substitution.named_children[0]
    command = statement.child_by_field_name("body") or statement
    parts = _words_of(command)
    if command.type != "command" or len(parts) not in (1, 2) or _text(parts[0]) != "cat":
        return None
    # A plain here-document has a start, a body and an end. A fourth part is a pipe or the like.
    is_plain = all(
        r.type == "heredoc_redirect" and r.named_child_count <= 3 for r in _redirects(command)
    )
    return command if is_plain else None


def _redirects(command: "Node") -> list["Node"]:
    """The grammar hangs a redirect on the whole list or pipeline that the command ends."""
    node = command
    while node.parent and node.parent.type in ("list", "pipeline") and not node.next_named_sibling:
        node = node.parent
    if not node.parent or node.parent.type != "redirected_statement":
        return []
    outer = node.parent.children_by_field_name("redirect")
    return [*outer, *(inner for r in outer for inner in r.children_by_field_name("redirect"))]


def _stdin(command: "Node") -> str:
    """The text of its here-document."""
    for redirect in _redirects(command):
        if redirect.type == "heredoc_redirect":
            return _heredoc(redirect)
    return UNKNOWN


def _heredoc(redirect: "Node") -> str:
    parts = {child.type: _text(child) for child in redirect.children}
    body = parts.get("heredoc_body", "")
    if "<<-" in parts:
        body = _LEADING_TABS.sub("", body)
    if any(quote in parts.get("heredoc_start", "") for quote in "'\"\\"):
        return body  # a quoted delimiter turns expansion off
    if _EXPANDS.search(_ESCAPE_IN_HEREDOC.sub("", body)):
        return UNKNOWN
    return _ESCAPE_IN_HEREDOC.sub(r"\1", body)
