from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import by_hand, five_words, small_corpus, trained

from bpe_explorer.analysis import piece_replay
from bpe_explorer.analysis.common_words import CommonWords
from bpe_explorer.analysis.corpus_replay import gather_evidence, replay_corpus
from bpe_explorer.analysis.next_pairs import next_pairs
from bpe_explorer.analysis.why.explanation import explain
from bpe_explorer.analysis.why.words import word_at
from bpe_explorer.core.base.job import finish
from bpe_explorer.core.reference import plain_bpe
from bpe_explorer.core.settings import PRESETS, Ties
from bpe_explorer.model_table.table import explainer_for
from bpe_explorer.project.project import Project


def explained(project, text, step=None):
    tokenizer = project.tokenizer
    trace = finish(tokenizer.trace(text.encode(), True))
    evidence = project.training and finish(gather_evidence(finish(replay_corpus(project.training))))
    return finish(
        explain(
            explainer_for(tokenizer, trace, evidence), 0, len(trace.symbols), tokenizer.checked_step(step)
        )
    )


def reasons(project, text, step=None):
    return [(boundary.reason, *boundary.steps) for boundary in explained(project, text, step).boundaries]


def sentences(project, text):
    return [str(boundary.sentence) for boundary in explained(project, text).boundaries]


def corpus_words(project, step):
    """The corpus after `step` merges, by the plain twin."""
    tokenizer, counted = project.tokenizer, project.training.pieces
    spelling = tokenizer.recipe.alphabet.speller.spell(*counted.pieces.spans)
    merges = list(map(tuple, tokenizer.merges[:step].tolist()))
    return {
        plain_bpe.encode(
            tuple(spelling.symbols[start:end].tolist()), merges, len(tokenizer.recipe.alphabet)
        ): int(count)
        for (start, end), count in zip(pairwise(spelling.bounds), counted.counts, strict=True)
    }


def test_too_rare_sets_the_count_beside_the_last_merges():
    assert reasons(five_words(), "walking") == [("too-rare",), ("too-rare",)]
    first, second = sentences(five_words(), "walking")
    assert (
        "“w” + “alk” occurs 11 times" in first and "the last pair that was merged occurred 12 times" in first
    )
    assert "“alk” + “ing</w>” occurs twice" in second


def test_later_step_names_the_step():
    assert reasons(five_words(), "walking", 4) == [
        ("too-rare",),
        ("later-step", 5),
        ("too-rare",),
        ("later-step", 6),
    ]


def test_never_seen_offers_the_nearest_words():
    assert reasons(five_words(), "salk")[0] == ("never-seen",)
    assert "“walk” and “salt”" in sentences(five_words(), "salk")[0].replace("”, “", "” and “")


@pytest.mark.parametrize(
    ("preset", "becomes"), [("classic", "the unknown token"), ("sentencepiece", "its UTF-8 bytes")]
)
def test_unknown_character_is_named_whole(preset, becomes):
    said = sentences(trained("a", preset), "a鮭")
    assert len(said) >= 2
    assert all(
        sentence.startswith(f"“鮭” is not in the alphabet, so it becomes {becomes}") for sentence in said
    )


def test_unknown_character_in_five_words():
    assert reasons(five_words(), "walz")[1] == ("unknown-character",)


def test_preempted_names_the_merge_that_fired_then_the_one_that_lost():
    project = Project.of("ram", by_hand("ram", "a+m", "r+a", "ra+m"))
    assert reasons(project, "ram") == [("preempted", 1, 2)]
    assert sentences(project, "ram") == [
        "“a” + “m” (step 1) came first, and took the “a” that “r” + “a” (step 2) needed. "
        "No merge joins “r” and “am”."
    ]


def test_a_merge_can_preempt_itself():
    assert reasons(Project.of("a", by_hand("a", "a+a")), "aaa") == [("preempted", 1, 1)]


def test_without_a_corpus_each_sides_partners_are_named():
    assert sentences(Project.of("abc", by_hand("abc", "a+b")), "ac") == [
        "No merge joins “a” and “c”. “a” merges with “b” after it. “c” merges with nothing before it."
    ]


def test_pre_tokenizer_names_the_part_of_the_pattern():
    assert sentences(trained("102 102", "gpt4"), "1024") == [
        "The pre-tokenizer cut “102” from “4” before any merge, because "
        r"digits are taken three at a time, apart from all else (\p{N}{1,3}+)."
    ]
    assert sentences(trained("x", pattern=r"(?:[|]|y)|\d"), "x1")[0].endswith(
        r"each match of the part \d of this tokenizer's cutting pattern becomes a piece."
    )


def test_a_custom_pattern_is_not_said_to_match_what_lies_between_its_matches():
    project = trained(" snake case snake case\ncase\ncase", pattern=r" ?\p{L}+|\d")
    assert str(explained(project, " snake_case!").last_summary.sentence).endswith(
        "“·snake” “_” “case” “!” before any merge, because "
        r"each match of the part ·?\p{L}+ of this tokenizer's cutting pattern becomes a piece."
    )


