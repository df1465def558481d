from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import any_bytes, by_hand, five_words, sample_text, small_corpus, split, trained

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.reference import plain_bpe
from bpe_explorer.core.settings import PRESETS
from bpe_explorer.core.trace import PIECE_EDGE
from bpe_explorer.core.training.bpe import build_bpe

LOSSLESS = ["gpt4o", "gpt4", "gpt2", "bytes", "sentencepiece"]


@cache
def tokenizer_for(preset):
    return trained(sample_text("languages")[::3], preset, merges=200, specials=("<unk>", "'ll")).tokenizer


def test_five_words_encode_words_they_never_saw():
    tokenizer = five_words().tokenizer
    assert split(tokenizer, "walking") == "w|alk|ing</w>"
    assert finish(tokenizer.trace(b"walking")).changes[0].tolist() == [1, 2, 3, 5, 6]
    assert split(tokenizer, "singing") == "s|ing|ing</w>"
    assert len(tokenizer.encode("singing", step=0)) == 8


def test_a_merge_fires_from_left_to_right():
    assert split(by_hand("a", "a+a"), "aaaaa") == "aa|aa|a"


def test_earlier_merge_wins_over_longer_token():
    assert split(by_hand("ram", "a+m", "r+a", "ra+m"), "ram") == "r|am"


def test_one_long_piece():
    assert len(by_hand("k", "k+k").encode("k" * 200_001)) == 100_001


@pytest.mark.parametrize("preset", LOSSLESS)
@pytest.mark.parametrize(
    "data", [b"  lead", b"trail  ", b"\t", b"\r\n", b"\0", "\u2028".encode(), b"\xff", b""]
)
def test_awkward_text_decodes_to_the_same_bytes(preset, data):
    tokenizer = tokenizer_for(preset)
    assert tokenizer.decode(tokenizer.encode(data)) == data


@pytest.mark.parametrize("preset", LOSSLESS)
@given(data=any_bytes, specials=st.booleans())
def test_any_bytes_decode_to_themselves(preset, data, specials):
    tokenizer = tokenizer_for(preset)
    assert tokenizer.decode(tokenizer.encode(data, specials=specials)) == data


def test_bytes_are_numbered_as_gpt2_numbers_them():
    assert trained("x", "gpt2").tokenizer.encode("!a \n\0").tolist() == [0, 64, 220, 198, 188]


def test_offsets_count_bytes():
    _, starts, _ = finish(tokenizer_for("gpt2").trace("a🦊鮭b".encode())).spans_at(0)
    assert starts.tolist() == list(range(9))


@pytest.mark.parametrize("preset", PRESETS)
@given(data=any_bytes)
def test_every_known_token_is_the_text_at_its_offsets(preset, data):
    tokenizer = tokenizer_for(preset)
    for token, start, end in zip(*finish(tokenizer.trace(data, True)).spans_at(200), strict=True):
        assert token == tokenizer.recipe.alphabet.unknown or tokenizer.token(token).data == data[start:end]


@pytest.mark.parametrize("preset", ["classic", "subword-nmt"])
def test_markers_decode_to_single_spaces(preset):
    tokenizer = trained("ab ab ba", preset).tokenizer
    assert tokenizer.decode(tokenizer.encode("  ab\n\nba b ")) == b"ab ba b"


@pytest.mark.parametrize(
    ("preset", "expected"),
    [
        ("raw", "a|<unk>|a"),
        ("classic", "a|<unk>|a|</w>"),
        ("subword-nmt", "a|<unk>|a</w>"),
        ("sentencepiece", r"a|\xc3|\xa9|a"),
    ],
)
def test_unknown_characters(preset, expected):
    assert split(trained("a", preset).tokenizer, "aéa") == expected


def test_the_longer_special_wins_and_only_when_asked():
    tokenizer = trained("ab", "gpt2", specials=("<|end|>", "<|end|>x")).tokenizer
    assert split(tokenizer, "a<|end|>x<|end|>b", specials=True) == "a|<|end|>x|<|end|>|b"
    assert len(tokenizer.encode("<|end|>")) == 7


@given(corpus=small_corpus, text=small_corpus, preset=st.sampled_from(list(PRESETS)), share=st.floats(0, 1))
def test_a_step_of_the_trace_equals_fresh_encodings_with_that_many_merges(corpus, text, preset, share):
    tokenizer = trained(corpus, preset, min_count=1).tokenizer
    step = round(share * tokenizer.last_step)
    trace = finish(tokenizer.trace((text + corpus).encode()))
    words = []
    for symbol, closes in zip(trace.symbols.tolist(), trace.closes, strict=True):
        words += [[]] * int(closes == PIECE_EDGE)
        words[-1].append(symbol)
    merges = list(map(tuple, tokenizer.merges[:step].tolist()))
    by_twin = [
        token
        for word in words
        for token in plain_bpe.encode(tuple(word), merges, len(tokenizer.recipe.alphabet))
    ]
    assert trace.tokens_at(step)[1].tolist() == by_twin
    assert build_bpe(tokenizer.recipe, tokenizer.merges[:step]).encode(text + corpus).tolist() == by_twin
    assert trace.token_counts(step) == len(by_twin)


@pytest.mark.parametrize("preset", PRESETS)
def test_vocabulary_equals_its_twin(preset):
    tokenizer = tokenizer_for(preset)
    assert list(tokenizer.vocabulary.tokens) == plain_bpe.vocabulary(
        list(tokenizer.recipe.alphabet.vocabulary.tokens), tokenizer.merges
    )


@pytest.mark.parametrize("number", [-1, 18, 10**30])
def test_unknown_id_is_named(number):
    with pytest.raises(UserError, match=f"Unknown id {number}: .* 0 to 17"):
        five_words().tokenizer.decode([3, number])


def test_a_character_may_straddle_the_slices_of_a_long_piece():
    assert by_hand("鮭").encode("鮭" * 100_000).tolist() == [1] * 100_000
