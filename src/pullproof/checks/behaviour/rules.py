"""The rules of the `behaviour` check."""

from pullproof.model.rule import Rule

BEHAVIOUR_DIFFERS = Rule(
    id="behaviour-differs",
    summary="The description says that behaviour does not change, and a call shows that it does.",
    explanation="A call that the tests make, or a variation of it with values of the same types, "
    "has one outcome on the old code and another on the new, each time that it is run. The old "
    "code had an answer for it: a value, or an error that the project raised on purpose.",
    likelihood=0.8,
    impact=0.6,
)
CALL_NOW_CRASHES = Rule(
    id="call-now-crashes",
    summary="A call that worked now fails, with an error that the project did not raise.",
    explanation="The call is one that the tests make, or a variation of it with values of the same "
    "types. A call that no longer finishes counts too. If the input is not meant to be allowed, "
    "refuse it with an error of your own, and this rule is silent.",
    likelihood=0.7,
    impact=0.7,
)
UNMENTIONED_DIFFERENCE = Rule(
    id="unmentioned-difference",
    summary="A function behaves differently, and neither the description nor a test touches it.",
    explanation="The description or the change's tests are about other functions of the change. "
    "This one gives another result for a plausible input, and nobody has said that it should.",
    likelihood=0.6,
    impact=0.6,
)
EXAMPLE_FALSE = Rule(
    id="example-false",
    summary="An example in the description does not give what it says.",
    explanation="The call was run, with the arguments as they are written. A sentence that could "
    "be about either side counts as true if it holds on one of them. One with a condition, such "
    'as "when" or "with", is never held against the author.',
    likelihood=0.95,
    impact=0.6,
    level="error",
)
