import math
import random
from collections import Counter
from functools import cache
from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_files import NAMES, PATTERNS
from subword_nmt.apply_bpe import BPE
from support import any_bytes, by_hand, five_words, loaded, sample_text, small_corpus, trained

from bpe_explorer.compare import variants
from bpe_explorer.compare.alignment import align
from bpe_explorer.compare.next_byte import NextByteModel
from bpe_explorer.compare.rows import split_by
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.pipeline.patterns import source_of
from bpe_explorer.core.reference import plain_bpe
from bpe_explorer.core.settings import Ties
from bpe_explorer.core.training.bpe import build_bpe
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.model_table.table import MODEL_KINDS
from bpe_explorer.project.files.saving import save

PROSE = sample_text("library")[:4000]
ODD = "The Café  ﬁsh of the 1024\r\n鮭🦊 <s>half ½ end"


@cache
def bpe():
    return trained(PROSE, "gpt2", merges=300).tokenizer


def row_of(tokenizer, step=None):
    return variants.tokenizer_row("it", tokenizer, tokenizer.checked_step(step))


def cut(row, text):
    return finish(split_by(row, text if isinstance(text, bytes) else text.encode(), True))


def labels(row, text):
    split = cut(row, text)
    return "|".join(map(split.label, range(len(split.tokens))))


@cache
def entropy_model(text, order):
    return NextByteModel(Corpus("test", text=text.encode()), order)


@cache
def lossless_rows():
    ours = bpe()
    return [
        variants.dropout_row("it", ours, 300, 0.3, 1),
        variants.dynamic_row("it", ours, 100, 5),
        variants.fixed_patches(3),
        variants.space_patches(),
        variants.entropy_patches(entropy_model(PROSE, 2), 2.5),
    ]


