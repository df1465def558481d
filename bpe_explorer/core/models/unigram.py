"""Unigram: every token has a score, and the split with the highest sum wins."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.kernels.trie import UNKNOWN
from bpe_explorer.core.models.model import Model, ModelRun
from bpe_explorer.core.tokens.speller import no_byte_ids

UNKNOWN_PENALTY = 10  # an unknown character scores this much below the worst token


@dataclass(frozen=True, eq=False, kw_only=True)
class Unigram(Model):
    """A run of unknown characters becomes its bytes, or else one unknown token."""

    name = "Unigram"
    method = "picks the best-scoring split"

    scores: NDArray[np.float64]
    unknown_score: float
    byte_ids: NDArray[np.int32] = field(default_factory=no_byte_ids)
    single_precision: bool = False

    def run(self, pieces: Packed, placed: bool = False) -> Job[ModelRun]:
        chosen = np.full(len(pieces.data), MISSING, np.int32)
        self.lexicon.trie.take_best(
            pieces.data.data,
            pieces.bounds.data,
            self.scores.data,
            self.unknown_score,
            self.by_bytes,
            self.single_precision,
            chosen.data,
        )
        yield None
        if (chosen == UNKNOWN).any() or (chosen == self.unknown).any():
            self._replace_unknown(pieces, chosen)
        starts = np.flatnonzero(chosen != MISSING)
        return ModelRun.of_tokens(pieces, starts, chosen[starts])

    def _replace_unknown(self, pieces: Packed, chosen: NDArray[np.int32]) -> None:
        starts = np.flatnonzero(chosen != MISSING)
        if self.unknown is None:
            character = utf8.to_text(pieces.data[(chosen == UNKNOWN).argmax() :][:4].tobytes())[0]
            raise UserError(f"This tokenizer has no token for {character!a}, and no unknown token.")
        lost = np.isin(chosen[starts], (UNKNOWN, self.unknown))
        goes_on = lost & np.append(False, lost[:-1]) & ~np.isin(starts, pieces.bounds)
        chosen[starts[goes_on]] = MISSING
        chosen[starts[np.roll(goes_on, -1) & ~goes_on]] = UNKNOWN  # even if it began by spelling that token
        starts, lost = starts[~goes_on], lost[~goes_on]
        lengths = np.diff(np.append(starts, len(chosen)))
        as_bytes = self.byte_ids[pieces.data]
        spelled = (np.minimum.reduceat(as_bytes, starts) != MISSING) & (chosen[starts] == UNKNOWN)
        chosen[starts[lost]] = self.unknown
        np.copyto(chosen, as_bytes, where=np.repeat(spelled, lengths))
