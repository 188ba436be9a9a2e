"""A quick sample of `benchmarks/fuzz.py`: no text makes a parser of ours raise a bug."""

import pytest
from hypothesis import given
from support.any_input import TARGETS


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.__name__)
def test_any_text_is_read_or_refused(target):
    given(TARGETS[target])(target)()
