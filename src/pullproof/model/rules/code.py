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
