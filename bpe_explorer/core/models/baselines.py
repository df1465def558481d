"""The models that BPE is measured against: a token for each whole word, each character or each byte."""

from dataclasses import dataclass

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.models.model import Model, ModelRun
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.core.tokens.speller import Speller
from bpe_explorer.core.tokens.units import Units
from bpe_explorer.core.trace import Replay


@dataclass(frozen=True, eq=False, kw_only=True)
class WordLevel(Model):
    """Each piece is one token. A piece that is not in the vocabulary becomes the unknown token."""

    kind = ModelKind(
        name="word",
        heading="Words",
        summary="A baseline: the commonest words, and an unknown token for the rest",
        is_baseline=True,
        units=(Units.CHARACTERS,),
        can_drop_whitespace=True,
        needs_cut_text=True,
        takes_whole_pieces=True,
    )
    name = "Word-level"
    method = "looks each word up whole"
    unknown_stands_for = "a word outside the vocabulary"

    unknown: int

    def run(self, pieces: Packed, placed: bool = False) -> Job[ModelRun]:
        found = self.lexicon.find(*pieces.spans)
        yield None
        ids = np.where(found == MISSING, self.unknown, found)
        return ModelRun.of_tokens(pieces, pieces.bounds, ids)


@dataclass(frozen=True, eq=False, kw_only=True)
class CharacterLevel(Model):
    """Each symbol of a piece is one token, and nothing is ever joined."""

    kind = ModelKind(
        name="char",
        heading="Characters",
        summary="A baseline: a token for each character of the corpus",
        is_baseline=True,
        units=(Units.CHARACTERS,),
    )
    name = "Character-level"
    method = "gives each character a token"

    speller: Speller

    def run(self, pieces: Packed, placed: bool = False) -> Job[ModelRun]:
        spelling = self.speller.spell(*pieces.spans, placed=placed)
        yield None
        return ModelRun(Replay.unjoined(spelling.symbols, spelling.bounds), spelling.bounds, spelling.places)


@dataclass(frozen=True, eq=False, kw_only=True)
class ByteLevel(CharacterLevel):
    """The same, with bytes as the symbols."""

    kind = ModelKind(
        name="byte",
        heading="Bytes",
        summary="A baseline: 256 tokens, and nothing is ever unknown",
        has_fixed_size=True,
        is_baseline=True,
        units=(Units.BYTES,),
    )
    name = "Byte-level"
    method = "gives each byte a token"
