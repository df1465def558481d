from collections import Counter
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    any_bytes,
    five_words,
    history,
    lines_of,
    sample_text,
    set_stride,
    small_corpus,
    split,
    trained,
)

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.reference import plain_bpe
from bpe_explorer.core.settings import PRESETS, Settings, Ties
from bpe_explorer.core.training import loop_setup
from bpe_explorer.core.training.bpe import train_bpe
from bpe_explorer.core.training.loop_setup import tie_spelling
from bpe_explorer.core.training.result import StopReason
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.training import train_project


def test_five_words():
    project = five_words()
    alphabet = project.tokenizer.recipe.alphabet
    assert len(alphabet) - alphabet.first_mergeable == 11
    pairs = ["i+n", "in+g", "a+l", "t+</w>", "al+k", "ing+</w>"]
    assert history(project) == list(zip(pairs, [28, 22, 21, 14, 13, 12], [False] * 6, strict=True))
    assert history(five_words(7))[-1] == ("w+alk", 11, True)


def test_training_stops_when_no_pair_occurs_twice():
    project = trained("lowlowlot", "raw")
    assert history(project) == [("l+o", 3, False), ("lo+w", 2, True)]
    assert split(project.tokenizer, "lowlowlot") == "low|low|lo|t"
    assert project.training.outcome == "Stopped after 2 merges: the pairs ran out, as none left occurs twice."


def test_uncut_bytes():
    assert history(trained("low lower lowest", "bytes", merges=2)) == [("l+o", 3, True), ("lo+w", 3, False)]


def test_overlapping_pairs_count():
    merges = history(trained(lines_of({"zzzz": 2, "ok": 5}), "gpt2"))
    assert [merge[:2] for merge in merges] == [("z+z", 6), ("o+k", 5), ("zz+zz", 2)]


def test_a_count_that_fell_is_counted_afresh():
    merges = history(trained(lines_of({"pqr": 4, "qr": 3, "pq": 2}), "gpt2"))
    assert [merge[:2] for merge in merges] == [("q+r", 7), ("p+qr", 4), ("p+q", 2)]


@pytest.mark.parametrize(
    ("ties", "pair"), [("first-seen", "c+d"), ("lowest-id", "a+b"), ("lexicographic", "e+f")]
)
def test_tie_rules(ties, pair):
    assert history(trained(lines_of({"cd": 2, "ab": 2, "ef": 2}), "gpt2", ties=ties))[0] == (pair, 2, True)


def test_running_out_of_pairs_is_no_error():
    result = trained("moo", "raw", min_count=1, merges=100).training
    assert result.stop is StopReason.NO_PAIRS
    assert result.outcome.startswith("Stopped after 2 merges: the pairs ran out")


def test_counts_are_64_bit():
    corpus = Corpus("table", text=b"ab 3000000000\ncd 7\n", is_count_table=True)
    project = finish(train_project(corpus, Settings.of("gpt2")))
    assert history(project) == [("a+b", 3_000_000_000, False), ("c+d", 7, False)]
    assert project.training.totals.tolist() == [6_000_000_014, 3_000_000_014, 3_000_000_007]


def test_special_tokens_are_not_learned():
    project = trained("ab<|end|>xab<|end|>" * 9, "bytes", specials=("<|end|>", "<|end|>x"))
    assert history(project) == [("a+b", 18, False)]


def test_vocabulary_size_counts_the_alphabet_and_the_specials():
    tokenizer = trained(sample_text("code"), vocabulary_size=300, specials=("<s>", "</s>")).tokenizer
    assert (tokenizer.size, tokenizer.last_step) == (300, 42)


@pytest.mark.parametrize(
    ("preset", "least"), [("gpt2", 256), ("raw", 4), ("classic", 5), ("sentencepiece", 260)]
)
def test_vocabulary_smaller_than_the_alphabet_is_refused(preset, least):
    assert trained("abc", preset, vocabulary_size=least).tokenizer.size == least
    with pytest.raises(UserError, match=rf"smaller than the alphabet.*at least {least}\."):
        trained("abc", preset, vocabulary_size=least - 1)


def test_ever_longer_tokens_stop_at_the_limit(monkeypatch):
    monkeypatch.setattr(loop_setup, "MAX_MERGED_BYTES", 8)
    result = trained("abcdefgh", "raw", min_count=1).training
    assert (result.stop, result.tokenizer.last_step) == (StopReason.TOKEN_LENGTH, 3)  # 2 + 3 + 4 bytes


def test_a_small_corpus_is_not_shown_in_part():
    whole = trained("low lower lowest", merges=3).training
    job = train_bpe(whole.pieces, whole.settings, is_watched=True)
    merging = [progress for progress in job if progress and progress.activity == "Merging"]
    assert merging and not any(progress.partial for progress in merging)


def test_a_partial_result_is_the_start_of_the_whole(monkeypatch):
    set_stride(monkeypatch, 600)
    whole = trained(sample_text("code"))
    job = train_bpe(whole.training.pieces, whole.training.settings, is_watched=True)
    partial = next(progress.partial for progress in job if progress and progress.partial)
    steps = partial.tokenizer.last_step
    assert 0 < steps < whole.tokenizer.last_step
    assert partial.stop is StopReason.CANCELLED
    assert partial.tokenizer.merges.tolist() == whole.tokenizer.merges[:steps].tolist()


def assert_equals_twin(project, most=None):
    result, alphabet = project.training, project.tokenizer.recipe.alphabet
    spelling = alphabet.speller.spell(*result.pieces.pieces.spans)
    words = {
        tuple(spelling.symbols[start:end].tolist()): int(count)
        for start, end, count in zip(spelling.bounds, spelling.bounds[1:], result.pieces.counts, strict=False)
    }
    spellings = list(map(tie_spelling, alphabet.vocabulary.tokens, alphabet.vocabulary.ends_word.tolist()))
    expected = plain_bpe.learn_merges(words, spellings, result.settings.ties, result.settings.min_count)
    columns = (map(tuple, project.tokenizer.merges.tolist()), result.counts, result.tied, result.totals[1:])
    assert list(zip(*columns, strict=True)) == list(islice(expected, most))


@pytest.mark.parametrize("ties", Ties)
@given(text=small_corpus, preset=st.sampled_from(list(PRESETS)), min_count=st.integers(1, 3))
def test_merge_loop_equals_its_twin(ties, text, preset, min_count):
    assert_equals_twin(trained(text, preset, ties=ties, min_count=min_count))


@pytest.mark.parametrize("preset", PRESETS)
def test_merge_loop_equals_its_twin_on_prose(preset):
    assert_equals_twin(trained(sample_text("library")[:2500], preset, merges=120), 120)


@given(strings=st.lists(any_bytes, max_size=60), times=st.integers(1, 3))
def test_tally_equals_counter(strings, times):
    packed, counter = Packed.of(strings), PieceCounter()
    for _ in range(times):
        counter.add(packed.data, packed.bounds[:-1], packed.bounds[1:])
    result = counter.result()
    assert list(zip(result.pieces, result.counts, strict=True)) == list(Counter(strings * times).items())


def test_stray_bytes_are_never_merged_in_a_character_alphabet():
    assert history(trained(b"a\xffb a\xffb a\xffb", "sentencepiece")) == [(" +a", 2, False)]


@given(corpus=small_corpus, preset=st.sampled_from(["gpt2", "raw"]))
def test_a_piece_may_enter_the_loop_a_part_at_a_time(corpus, preset):
    whole = history(trained(corpus, preset))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop_setup, "STRIDE", 1)
        assert history(trained(corpus, preset)) == whole
