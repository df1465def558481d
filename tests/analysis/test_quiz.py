"""The quiz's answers, held to a count and an encoding by brute force."""

from itertools import accumulate, permutations

import brute_force
import pytest
from support import sample_text, trained

from bpe_explorer.analysis.corpus_replay import replay_corpus
from bpe_explorer.analysis.quiz.next_merge import ask_for_merge, judge_merge
from bpe_explorer.analysis.quiz.rivals import Method
from bpe_explorer.analysis.quiz.word_split import ask_for_split, judge_split, words_to_ask
from bpe_explorer.core.base.job import finish


@pytest.fixture(scope="module", params=["gpt2", "classic"])
def project(request):
    return trained(sample_text("library")[:1500] + " नमस्ते नमस्ते", request.param, merges=40)


def test_just_the_most_frequent_pairs_are_right(project):
    tokenizer = project.tokenizer
    corpus = finish(replay_corpus(project.stats))
    words = brute_force.words_of(project)
    for step, rule in enumerate(brute_force.rules_of(tokenizer)[:12], start=1):
        counts = brute_force.pair_counts(words)
        question = finish(ask_for_merge(corpus, step))
        choices = [tokenizer.rule_for(pair.left, pair.right) for pair in question.choices]
        assert rule in choices and len(set(choices)) == 6
        holders = [
            index
            for index, word in enumerate(words)
            if set(choices) & set(brute_force.pair_counts({word: 1}))
        ]
        assert sorted(question.pieces.tolist()) == holders
        for choice, pair in zip(choices, question.choices, strict=True):
            answer = finish(judge_merge(question, pair))
            assert answer.is_right == (counts[choice] == max(counts.values()))
            assert (answer.words[0].total, answer.words[-1].total) == (counts[choice], counts[rule])
        words = {brute_force.joined(word, rule): count for word, count in words.items()}


def test_where_the_words_are_too_many_the_winner_is_far_ahead():
    project = trained(sample_text("library"), "gpt2", merges=30)
    corpus = finish(replay_corpus(project.stats))
    words = brute_force.words_of(project)
    for step, rule in enumerate(brute_force.rules_of(project.tokenizer), start=1):
        if step % 10 == 0:
            question = finish(ask_for_merge(corpus, step))
            rivals = {project.tokenizer.rule_for(pair.left, pair.right) for pair in question.choices} - {rule}
            counts = brute_force.pair_counts(words)
            shares = sorted(
                brute_force.pair_counts({word: count}).get(rule, 0) for word, count in words.items()
            )
            assert question.method is Method.ESTIMATE and len(rivals) == 5
            for rival in rivals:
                assert 0 < 2 * counts[rival] <= counts[rule] and counts[rival] < sum(shares[-3:])
        words = {brute_force.joined(word, rule): count for word, count in words.items()}


def test_wordpieces_rivals_are_far_behind_in_score():
    project = trained(sample_text("library")[:3000], model="wordpiece", merges=5)
    question = finish(ask_for_merge(finish(replay_corpus(project.stats)), 3))
    scores = sorted(pair.score for pair in question.choices)
    assert question.method is Method.ESTIMATE and len(scores) == 6
    assert 10 * scores[-2] <= scores[-1] * 1.001 and scores[-1] == question.winner.score


def test_a_question_is_called_a_guess_if_all_pairs_are_alike():
    project = trained(" ".join(map("".join, permutations("abcde"))), "gpt2", pattern="whitespace", merges=1)
    question = finish(ask_for_merge(finish(replay_corpus(project.stats)), 1))
    assert question.method is Method.GUESS and [pair.count for pair in question.choices] == [24] * 6


def test_the_listed_merges_are_enough_to_find_the_right_split(project):
    tokenizer = project.tokenizer
    rules = brute_force.rules_of(tokenizer)
    words = words_to_ask(project.stats.pieces, "नमस्".encode())
    for index in [*range(20), len(words) - 1]:
        question = finish(ask_for_split(tokenizer, words, index))
        symbols = [tokenizer.form_of(symbol) for symbol in question.trace.symbols.tolist()]
        tokens = brute_force.merged(symbols, rules)
        assert brute_force.merged(symbols, [rules[step - 1] for step in question.steps]) == tokens
        ends = set(accumulate(map(len, tokens[:-1])))
        cuts = frozenset(gap for gap, end in enumerate(accumulate(map(len, symbols)), start=1) if end in ends)
        assert cuts and judge_split(question, cuts, None).is_right
        assert not judge_split(question, cuts ^ {1}, None).is_right
