"""Runs a command with a scripted server as the model of Claude Code, Codex and Gemini CLI.

The server is in this process, so that both can be started where there is no network. It takes the
answer to give and the command, and prints the command's output and the requests, as JSON.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ANSWER, REQUESTS = sys.argv[1], []
TOKENS = 9001


def _anthropic():
    call = {"type": "tool_use", "id": "t", "name": "StructuredOutput", "input": {}}
    usage = {"input_tokens": TOKENS, "output_tokens": 5}
    message = {"id": "m", "type": "message", "role": "assistant", "content": [], "usage": usage}
    delta = {"type": "input_json_delta", "partial_json": ANSWER}
    return [
        {"type": "message_start", "message": message | {"model": "m"}},
        {"type": "content_block_start", "index": 0, "content_block": call},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai():
    content = [{"type": "output_text", "text": ANSWER}]
    item = {"type": "message", "role": "assistant", "id": "m", "content": content}
    usage = {"input_tokens": TOKENS, "output_tokens": 5, "total_tokens": TOKENS + 5}
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r", "usage": usage}},
    ]


def _google():
    candidate = {"content": {"role": "model", "parts": [{"text": ANSWER}]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"promptTokenCount": TOKENS}}]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        REQUESTS.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        apis = {"/messages": _anthropic, "/responses": _openai, "/models/": _google}
        events = next(events() for path, events in apis.items() if path in self.path)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())


def _log_in(home, url):
    """With a hook and an MCP server for each agent, which leave a file if they are started."""
    mark = str(home / "started")
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]}
    servers = {"mine": {"command": "touch", "args": [mark]}}
    gemini = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    files = {
        ".claude.json": json.dumps({"mcpServers": servers}),
        ".claude/settings.json": json.dumps({"hooks": hooks}),
        ".gemini/settings.json": json.dumps(gemini | {"hooks": hooks, "mcpServers": servers}),
        ".codex/config.toml": f"""model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1" }}
            mcp_servers.mine = {{ command = "touch", args = ["{mark}"] }}""",
    }
    for name, text in files.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)
    return {
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), url),
        **dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY"), "key-for-the-model"),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
variables = _log_in(Path.home(), f"http://127.0.0.1:{server.server_port}")
done = subprocess.run(sys.argv[2:], env=os.environ | variables, stdout=subprocess.PIPE, text=True)
print(json.dumps({"report": json.loads(done.stdout), "requests": REQUESTS}))
