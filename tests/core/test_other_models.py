import io
import math
from collections import Counter
from itertools import islice

import numpy as np
import pytest
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st
from support import (
    FIVE_WORDS,
    any_bytes,
    history,
    lines_of,
    reasons,
    sample_text,
    small_corpus,
    split,
    trained,
)

from bpe_explorer.analysis.corpus_replay import replay_corpus
from bpe_explorer.analysis.next_pairs import next_pairs
from bpe_explorer.analysis.tokens.census import Trait, census_of, with_corpus
from bpe_explorer.analysis.tokens.story import story_of
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.kernels.scanner import COMPILED
from bpe_explorer.core.models.boundless import Boundless, is_word
from bpe_explorer.core.pipeline.patterns import source_of
from bpe_explorer.core.reference import plain_bpe, plain_other_models
from bpe_explorer.core.settings import Settings, Ties
from bpe_explorer.core.training.unigram_lattice import Lattice
from bpe_explorer.core.training.unigram_seeds import seeds_of
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.model_table.table import MODEL_KINDS
from bpe_explorer.project.training import train_project

phrases = st.lists(
    st.sampled_from([" a", " b", " ab", " ba", " abab", "b", ",", " é", " 1"]), min_size=1, max_size=60
).map("".join)
PROSE = sample_text("library")[:6000]


def spelled(tokenizer, pieces):
    spelling = tokenizer.recipe.alphabet.speller.spell(*Packed.of(pieces).spans)
    return [tuple(word.tolist()) for word in np.split(spelling.symbols, spelling.bounds[1:-1])]


def why(tokenizer, text, step=None):
    return [(each.reason, str(each.sentence)) for each in reasons(tokenizer, text, step).boundaries]


def test_wordpiece_merges_the_pair_that_is_most_frequent_for_its_parts():
    # By hand: p 6, ##a 27, ##i 28, ##l 21, ##k 13, ##n 28, ##g 22, ##t 14, w 11, s 18, t 2.
    project = trained(lines_of(FIVE_WORDS), "classic", model="wordpiece", merges=3)
    assert history(project) == [("##l+##k", 13, False), ("##l+##t", 8, False), ("w+##a", 11, True)]
    scores = [project.training.score_at(step) for step in (1, 2, 3)]
    assert scores == pytest.approx([13 / (21 * 13), 8 / (8 * 14), 11 / (11 * 27)])


@given(
    small_corpus,
    st.sampled_from(["classic", "gpt2", "raw"]),
    st.sampled_from([Ties.LOWEST_ID, Ties.FIRST_SEEN]),
    st.integers(1, 3),
)
def test_wordpiece_equals_its_plain_twin(corpus, preset, ties, min_count):
    project = trained(corpus, preset, model="wordpiece", ties=ties, min_count=min_count, merges=30)
    tokenizer, training = project.tokenizer, project.training
    words = dict(
        zip(spelled(tokenizer, list(training.pieces.pieces)), training.pieces.counts.tolist(), strict=True)
    )
    expected = list(
        islice(plain_other_models.learn_wordpiece(words, len(training.recipe.alphabet), ties, min_count), 30)
    )
    learned = map(tuple, tokenizer.merges.tolist()), training.counts.tolist(), training.tied.tolist()
    assert list(zip(*learned, strict=True)) == expected
    assert training.totals.tolist() == [
        len(tokenizer.encode(corpus, step=step)) for step in range(len(expected) + 1)
    ]


def test_wordpiece_takes_the_longest_match_where_its_merges_would_not():
    tokenizer = trained(
        lines_of({"xbc": 9, "ab": 2, "a": 30, "x": 90}), "classic", model="wordpiece", merges=2
    ).tokenizer
    assert [tokenizer.token(tokenizer.id_made_at(step)).text for step in (1, 2)] == ["##bc", "ab"]
    assert [split(tokenizer, "abc", step=step) for step in range(3)] == ["a|##b|##c", "a|##bc", "ab|##c"]
    later = "“a” is the longest token that fits so far: “ab” is a token only from step 2 on."
    assert why(tokenizer, "abc", 1) == [("longest-match", later)]


def test_next_pairs_are_ranked_by_wordpieces_score():
    project = trained(PROSE, model="wordpiece", merges=60)
    replay = finish(replay_corpus(project.stats))
    for step in (0, 7, 59):
        best = finish(next_pairs(replay, step, 3))[0]
        assert [best.left, best.right] == project.tokenizer.merges[step].tolist()
        assert best.score == project.training.score_at(step + 1)


