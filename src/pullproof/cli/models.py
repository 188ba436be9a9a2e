"""`--model` and the options that go with it."""

import os

import click

from pullproof.cli import options, output
from pullproof.cli.help import model_option
from pullproof.config.coding_agents import installed_agents
from pullproof.files.text import decode
from pullproof.model.errors import Error
from pullproof.model.review import Usage
from pullproof.model.text import count
from pullproof.pipeline.review import DEFAULT_BUDGET, DEFAULT_TIMEOUT, DEFAULT_WINDOW, Model

_MAX_REQUIREMENTS = 1 << 18

_OPTIONS = (
    model_option(
        "--model",
        "model_name",
        metavar="NAME",
        help="claude, codex, gemini, openai:NAME, anthropic:NAME, command:CMD or none. "
        "[default: $PULLPROOF_MODEL]",
    ),
    model_option(
        "--context", "requirements", metavar="FILE", help="Your requirements, for the model."
    ),
    model_option(
        "--budget",
        type=click.IntRange(1),
        metavar="TOKENS",
        default=DEFAULT_BUDGET,
        help=f"The most that one review may spend. [default: {DEFAULT_BUDGET}]",
    ),
    model_option(
        "--model-window",
        type=click.IntRange(6000),
        metavar="TOKENS",
        default=DEFAULT_WINDOW,
        help=f"The model's context length. [default: {DEFAULT_WINDOW}]",
    ),
    model_option(
        "--model-timeout",
        type=options.Seconds(0, 86_400, min_open=True),
        metavar="SECONDS",
        default=DEFAULT_TIMEOUT,
        help=f"How long one answer may take. [default: {DEFAULT_TIMEOUT}]",
    ),
)


def _model(values: options.Values) -> Model | None:
    given, file = values.pop("model_name"), values.pop("requirements")
    budget, window = values.pop("budget"), values.pop("model_window")
    timeout = values.pop("model_timeout")
    name = (os.environ.get("PULLPROOF_MODEL", "") if given is None else given).strip()
    if name.lower() in ("", "none"):
        if file:
            raise Error("INVALID_REQUEST", "only a model reads --context; set one with --model")
        return None
    if variable := _withheld_key(name):
        output.print_note(
            f"{variable} is empty, since a fork's or Dependabot's run gets no secrets: "
            "the checks run without the model"
        )
        return None
    text = decode(options.read_input(file, "--context"), f"--context {file}") if file else ""
    if file and not text.strip():
        raise Error("INVALID_REQUEST", f"--context {file} is empty; write your requirements in it")
    if len(text) > _MAX_REQUIREMENTS:
        message = f"--context is over {_MAX_REQUIREMENTS:,} characters; shorten it"
        raise Error("INVALID_REQUEST", message)
    return Model(name=name, budget=budget, window=window, timeout=timeout, requirements=text)


def _withheld_key(model: str) -> str | None:
    """Anywhere else an empty key is a mistake, and fails the review."""
    from pullproof.llm import empty_key

    if not (variable := empty_key(model, os.environ)):
        return None
    from pullproof.forges.ci import current_job

    job = current_job(os.environ)
    return variable if job and job.lacks_secrets else None


def suggest_an_agent() -> None:
    """For someone who has named no model, and has one. Nothing is sent to it."""
    is_unset = click.get_current_context().params["model_name"] is None
    if (
        is_unset
        and not os.environ.get("PULLPROOF_MODEL")
        and (found := installed_agents(os.environ))
    ):
        output.print_note(
            f"no model is set; `{found[0]}` is installed, and `--model {found[0]}` would have it "
            "review this change with your login"
        )


model_options = options.bundle("model", _OPTIONS, _model)


def print_usage(usage: Usage) -> None:
    reused = f" ({usage.reused_tokens:,} from its own cache)" if usage.reused_tokens else ""
    output.print_note(
        f"the model used {usage.input_tokens:,} tokens in{reused} and {usage.output_tokens:,} "
        f"out, of {usage.budget:,}, in {count(usage.requests, 'request')}; "
        f"{count(usage.cached, 'answer')} came from the cache"
    )
