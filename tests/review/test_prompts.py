"""What is sent: all that a question needs, once, and what is shared first."""

import pytest
from support.forges.server import Response
from support.models import remark

LINE = ("shop/cart.py", 5, "return cents(sum(prices) / len(prices))")
GUIDE = """\
# Contributing

## Setting up
You must install the toolchain first.

```sh
make always
```

## Code style
- Money is in cents.

## Other matters
We are glad of your help. Never catch every exception.

You must open an issue first.
"""


def function(name, size, edited=None):
    steps = (f"    {name}_{n} = {'-' * (n == edited)}{n}\n" for n in range(size))
    return f"def {name}():\n{''.join(steps)}\n\n"


@pytest.mark.parametrize(
    ("using", "mark"),
    [("anthropic:m", "cache_control"), ("openai:gpt-9", "prompt_cache_breakpoint")],
)
def test_all_questions_begin_alike_up_to_a_mark(review, model, using, mark):
    model.answers["findings"] = {"findings": [remark(*LINE, gate="G-BREAK")]}
    review(using=using, head={"big.py": function("big", 500)})
    *others, second_look = first, *_ = model.questions
    assert [q.kind for q in others] == ["findings"] * 3 + ["rulings"]
    for question in model.questions:
        assert (question.system, question.schema) == (first.system, first.schema)
        assert [mark in part for part in question.parts][-2:] == [True, False]
    assert all(question.parts[:2] == first.parts[:2] for question in others)
    assert second_look.parts[:-1] == first.parts[:1]
    assert "big_499" in first.parts[0]["text"]


def test_a_server_of_ones_own_holds_the_model_to_the_lists_of_its_task(review, model):
    review()
    assert [question.schema["required"] for question in model.questions] == [
        ["findings", "good", "probes", "read"],
        ["rulings", "challenges", "same_cause", "probes", "read"],
    ]
    assert len({question.system for question in model.questions}) == 1


def test_a_model_that_knows_no_marks_is_asked_without_them(review, model):
    model.server.fault("POST", Response(400, {"error": "unknown parameter"}))
    assert review(using="openai:gpt-4").json["error"] is None
    sent = [str(request.json) for request in model.server.requests]
    assert ["prompt_cache_breakpoint" in text for text in sent] == [True, False, False]
    assert "maxLength" in sent[-1]


@pytest.mark.parametrize("using", ["anthropic:m", "openai:m"])
def test_what_the_provider_read_from_its_cache_is_counted(review, model, using):
    model.input_tokens, model.reused_tokens = 5001, 1500
    outcome = review(using=using)
    usage = outcome.json["review"]["usage"]
    assert (usage["input_tokens"], usage["reused_tokens"]) == (10_002, 3000)
    assert "3,000 from its own cache" in outcome.stderr


def test_a_hunk_comes_with_its_function_and_no_line_comes_twice(review, model):
    def code(edited):
        caller = f"def caller():\n    return short() + {edited or 0}\n"
        return (
            function("short", 60, edited)
            + function("idle", 20)
            + function("long", 200, edited and 150)
            + caller
        )

    review(base={"steps.py": code(None)}, head={"steps.py": code(30)})
    sent = model.asked("findings")[0].user
    for line in ("short_0 =", "short_59 =", "|def long():", "long_135 =", "|def caller():"):
        assert sent.count(line) == 1
    assert "idle_10" not in sent and "long_60" not in sent


def test_the_model_is_given_the_brief_and_what_code_settled(review, model):
    head = {"shop/money.py": "def cents(amount):\n    raise KeyError(amount)\n"}
    brief = review(head=head, body="- Update `shop/cart.py`").json["brief"]
    sent = model.asked("findings")[0].user
    assert brief and all(item["text"] in sent for item in brief)
    assert 'verified: "Update `shop/cart.py`"' in sent


def test_the_model_is_told_what_was_run(review, model, tmp_path):
    review(using="none")  # evidence must be newer than the change
    (junit := tmp_path / "junit.xml").write_text('<testsuite><testcase name="mean"/></testsuite>')
    (lcov := tmp_path / "lcov.info").write_text("SF:shop/cart.py\nDA:4,1\nDA:5,0\nend_of_record\n")
    report = review("--evidence", junit, "--evidence", lcov).json
    [ran] = [check["summary"] for check in report["checks"] if check["name"] == "tests"]
    [idle] = [f["message"] for f in report["findings"] if f["rule"] == "lines-not-run"]
    assert all(ran in asked.user and idle in asked.user for asked in model.questions)


def test_the_files_that_the_description_names_are_sent(review, model):
    base = {"conf/rates.toml": "vat = 21\n", "prod.tfvars": "pin = 4711\n", "other.txt": "unsaid\n"}
    review(base=base, body="- Follows rates.toml and `prod.tfvars`.")
    assert "    1 |vat = 21" in model.asked("rulings")[0].user
    assert "4711" not in model.seen and "unsaid" not in model.seen


def test_of_a_contributors_guide_only_the_rules_that_touch_the_change_are_sent(review):
    digest = review(base={"CONTRIBUTING.md": GUIDE}).json["review"]["digest"]
    assert [entry["text"] for entry in digest["rationale"]] == ["Money is in cents."]
