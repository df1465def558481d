"""Dynamic tokenization (Feher et al., 2024): more merges, learned from the very text that is being cut."""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis.sentence import Sentence
from bpe_explorer.compare.rows import Row, RowSplit, TokenizerRow, split_by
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
from bpe_explorer.core.training.loop_setup import Stretches, start_loop


@dataclass(frozen=True)
class DynamicRow(TokenizerRow):
    """Its new tokens have the ids after the vocabulary's, and others for each text."""

    merges: int

    def __post_init__(self) -> None:
        if not 0 <= self.merges <= MAX_VOCABULARY_SIZE:
            raise UserError(f"Dynamic tokenization makes from 0 to {MAX_VOCABULARY_SIZE:,} merges.")

    def cut(self, texts: Packed, specials: bool) -> Job[PlacedTokens]:
        model = self.tokenizer.model.at(self.step)
        pieces = yield from self.tokenizer.pipeline.prepare_each(texts, specials)
        placed = yield from place_tokens(model, pieces, self.step, texts.bounds[:-1])
        opens = placed.opening(pieces.starts) | placed.opening(words_of(model, pieces)[0])
        ids, bounds = placed.ids.astype(np.int32), np.flatnonzero(np.append(opens, True))
        merges = yield from self._learn(ids, bounds)
        return placed.joined_as((yield from merges.replay(ids, bounds)), len(merges)).in_original(pieces)

    @property
    def vocabulary_size(self) -> int:
        return super().vocabulary_size + self.merges

    def label(self, token: int, text: bytes) -> str:
        is_new = token >= len(self.tokenizer.vocabulary)
        return Row.label(self, token, text) if is_new else super().label(token, text)

    def why_cut(self, split: RowSplit, index: int) -> Job[Sentence]:
        plain = yield from self._without_merges(split)
        same = plain.boundary_at(int(split.tokens.starts[index]))
        assert same is not None
        lead = f"None of the {counted(self.merges, 'merge')} learned from this text closed it. "
        return Sentence((lead, *(yield from super().why_cut(plain, same)).parts))

    def why_joined(self, split: RowSplit, index: int, offset: int) -> Job[Sentence]:
        plain = yield from self._without_merges(split)
        if (cut := plain.boundary_at(offset)) is None:
            return (yield from plain.explain(offset))[1]
        return Sentence.of(
            "The tokenizer cuts {left} from {right}, but merges learned from this text make the new {token}.",
            left=plain.quote(cut - 1),
            right=plain.quote(cut),
            token=split.quote(index),
        )

    def _without_merges(self, split: RowSplit) -> Job[RowSplit]:
        return split_by(TokenizerRow("", self.tokenizer, self.step), split.text, split.specials)

    def _learn(self, ids: Ints, bounds: Ints) -> Job[MergeList]:
        counter = PieceCounter()
        counter.add(ids.view(np.uint8), 4 * bounds[:-1], 4 * bounds[1:])
        words, settings = counter.result(), Settings.of(ties=Ties.FIRST_SEEN, min_count=1)
        loop = yield from start_loop(
            self.tokenizer, words, Stretches.of_ids(words.pieces), settings, self.merges
        )
        record, steps = np.zeros((self.merges, 5), np.int64), 0
        while steps < self.merges and (made := loop.run(record[steps:].data, STRIDE // 2)):
            steps += made
            yield None
        return MergeList.of(record[:steps, :2], len(self.tokenizer.vocabulary) + np.arange(steps))
