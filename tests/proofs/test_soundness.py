"""A quick sample of `make soundness`: we never contradict a compiler or an interpreter."""

import shutil

import pytest
from support import soundness
from support.soundness import rust  # noqa: F401  (notes the real home before it is replaced)

ORACLES = {"python": None, "rust": "rustc"}


@pytest.mark.parametrize("language", ORACLES)
def test_no_verdict_contradicts_the_oracle(language):
    if (program := ORACLES[language]) and not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    tally = soundness.run(language, range(80), check_bases=True)
    assert tally.unsound == []
    # Saying "unproven" every time would be sound too.
    assert tally.closed.total() >= 0.9 * tally.followed.total() > 0
    assert tally.caught.total() >= 0.7 * tally.failing.total() > 0
