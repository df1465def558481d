"""BPE-dropout (Provilkov et al., 2020): merges are left out by chance, so a word has many splits."""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Sentence
from bpe_explorer.compare.rows import RowSplit, TokenizerRow, split_by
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
    chance: float
    seed: int

    def __post_init__(self) -> None:
        if not self.tokenizer.model.is_editable:
            raise UserError(f"Dropout is for BPE, and this tokenizer is {self.tokenizer.model.name}.")
        if not 0 <= self.chance <= 1:
            raise UserError("Dropout is a chance, from 0 to 1.")
        if not 0 <= self.seed <= MAX_SEED:
            raise UserError(f"A seed is a whole number from 0 to {MAX_SEED:,}.")

    def cut(self, texts: Packed, specials: bool) -> Job[PlacedTokens]:
        model = self.tokenizer.model
        assert isinstance(model, Bpe)
        if not self.chance:
            return (yield from super().cut(texts, specials))
        pieces = yield from self.tokenizer.pipeline.prepare_each(texts, specials)
        # By words, even where a whole text is one piece: there, some merge is always left to go on with.
        spelling = model.speller.spell(pieces.data, *words_of(model, pieces), placed=True)
        index = model.merges.index_of(np.arange(len(model.merges)) < self.step)
        replay = yield from model.merges.replay(
            spelling.symbols, spelling.bounds, index, self.chance, self.seed
        )
        placed, _ = PlacedTokens.of(ModelRun(replay, spelling.bounds, spelling.places), self.step)
        return placed.with_added(pieces).in_original(pieces)

    def why_cut(self, split: RowSplit, index: int) -> Job[Sentence]:
        plain = yield from split_by(TokenizerRow("", self.tokenizer, self.step), split.text, split.specials)
        if (same := plain.boundary_at(int(split.tokens.starts[index]))) is not None:
            return Sentence(("As without dropout. ", *(yield from super().why_cut(plain, same)).parts))
        left, right = split.tokens.ids[index - 1 : index + 1].tolist()
        if 0 < (step := self.tokenizer.step_that_joins(left, right) or 0) <= self.step:
            return Sentence.of("{merge} was dropped, by chance.", merge=naming.merge_at(self.tokenizer, step))
        return Sentence.of(
            "A merge was dropped, by chance, and that left {pair}, which no merge joins.",
            pair=naming.pair(self.tokenizer, left, right, "and"),
        )

    def why_joined(self, split: RowSplit, index: int, offset: int) -> Job[Sentence]:
        yield None
        return Sentence.of(
            "It is inside {token}, made by merges that were not dropped.", token=split.quote(index)
        )
