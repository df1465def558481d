"""Explains Unigram by showing the next best splits. The best has the highest sum of its tokens' scores.

Unigram joins nothing, so each symbol of its trace is a whole token.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis.sentence import Part, Quote, Sentence, Tokens
from bpe_explorer.analysis.why.explainer import Explainer
from bpe_explorer.analysis.why.reasons import Cause, ExplainedBoundary, Reason, Remark, Summary
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.models.unigram import Unigram
from bpe_explorer.core.tokens.display import label
from bpe_explorer.core.trace import PIECE_EDGE

_MOST_TOKENS = 8  # on each side of the place in question
_MOST_SPLITS = 4
_LONGEST_TOKEN = 100  # bytes
_LONGEST_SEARCHED = 200  # bytes


@dataclass(frozen=True)
class ScoredSplit:
    """One way to split a text into tokens, with the sum of their scores."""

    score: float
    tokens: tuple[int, ...]

    @property
    def spelled_score(self) -> str:
        return f"{self.score:.2f}".replace("-", "−")


class UnigramExplainer(Explainer):
    """Gives the reason best score, and lists each word's best splits."""

    def inside_piece(self, gap: int) -> ExplainedBoundary:
        first, stop = self._word_around(gap - 1, gap + 1)
        offset = len(self.trace.prepared(first, gap))
        rivals = best_splits(self._model, self.trace.prepared(first, stop), most=1, uncut=offset)
        if not rivals:
            sentence = Sentence.of("No token reaches across this boundary, so every possible split has it.")
            return ExplainedBoundary(gap, Reason.BEST_SCORE, sentence)
        real = self._real_split(first, stop)
        rival = rivals[0]
        template = "This split scores {score}. The best split without this boundary is {rival}, which "
        if rival.spelled_score == real.spelled_score:
            template += "also scores {rival_score}, when rounded."
        else:
            template += "scores only {rival_score}."
        sentence = Sentence.of(
            template, score=real.spelled_score, rival=self._quoted(rival), rival_score=rival.spelled_score
        )
        return ExplainedBoundary(gap, Reason.BEST_SCORE, sentence)

    def why_whole(self, token: Quote, first: int, stop: int) -> Sentence:
        return Sentence.of(
            "{token} is one token, because the vocabulary has all of it, "
            "and no split into parts is more probable.",
            token=token,
        )

    def why_split(self, word: Quote, first: int, stop: int) -> Job[Summary]:
        yield None
        if self.has_token_for(first, stop):
            template = "The vocabulary has a token for {word}, but Unigram finds these parts more probable."
            return Summary(Cause.UNUSED_TOKEN, Sentence.of(template, word=word))
        if self._fits_only_characters(first, stop):
            template = (
                "The vocabulary has no token for {word}, nor for any part of it longer than one character, "
                "so each character is a token by itself."
            )
            return Summary(Cause.NO_TOKEN, Sentence.of(template, word=word))
        sentence = Sentence.of(
            "{missing}, so Unigram builds it from the most probable parts, preferring few and common ones.",
            missing=self.not_in_vocabulary(word),
        )
        return Summary(Cause.NO_TOKEN, sentence)

    def remarks(self, first: int, stop: int) -> Iterator[Remark]:
        """Yield one remark for each word, and not for each token, as a split is chosen for the whole word."""
        while first < stop:
            end = first + 1
            if not self.trace.is_added(first) and self._are_ordinary(first, end):
                _, word_end = self._word_around(first, end)
                end = min(stop, word_end)
                yield self._ranking(first, end)
            first = end

    @property
    def _model(self) -> Unigram:
        assert isinstance(self.tokenizer.model, Unigram)
        return self.tokenizer.model

    def _fits_only_characters(self, first: int, stop: int) -> bool:
        """Return whether these tokens are single characters, and no longer token fits in their text."""
        text = self.trace.prepared(first, stop)
        if len(text) > _LONGEST_SEARCHED or len(utf8.to_text(text)) != stop - first:
            return False
        fitting = _tokens_that_fit(self._model, text)
        return all(len(utf8.to_text(text[start:end])) == 1 for start, end, _ in fitting)

    def _ranking(self, first: int, stop: int) -> Remark:
        """List a word's best splits, one on each line. The real one comes first, even if another ties."""
        real = self._real_split(first, stop)
        best = best_splits(self._model, self.trace.prepared(first, stop), _MOST_SPLITS)
        rivals = [split for split in best if split.tokens != real.tokens]
        parts: list[Part] = []
        for split in [real, *rivals][:_MOST_SPLITS]:
            if parts:
                parts.append("\n")
            parts += [split.spelled_score, "  ", self._quoted(split)]
        return Remark("The best splits, by the sum of their tokens' scores", Sentence(tuple(parts)))

    def _word_around(self, first: int, stop: int) -> tuple[int, int]:
        """Widen a range of tokens out to the spaces, within their piece.

        It still ends at real boundaries, so the best split of its text alone is the real one.
        """
        lowest = first - _MOST_TOKENS
        highest = stop + _MOST_TOKENS
        while first > lowest and self._is_inside_word(first):
            first -= 1
        while stop < highest and self._is_inside_word(stop):
            stop += 1
        return first, stop

    def _is_inside_word(self, gap: int) -> bool:
        trace = self.trace
        if not 0 < gap < len(trace.symbols) or trace.closes[gap] == PIECE_EDGE:
            return False
        opens_word = self.tokenizer.token(trace.symbols[gap]).data.startswith(b" ")
        return self._are_ordinary(gap - 1, gap + 1) and not opens_word

    def _are_ordinary(self, first: int, stop: int) -> bool:
        """Return whether none of these tokens stands in for a character that the model does not know."""
        return bool(self.tokenizer.vocabulary.is_plain_text(self.trace.symbols[first:stop]).all())

    def _real_split(self, first: int, stop: int) -> ScoredSplit:
        tokens = self.trace.symbols[first:stop]
        return ScoredSplit(float(self._model.scores[tokens].sum()), tuple(tokens.tolist()))

    def _quoted(self, split: ScoredSplit) -> Tokens:
        return Tokens(tuple(label(self.tokenizer.token(token)) for token in split.tokens))