def assert_places_are_the_traces(tokenizer):
    for step in {tokenizer.last_step // 2, tokenizer.last_step}:
        split = cut(row_of(tokenizer, step), ODD)
        expected = finish(tokenizer.trace(ODD.encode(), True, step)).spans_at(step)
        found = split.tokens.ids, split.tokens.starts, split.tokens.ends
        assert [each.tolist() for each in found] == [each.tolist() for each in expected]
    rows = [split.row, variants.dynamic_row("it", tokenizer, step, 2), variants.fixed_patches(1)]
    rows += [variants.dropout_row("it", tokenizer, step, 0.5, 0)] if tokenizer.model.is_editable else []
    alignment = finish(align(rows, ODD.encode(), True))
    for offset in range(1, len(ODD.encode()), 2):
        assert all(str(sentence).endswith(".") for _, sentence in finish(alignment.explain(offset)))


@pytest.mark.parametrize("name", NAMES)
def test_an_opened_tokenizers_row_has_the_places_of_its_trace_and_explains_any(name, model_files):
    assert_places_are_the_traces(loaded(model_files[name], pattern=PATTERNS.get(name)))


@pytest.mark.parametrize("preset", ["gpt4o", "classic"])
@pytest.mark.parametrize("model", [kind.name for kind in MODEL_KINDS])
def test_a_trained_tokenizers_row_has_the_places_of_its_trace_and_explains_any(model, preset):
    assert_places_are_the_traces(
        trained(PROSE[:1500], preset, model=model, merges=200, specials=("<s>",)).tokenizer
    )


@given(st.lists(any_bytes, min_size=1, max_size=3))
def test_the_other_ways_to_cut_lose_nothing(texts):
    packed = Packed.of(texts)
    data = packed.data.tobytes()
    for row in lossless_rows():
        placed = finish(row.cut(packed, False))
        parts = [data[start:end] for start, end in zip(placed.starts, placed.ends, strict=True)]
        assert b"".join(parts) == data
        assert set(packed.bounds.tolist()) <= {*placed.starts.tolist(), len(data)}
        assert len(set(zip(placed.ids.tolist(), parts, strict=True))) == len(set(placed.ids.tolist()))
    assert bpe().decode(finish(lossless_rows()[0].cut(packed, False)).ids) == data


def test_dropout_runs_from_the_plain_split_to_the_alphabet_and_follows_its_seed():
    def ids(chance, seed=0):
        return cut(variants.dropout_row("it", bpe(), 300, chance, seed), PROSE[:300]).tokens.ids.tolist()

    assert ids(0) == ids(1e-9) == bpe().encode(PROSE[:300]).tolist()
    assert ids(1) == bpe().encode(PROSE[:300], step=0).tolist()
    assert ids(0.2, 5) == ids(0.2, 5) != ids(0.2, 6)


def test_dropout_gives_each_split_its_chance():
    # By hand, with p = 0.4: a+b fires first at 0.6, else c+d at 0.24. Each then has the other's chance anew.
    tokenizer = trained("abcd", "gpt2", merges=0).tokenizer
    a, b, c, d = tokenizer.encode("abcd").tolist()
    tokenizer = build_bpe(tokenizer.recipe, np.array([[a, b], [c, d]], np.int32))
    seen = Counter(labels(variants.dropout_row("it", tokenizer, 2, 0.4, 3), "abcd," * 4000).split("|,|")[:-1])
    expected = {"ab|cd": 0.36 + 0.144, "ab|c|d": 0.24, "a|b|cd": 0.096, "a|b|c|d": 0.16}
    assert {split: count / 4000 for split, count in seen.items()} == pytest.approx(expected, abs=0.025)


def test_dropout_makes_as_many_tokens_as_subword_nmts(tmp_path):
    project, text = trained(PROSE, "subword-nmt", merges=300), " ".join(PROSE.split() * 6)
    finish(save(project, tmp_path / "bpe.codes"))
    random.seed(0)
    with (tmp_path / "bpe.codes").open(encoding="utf-8") as codes:
        expected = len(BPE(codes).segment(text, dropout=0.3).split())
    found = len(cut(variants.dropout_row("it", project.tokenizer, 300, 0.3, 0), text).tokens)
    assert found == pytest.approx(expected, rel=0.02)
    assert found > 1.1 * len(project.tokenizer.encode(text))


@given(small_corpus, st.integers(0, 12))
def test_dynamic_merges_are_plain_bpe_over_the_texts_own_tokens(text, merges):
    words = [tuple(bpe().encode(piece).tolist()) for piece in plain_bpe.cut(text, source_of("gpt2"))]
    learned = islice(
        plain_bpe.learn_merges(Counter(words), list(bpe().vocabulary.tokens), Ties.FIRST_SEEN, 1), merges
    )
    pairs = [merge.pair for merge in learned]
    expected = [token for word in words for token in plain_bpe.encode(word, pairs, bpe().size)]
    assert cut(variants.dynamic_row("it", bpe(), 300, merges), text).tokens.ids.tolist() == expected


def test_patches_by_hand():
    assert labels(variants.fixed_patches(3), "a é bcd") == "a·\\xc3|\\xa9·b|cd"
    assert labels(variants.space_patches(), " one  two,\nx") == "·|one··|two,↵|x"
    # After a comes b or c, one bit; after those only a space, and after that only a.
    row = variants.entropy_patches(entropy_model("ab ac " * 20, 1), 0.5)
    assert labels(row, "ab ac ab") == "a|b·a|c·a|b"
    said = "After “a”, the corpus's next byte has an entropy of 1.00 bits, above 0.5"
    assert str(finish(cut(row, "ab ac ab").explain(4))[1]).startswith(said)


@given(st.text("ab c", min_size=1, max_size=12), st.integers(1, 4))
def test_entropies_are_those_of_the_longest_context_seen_ten_times(text, order):
    corpus = "abab cab a bb ac" * 4 + "aab bcc" * 6

    def entropy(at):
        for length in range(min(order, at), -1, -1):
            context = text[at - length : at]
            following = Counter(
                corpus[end] for end in range(length, len(corpus)) if corpus[:end].endswith(context)
            )
            if following.total() >= 10:
                return -sum(
                    n / following.total() * math.log2(n / following.total()) for n in following.values()
                )
        raise AssertionError

    found, _ = finish(entropy_model(corpus, order).entropies(Packed.of([text.encode()])))
    assert found.tolist() == pytest.approx(list(map(entropy, range(len(text)))))


def test_entropy_patches_say_when_the_corpus_is_gone(tmp_path):
    row = variants.entropy_patches(NextByteModel(Corpus.of_files([tmp_path / "gone.txt"]), 2), 2)
    with pytest.raises(UserError, match=r"must read the corpus again, but .*gone\.txt does not exist"):
        cut(row, "text")


def test_rows_disagree_where_one_has_a_boundary_that_another_lacks():
    tokenizer = five_words().tokenizer
    alignment = finish(align([row_of(tokenizer), row_of(tokenizer, 4)], b"walking salt", False))
    assert alignment.disputes.tolist() == [3]  # al|k; and ing|</w> is at the space, where both cut
    answers = [(is_cut, str(sentence)) for is_cut, sentence in finish(alignment.explain(3))]
    assert answers == [
        (False, "“al” + “k” (step 5) closed this gap, which is now inside “alk”."),
        (True, "“al” and “k” are not joined yet. Step 5 joins them."),
    ]


def test_a_row_at_an_early_step_says_when_its_reason_looks_ahead():
    alignment = finish(align([row_of(five_words().tokenizer, 0)], b"walking", False))
    ((is_cut, sentence),) = finish(alignment.explain(1))  # w|a, which becomes w|alk only at step 5
    assert is_cut and str(sentence).startswith("Looking ahead to the last step: ")


def test_it_is_no_disagreement_which_word_a_space_goes_with():
    leading, trailing = by_hand("ab ", " +b"), by_hand("ab ", "a+ ")
    assert not len(finish(align([row_of(leading), row_of(trailing)], b"a b", False)).disputes)
    whole = by_hand("ab ", " +b", "a+ b")
    assert finish(align([row_of(leading), row_of(whole)], b"a b", False)).disputes.tolist() == [1]


def test_no_supermerge_joins_two_texts():
    row = row_of(trained(" a b" * 3, model="boundless").tokenizer)
    placed = finish(row.cut(Packed.of([b" a", b" b", b" a b"]), False))
    assert list(pairwise([*placed.starts.tolist(), 8])) == [(0, 2), (2, 4), (4, 8)]
