"""Dockerfiles and compose files."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from pullproof.files import paths
from pullproof.model.patterns import regex
from pullproof.toolfiles.data import Yaml, read_yaml
from pullproof.toolfiles.mention import Mention, Need, folder_after, is_literal, path_in
from pullproof.toolfiles.programs import mentions_in
from pullproof.toolfiles.shell import Word, commands
from pullproof.toolfiles.tree import Tree, Unreadable, text_of

_COMPOSE_NAMES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
_ARGUMENT = regex(r'"([^"]*)"|([^\s,\]\["][^\s]*)')
_HEREDOC = regex(r"""<<-?["']?(\w+)""")


def _instructions(text: str) -> Iterator[list[tuple[int, str]]]:
    """The numbered lines of each. A comment may stand between them."""
    lines: list[tuple[int, str]] = []
    heredoc = None
    for number, written in enumerate(text.split("\n"), 1):
        line = written.strip()
        if heredoc:
            heredoc = None if line == heredoc[1] else heredoc
        elif line and not line.startswith("#"):
            lines.append((number, line.removesuffix("\\")))
            heredoc = _HEREDOC.search(line)
            if not line.endswith("\\"):
                yield lines
                lines = []


def dockerfile(path: str, tree: Tree) -> Iterator[Mention]:
    contexts = _contexts(path, tree)
    for lines in _instructions(text_of(path, tree)):
        if words := _words(lines):
            yield from _instruction(words, lines[0][0], contexts)


def _words(lines: Iterable[tuple[int, str]]) -> list[Word]:
    return [
        Word(quoted or bare, n) for n, line in lines for quoted, bare in _ARGUMENT.findall(line)
    ]


def _instruction(words: list[Word], line: int, contexts: tuple[str, ...]) -> Iterator[Mention]:
    keyword = words[0].text.upper()
    operands = [word for word in words[1:] if not word.text.startswith("--")]
    if keyword in ("COPY", "ADD") and operands:
        is_from_stage = any(word.text.startswith("--from") for word in words)
        yield from _copied(operands, is_from_stage, contexts)
    elif keyword in ("RUN", "CMD", "ENTRYPOINT"):
        script = " ".join(word.text for word in operands)
        yield from mentions_in(commands(script, line, None))


def _copied(
    operands: list[Word], is_from_stage: bool, contexts: tuple[str, ...]
) -> Iterator[Mention]:
    *sources, target = operands
    for text, line in sources:
        if is_from_stage:
            yield path_in(None, text, line, "made")
        elif is_literal(text.lstrip("/")) and not text.startswith("<<"):
            yield Mention("path", text.lstrip("/"), line, "needed", contexts)
    yield Mention("path", target.text, target.line, "made")


def _contexts(path: str, tree: Tree) -> tuple[str, ...]:
    """Those that compose files give it. Without any, it may be built from any folder above."""
    named = []
    for file in (paths.join(f, name) for f in paths.ancestors(path) for name in _COMPOSE_NAMES):
        with suppress(Unreadable):
            for service in read_yaml(file, tree)["services"].entries().values():
                context = _context(service["build"], paths.folder_of(file))
                name = service["build"]["dockerfile"].text or "Dockerfile"
                if context is not None and paths.resolved(context, name) == path:
                    named.append(context)
    return tuple(named or paths.ancestors(path))


def _context(build: Yaml, folder: str) -> str | None:
    return folder_after(folder, build.text or build["context"].text or ".") if build else None


def compose(path: str, tree: Tree) -> Iterator[Mention]:
    root, folder = read_yaml(path, tree), paths.folder_of(path)
    for included in root["include"].items():
        yield from _path(included["path"] or included, folder)
    for shared in (*root["configs"].entries().values(), *root["secrets"].entries().values()):
        yield from _path(shared["file"], folder, "used")
    for service in root["services"].entries().values():
        yield from _build(service["build"], folder)
        yield from _service(service, folder)


def _path(node: Yaml, folder: str | None, need: Need = "needed") -> Iterator[Mention]:
    if node.text:
        yield path_in(folder, node.text, node.line, need)


def _build(build: Yaml, folder: str) -> Iterator[Mention]:
    written, context = build["context"] or build, _context(build, folder)
    yield from _path(written, folder)
    if context is not None and not build["dockerfile"] and not build["dockerfile_inline"]:
        yield path_in(context, "Dockerfile", written.line, "needed")
    yield from _path(build["dockerfile"], context)


def _service(service: Yaml, folder: str) -> Iterator[Mention]:
    yield from _path(service["extends"]["file"], folder)
    for file in service["env_file"].items():
        need: Need = "made" if file["required"].text == "false" else "needed"
        yield from _path(file["path"] or file, folder, need)
    for volume in service["volumes"].items():
        source = volume["source"].text or volume.text.partition(":")[0]
        if source.startswith("."):  # Docker makes an empty folder of one that is missing
            yield Mention("path", source, volume.line, "named", (folder,))
    for command in filter(None, (service["command"], service["entrypoint"])):
        script = " ".join(item.text for item in command.items())
        yield from mentions_in(commands(script, command.line, None))