@given(phrases, st.sampled_from(["gpt2", "sentencepiece"]), st.integers(1, 3), st.integers(0, 14))
def test_boundless_equals_its_plain_twin(corpus, preset, min_count, merges):
    project = trained(corpus, preset, model="boundless", min_count=min_count, merges=merges)
    tokenizer, training = project.tokenizer, project.training
    text = spelled(tokenizer, [piece.encode() for piece in plain_bpe.cut(corpus, source_of(preset))])
    alphabet = list(training.recipe.alphabet.vocabulary.tokens)
    expected = list(islice(plain_other_models.learn_boundless(text, alphabet, is_word, min_count), merges))
    learned = (
        map(tuple, tokenizer.merges.tolist()),
        training.counts.tolist(),
        tokenizer.model.merges.crosses.tolist(),
    )
    assert list(zip(*learned, strict=True)) == expected
    trace = finish(tokenizer.trace(corpus.encode()))
    for step, total in enumerate(training.totals.tolist()):
        ids = tokenizer.encode(corpus, step=step).tolist()
        assert (len(ids), ids) == (total, trace.tokens_at(step)[1].tolist())


def test_a_supermerge_joins_whole_words_and_says_why_it_does_not():
    project = trained(
        " of the" * 5 + " in the" * 3 + ", of in\n" * 2 + " of, the ox", "gpt2", model="boundless"
    )
    tokenizer = project.tokenizer
    assert split(tokenizer, " of the, the ox") == " of the|,| the| o|x"
    assert split(tokenizer, "x of the") == "x| of the"
    assert why(tokenizer, " of,")[0][1].endswith(
        "A supermerge takes only words of letters, and “,” is not one."
    )
    assert why(tokenizer, " the ox")[0][1].endswith(
        "only words that are one token, and “·ox” stays 2 tokens."
    )
    assert why(tokenizer, " in of")[0] == (
        "no-rule",
        "Both sides are whole words, but no supermerge joins “·in” and “·of”.",
    )
    step = tokenizer.step_that_made(tokenizer.encode(" of the")[0])
    assert why(tokenizer, " of the", step - 1) == [
        (
            "later-step",
            f"The words “·of” and “·the” are not joined yet. Step {step} joins them, with a supermerge.",
        )
    ]


def test_one_supermerge_can_take_the_word_that_another_needed():
    tokenizer = trained(lines_of({" b c": 3, " a b": 2}), "gpt2", model="boundless").tokenizer
    (boundary,) = reasons(tokenizer, " a b c").boundaries
    assert (split(tokenizer, " a b c"), boundary.reason) == (" a| b c", "preempted")
    assert [tokenizer.token(tokenizer.id_made_at(step)).text for step in boundary.steps] == [" b c", " a b"]


def test_no_supermerge_spans_two_documents_or_a_special_token(tmp_path):
    (table := tmp_path / "rows.jsonl").write_text('{"text": " a"}\n{"text": " b<s> c d"}\n' * 4)
    (text := tmp_path / "text.txt").write_text(" e<s> f<s>" * 4)
    project = finish(
        train_project(Corpus.of_files([table, text]), Settings.of(model=Boundless.kind, specials=("<s>",)))
    )
    made = project.tokenizer.model.merges
    assert [project.tokenizer.token(token).text for token in made.results[made.crosses]] == [" c d"]


def test_a_corpus_under_supermerges_has_the_counts_of_its_encoding():
    project = trained(PROSE, model="boundless", merges=500)
    tokenizer, replay = project.tokenizer, finish(replay_corpus(project.stats))
    census = finish(with_corpus(finish(census_of(tokenizer)), replay))
    assert (
        census.frequencies.tolist() == np.bincount(tokenizer.encode(PROSE), minlength=tokenizer.size).tolist()
    )
    superwords = tokenizer.model.merges.results[tokenizer.model.merges.crosses]
    assert not census.traits[Trait.UNREACHABLE][superwords].any()
    for token in (int(superwords[0]), int(tokenizer.encode(" the")[0])):
        career = finish(story_of(tokenizer, token, replay)).career
        for step in (100, 300, 500):
            assert career.frequencies[step] == (tokenizer.encode(PROSE, step=step) == token).sum()


@given(
    st.dictionaries(st.text("ab", min_size=1, max_size=7), st.integers(1, 9), min_size=1, max_size=4),
    st.dictionaries(st.text("ab", min_size=2, max_size=3), st.floats(-9, -0.1)),
)
def test_unigrams_passes_equal_a_sum_over_every_split(words, longer):
    words = {word.encode(): count for word, count in words.items()}
    tokens, scores = [b"a", b"b", *map(str.encode, longer)], np.array([-1.5, -2.25, *longer.values()])
    lattice, counts = Lattice.of(Packed.of(list(words)), Lexicon(Packed.of(tokens))), np.zeros(len(tokens))
    lattice.add_expected(scores, np.array(list(words.values())), counts)
    assert counts.tolist() == pytest.approx(plain_other_models.expected_counts(words, tokens, scores))
    best = [
        max(scores[list(each)].sum() for each in plain_other_models.splits(word, tokens)) for word in words
    ]
    taken, owners = lattice.best(scores)
    assert np.bincount(owners, scores[taken]).tolist() == pytest.approx(best)


