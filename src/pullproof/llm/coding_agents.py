"""The coding agent that the user is logged in to, as a model: no tools, and an empty folder."""

import json
import os
import shutil
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pullproof.llm import answers
from pullproof.llm.backend import ModelError, Prompt, Reply, quoted
from pullproof.llm.program import Ended, Program

Json = dict[str, Any]

_SYSTEM_FILE = "instructions.md"


class _Agent:
    """`model` is the agent's own name for one; empty for the one that the user has set."""

    program = ""
    variables: Mapping[str, str] = {}

    def __init__(self, model: str, environ: Mapping[str, str], timeout: float) -> None:
        if not shutil.which(self.program, path=environ.get("PATH")):
            message = f"`{self.program}` is not installed, or is not on PATH"
            raise ModelError(message, "MODEL_UNAVAILABLE")
        self.name = self.identity = f"{self.program}:{model}" if model else self.program
        self._model, self._environ = model, environ
        self._program = Program(
            self.program, {**environ, **self.variables}, timeout, "--model-timeout", name=self.name
        )

    def complete(self, prompt: Prompt) -> Reply:
        chosen = [f"--model={self._model}"] if self._model else []
        files = {_SYSTEM_FILE: prompt.system, **self._files(prompt)}
        ended = self._program.attempt(
            self._input(prompt).encode(), [*self._arguments(prompt), *chosen], files
        )
        try:
            return self._reply(ended)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._failure(ended.last_error or "it gave no answer") from None

    def _failure(self, said: str) -> ModelError:
        advice = f"run `{self.program}` to see that it is logged in and up to date"
        return ModelError(f"{self.name} failed ({quoted(said)}); {advice}")

    def _input(self, prompt: Prompt) -> str:
        return prompt.user

    def _files(self, prompt: Prompt) -> Mapping[str, str]:
        return {}

    def _arguments(self, prompt: Prompt) -> list[str]:
        raise NotImplementedError

    def _reply(self, ended: Ended) -> Reply:
        raise NotImplementedError


def _schema(prompt: Prompt) -> str:
    """Only the lists that the question needs, and no limits: an agent would retry over those."""
    schema = answers.unbounded(answers.narrowed(prompt.schema, prompt.wanted))
    return json.dumps(schema, separators=(",", ":"))


class Claude(_Agent):
    program = "claude"
    # Else it sends along any file that the change names after an `@`.
    variables = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}  # noqa: RUF012

    def _arguments(self, prompt: Prompt) -> list[str]:
        return [
            *("--print", "--output-format=json", f"--json-schema={_schema(prompt)}"),
            *(f"--system-prompt-file={_SYSTEM_FILE}", "--no-session-persistence"),
            *("--tools=", "--strict-mcp-config", "--disable-slash-commands"),
            # The user's own settings may hold the login.
            *("--setting-sources=user", '--settings={"disableAllHooks":true}'),
        ]

    def _reply(self, ended: Ended) -> Reply:
        said = json.loads(ended.output)
        result = said[-1] if isinstance(said, list) else said  # a list, if set to be verbose
        if result.get("is_error"):
            raise self._failure(str(result.get("result") or result.get("subtype")))
        usage, structured = result.get("usage", {}), result.get("structured_output")
        reused = usage.get("cache_read_input_tokens", 0)
        fresh = usage.get("input_tokens", 0) + usage.get("cache_creation_input_tokens", 0)
        return Reply(
            text=json.dumps(structured) if structured else result["result"],
            input_tokens=fresh + reused,
            reused_tokens=reused,
            output_tokens=usage.get("output_tokens", 0),
        )


class Codex(_Agent):
    program = "codex"
    _FEATURES = (
        "shell_tool unified_exec shell_snapshot view_image apps plugins hooks codex_hooks goals "
        "multi_agent image_generation browser_use computer_use sleep_tool tool_suggest memories "
        "code_mode code_mode_host js_repl"
    )

    def _input(self, prompt: Prompt) -> str:
        return f"{prompt.system}\n\n{prompt.user}"

    def _files(self, prompt: Prompt) -> Mapping[str, str]:
        return {"schema.json": _schema(prompt)}

    def _arguments(self, prompt: Prompt) -> list[str]:
        settings = [
            *(f"features.{name}=false" for name in self._FEATURES.split()),
            *(f"mcp_servers.{name}.enabled=false" for name in self._mcp_servers()),
            *('web_search="disabled"', "project_doc_max_bytes=0", "notify=[]"),
            *('approval_policy="never"', "skills.include_instructions=false"),
            *("agents.enabled=false", "tools.experimental_request_user_input.enabled=false"),
        ]
        return [
            *("exec", "--json", "--output-schema=schema.json", "--sandbox=read-only"),
            *("--skip-git-repo-check", "--ephemeral"),
            *(f"--config={setting}" for setting in settings),
        ]

    def _mcp_servers(self) -> list[str]:
        """They go off one by one, since ignoring the user's settings would lose their provider."""
        home = self._environ.get("CODEX_HOME") or Path(self._environ.get("HOME", "~"), ".codex")
        with suppress(OSError, ValueError):
            settings = Path(os.path.expanduser(home), "config.toml").read_text("utf-8")
            return list(tomllib.loads(settings).get("mcp_servers", ()))
        return []

    def _reply(self, ended: Ended) -> Reply:
        events = list(_json_lines(ended.output))
        by_type = {event["type"]: event for event in events}
        if failed := by_type.get("turn.failed"):
            raise self._failure(failed["error"]["message"])
        items = [event["item"] for event in events if event["type"] == "item.completed"]
        usage = by_type["turn.completed"]["usage"]
        return Reply(
            text=[item["text"] for item in items if item["type"] == "agent_message"][-1],
            input_tokens=usage.get("input_tokens", 0),
            reused_tokens=usage.get("cached_input_tokens", 0),
            output_tokens=usage.get("output_tokens", 0),
        )


def _json_lines(output: bytes) -> Iterator[Json]:
    return (json.loads(line) for line in output.splitlines() if line.startswith(b"{"))


class Gemini(_Agent):
    """It takes no schema, so it goes by the one in the instructions."""

    program = "gemini"
    variables = {"GEMINI_SYSTEM_MD": _SYSTEM_FILE, "GEMINI_CLI_TRUST_WORKSPACE": "true"}  # noqa: RUF012

    def _files(self, prompt: Prompt) -> Mapping[str, str]:
        settings = {
            "tools": {"core": []},
            "hooksConfig": {"enabled": False},
            "skills": {"enabled": False},
        }
        return {
            ".gemini/settings.json": json.dumps(settings),
            "policy.toml": '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n',
        }

    def _arguments(self, prompt: Prompt) -> list[str]:
        return [
            *("--output-format=json", "--admin-policy=policy.toml"),
            *("--extensions=none", "--allowed-mcp-server-names=none"),
        ]

    def _reply(self, ended: Ended) -> Reply:
        result = json.loads(ended.output or ended.errors[ended.errors.index("{\n") :])
        if error := result.get("error"):
            raise self._failure(error["message"])
        used = [model["tokens"] for model in result["stats"]["models"].values()]
        return Reply(
            text=result["response"],
            input_tokens=sum(each.get("prompt", 0) for each in used),
            reused_tokens=sum(each.get("cached", 0) for each in used),
            output_tokens=sum(each.get("candidates", 0) + each.get("thoughts", 0) for each in used),
        )


AGENTS = {agent.program: agent for agent in (Claude, Codex, Gemini)}
