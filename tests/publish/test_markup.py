"""Quoted text stays text."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pullproof.model.marker import Marker, read_marker
from pullproof.model.secrets import mask
from pullproof.render.markup import code, prose, suggestion

PIECES = [
    *"`|\\*_[]()<>!~&$#-/\n\r \x1b",
    *("@ana", "closes #1", "!2", "GH-3", "![x](//a.test/x)", "https://a.test", "www.a.test", "```"),
    *("<img src=x>", "&#64;bo", "\n/merge", "\n::error::x", "1.", Marker(kind="summary").line()),
]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), st.sampled_from([prose, code]))
def test_any_text_stays_plain_text_in_its_cell(text, quote):
    quoted = quote(text)
    assert not re.search(r"[\n\r\x1b]|@\w|<!--|^/|^::", quoted) and not read_marker(quoted)
    tokens = MarkdownIt("commonmark").enable("table").parse(f"|a|b|\n|-|-|\n| {quoted} | end |")
    *_, cell, last = [token for token in tokens if token.type == "inline"]
    assert last.content == "end"
    assert not quoted or MarkdownIt().parse(quoted)[0].type == "paragraph_open"
    assert {child.type for child in cell.children} <= {"text", "code_inline"}
    words = "\n".join(child.content for child in cell.children if child.type == "text")
    assert not re.search(r"@|[#!]\d|GH-\d|://|www\.", words)


def test_ordinary_text_reads_as_it_was_written():
    text = "`rate`: it needs `day`, which this call (+4 -1) lacks"
    assert prose(text) == text


@pytest.mark.parametrize("text", ["x\n```\n@ana", "/merge", "# ask @ana", "<!-- x -->"])
def test_a_suggestion_that_would_act_is_not_offered(text):
    assert suggestion(text, "suggestion") is None


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ("use {}", "ghp_" + "a1" * 18),
        ("key = load('{}')", "sk-ant-" + "x" * 24),
        ("url = 'postgres://app:{}@db.test/shop'", "tulips"),
        ('password: str = "{}"', "open-sesame"),
        ("API_KEY={}", "a1b2c3d4e5f6"),
        ("Authorization: Bearer {}", "abc123" * 4),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", "QUJD" * 10),
    ],
)
def test_credentials_are_masked(line, secret):
    assert mask(line.format(secret)) == line.format("[masked]")


@pytest.mark.parametrize("line", ["token = lexer.next_token()", "password = form.password"])
def test_code_about_credentials_is_not(line):
    assert mask(line) == line
