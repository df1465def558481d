"""Explains Unigram: a word's best splits, with their scores."""

import heapq
from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis.sentence import Sentence, Tokens
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.models.unigram import Unigram
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label
from bpe_explorer.core.trace import PIECE_EDGE, Trace

_MOST_TOKENS = 8  # on each side of the place in question
_LONGEST_TOKEN = 100  # bytes


@dataclass(frozen=True)
class ScoredSplit:
    score: float
    tokens: tuple[int, ...]

    def quotes(self, tokenizer: Tokenizer) -> Tokens:
        return Tokens(tuple(label(tokenizer.token(token)) for token in self.tokens))

    @property
    def spelled_score(self) -> str:
        return f"{self.score:.2f}".replace("-", "−")


def word_around(tokenizer: Tokenizer, trace: Trace, first: int, stop: int) -> tuple[int, int]:
    """Out to the spaces, within the piece. Between two real boundaries, the best split is the real one."""

    def is_inside(gap: int) -> bool:
        if not 0 < gap < len(trace.symbols) or trace.closes[gap] == PIECE_EDGE:
            return False
        known = tokenizer.vocabulary.is_mergeable(trace.symbols[gap - 1 : gap + 1]).all()
        return bool(known) and not tokenizer.token(trace.symbols[gap]).data.startswith(b" ")

    lowest, highest = first - _MOST_TOKENS, stop + _MOST_TOKENS
    while first > lowest and is_inside(first):
        first -= 1
    while stop < highest and is_inside(stop):
        stop += 1
    return first, stop


def best_splits(model: Unigram, text: bytes, most: int, uncut: int | None = None) -> list[ScoredSplit]:
    """Of those that are not cut at the offset `uncut`."""
    starts, lengths = np.divmod(np.arange(len(text) * _LONGEST_TOKEN), _LONGEST_TOKEN)
    ends = starts + lengths + 1
    starts, ends = starts[ends <= len(text)], ends[ends <= len(text)]
    ids = model.lexicon.find(text, starts, ends)
    best: list[list[ScoredSplit]] = [[ScoredSplit(0, ())], *([] for _ in text)]
    for start, end, token in np.column_stack([starts, ends, ids])[ids != MISSING].tolist():
        if end != uncut:
            longer = (
                ScoredSplit(each.score + model.scores[token], (*each.tokens, token)) for each in best[start]
            )
            best[end] = heapq.nlargest(most, [*best[end], *longer], key=lambda each: each.score)
    return best[-1]


def ranked_splits(model: Unigram, trace: Trace, first: int, stop: int) -> list[ScoredSplit]:
    """The real one comes first, also where another ties with it."""
    real = _real_split(model, trace, first, stop)
    rivals = [
        each for each in best_splits(model, trace.prepared(first, stop), 4) if each.tokens != real.tokens
    ]
    return [real, *rivals[:3]]


def explain_best(tokenizer: Tokenizer, model: Unigram, trace: Trace, gap: int) -> Sentence:
    first, stop = word_around(tokenizer, trace, gap - 1, gap + 1)
    real, offset = _real_split(model, trace, first, stop), len(trace.prepared(first, gap))
    if not (rivals := best_splits(model, trace.prepared(first, stop), 1, uncut=offset)):
        return Sentence.of("No token reaches across this place, so every split is cut here.")
    verdict = "only" if rivals[0].spelled_score != real.spelled_score else "a hair less, or ties with it at"
    return Sentence.of(
        "This split scores {score}. The best that is not cut here, {rival}, scores {verdict} {rival_score}.",
        score=real.spelled_score,
        rival=rivals[0].quotes(tokenizer),
        verdict=verdict,
        rival_score=rivals[0].spelled_score,
    )


def _real_split(model: Unigram, trace: Trace, first: int, stop: int) -> ScoredSplit:
    tokens = trace.symbols[first:stop]
    return ScoredSplit(float(model.scores[tokens].sum()), tuple(tokens.tolist()))
