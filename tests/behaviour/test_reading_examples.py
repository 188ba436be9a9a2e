"""Which words of a description are examples, and which text can become a call."""

import pytest

from pullproof.checks.behaviour.examples import holds
from pullproof.claims.extract import parse
from pullproof.claims.types import Example
from pullproof.model.behaviour import Answer
from pullproof.model.subject import Description
from pullproof.toolfiles.literals import read_call


def examples(body):
    parsed = parse(Description(title="Work", body=body, origin="given"))
    return [
        " ".join(
            (e.when + "?" * e.is_conditional, e.call, e.returns or f"!{e.raises}"),
        )
        for _, e in parsed.asserted(Example)
    ]


@pytest.mark.parametrize(
    "body, expected",
    [
        ('- `roman(4)` now returns `"IV"`', ['after roman(4) "IV"']),
        ('`roman(4)` now returns "IV".', ['after roman(4) "IV"']),
        ("`half(8)` gives 4.", ["either half(8) 4"]),
        ("- `half(8)` → `4`", ["either half(8) 4"]),
        ("- `half(8) == 4`", ["either half(8) 4"]),
        ("`half(9)` now gives `4` instead of `5`.", ["after half(9) 4", "before half(9) 5"]),
        ("`half(9)` returned `5`, and now `4`.", ["before half(9) 5", "after half(9) 4"]),
        ("`half(9)` used to return `5`.", ["before half(9) 5"]),
        ("`roman(0)` now raises a `ValueError`.", ["after roman(0) !ValueError"]),
        ("`roman(0)` throws RangeError.", ["either roman(0) !RangeError"]),
        ("`Roman(0)` panics.", ["either Roman(0) !"]),
        ("With the French locale, `day(1)` returns `'lundi'`.", ["either? day(1) 'lundi'"]),
        (
            "| Call | Before | After |\n|-|-|-|\n| `roman(0)` | `''` | `ValueError` |",
            ["before roman(0) ''", "after roman(0) !ValueError"],
        ),
        (
            "| Call | Locale | Result |\n|-|-|-|\n| `day(1)` | fr | `'lundi'` |",
            ["either? day(1) 'lundi'"],
        ),
        (
            "See:\n```\n>>> from n import roman\n>>> roman(4)\n'IV'\n>>> roman(0)\n"
            "Traceback (most recent call last):\n  ...\nValueError: no\n```",
            ["either roman(4) 'IV'", "either roman(0) !ValueError"],
        ),
        ("See:\n```\n>>> use('fr')\n>>> day(1)\n'lundi'\n```", ["either? day(1) 'lundi'"]),
        ("See:\n```js\nroman(4); // => 'IV'\n```", ["either roman(4); 'IV'"]),
        ("`roman(4)` should return `'IV'`.", []),
        ("`roman(4)` no longer returns `'IIII'`.", []),
        ("`roman(4)` does not raise `ValueError`.", []),
        ("> `roman(4)` returns `'IV'`", []),
        ("## Follow-up\n\n- [ ] `roman(4)` returns `'IV'`", []),
    ],
)
def test_examples_are_read(body, expected):
    assert examples(body) == expected


@pytest.mark.parametrize(
    "text",
    [
        "f(x)",
        "f(g(1))",
        "f(1).g()",
        "f(1); g()",
        "f(1 + 1)",
        "f(f'{g()}')",
        "f(`${g()}`)",
        "f(*[1])",
        "f([g() for _ in 'a'])",
        "f({a: g()})",
        "f(Some(g()))",
        "f(" + "[" * 50 + "]" * 50 + ")",
    ],
)
def test_only_literals_can_be_arguments(text):
    assert read_call(text) is None


def test_arguments_are_written_anew():
    call = read_call("""a.b::f( 'x: { g() } /*', "*/", n = -0x1f, {k: [1,], "j": (2,)}, 'c');""")
    assert call.name == ("a", "b", "f")
    assert call.arguments == """"x: { g() } /*", "*/", n=-0x1f, {"k": [1], "j": (2,)}, 'c'"""


@pytest.mark.parametrize(
    "said, real, verdict",
    [
        ('"a"', "'a'", True),
        ("Some(0xff)", "Some(255)", True),
        ("255", "Ok(255)", True),
        ("255", "(255, nil)", True),
        ("[1, 2]", "iter([1, 2])", True),
        ("{a: 1}", "{'a': 1}", True),
        ("3.14", "3.141592653589793", None),
        ("42", "'42'", None),
        ("[1, 2, ...]", "[1, 2, 3]", None),
        ("list", "[1]", None),
        ("3.14", "3.15", False),
        ("None", "Some(1)", False),
        ("[1, 2]", "[1, 2, 3]", False),
        ("{a: 1}", "{a: 2}", False),
    ],
)
def test_only_another_value_contradicts(said, real, verdict):
    assert holds(Example(call="f()", returns=said), Answer(text=real)) is verdict
