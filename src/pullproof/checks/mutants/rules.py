"""The rules of the `mutants` check."""

from pullproof.model.rule import Rule

MUTANT_SURVIVES = Rule(
    id="mutant-survives",
    summary="The heart of the change can be broken, and the tests still pass.",
    explanation="`prove` put a small fault into the new code, or took a piece of it out, and ran "
    "the tests. This warns where the change brings tests or says that it is tested. Lesser "
    "survivors, and those of other changes, are lines of the brief.",
    likelihood=0.8,
    impact=0.4,
)
FEATURE_NOT_SHOWN = Rule(
    id="feature-not-shown",
    summary="The change adds tests for new behaviour, and all of them pass on the old code.",
    explanation="They would not notice if the change were taken out. Nothing is said of a change "
    "that calls itself a refactor or a speed-up, or of one test that pins what stays the same "
    "beside another that needs the change.",
    likelihood=0.8,
    impact=0.5,
)
