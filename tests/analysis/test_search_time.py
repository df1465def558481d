"""A search's time limit counts its own work, and not what else the machine is busy with."""

import time

import numpy as np
import pytest
from support import five_words, trained

from bpe_explorer.analysis.tokens import search
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish


def matching(tokenizer, pattern):
    ids = finish(search.tokens_matching(tokenizer, pattern, np.arange(tokenizer.size)))
    return [tokenizer.token(token).text for token in ids]


def test_a_search_that_is_kept_waiting_does_not_give_up(monkeypatch):
    def after_a_wait(data):
        time.sleep(0.02)
        return data.decode()

    tokenizer = five_words().tokenizer
    monkeypatch.setattr(search, "_PATTERN_SECONDS", 0.1)
    monkeypatch.setattr(utf8, "to_text", after_a_wait)
    assert matching(tokenizer, "^al") == ["al", "alk"]


def test_a_pattern_that_is_slow_itself_is_stopped(monkeypatch):
    tokenizer = trained("a" * 128, merges=6).tokenizer
    monkeypatch.setattr(search, "_PATTERN_SECONDS", 0.1)
    with pytest.raises(UserError, match="Try a simpler one"):
        matching(tokenizer, r"^(a|aa)+\d")
