"""Options that several commands share. Each decorator hands its command one ready value."""

import functools
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from pullproof.checks import CHECKS
from pullproof.cli.help import change_option, description_option, output_option, policy_option
from pullproof.config.files import read_file, read_stream
from pullproof.files.text import decode
from pullproof.model.deadline import HOOK_SECONDS, Deadline
from pullproof.model.errors import Error
from pullproof.pipeline.request import Request, Settings
from pullproof.render import FORMATS

Callback = Callable[..., Any]
Decorator = Callable[[Callback], Callback]
Values = dict[str, Any]


class Seconds(click.FloatRange):
    name = "number of seconds"  # click's error would ask for a "float range"


_NEVER_PIPED = ("hook", "paths", "paths_file", "post", "dry_run")
_PATH = click.Path(path_type=Path, readable=False)
_FILE: dict[str, Any] = {"metavar": "FILE", "shell_complete": _PATH.shell_complete}
_CHECKS = functools.partial(
    policy_option,
    metavar="CHECKS",
    multiple=True,
    shell_complete=click.Choice(CHECKS).shell_complete,
)
_CHANGE = (
    change_option(
        "--root", "--dir", type=_PATH, default=".", help="A folder of the repository. [default: .]"
    ),
    change_option("--base", metavar="REF", help="Check what changed since the fork from REF."),
    change_option("--head", metavar="REF", help="Check up to REF, not up to the working tree."),
    change_option("--staged", is_flag=True, help="Check what is staged."),
    change_option("--git", is_flag=True, help="Check the working tree against HEAD."),
    change_option("--diff", metavar="TEXT", help="Check this unified diff."),
    change_option("--diff-file", **_FILE, help="Check the diff in FILE (- for stdin)."),
)
_THIS_PULL = change_option("--pr", is_flag=True, help="Check the pull request of this branch.")
_DESCRIPTION = (
    description_option("--title", help="The title to check."),
    description_option("--body", **_FILE, help="The description to check (- for stdin)."),
)
config_option = policy_option("--config", type=_PATH, help="Use this policy, not the base's.")
time_limit_option = policy_option(
    "--time-limit",
    metavar="SECONDS",
    type=Seconds(min=0),
    help=f"What is left by then is a gap; 0 for no limit. [default: {HOOK_SECONDS:g} in a hook]",
)
_SETTINGS = (
    _CHECKS("--only", help="Run only these checks."),
    _CHECKS("--skip", help="Leave these checks out."),
    policy_option("--strict", is_flag=True, help="Also block on what is likely but not proven."),
    config_option,
    policy_option("--baseline", type=_PATH, help="Waive the findings listed in this file."),
    policy_option("--waive", metavar="ID", multiple=True, help="Waive one finding, by its id."),
    policy_option(
        "--evidence",
        **_FILE,
        type=_PATH,
        multiple=True,
        help="Results of `prove`, JUnit XML, LCOV or Cobertura. Repeats.",
    ),
    time_limit_option,
)
_FORMAT = (
    output_option("--format", type=click.Choice(list(FORMATS), False), help="[default: text]"),
    output_option("--json", is_flag=True, help="Short for --format json."),
)


def bundle(name: str, options: Sequence[Decorator], build: Callable[[Values], Any]) -> Decorator:
    """Adds `options`. `build` takes their values out, and its result is passed as `name`."""

    def decorate(command: Callback) -> Callback:
        @functools.wraps(command)
        def call(**values: Any) -> Any:
            built = build(values)
            return command(**values, **{name: built})

        decorated: Callback = call
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def _request(values: Values, *, piped: bool) -> Request:
    """The change that the options name. With `piped`, a diff on stdin counts as named."""
    pull, git, body = values.pop("pull", None), values.pop("git"), values.pop("body", None)
    text, file = values.pop("diff"), values.pop("diff_file")
    if sum((text is not None, file is not None, pull == "-", git)) > 1:
        raise Error("INVALID_REQUEST", "give only one of --diff, --diff-file, - and --git")
    if pull == "-":
        pull, file = None, "-"
    if file == body == "-":
        raise Error("INVALID_REQUEST", "stdin cannot be both the diff and the body; use a file")
    request = Request(
        root=values.pop("root"),
        pull=_pull(pull, of_this_branch=values.pop("pr", False)),
        base=values.pop("base"),
        head=values.pop("head"),
        staged=values.pop("staged"),
        diff=_diff(text, file),
        title=values.pop("title", None),
        default="uncommitted" if git else "branch",
    )
    if piped and request.names_nothing and not any(map(values.get, _NEVER_PIPED)):
        request = replace(request, diff=_piped_diff())
    return replace(request, body=_body(body))


def _pull(named: str | None, *, of_this_branch: bool) -> str | None:
    return "" if of_this_branch and named is None else named


def _diff(text: str | None, file: str | None) -> bytes | None:
    if file is not None:
        return read_input(file, "--diff-file")
    return None if text is None else os.fsencode(text)


def _body(file: str | None) -> str | None:
    return None if file is None else decode(read_input(file, "--body"), f"--body {file}")


def read_input(name: str, option: str) -> bytes:
    """The bytes of a file that the user named, where `-` is stdin."""
    return read_stream(sys.stdin.buffer, "stdin") if name == "-" else read_file(Path(name), option)


def _piped_diff() -> bytes | None:
    if sys.stdin is None or sys.stdin.isatty():
        return None
    data = read_input("-", "stdin")
    return data if data.strip() else None


def _settings(values: Values) -> Settings:
    def names(option: str) -> tuple[str, ...]:
        return tuple(",".join(values.pop(option)).replace(",", " ").lower().split())

    return Settings(
        only=names("only"),
        skip=names("skip"),
        waive=names("waive"),
        strict=values.pop("strict"),
        config=values.pop("config"),
        baseline=values.pop("baseline"),
        evidence=values.pop("evidence"),
        deadline=deadline_of(values.pop("time_limit"), hook=values.get("hook", False)),
    )


def deadline_of(seconds: float | None, *, hook: bool) -> Deadline:
    """The limit that `--time-limit` gives. Without it, only a hook has one."""
    if seconds is None:
        seconds = HOOK_SECONDS if hook else 0
    return Deadline.after(seconds)


def chosen_format(name: str | None, json: bool) -> str:
    if json and name not in (None, "json"):
        raise Error("INVALID_REQUEST", f"--json and --format {name} disagree; give only one")
    return "json" if json else name or "text"


# `request`: a pull request or a local change, with a description. The default is this branch.
subject_options = bundle(
    "request",
    (click.argument("pull", metavar="[PR]", required=False), _THIS_PULL, *_CHANGE, *_DESCRIPTION),
    functools.partial(_request, piped=False),
)
# `request`: a local change. The default is a piped diff (never under `--hook`), else this branch.
diff_options = bundle("request", _CHANGE, functools.partial(_request, piped=True))
# `request`: either of those, with the second's defaults.
review_subject_options = bundle(
    "request",
    (click.argument("pull", metavar="[PR]", required=False), *_CHANGE, *_DESCRIPTION),
    functools.partial(_request, piped=True),
)
settings_options = bundle("settings", _SETTINGS, _settings)
format_options = bundle(
    "format_name", _FORMAT, lambda values: chosen_format(values.pop("format"), values.pop("json"))
)
fail_on_option = policy_option(
    "--fail-on",
    type=click.Choice(["fail", "needs_review"]),
    default="fail",
    help="The mildest verdict that exits 1. [default: fail]",
)


json_or_text_option = output_option(
    "--format",
    "format_name",
    type=click.Choice(["json", "text"]),
    default="json",
    show_default=True,
)
