"""Rules that draw on the repository's past."""

from pullproof.model.rule import Rule

MISSING_COCHANGE = Rule(
    id="missing-cochange",
    check="cochange",
    summary="A file that nearly always changes with a changed one was left alone.",
    explanation=(
        "Most recent commits to a file of this change also touched another file, and this change "
        "does not. That is often a forgotten test, document or mirror copy, and often nothing: "
        "history is a hint, never proof. `pullproof cochange` shows the counts."
    ),
    likelihood=0.3,
    impact=0.3,
)
