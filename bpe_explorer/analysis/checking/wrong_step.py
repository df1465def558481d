"""This file sets a list beside a training, and gathers the counts at the step where they first differ."""

from dataclasses import dataclass
from typing import NamedTuple

from bpe_explorer.analysis.corpus_replay import replay_corpus
from bpe_explorer.analysis.next_pairs import rank_pairs
from bpe_explorer.analysis.step.pair_words import PairWords, words_with_pair
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.forms import Rule, token_for
from bpe_explorer.core.tokens.vocabulary import Token
from bpe_explorer.core.training.result import Training

_LEADING_PAIRS = 5
_STEPS_PER_PAUSE = 1000


class PairAtStep(NamedTuple):
    """A pair, and its count just before the step. A token that training does not have has the id -1."""

    left: Token
    right: Token
    occurrences: int


@dataclass(frozen=True, eq=False)
class WrongStep:
    """The first step at which a list differs from the training: its pair, the right pair, and the counts."""

    step: int
    expected: PairAtStep | None  # It is None if training has stopped before this step.
    given: PairAtStep
    leading: list[PairAtStep]  # the most frequent pairs that the limits allow, the best first
    expected_words: PairWords | None  # These two are the words from which each pair has its count.
    given_words: PairWords | None

    @property
    def pairs_to_show(self) -> list[PairAtStep]:
        """The leading pairs, and then the list's own pair if it is not among them."""
        return self.leading if self.given in self.leading else [*self.leading, self.given]


def rules_of(tokenizer: Tokenizer) -> Job[list[Rule]]:
    """Return a tokenizer's merges in the terms in which a list is compared with them."""
    rules = []
    for step in range(1, tokenizer.last_step + 1):
        rules.append(tokenizer.rule_at(step))
        if step % _STEPS_PER_PAUSE == 0:
            yield None
    return rules


def look_at_step(training: Training, step: int, given_rule: Rule) -> Job[WrongStep]:
    """Count the pairs just before this step. The list must agree with the training up to there."""
    tokenizer = training.tokenizer
    corpus = yield from replay_corpus(training)
    counts = yield from corpus.count_pairs(step - 1)
    ranking = yield from rank_pairs(corpus, counts, _LEADING_PAIRS)
    leading = [
        PairAtStep(tokenizer.token(pair.left), tokenizer.token(pair.right), pair.count)
        for pair in ranking.best
        if not pair.is_forbidden
    ]

    expected = None
    expected_words = None
    if step <= tokenizer.last_step:
        expected = leading[0]
        expected_words = yield from words_with_pair(corpus, expected.left.id, expected.right.id, step - 1)

    left = _token_of(tokenizer, given_rule.left, step)
    right = _token_of(tokenizer, given_rule.right, step)
    given = PairAtStep(left, right, counts.of(left.id, right.id))
    given_words = None
    if given.occurrences:
        given_words = yield from words_with_pair(corpus, left.id, right.id, step - 1)
    return WrongStep(step, expected, given, leading, expected_words, given_words)


def _token_of(tokenizer: Tokenizer, form: bytes, step: int) -> Token:
    """Return the token that has this form before the step, or else one without an id."""
    token = tokenizer.forms.id_of(form)
    if token is None or tokenizer.step_that_made(token) >= step:
        return token_for(form)
    return tokenizer.token(token)
