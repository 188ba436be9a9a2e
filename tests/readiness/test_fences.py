"""Prose is told from fenced code in one way, for reviews, waivers and descriptions."""

import pytest

from pullproof.toolfiles.fences import without_fences


@pytest.mark.parametrize(
    "fenced",
    [
        "```sh\ncode\n```",
        "~~~\n```\ncode\n~~~",
        "````md\n```\ncode\n```\n````",
        "> ```\n> code\n> ```",
        "- ```\n  code\n  ```",
        "```\r\ncode\r\n```\r",
    ],
)
def test_fenced_lines_become_blank(fenced):
    blank = "\n" * fenced.count("\n")
    assert without_fences(f"before\n{fenced}\nafter") == f"before\n{blank}\nafter"


def test_code_on_one_line_opens_no_fence():
    assert without_fences("````a```` b\nafter") == "````a```` b\nafter"
