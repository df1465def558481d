"""Each shortcut that is there for speed, against the long way."""

import random
from base64 import b64decode, b64encode
from collections import Counter
from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest
from effort import THOROUGH
from hypothesis import given
from hypothesis import strategies as st
from references import DEEPSEEK_V3, FAMILIES, family_json, read, split
from support import FRAGMENTS, history, pieces_of, sample_text, set_stride, trained, tricky_text
from tokenizers.pre_tokenizers import Sequence

from bpe_explorer.core.base.job import finish
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.encoding.incremental import glimpse_of, retrace
from bpe_explorer.core.kernels.rank_lines import read_ranks
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.pipeline.patterns import source_of
from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer
from bpe_explorer.core.reference import plain_bpe
from bpe_explorer.core.tokens.speller import Spelling
from bpe_explorer.core.trace import NEVER
from bpe_explorer.core.training import bpe
from bpe_explorer.core.training.bpe import least_winning_count
from bpe_explorer.core.training.constraints import UNCONSTRAINED
from bpe_explorer.corpus import counting

DEEPSEEK = Sequence(list(map(split, DEEPSEEK_V3)))


def skewed_words(seed, letters="abcd"):
    rng = random.Random(seed)
    words = ["".join(rng.choices(letters, k=rng.randint(1, 5))) for _ in range(120)]
    return " ".join(word for rank, word in enumerate(words, 1) for _ in range(150 // rank))


@pytest.mark.parametrize("ties", ["first-seen", "lowest-id", "lexicographic"])
@pytest.mark.parametrize("seed", range(4))
def test_forgetting_rare_pairs_changes_no_merge(seed, ties, monkeypatch):
    # The stray byte joins nothing, so its pieces promise no pair.
    text = skewed_words(seed, "ab\udcff" if seed % 2 else "abcd")
    quick = trained(text, "classic", merges=8, ties=ties)
    banned = UNCONSTRAINED.with_ban(quick.tokenizer.rule_at(1), 1)
    given_ = quick.training.pieces, quick.training.settings, banned
    quick_fork = finish(bpe.train_bpe(*given_))
    monkeypatch.setattr(bpe, "least_winning_count", lambda *_: 0)
    assert history(quick) == history(trained(text, "classic", merges=8, ties=ties))
    assert quick_fork.tokenizer.merges.tolist() == finish(bpe.train_bpe(*given_)).tokenizer.merges.tolist()


def test_the_least_winning_count_is_that_of_the_last_piece_that_could_be_a_token():
    project = trained("aa " * 9 + "ab " * 7 + "a\udcff " * 6 + "ba " * 5 + "bb " * 3, "classic", merges=0)
    given_ = project.training.pieces, project.tokenizer, project.tokenizer.model.speller
    assert [least_winning_count(*given_, size, ()) for size in (1, 2, 3, 4, 5)] == [9, 7, 5, 3, 0]
    assert least_winning_count(*given_, 2, [trained("ab ab", "raw").tokenizer.rule_at(1)]) == 5


def random_merges(rng, spread=1):
    """In no order, and some of them equals."""
    merges = {}
    while len(merges) < 25:
        pair = tuple(rng.randrange(2 + len(merges)) // rng.choice([1, 3]) for _ in range(2))
        merges.setdefault(pair, (spread * rng.randrange(20), 2 + len(merges)))
    return merges


@pytest.mark.parametrize("spread", [1, 220_000, 100_000_000])  # up to, and past, what a bid has room for
@pytest.mark.parametrize("seed", range(3))
def test_pieces_run_side_by_side_give_the_twins_ids(seed, spread):
    merges = random_merges(rng := random.Random(seed), spread)
    lengths = [0, 15, 16, 17, 253, 254, 255, 256, *rng.choices(range(20), k=250)]
    words = [tuple(rng.choices([0, 1], k=length)) for length in rng.sample(lengths, len(lengths))]
    assert all_ids_by_kernel(words, merges) == [plain_bpe.encode_by_priority(word, merges) for word in words]


@pytest.mark.parametrize("name", ["gpt2", "llama3", "llama2", "bert"])
@pytest.mark.parametrize("specials", [False, True])
def test_remembered_pieces_give_the_ids_of_the_trace(name, specials, monkeypatch):
    set_stride(monkeypatch, 200)
    tokenizer, rng = opened(name), random.Random(3)
    # Keys of every length, alike but for their ends; and enough of them to outgrow the table.
    words = [f" {'q' * length}{last}" for length in range(24) for last in "xy"] + [
        "!" + "\0" * n for n in range(18)
    ]
    words += [" " + "".join(rng.choices("abcя", k=rng.randint(1, 30))) for _ in range(400)]
    words += [token.text for token in map(tokenizer.token, (0, 1, tokenizer.size - 1))]
    text = "".join(rng.choices(words, k=1500)).encode()
    expected = finish(tokenizer.trace(text, specials)).tokens_at(tokenizer.last_step)[1]
    assert tokenizer.encode(text, specials=specials).tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(12))
def test_a_long_piece_run_by_windows_gives_the_twins_ids(seed):
    merges = random_merges(rng := random.Random(seed))
    word = tuple(rng.choices([0, 1], [1, rng.choice([0, 0.05, 1])], k=400))
    assert ids_by_kernel(word, merges) == plain_bpe.encode_by_priority(word, merges)


def test_windows_widen_when_the_end_of_a_piece_decides_its_start():
    # Each pair outranks the one before it, so the pairs are counted off from the far end.
    word = tuple(range(301))
    merges = {pair: (300 - pair[0], 301 + pair[0]) for pair in pairwise(word)}
    assert ids_by_kernel(word, merges) == (0, *range(302, 601, 2))


def ids_by_kernel(word, merges):
    return all_ids_by_kernel([word], merges)[0]


def all_ids_by_kernel(words, merges):
    priorities, results = zip(*merges.values(), strict=True)
    symbols = np.array([symbol for word in words for symbol in word], np.int32)
    spelling = Spelling(symbols, np.cumsum([0, *map(len, words)]), np.zeros((0, 2)))
    ids, bounds = MergeList.of(np.array(list(merges)), results, priorities).ids_of(spelling)
    return [tuple(ids[first:stop].tolist()) for first, stop in pairwise(bounds)]


@given(st.lists(st.lists(st.sampled_from([b"\0", b"a", b"abcdefg"]), max_size=5).map(b"".join), max_size=40))
def test_the_tally_is_a_counter_for_strings_of_every_length(strings):
    counter = PieceCounter()
    counter.add(*Packed.of(strings).spans)
    result = counter.result()
    assert list(zip(result.pieces, result.counts.tolist(), strict=True)) == list(Counter(strings).items())


def test_a_second_thread_counts_the_same_pieces_in_the_same_order(monkeypatch):
    set_stride(monkeypatch, 300)
    text = sample_text("languages")
    expected = Counter(piece.encode() for piece in plain_bpe.cut(text, r"\S+|\s+"))
    for least in (0, 10**9):
        monkeypatch.setattr(counting, "_WORTH_A_THREAD", least)
        pieces = trained(text, pattern="whitespace", merges=0).training.pieces
        assert list(zip(pieces.pieces, pieces.counts.tolist(), strict=True)) == list(expected.items())


@given(
    st.lists(st.sampled_from([*FRAGMENTS, *"のカ・ー龥龦゛。$\u3099\u3097\x7f"]), max_size=25).map("".join)
)
def test_one_scanner_cuts_as_deepseeks_three_patterns_do(text):
    assert_cut_as_deepseek_does(text)


def test_deepseeks_scanner_on_every_short_string_of_classes_and_every_kana():
    for characters in product("aя中・\u3097\u03011 \n!\0", repeat=4 if THOROUGH else 2):
        assert_cut_as_deepseek_does("".join(characters))
    assert_cut_as_deepseek_does("".join(f"の{chr(code)}の a{chr(code)}!" for code in range(0x3030, 0x3110)))


def assert_cut_as_deepseek_does(text):
    theirs = [piece for piece, _ in DEEPSEEK.pre_tokenize_str(text)]
    assert pieces_of(PreTokenizer("deepseek"), [text.encode()]) == list(map(str.encode, theirs))
    assert plain_bpe.cut(text, source_of("deepseek")) == theirs


def test_deepseeks_file_gets_the_scanner():
    assert opened("deepseek-v3").pipeline.only_pattern == "deepseek"


@given(st.lists(st.tuples(st.binary(min_size=1, max_size=7), st.integers(0, 10**17)), max_size=6), st.data())
def test_rank_lines_are_read_as_the_standard_library_reads_them(rows, data):
    text = b"".join(b"%s %d\r\n" % (b64encode(token), rank) for token, rank in rows)
    at = data.draw(st.integers(0, len(text)))
    text = text[:at] + data.draw(st.sampled_from([b"", b"", b" ", b"A", b"-", b"\xff"])) + text[at:] + b"\n"
    try:
        pairs = zip(text.split()[::2], text.split()[1::2], strict=True)
        expected = [(b64decode(token, validate=True), int(rank.replace(b"-", b"x"))) for token, rank in pairs]
    except ValueError:
        expected = None
    if any(len(token) % 4 for token in text.split()[::2]):  # Python 3.11 lets padding follow a full four
        expected = None
    tokens, (bounds, ranks) = np.zeros(len(text), np.uint8), np.zeros((2, 9), np.int64)
    count = read_ranks(text, tokens.data, bounds.data, ranks.data)
    found = list(zip(Packed(tokens, bounds), ranks.tolist(), strict=False))[:count]
    assert (found if count >= 0 else None) == expected


@cache
def opened(name):
    if name in FAMILIES:
        return read(family_json(name))
    preset, _, model = name.partition(" ")
    return trained(sample_text("code")[:3000], preset, vocabulary_size=400, model=model).tokenizer


def all_that_it_says(trace):
    joined = trace.turns[trace.turns < NEVER]
    columns = trace.symbols, trace.closes, trace.starts, trace.ends, trace.places
    return [column.tolist() for column in (*columns, trace.fired[joined], trace.made[joined])]


@pytest.mark.parametrize("name", ["gpt2", "llama3", "llama2", "bert", "t5", "classic bpe", "gpt4o boundless"])
@given(before=tricky_text, old=tricky_text, new=tricky_text, after=tricky_text)
def test_a_trace_after_an_edit_is_the_trace_of_the_new_text(name, before, old, new, after):
    tokenizer = opened(name)
    earlier, text = (
        finish(tokenizer.trace(f"{before}{old[:3]}{after}".encode(), True)),
        f"{before}{new[:3]}{after}",
    )
    again = finish(retrace(tokenizer.pipeline, tokenizer.model, text.encode(), True, earlier))
    assert all_that_it_says(again) == all_that_it_says(finish(tokenizer.trace(text.encode(), True)))


def test_an_edit_runs_the_model_only_on_the_pieces_that_it_changed(monkeypatch):
    tokenizer, seen = opened("gpt2"), []
    earlier, run = finish(tokenizer.trace(b"one two three four")), type(tokenizer.model).run
    monkeypatch.setattr(type(tokenizer.model), "run", lambda *given: seen.extend(given[1]) or run(*given))
    finish(retrace(tokenizer.pipeline, tokenizer.model, b"one tw o three four", False, earlier))
    assert seen == [b" tw", b" o"]


@pytest.mark.parametrize("name", ["gpt2", "llama2", "bert"])
@pytest.mark.parametrize("at", [0, 2500, 5000])
def test_a_glimpse_has_the_tokens_of_the_whole_text_and_counts_those_before_it(name, at):
    tokenizer, old = opened(name), sample_text("languages", "library")[:5000]
    text = f"{old[:at]}x y{old[at:]}".encode()
    earlier, whole = finish(tokenizer.trace(old.encode())), finish(tokenizer.trace(text))
    glimpse = finish(glimpse_of(tokenizer.pipeline, tokenizer.model, text, False, earlier, 300))

    def numbered(trace, first):
        tokens = enumerate(zip(*trace.spans_at(tokenizer.last_step), strict=True), first)
        return [token for token in tokens if glimpse.start <= token[1][1] < glimpse.end]

    assert glimpse.start <= len(old[:at].encode()) < glimpse.end < glimpse.start + 1500
    assert numbered(glimpse.trace, glimpse.tokens_before) == numbered(whole, 0)
