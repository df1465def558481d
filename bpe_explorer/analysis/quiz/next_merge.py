"""This file asks which pair training merges next, and judges the answer by the pairs' counts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.corpus_replay import CorpusReplay
from bpe_explorer.analysis.next_pairs import Candidate
from bpe_explorer.analysis.quiz.rivals import Method, pick_rivals
from bpe_explorer.analysis.ranking import largest_first
from bpe_explorer.analysis.sentence import Sentence
from bpe_explorer.analysis.step import wording
from bpe_explorer.analysis.step.pair_words import PairWords, words_with_pair
from bpe_explorer.analysis.step.report import StepReport, report_on_step
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints, owners_of

_PAIRS_RANKED = 200  # It is more than the choices, as a fork may have banned many of the best pairs.


@dataclass(frozen=True, eq=False)
class MergeQuestion:
    report: StepReport
    choices: list[Candidate]  # They are in the order of their texts, which tells nothing of their counts.
    pieces: Ints  # the corpus's pieces that hold any of the choices, the commonest first
    method: Method

    @property
    def winner(self) -> Candidate:
        return self.report.candidates[0]


class MergeAnswer(NamedTuple):
    """A judged answer. A pair that ties with the winner is right, as the counts cannot tell them apart."""

    chosen: Candidate
    is_right: bool
    sentences: list[Sentence]
    words: list[PairWords]  # They add up the chosen pair's count, and then the winner's if that is another.


def ask_for_merge(corpus: CorpusReplay, first_step: int) -> Job[MergeQuestion | None]:
    """Ask for the first merge from this step on that can be predicted. Return None if there is none.

    A merge that was forced cannot be, and nor can a supermerge, whose rivals training does not keep.
    """
    tokenizer = corpus.tokenizer
    report = None
    for step in range(first_step, tokenizer.last_step + 1):
        if tokenizer.model.merges.crosses[step - 1]:
            continue
        report = yield from report_on_step(corpus, step, _PAIRS_RANKED, report)
        if not report.is_forced:
            return (yield from _question_on(report))
    return None


def _question_on(report: StepReport) -> Job[MergeQuestion]:
    corpus = report.corpus
    rivals, method = yield from pick_rivals(report)
    choices = [report.candidates[0], *rivals]
    choices.sort(key=lambda pair: corpus.tokenizer.rule_for(pair.left, pair.right))

    holds_a_choice = np.zeros(len(corpus.weights), np.bool_)
    for pair in choices:
        gaps = yield from corpus.gaps_in_pair(pair.left, pair.right, report.step - 1)
        holds_a_choice[owners_of(gaps, starts=corpus.bounds)] = True
    return MergeQuestion(report, choices, largest_first(corpus.weights, among=holds_a_choice), method)


def judge_merge(question: MergeQuestion, chosen: Candidate) -> Job[MergeAnswer]:
    report = question.report
    winner = question.winner
    if chosen == winner:
        return MergeAnswer(chosen, is_right=True, sentences=wording.why_picked(report), words=[report.words])
    words = yield from words_with_pair(report.corpus, chosen.left, chosen.right, report.step - 1)
    is_right = chosen.merit == winner.merit
    if is_right:
        pair = naming.pair(report.tokenizer, chosen.left, chosen.right)
        opening = Sentence.of("Your pair, {pair}, is as good as the one that training picks.", pair=pair)
        sentences = [opening, *wording.why_picked(report)]
    else:
        sentences = wording.why_passed_over(report, chosen)
    return MergeAnswer(chosen, is_right, sentences, [words, report.words])
