"""The result of `prove --against`, on a terminal."""

from collections.abc import Iterator

from pullproof.model.rivals import Crossing
from pullproof.model.text import count
from pullproof.render.terminal import inert

_MOST_LISTED = 10
_STATES = {"failed": "fails", "unloaded": "does not load", "skipped": "is skipped"}


def render(one: Crossing, other: Crossing) -> str:
    lines = [_conclusion(one, other), "", *_lines(one), *_lines(other)]
    return "\n".join(map(inert, lines))


def _conclusion(one: Crossing, other: Crossing) -> str:
    if one.passes and other.passes:
        return f"#{one.tests_of} and #{other.tests_of} do the same, as far as their new tests show"
    if one.fails and other.fails:
        return f"#{one.tests_of} and #{other.tests_of} differ: each fails a new test of the other"
    for more, less in ((one, other), (other, one)):
        if more.fails and less.passes:
            return f"#{more.tests_of} does more: it passes the new tests of both"
    return "the tests do not show whether they do the same"


def _lines(crossing: Crossing) -> Iterator[str]:
    others = [test for test in crossing.tests if test.state != "passed"]
    if crossing.tests:
        tests = f"#{crossing.tests_of}'s {count(len(crossing.tests), 'new test')}"
        yield f"#{crossing.code_of} passes {len(crossing.tests) - len(others)} of {tests}"
    else:
        yield f"#{crossing.tests_of} has no new test that passes on its own code"
    for test in others[:_MOST_LISTED]:
        reason = test.message.partition("\n")[0][:200]
        what = f"  `{test.name}` {_STATES.get(test.state or '', 'gave no result')}"
        yield f"{what}: {reason}" if reason else what
    if len(others) > _MOST_LISTED:
        yield f"  and {len(others) - _MOST_LISTED} more"
    yield from (f"  not checked: {problem}" for problem in crossing.problems)
