"""Pickles and forks that the first release saved. The expected values are worked out by hand."""

import pickle

import pytest
from support import RELEASED, history, split

import bpe_explorer
from bpe_explorer.core.base.job import finish
from bpe_explorer.project.files.opening import open_project
from bpe_explorer.project.forking import fork_jobs


@pytest.fixture(scope="module")
def pickled():
    return pickle.loads((RELEASED / "tokenizers.pickle").read_bytes())


def test_a_pickled_trained_tokenizer_has_its_merges_counts_and_reasons(pickled):
    five_words = pickled["trained"]
    assert isinstance(five_words, bpe_explorer.Tokenizer)
    assert [(merge.token.text, merge.count) for merge in five_words.merges] == [
        ("in", 28),
        ("ing", 22),
        ("al", 21),
        ("t</w>", 14),
        ("alk", 13),
        ("ing</w>", 12),
    ]
    assert [token.text for token in five_words.split("walking")] == ["w", "alk", "ing</w>"]
    assert [each.reason for each in five_words.explain("walking").boundaries] == ["too-rare", "too-rare"]


def test_a_pickled_opened_tokenizer_has_its_ids_and_notes(pickled):
    # Its tokens are r, a, m, am, ra, ram, p and <s>, and its merges a+m, r+a and ra+m.
    assert pickled["opened"].encode("ram rap<s>", specials=True).tolist() == [0, 3, 4, 6, 7]
    assert pickled["opened"].notes == ("A note.",)


def test_pickled_records_equal_those_of_today(pickled):
    five_words = pickled["trained"]
    assert pickled["merges"] == five_words.merges
    assert pickled["tokens"] == list(five_words.split("walking"))
    assert [(each.offset, each.reason) for each in pickled["boundaries"]] == [
        (1, "too-rare"),
        (4, "too-rare"),
    ]


def test_the_forks_of_a_trained_tokenizer_are_worked_out_again():
    project = finish(open_project(RELEASED / "format_5_forks.bpex"))
    assert (project.text, project.step, project.fork.number) == ("walking", 2, 1)
    # i+n is banned, the ban on i+ng was lifted, and w+a is forced at step 2.
    assert [(pair, count) for pair, count, _ in history(project)] == [("n+g", 22), ("w+a", 11), ("i+ng", 22)]

    by_hand = finish(fork_jobs.show(project, 2))
    assert split(by_hand.tokenizer, "salt walk pin") == "s|alt|</w>|w|al|k|</w>|p|i|n|</w>"
    assert [str(edit) for edit in by_hand.fork.undone] == ["Extend by 1 merge from More"]
    assert finish(fork_jobs.redo(by_hand)).stats.counts.tolist() == [0, 0, 3]


def test_a_fork_of_an_opened_tokenizer_counts_the_added_tokens_of_its_corpus():
    # The corpus is "ram<s>ram pam<s>", which is nine letters and two special tokens. The fork bans a+m.
    project = finish(open_project(RELEASED / "format_5_opened_forks.bpex"))
    assert project.stats.totals.tolist() == [11, 8, 8, 8]
    assert finish(fork_jobs.show(project, 1)).stats.totals.tolist() == [11, 9, 7]
