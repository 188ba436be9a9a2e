"""Each way to word a set phrase reads the example that stands beside it."""

import pytest
from msgspec.structs import replace

from pullproof.claims.document.tokens import tokenize
from pullproof.claims.extract import idioms
from pullproof.claims.extract.phrases import Words

FORMS = [(idiom, form) for idiom in idioms.IDIOMS for form in idiom.forms]


def read(sentence):
    words = Words(tokenize(sentence, 0, len(sentence)))
    return [idiom.name for idiom, _ in idioms.read_idioms(words)]


@pytest.mark.parametrize(("idiom", "form"), FORMS, ids=[form.example for _, form in FORMS])
def test_a_form_reads_its_example(monkeypatch, idiom, form):
    assert idiom.name in read(form.example)
    monkeypatch.setattr(idioms, "IDIOMS", (replace(idiom, forms=[form]),))
    assert set(read(form.example)) == {idiom.name}


@pytest.mark.parametrize(
    "sentence",
    [
        "Make sure that the tests pass",
        "The tests pass the token to the client",
        "No behaviour change for existing users",
        "Only changes the docs of the parser",
    ],
)
def test_a_near_miss_claims_nothing(sentence):
    assert read(sentence) == []
