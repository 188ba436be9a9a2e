"""The commands with which a project runs its tests, linters and type checkers."""

from collections.abc import Iterator
from typing import NamedTuple

from pullproof.model.patterns import regex
from pullproof.toolfiles.data import Yaml, read_json, read_yaml, table
from pullproof.toolfiles.tree import Tree, text_of

_CHECKER = regex(
    r"(?:(?<=\t[@-])|(?<=\t@-)|(?<![\w./=:@$-]))(?:[\w./-]*bin/|\./)?"
    r"(pytest|unittest|tox|nox|mypy|pyright|ruff check|flake8"
    r"|pylint|jest|vitest|mocha|playwright test|eslint|tsc|biome (?:check|ci|lint)|go (?:test|vet)"
    r"|golangci-lint run|gotestsum|cargo (?:test|nextest|clippy)|(?:dotnet|swift|deno|mix) test"
    r"|rspec|rubocop|phpunit|phpstan|ctest|shellcheck|bats|coverage report|zig build test"
    r"|(?:mvnw?|gradlew?)(?= .*\b(?:test|verify|check|build|package|install)\b)"
    r"|(?:npm|pnpm|yarn|bun|make|just|rake|task)(?: run)? (?:test|lint|type-?check|check)[\w:-]*)"
    r"(?=$|[\s;)\"'])"
)
_NOT_RUN = regex(r"\b(?:install|add|echo|which|remove|uninstall|require)\b|#|^\s*(?:if|name)\b")
_TOLERATES = regex(r"\|\|\s*(?:true\b|:(?:\s|$)|exit 0|echo\b[^;&]*$)|;\s*(?:true|exit 0)\b")
_PIPE = regex(r"(?<!\|)\| *(?:tee|cat|tail|head)\b")
_SEES_PIPES = regex(r"pipefail|PIPESTATUS|shell: *[\"']?(?:bash|pwsh|powershell)|windows-")
_LENIENT = regex(r"--exit-zero|--issues-exit-code[= ]0|-Dmaven\.test\.failure\.ignore(?!=false)")
_LEAVES_OUT = regex(
    r"(?<!\S)(?:--(?:ignore(?:-glob|-pattern)?|deselect|exclude|skip|testPathIgnorePatterns"
    r"|grep-invert|testNamePattern)[= ]\S+|-skip[= ]\S+|-[km] ?[\"']not [^\"']+[\"']"
    r"|-x \w*[tT]est(?!\S)|-DskipTests\b(?!=false)|-Dmaven\.test\.skip\b(?!=false)"
    r"|--collect-only|--no-run)"
)
_MINIMUM = regex(r"--(?:cov-)?fail-under(?:-lines)?[= ](\d+(?:\.\d+)?)")
_STRICT = regex(r"--strict(?![\w-])|-D ?warnings|-W ?error|--max-warnings[= ]0|-race\b")
_COMMAND_KEYS = ("run", "script", "command", "commands", "cmd", "cmds", "bash")
_ALLOWS_FAILURE = ("continue-on-error", "allow_failure", "continueOnError", "soft_fail")


class Run(NamedTuple):
    tool: str
    text: str  # from the tool's name on
    line: int
    excuse: str = ""  # what keeps it from failing the build

    @property
    def exclusions(self) -> set[str]:
        return exclusions_in(self.text)

    @property
    def strict_flags(self) -> set[str]:
        return set(_STRICT.findall(self.text))

    @property
    def minimum(self) -> float | None:
        return minimum_in(self.text)

    @property
    def operands(self) -> set[str]:
        words = self.text.removeprefix(self.tool).split("|")[0].split("&")[0].split()
        return {word.strip("\"'") for word in words if word[0] != "-"}


def exclusions_in(options: str) -> set[str]:
    return set(_LEAVES_OUT.findall(options))


def minimum_in(options: str) -> float | None:
    return float(found[1]) if (found := _MINIMUM.search(options)) else None


def mentions_checker(text: str) -> bool:
    return _CHECKER.search(text) is not None


def runs(path: str, tree: Tree) -> list[Run]:
    text = text_of(path, tree)
    if not mentions_checker(text):
        return []
    if path.endswith((".yml", ".yaml")):
        found = _in_yaml(read_yaml(path, tree), "", set())
        is_pipe_blind = "/workflows/" in path and not _SEES_PIPES.search(text)
        return list(map(_with_pipe, found) if is_pipe_blind else found)
    if path.endswith("package.json"):
        scripts = table(read_json(path, tree), "scripts").items()
        lines = {name: text[: text.find(f'"{name}":')].count("\n") + 1 for name, _ in scripts}
        return [run for name, script in scripts for run in _in_script(str(script), lines[name])]
    return list(_in_script(text, 1))


def _with_pipe(run: Run) -> Run:
    """A workflow's default shell gives a pipe the status of its last command."""
    pipe = _PIPE.search(run.text)
    return run._replace(excuse=run.excuse or pipe[0]) if pipe else run


def _in_yaml(node: Yaml, excuse: str, seen: set[tuple[int, str]]) -> Iterator[Run]:
    """The runs below a node. The `excuse` of a job or a step holds for all that it contains."""
    entries = node.entries()
    excuse = _excuse_among(entries) or excuse
    for key, value in entries.items():
        for item in value.items():
            if key in _COMMAND_KEYS and item.text:
                for run in _in_script(item.text, item.line):
                    yield run._replace(excuse=run.excuse or excuse)
            elif not item.text and (item.line, key) not in seen:
                seen.add((item.line, key))  # aliases may repeat a node without end
                yield from _in_yaml(item, excuse, seen)


def _excuse_among(entries: dict[str, Yaml]) -> str:
    """The setting by which a job or a step cannot fail the build."""
    if entries.get("if", Yaml()).text.strip("${} ").startswith("false"):
        return "if: false"
    allowing = [key for key in _ALLOWS_FAILURE if entries.get(key, Yaml()).text.lower() == "true"]
    return f"{allowing[-1]}: true" if allowing else ""


def _in_script(script: str, first_line: int) -> Iterator[Run]:
    command, start = "", first_line
    for number, line in enumerate(script.split("\n"), first_line):
        start = start if command else number
        command += line.removesuffix("\\")[:2000]
        if not (line.endswith("\\") and len(command) < 20_000):
            yield from _in_command(command, start)
            command = ""


def _in_command(written: str, line: int) -> Iterator[Run]:
    make_ignores_failure = written.startswith(("\t-", "\t@-"))
    command = written.lstrip("\t@-")
    for found in _CHECKER.finditer(command):
        before = command[: found.start()].rpartition("&&")[2]
        if _NOT_RUN.search(before) or before.rstrip().endswith(('"', "'")):
            continue
        text = " ".join(command[found.start(1) :].split())
        lenient = _TOLERATES.search(text) or _LENIENT.search(text)
        excuse = lenient[0].strip() if lenient else ""
        yield Run(
            found[1], text.partition("&&")[0].strip(), line, "-" if make_ignores_failure else excuse
        )
