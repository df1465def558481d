"""What BPE is measured against: whole words, and single characters or bytes."""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.models.model import Model, ModelRun
from bpe_explorer.core.tokens.speller import Speller
from bpe_explorer.core.trace import Replay


@dataclass(frozen=True, eq=False, kw_only=True)
class WordLevel(Model):
    name = "Word-level"
    method = "looks each word up whole"

    unknown: int

    def run(self, pieces: Packed, placed: bool = False) -> Job[ModelRun]:
        ids = self.lexicon.find(*pieces.spans)
        yield None
        return ModelRun.of_tokens(pieces, pieces.bounds[:-1], np.where(ids == MISSING, self.unknown, ids))


@dataclass(frozen=True, eq=False, kw_only=True)
class CharacterLevel(Model):
    name = "Character-level"
    method = "gives each character a token"

    speller: Speller

    def run(self, pieces: Packed, placed: bool = False) -> Job[ModelRun]:
        spelling = self.speller.spell(*pieces.spans, placed)
        yield None
        return ModelRun(Replay.unjoined(spelling.symbols, spelling.bounds), spelling.bounds, spelling.places)


@dataclass(frozen=True, eq=False, kw_only=True)
class ByteLevel(CharacterLevel):
    name = "Byte-level"
    method = "gives each byte a token"