@given(small_corpus)
def test_unigram_starts_from_the_frequent_strings_that_can_end_in_two_ways(corpus):
    training = trained(corpus, "sentencepiece", model="char").training
    counts = Counter()
    for piece, count in zip(
        map(bytes.decode, training.pieces.pieces), training.pieces.counts.tolist(), strict=True
    ):
        for start in range(len(piece)):
            counts.update({piece[start:end]: count for end in range(start + 1, len(piece) + 1)})
    expected = {
        text: count * len(text)
        for text, count in counts.items()
        if len(text) == 1 or (count >= 2 and all(counts[text + more] < count for more in set(corpus)))
    }
    seeds = finish(seeds_of(training.pieces, training.recipe.alphabet, 2, 10**6))
    assert dict(zip(map(bytes.decode, seeds.tokens), seeds.worth.tolist(), strict=True)) == expected


@pytest.mark.skipif(not COMPILED, reason="takes minutes without the compiled kernels")
def test_unigram_compresses_held_out_text_as_sentencepiece_does():
    lines = sample_text("library").splitlines()
    seen, held = [line for at, line in enumerate(lines) if at % 5], lines[::5]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(seen),
        model_writer=(model := io.BytesIO()),
        vocab_size=700,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        split_by_unicode_script=False,
        split_digits=True,
        byte_fallback=True,
        character_coverage=1.0,
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
    )
    theirs = sum(map(len, sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).encode(held)))
    ours = trained("\n".join(seen), "sentencepiece", model="unigram", vocabulary_size=700).tokenizer
    assert ours.size == 700
    assert sum(len(ours.encode(line)) for line in held) == pytest.approx(theirs, rel=0.02)


def test_unigram_gives_the_whole_words_their_shares():
    model = (
        tokenizer := trained("walk sing " * 3000 + "walk " * 3000, "gpt2", model="unigram").tokenizer
    ).model
    walk, sing = tokenizer.encode(" walk sing").tolist()
    assert [math.exp(model.scores[token]) for token in (walk, sing)] == pytest.approx(
        [2 / 3, 1 / 3], abs=0.005
    )


@pytest.fixture(scope="module")
def lossless():
    kinds = [(model, "gpt4o") for model in ("wordpiece", "unigram", "boundless", "byte")]
    kinds += [
        ("unigram", "sentencepiece"),
        ("boundless", "sentencepiece"),
        ("wordpiece", "bytes"),
        ("byte", "classic"),
    ]
    corpus = (PROSE[:900] + "## a ###b [UNK] <unk> <0x41> \udcff\udce2 €") * 2
    return [trained(corpus, preset, model=model, merges=150).tokenizer for model, preset in kinds]


@given(
    any_bytes
    | st.text("#a [UNK]<unk>", max_size=12).map(str.encode)
    | st.sampled_from([b"[UNK]", b"<unk>", b"<0x41>"])
)
def test_every_lossless_model_round_trips(lossless, data):
    for tokenizer in lossless:
        assert tokenizer.decode(tokenizer.encode(data)) == data


def test_the_word_model_keeps_the_commonest_and_loses_the_rest():
    project = trained(lines_of(FIVE_WORDS), "classic", model="word", vocabulary_size=4)
    tokenizer = project.tokenizer
    assert split(tokenizer, "salt walking walk paint") == "salt|<unk>|walk|<unk>"
    assert tokenizer.decode(tokenizer.encode("salt  walk")) == b"salt walk"
    assert project.training.outcome == "Kept 4 tokens. The corpus is 37 tokens, 21.6% unknown."  # 8 of 37
    assert "“walking” is not among the 3 words" in str(reasons(tokenizer, "walking").remarks[0].sentence)


def test_characters_and_bytes_join_nothing():
    characters, by_byte = (
        trained("aaa ééé b", model=model, vocabulary_size=4).tokenizer for model in ("char", "byte")
    )
    assert (split(characters, "aé b"), len(by_byte.encode("aé b")), by_byte.size) == ("a|é| |<unk>", 5, 256)
    assert why(characters, "aé a")[1] == (
        "single-symbol",
        "Each character is a token of its own, because this model joins nothing.",
    )
    assert why(characters, "ab")[0][0] == "unknown-character"


@pytest.mark.parametrize("model", [kind.name for kind in MODEL_KINDS])
@pytest.mark.parametrize("preset", ["gpt4o", "classic", "subword-nmt", "sentencepiece", "raw", "bytes"])
@pytest.mark.parametrize("corpus", ["a", "\udcff", "ab ab ab"])
def test_any_model_trains_on_next_to_nothing(model, preset, corpus):
    project = trained(corpus, preset, model=model)
    assert project.training.totals[-1] == len(project.tokenizer.encode(corpus))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model": "morfessor"}, "There is no model 'morfessor'"),
        ({"model": "wordpiece", "ties": "lexicographic"}, "not by spelling"),
    ],
)
def test_impossible_settings_are_refused(settings, cause):
    with pytest.raises(UserError, match=cause):
        trained("a", **settings)


def test_boundless_refuses_word_counts(tmp_path):
    (table := tmp_path / "counts.csv").write_text("walk,11\nsalt,8\n")
    with pytest.raises(UserError, match="which words stand together"):
        finish(
            train_project(Corpus.of_files([table], is_count_table=True), Settings.of(model=Boundless.kind))
        )
