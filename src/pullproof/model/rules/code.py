"""Rules about what a change does to the code around it."""

from pullproof.model.rule import Rule

CALLER_LEFT_BEHIND = Rule(
    id="caller-left-behind",
    check="impact",
    summary="A call, import or override no longer fits a symbol that the change altered.",
    explanation=(
        "The change alters or removes a symbol, and this site still uses it the old way. It "
        "blocks when the site is resolved to that very symbol and provably does not fit. When "
        "the site may mean something else, or its fit cannot be judged, it only advises and says "
        "why; the strict policy blocks on that too."
    ),
    likelihood=0.9,
    impact=0.8,
    level="block",
    strict=True,
    gate="G-BREAK",
)

POSSIBLE_CALLER = Rule(
    id="possible-caller",
    check="impact",
    summary="Code uses the name of a changed member, on a value whose type is not known.",
    explanation=(
        "The name is one that many unrelated types have, or it is read rather than called, and "
        "nothing shows what its receiver is. It may well mean something else, so it never blocks, "
        "not even under the strict policy; it is listed because it could not be cleared."
    ),
    likelihood=0.2,
    impact=0.5,
    gate="G-BREAK",
)

API_UNCLOSED = Rule(
    id="api-unclosed",
    check="api",
    summary="A public symbol changed or went, and the change does not show that this is safe.",
    explanation=(
        "A change to a public symbol is closed when the repository uses the symbol and every use "
        "provably fits the new form. This one has a use that could not be cleared, or no use at "
        "all. It advises; the strict policy blocks on it."
    ),
    likelihood=0.4,
    impact=0.6,
    strict=True,
    gate="G-BREAK",
)

API_BREAKING = Rule(
    id="api-breaking",
    check="api",
    summary="Public symbols were removed, moved or changed in a way that breaks outside users.",
    explanation=(
        "Every user in the repository followed, but code elsewhere that depends on these symbols "
        "would not work, so under semantic versioning this is a major release. In an application "
        "that nothing depends on, turn the rule off."
    ),
    likelihood=0.3,
    impact=0.4,
    gate="G-BREAK",
)

API_CONSTANT = Rule(
    id="api-constant",
    check="api",
    summary="The value of a public constant changed.",
    explanation=(
        "Users may have copied the old value or stored it. This is reported only when "
        "`strict-const-values` is set under `[api]`, and then the strict policy blocks on it."
    ),
    likelihood=0.3,
    impact=0.4,
    strict=True,
    gate="G-BREAK",
)

DEAD_SYMBOL = Rule(
    id="dead-symbol",
    check="dead-code",
    summary="Nothing in the repository uses this symbol.",
    explanation=(
        "Its name stands in no other code, string, template, configuration or manual, and it is "
        "no entry point, override or registered handler. In `check`, only what the change added "
        "or took the last use from is reported. A public symbol may still have users outside the "
        "repository. It advises; the strict policy blocks on it, except for new public symbols."
    ),
    likelihood=0.5,
    impact=0.1,
    strict=True,
    gate="G-BREAK",
)
