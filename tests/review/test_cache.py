"""The cache of answers keeps to its size, and no fault of it changes a review."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.models import remark

from pullproof.llm.cache import AnswerCache

LINE = ("shop/cart.py", 5, "return cents(sum(prices) / len(prices))")


@pytest.fixture
def folder(model):
    model.answers["findings"] = {"findings": [remark(*LINE, "It goes wrong")]}
    return Path(os.environ["XDG_CACHE_HOME"], "pullproof", "answers")


def requests(outcome):
    assert "It goes wrong" in [finding["message"] for finding in outcome.json["findings"]]
    return outcome.json["review"]["usage"]["requests"]


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-3], lambda data: data.replace(b"wrong", b"right")]
)
def test_a_damaged_answer_is_asked_for_again(review, folder, damage):
    review()
    [file] = [file for file in folder.iterdir() if b"wrong" in file.read_bytes()]
    file.write_bytes(damage(file.read_bytes()))
    assert [requests(review()), requests(review())] == [1, 0]


def test_a_cache_that_cannot_be_written_only_costs_requests(review, folder):
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.write_text("in the way")
    assert [requests(review()), requests(review())] == [2, 2]


def test_what_was_used_longest_ago_makes_room(review, folder, monkeypatch):
    monkeypatch.setattr("pullproof.llm.cache.MAX_BYTES", 4 * 4096)
    review()
    for file in folder.iterdir():
        os.utime(file, (1, 1))
    left_by_a_kill = folder / "tmp1234"
    left_by_a_kill.write_text("half")
    os.utime(left_by_a_kill, (2, 2))
    assert [requests(review()), requests(review(using="openai:other"))] == [0, 2]
    assert not left_by_a_kill.exists() and requests(review()) == 0


def test_eight_writers_keep_the_cap_and_never_read_a_wrong_answer(tmp_path, monkeypatch):
    monkeypatch.setattr("pullproof.llm.cache.MAX_BYTES", 10 * 4096)

    def work(start):
        cache = AnswerCache(tmp_path / "answers")
        for key in (str(n % 30) for n in range(start, start + 40)):
            cache.put(key, key.encode() * 500)
            assert cache.get(key) in (None, key.encode() * 500)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert 0 < len(list((tmp_path / "answers").iterdir())) <= 10
