"""BPE-dropout (Provilkov et al., 2020) leaves merges out by chance, so that a word has many splits.

This file offers it as a row of a comparison, which is one way to cut a text. The methods return jobs:
generators that pause now and then.
"""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Sentence
from bpe_explorer.compare.rows import RowSplit, TokenizerRow
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.encoding.offsets import PlacedTokens
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.model import ModelRun
from bpe_explorer.core.training.corpus_stats import words_of

MAX_SEED = 2**31 - 1


@dataclass(frozen=True)
class DropoutRow(TokenizerRow):
    """A BPE tokenizer that skips each merge by some chance, wherever that merge could fire."""

    chance: float
    seed: int  # The same seed gives the same split.

    def __post_init__(self) -> None:
        if not self.tokenizer.model.is_editable:
            raise UserError(f"Dropout is for BPE, and this tokenizer is {self.tokenizer.model.name}.")
        if not 0 <= self.chance <= 1:
            raise UserError("Dropout is the chance of skipping a merge. Give a number from 0 to 1.")
        if not 0 <= self.seed <= MAX_SEED:
            raise UserError(f"A seed is a whole number from 0 to {MAX_SEED:,}.")

    def cut(self, texts: Packed, specials: bool) -> Job[PlacedTokens]:
        """Spell each word in base symbols, and run the merges over them while some are dropped."""
        model = self.tokenizer.model
        assert isinstance(model, Bpe)
        if self.chance == 0:
            return (yield from super().cut(texts, specials))
        pieces = yield from self.tokenizer.pipeline.prepare_each(texts, specials)
        # The merges run word by word, even where a whole text is one piece. They end only when every
        # possible merge is dropped at once, and in a whole text some merge is always left to go on with.
        word_starts, word_ends = words_of(model, pieces)
        spelling = model.speller.spell(pieces.data, word_starts, word_ends, placed=True)
        is_learned = np.arange(len(model.merges)) < self.step
        learned_merges = model.merges.index_of(is_learned)
        replay = yield from model.merges.replay(
            spelling.symbols, spelling.bounds, learned_merges, self.chance, self.seed
        )
        placed, _ = PlacedTokens.of(ModelRun(replay, spelling.bounds, spelling.places), self.step)
        return placed.with_added(pieces).with_original_offsets(pieces)

    def why_cut(self, split: RowSplit, index: int) -> Job[Sentence]:
        """Give the tokenizer's own reason if it cuts here too, and otherwise blame a dropped merge."""
        plain = yield from self.plain_split(split)
        plain_index = plain.boundary_at(int(split.tokens.starts[index]))
        if plain_index is not None:
            reason = yield from super().why_cut(plain, plain_index)
            return Sentence(("As without dropout. ", *reason.parts))

        left = int(split.tokens.ids[index - 1])
        right = int(split.tokens.ids[index])
        step = self.tokenizer.step_that_joins(left, right)
        if step and step <= self.step:
            return Sentence.of("{merge} was dropped, by chance.", merge=naming.merge_at(self.tokenizer, step))
        return Sentence.of(
            "A merge was dropped, by chance, and that left {pair}, which no merge joins.",
            pair=naming.pair(self.tokenizer, left, right, "and"),
        )

    def why_joined(self, split: RowSplit, index: int, offset: int) -> Job[Sentence]:
        yield None
        return Sentence.of(
            "This place is inside {token}. The merges that made it were not dropped.",
            token=split.quote(index),
        )
