"""Dynamic tokenization (Feher et al., 2024) learns more merges from the very text that is being cut.

This file offers it as a row of a comparison, which is one way to cut a text. The methods return jobs:
generators that pause now and then.
"""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis.sentence import Sentence
from bpe_explorer.compare.rows import Row, RowSplit, TokenizerRow
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.encoding.offsets import PlacedTokens, place_tokens
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.settings import Settings, Ties
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.core.tokens.vocabulary import MAX_VOCABULARY_SIZE
from bpe_explorer.core.training.corpus_stats import words_of
from bpe_explorer.core.training.loop_setup import SpelledPieces, start_loop

_BYTES_PER_ID = 4
# The merge loop records five numbers for each merge. The first two are the ids of the pair.
_RECORD_COLUMNS = 5
_PAIR_COLUMNS = slice(0, 2)
_EFFORT_BETWEEN_PAUSES = STRIDE // 2


@dataclass(frozen=True)
class DynamicRow(TokenizerRow):
    """A tokenizer whose tokens are joined further, by up to `merges` merges learned from the text.

    The new tokens have the ids after the vocabulary's. Such an id means something else in each text.
    """

    merges: int

    def __post_init__(self) -> None:
        if not 0 <= self.merges <= MAX_VOCABULARY_SIZE:
            raise UserError(f"Dynamic tokenization makes from 0 to {MAX_VOCABULARY_SIZE:,} merges.")

    def cut(self, texts: Packed, specials: bool) -> Job[PlacedTokens]:
        """Cut as the tokenizer does, learn merges from those tokens, and apply them."""
        model = self.tokenizer.model.at(self.step)
        pieces = yield from self.tokenizer.pipeline.prepare_each(texts, specials)
        placed = yield from place_tokens(model, pieces, self.step, text_starts=texts.bounds[:-1])

        # No new merge may reach from one piece or word into the next.
        word_starts, _ = words_of(model, pieces)
        opens_a_word = placed.opening(pieces.starts) | placed.opening(word_starts)
        word_bounds = np.append(np.flatnonzero(opens_a_word), len(placed))
        ids = placed.ids.astype(np.int32)

        new_merges = yield from self._learn(ids, word_bounds)
        replay = yield from new_merges.replay(ids, word_bounds)
        return placed.joined_as(replay, step=len(new_merges)).with_original_offsets(pieces)

    @property
    def vocabulary_size(self) -> int:
        return super().vocabulary_size + self.merges

    def label(self, token: int, text: bytes) -> str:
        if token < len(self.tokenizer.vocabulary):
            return super().label(token, text)
        return Row.label(self, token, text)  # A new token is in no vocabulary, so its text is shown.

    def why_cut(self, split: RowSplit, index: int) -> Job[Sentence]:
        plain = yield from self.plain_split(split)
        plain_index = plain.boundary_at(int(split.tokens.starts[index]))
        assert plain_index is not None  # Merges only take boundaries away.
        reason = yield from super().why_cut(plain, plain_index)
        lead = f"None of the {counted(self.merges, 'merge')} learned from this text closed this gap. "
        return Sentence((lead, *reason.parts))

    def why_joined(self, split: RowSplit, index: int, offset: int) -> Job[Sentence]:
        """Give the tokenizer's own reason if it joins here too, and otherwise credit the new merges."""
        plain = yield from self.plain_split(split)
        plain_index = plain.boundary_at(offset)
        if plain_index is None:
            answer = yield from plain.explain(offset)
            return answer.why
        return Sentence.of(
            "The tokenizer cuts {left} from {right}, but merges learned from this text make the new {token}.",
            left=plain.quote(plain_index - 1),
            right=plain.quote(plain_index),
            token=split.quote(index),
        )

    def _learn(self, ids: Ints, word_bounds: Ints) -> Job[MergeList]:
        """Train BPE with tokens for its symbols. Word i is `ids[word_bounds[i]:word_bounds[i + 1]]`."""
        # The counter counts strings of bytes, so each word is given as the bytes of its ids.
        byte_bounds = _BYTES_PER_ID * word_bounds
        counter = PieceCounter()
        counter.add(ids.view(np.uint8), byte_bounds[:-1], byte_bounds[1:])
        words = counter.result()

        settings = Settings.of(ties=Ties.FIRST_SEEN, min_count=1)
        loop = yield from start_loop(
            self.tokenizer, words, SpelledPieces.of_ids(words.pieces), settings, self.merges
        )
        record = np.zeros((self.merges, _RECORD_COLUMNS), np.int64)
        learned = 0
        while learned < self.merges:
            made = loop.run(record[learned:].data, _EFFORT_BETWEEN_PAUSES)
            if made == 0:  # No pair is left.
                break
            learned += made
            yield None
        new_ids = len(self.tokenizer.vocabulary) + np.arange(learned)
        return MergeList.of(record[:learned, _PAIR_COLUMNS], new_ids)
