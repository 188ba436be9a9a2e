"""A quick sample of `make soundness`: we never contradict a compiler or an interpreter."""

import pytest
from support import soundness
from support.soundness import python, rust, typescript


@pytest.mark.parametrize(
    "language", [python, rust, typescript], ids=["python", "rust", "typescript"]
)
def test_no_verdict_contradicts_the_oracle(language):
    if language.LACKING:
        pytest.skip(f"{language.LACKING} is not installed")
    tally = soundness.run(language, [*range(60), 618, 1227], check_bases=True)
    assert tally.unsound == []
    # Saying "unproven" every time would be sound too.
    assert tally.closed.total() >= 0.9 * tally.followed.total() > 0
    assert tally.caught.total() >= 0.6 * tally.failing.total() > 0