def test_both_edges_of_a_special_token():
    assert reasons(trained("x", specials=("<s>",)), "a<s>b") == [("special",), ("special",)]


@given(corpus=small_corpus, text=small_corpus, merges=st.integers(0, 12))
def test_reasons_agree_with_a_plain_replay(corpus, text, merges):
    project = trained(corpus, "bytes", merges=merges)
    tokenizer = project.tokenizer
    rules = list(map(tuple, tokenizer.merges.tolist()))
    explanation = explained(project, text, 0)
    states = [tuple(explanation.trace.symbols.tolist())]
    for token, pair in enumerate(rules, 256):
        states.append(plain_bpe.join(states[-1], pair, token))

    def facing(state, gap):
        offset = 0
        for left, right in pairwise(state):
            offset += len(tokenizer.token(left).data)
            if offset == gap:
                return left, right
        return None

    assert [boundary.gap for boundary in explanation.boundaries] == list(range(1, len(text.encode())))
    for boundary in explanation.boundaries:
        pairs = [facing(state, boundary.gap) for state in states]
        misses = [
            (step, rules.index(pairs[step - 1]) + 1)
            for step in range(1, len(pairs))
            if pairs[step - 1] in rules
        ]
        count = plain_bpe.count_pairs(corpus_words(project, len(rules)))[pairs[-1]]
        if None in pairs:
            assert (boundary.reason, boundary.steps) == ("later-step", (pairs.index(None),))
        elif misses:
            assert (boundary.reason, boundary.steps) == ("preempted", misses[-1])
        elif count:
            assert boundary.reason == "too-rare"
            assert f"occurs {({1: 'once', 2: 'twice'}).get(count, f'{count} times')} " in str(
                boundary.sentence
            )
        else:
            assert boundary.reason == "never-seen"


@given(corpus=small_corpus, preset=st.sampled_from(list(PRESETS)), ties=st.sampled_from(Ties))
def test_next_pairs_are_the_best_pairs_and_the_first_is_the_next_merge(corpus, preset, ties):
    project = trained(corpus, preset, ties=ties, min_count=1, merges=6)
    replay = finish(replay_corpus(project.training))
    for step, merge in enumerate(project.tokenizer.merges.tolist()):
        best, expected = (
            finish(next_pairs(replay, step, 4)),
            plain_bpe.count_pairs(corpus_words(project, step)),
        )
        assert [best[0].left, best[0].right] == merge
        assert [pair.count for pair in best] == [count for _, count in expected.most_common(4)]
        assert all(expected[pair.left, pair.right] == pair.count for pair in best)


@pytest.mark.parametrize(
    ("preset", "marked", "word"),
    [
        ("gpt4o", "one t^wo three", " two"),
        ("gpt4o", "one two^ three", " two"),
        ("gpt4o", "one ^two", " two"),
        ("gpt4o", "pay 10^24. now", " 1024."),
        ("gpt4o", "one\n^two", "two"),
        ("gpt4o", "one^", "one"),
        ("classic", "one  tw^o three", "two"),
        ("classic", "one^ two", "one"),
        ("bytes", "one t^wo three", " two"),
    ],
)
def test_the_word_at_a_cursor(preset, marked, word):
    trace = finish(
        trained("one two three", preset, merges=0).tokenizer.trace(marked.replace("^", "").encode())
    )
    first, stop = word_at(trace, marked.index("^"))
    assert trace.text[trace.starts[first] : trace.ends[stop - 1]] == word.encode()


def test_never_seen_owns_up_to_the_same_letters_inside_other_tokens():
    (sentence,) = sentences(trained("abc\nabc\nbc\n", "gpt2"), "ab")
    assert sentence.endswith("The same text does occur, as in “abc”, but there it ends up in other tokens.")


@given(corpus=small_corpus, preset=st.sampled_from(["gpt2", "raw"]), stride=st.integers(1, 5))
def test_pair_counts_do_not_depend_on_the_stride(corpus, preset, stride):
    project = trained(corpus, preset, merges=3)
    step = project.tokenizer.last_step
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(piece_replay, "STRIDE", stride)
        found = finish(finish(replay_corpus(project.training)).count_pairs(step))
    counted = zip(map(tuple, found.pairs.tolist()), found.counts, strict=True)
    assert list(counted) == list(plain_bpe.count_pairs(corpus_words(project, step)).items())


def test_two_tokens_that_never_meet_are_not_said_to_be_missing_text():
    project = trained("bc\n" * 5 + "ab\n" * 3 + "abcd\n" * 2 + "bcd\n" * 2, "gpt2")
    (sentence,) = sentences(project, "abc")
    assert "“a” and “bc”, two tokens that never stand side by side in the corpus after" in sentence


def test_only_words_that_are_really_alike_are_called_similar():
    words = CommonWords(trained("x tubers drawings berries", "gpt2").training.pieces)
    assert words.nearest(b" strawberries", parts=(b"w", b"ber")) == [b" berries"]
