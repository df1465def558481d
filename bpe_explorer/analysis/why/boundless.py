"""Explains BoundlessBPE: why no supermerge joined two neighbouring pieces. Inside a piece it is plain BPE.

A supermerge joins two whole words, each of which is one token, across the pre-tokenizer's cut.
"""

from dataclasses import replace

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Quote, Sentence
from bpe_explorer.analysis.why.bpe import BpeExplainer
from bpe_explorer.analysis.why.explainer import LONGEST_QUOTE
from bpe_explorer.analysis.why.reasons import ExplainedBoundary, Reason, Remark
from bpe_explorer.core.models.boundless import Boundless, is_word
from bpe_explorer.core.tokens.display import counted, times, visible
from bpe_explorer.core.trace import NEVER


class BoundlessExplainer(BpeExplainer):
    """Adds to BPE's reasons those for the edges of pieces."""

    def between_pieces(self, gap: int) -> ExplainedBoundary:
        unfit = self._why_unfit(gap - 1) or self._why_unfit(gap)
        if not unfit:
            return self._between_whole_words(gap)
        cut = super().between_pieces(gap)
        return replace(
            cut, sentence=Sentence.of("{cut} {unfit}", cut=cut.sentence, unfit=unfit), for_several=None
        )

    def remark_on_token(self, first: int, stop: int) -> Remark | None:
        """Say so if a supermerge made the token."""
        token = self.trace.id_of(first, stop)
        if not self.tokenizer.is_superword(token):
            return None
        step = self.tokenizer.step_that_made(token)
        sentence = Sentence.of(
            "The supermerge {pair} joins whole words into one token, across the pre-tokenizer's cut.",
            pair=naming.merge_at(self.tokenizer, step),
        )
        return Remark("", sentence, step)

    def _why_unfit(self, symbol: int) -> Sentence | None:
        """Say why this symbol's piece cannot take part in a supermerge, or return None if it can."""
        first, stop = self.trace.piece_around(symbol)
        text = self.trace.prepared(first, stop)
        piece = Quote(visible(text, LONGEST_QUOTE))
        if not is_word(text):
            return Sentence.of(
                "A supermerge takes only words of letters, and {piece} is not one.", piece=piece
            )
        token_count = int(np.count_nonzero(self.trace.closes[first:stop] >= NEVER))
        if token_count > 1:
            return Sentence.of(
                "A supermerge takes only words that are one token, and {piece} stays {tokens}.",
                piece=piece,
                tokens=counted(token_count, "token"),
            )
        return None

    def _between_whole_words(self, gap: int) -> ExplainedBoundary:
        """Say why two words that could both take part in a supermerge stayed apart."""
        tokenizer = self.tokenizer
        assert isinstance(tokenizer.model, Boundless)
        left, right = self.tokens_beside(gap)
        ending = Sentence.of("no supermerge joins {pair}", pair=naming.pair(tokenizer, left, right, "and"))
        # Undo the supermerges on either side, the latest first, to see whether one robbed another.
        while fired := max(self._supermerge_that_made(left), self._supermerge_that_made(right)):
            first_part, second_part = tokenizer.merges[fired - 1].tolist()
            if self._supermerge_that_made(right) == fired:
                right = taken = first_part
            else:
                left = taken = second_part
            lost = tokenizer.model.second_pass.index.step_of(left, right)
            if lost >= fired:
                sentence = Sentence.of(
                    "The supermerge {fired} took the {taken} that {lost} needed, and {ending}.",
                    fired=naming.merge_at(tokenizer, fired),
                    taken=naming.quote(tokenizer, taken),
                    lost=naming.merge_at(tokenizer, lost),
                    ending=ending,
                )
                return ExplainedBoundary(gap, Reason.PREEMPTED, sentence, (fired, lost))
        sentence = Sentence.of(
            "Both sides are whole words, but {ending}{rarity}.", ending=ending, rarity=self._rarity()
        )
        return ExplainedBoundary(gap, Reason.NO_RULE, sentence)

    def _supermerge_that_made(self, token: int) -> int:
        """Return its step, or 0 if no supermerge made this token."""
        return self.tokenizer.step_that_made(token) if self.tokenizer.is_superword(token) else 0

    def _rarity(self) -> str:
        """Return what can be said of how often two words stand together, of which no count is kept."""
        if not self.evidence or not self.tokenizer.last_step:
            return ""
        last_count = int(self.evidence.corpus.stats.counts[-1])
        return (
            f". The corpus has this pair at most {times(last_count)}, "
            "or it would have beaten the last pair that was merged"
        )