def best_splits(model: Unigram, text: bytes, most: int, uncut: int | None = None) -> list[ScoredSplit]:
    """Return the `most` best splits of a text, the best first. None of them is cut at the offset `uncut`."""
    # best_up_to[offset] has the best splits of `text[:offset]`.
    best_up_to: list[list[ScoredSplit]] = [[] for _ in range(len(text) + 1)]
    best_up_to[0].append(ScoredSplit(0, ()))
    for start, end, token in _tokens_that_fit(model, text):
        if end == uncut:
            continue
        candidates = list(best_up_to[end])
        for split in best_up_to[start]:
            candidates.append(ScoredSplit(split.score + model.scores[token], (*split.tokens, token)))
        best_up_to[end] = heapq.nlargest(most, candidates, key=lambda split: split.score)
    return best_up_to[-1]


def _tokens_that_fit(model: Unigram, text: bytes) -> Iterator[tuple[int, int, int]]:
    """Yield the start, end and id of every token at every place of a text, in the order of their starts."""
    starts = np.repeat(np.arange(len(text)), _LONGEST_TOKEN)
    ends = starts + np.tile(np.arange(1, _LONGEST_TOKEN + 1), len(text))
    is_inside = ends <= len(text)
    starts = starts[is_inside]
    ends = ends[is_inside]
    ids = model.lexicon.find(text, starts, ends)
    is_token = ids != MISSING
    return zip(starts[is_token].tolist(), ends[is_token].tolist(), ids[is_token].tolist(), strict=True)
