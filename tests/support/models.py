"""A scripted model on a loopback server, which speaks OpenAI's API and Anthropic's."""

import json

from jsonschema import Draft202012Validator

from support.forges.server import Response, Server

_TASKS = {
    "findings": "Your task is to review",
    "challenges": "Your task is a second look",
    "probes": "Your task is to mend",
    "inspections": "Your task is to inspect",
    "rulings": "Under `same_cause`",
}


class Question:
    """`kind` is the key of the answer that it wants. `parts` are the blocks of its message."""

    def __init__(self, request):
        sent = request.json
        self.is_anthropic = request.path.endswith("/messages")
        if self.is_anthropic:
            self.system = sent["system"][0]["text"]
            self.schema = sent["output_config"]["format"]["schema"]
        else:
            self.system = sent["messages"][0]["content"]
            self.schema = sent["response_format"]["json_schema"]["schema"]
        Draft202012Validator.check_schema(self.schema)
        self.limit = sent.get("max_tokens") or sent["max_completion_tokens"]
        content = sent["messages"][-1]["content"]
        self.parts = [{"text": content}] if isinstance(content, str) else content
        self.user = "".join(part["text"] for part in self.parts)
        self.kind = next(kind for kind, words in _TASKS.items() if words in self.user)


class FakeModel:
    """`answers[kind]` is data, text, a `(text, how it ended)` pair, or a function to one."""

    def __init__(self):
        self.answers = {kind: {kind: []} for kind in _TASKS}
        self.questions = []
        self.input_tokens = None
        self.reused_tokens = 0
        self.thinking_tokens = 0  # they count against the limit of the answer
        self.server = Server(self._handle)

    def environment(self):
        return {
            "OPENAI_BASE_URL": f"{self.server.url}/v1",
            "OPENAI_API_KEY": "key-for-the-model",
            "ANTHROPIC_BASE_URL": self.server.url,
            "ANTHROPIC_API_KEY": "key-for-the-model",
        }

    def asked(self, kind):
        return [question for question in self.questions if question.kind == kind]

    @property
    def seen(self):
        return "\n".join(question.user for question in self.questions)

    def _handle(self, request):
        question = Question(request)
        self.questions.append(question)
        answer = self.answers[question.kind]
        answer = answer(question) if callable(answer) else answer
        answer, end = answer if isinstance(answer, tuple) else (answer, "done")
        text = answer if isinstance(answer, str) else json.dumps(answer)
        read = self.input_tokens or len(question.system + question.user) // 4
        wire = _message if question.is_anthropic else _completion
        if self.thinking_tokens >= question.limit:
            return Response(200, wire("", "cut", read, 0, question.limit))
        written = self.thinking_tokens + len(text) // 4
        return Response(200, wire(text, end, read, self.reused_tokens, written))


def _completion(text, end, read, reused, written):
    message = {"content": None, "refusal": text} if end == "refused" else {"content": text}
    choice = {"message": message, "finish_reason": "length" if end == "cut" else "stop"}
    usage = {"prompt_tokens": read, "completion_tokens": written}
    return {
        "choices": [choice],
        "usage": usage | {"prompt_tokens_details": {"cached_tokens": reused}},
    }


def _message(text, end, read, reused, written):
    return {
        "content": [{"type": "thinking", "thinking": "{"}, {"type": "text", "text": text}],
        "stop_reason": {"done": "end_turn", "cut": "max_tokens", "refused": "refusal"}[end],
        "usage": {
            "input_tokens": read - reused,
            "cache_read_input_tokens": reused,
            "output_tokens": written,
        },
    }


def remark(path, line, quote, title="It goes wrong", **more):
    return {
        "path": path,
        "line": line,
        "quote": quote,
        "title": title,
        "explanation": "For an empty cart.",
        "fix": "Guard it.",
        "category": "code_quality",
        "likelihood": "normal_use" if "gate" in more else "common",
        "impact": "task_fails",
        "caused_by_change": True,
        **more,
    }
