"""Asks a model for a typed answer. One module per kind of model; each loads only when named."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path

from pullproof.config.coding_agents import CODING_AGENTS
from pullproof.config.extras import install_command
from pullproof.llm.backend import Backend
from pullproof.model.errors import Error

_KINDS = {
    "openai": "pullproof.llm.openai_chat",
    "anthropic": "pullproof.llm.anthropic_messages",
}


def empty_key(model: str, environ: Mapping[str, str]) -> str | None:
    """The variable of this model's key, if it is set but empty and no other stands in for it."""
    prefix = model.partition(":")[0].strip().upper()
    if prefix.lower() in CODING_AGENTS:  # it may be logged in by other means
        return None
    names = [name for name in (f"{prefix}_API_KEY", f"{prefix}_AUTH_TOKEN") if name in environ]
    return names[0] if names and not any(environ[name].strip() for name in names) else None


def connect(
    model: str, environ: Mapping[str, str], timeout: float, checkout: Sequence[Path] = ()
) -> Backend:
    """`model` is `KIND:NAME`, or a coding agent. Nothing is sent yet.

    A command is kept from writing to the folders of `checkout`.
    """
    kind, _, name = model.strip().partition(":")
    kind = kind.strip().lower()
    if kind in CODING_AGENTS:
        from pullproof.llm.coding_agents import AGENTS

        return AGENTS[kind](name.strip(), environ, timeout)
    if kind == "command" and name.strip():
        from pullproof.llm import command

        return command.connect(name.strip(), environ, timeout, checkout)
    if kind not in _KINDS or not name.strip():
        message = (
            "write the model as claude, codex, gemini, openai:NAME, anthropic:NAME or command:CMD"
        )
        raise Error("INVALID_REQUEST", message)
    try:
        module = import_module(_KINDS[kind])
    except ImportError:
        message = f"{kind} models need an extra package: {install_command('llm')}"
        raise Error("MODEL_UNAVAILABLE", message) from None
    backend: Backend = module.connect(name.strip(), environ, timeout)
    return backend
