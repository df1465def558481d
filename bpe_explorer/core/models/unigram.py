"""Unigram: every token has a score, and the split of a piece with the highest sum of scores wins."""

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
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.core.tokens.speller import no_byte_ids
from bpe_explorer.core.tokens.units import Units
from bpe_explorer.core.tokens.vocabulary import Token

UNKNOWN_PENALTY = 10  # an unknown character scores this much below the worst token


@dataclass(frozen=True, eq=False, kw_only=True)
class Unigram(Model):
    """A run of characters that no token covers becomes its bytes, or else one unknown token."""

    kind = ModelKind(
        name="unigram",
        heading="Unigram",
        summary="Starts with many tokens, and drops those that the corpus needs least",
        # Hugging Face needs an unknown token even where bytes stand in for every other character.
        units_without_unknown=(Units.BYTES,),
        # If these were unknown characters, Hugging Face would read the text "<unk>" as the unknown token.
        required_characters="<unk>",
    )
    name = "Unigram"
    method = "picks the best-scoring split"
    chooses_split_by = "the scores"

    scores: NDArray[np.float64]  # by id: the log of the token's probability
    unknown_score: float
    byte_ids: NDArray[np.int32] = field(default_factory=no_byte_ids)  # each byte's token, or MISSING
    single_precision: bool = False  # scores are added up in 32 bits, as SentencePiece does

    def run(self, pieces: Packed, placed: bool = False) -> Job[ModelRun]:
        chosen = yield from self._best_splits(pieces)
        starts_token = chosen != MISSING
        ids = chosen[starts_token]
        del chosen  # this frees much memory, as a piece may be a whole file
        return ModelRun.of_tokens(pieces, np.flatnonzero(np.append(starts_token, True)), ids)

    @property
    def may_cut_into_words(self) -> bool:
        """No token spans two sections, so the best split of each is a part of the best split of the whole."""
        return True

    def origin_of(self, token: Token) -> str:
        return f"score {self.scores[token.id]:.3f}"

    def _best_splits(self, pieces: Packed) -> Job[NDArray[np.int32]]:
        """Return for each byte the token that starts there, or else MISSING."""
        # Until they are replaced, the unknown characters are marked as UNKNOWN.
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
        if (chosen == UNKNOWN).any() or self.is_unknown(chosen).any():
            self._replace_unknown(pieces, chosen)
        return chosen

    def _replace_unknown(self, pieces: Packed, chosen: NDArray[np.int32]) -> None:
        """Turn each run of unknown characters in `chosen` into its bytes, or else into one unknown token."""
        if self.unknown is None:
            first = (chosen == UNKNOWN).argmax()
            character = utf8.to_text(pieces.data[first : first + utf8.LONGEST_CHARACTER].tobytes())[0]
            raise UserError(f"This tokenizer has no token for {character!a}, and no unknown token.")
        self._fuse_unknown(pieces, chosen)
        if (self.byte_ids != MISSING).any():
            self._spell_unknown_in_bytes(pieces, chosen)
        chosen[chosen == UNKNOWN] = self.unknown

    def _fuse_unknown(self, pieces: Packed, chosen: NDArray[np.int32]) -> None:
        """Make one UNKNOWN of each run within a piece. Text that spells the unknown token's name joins in."""
        starts = np.flatnonzero(chosen != MISSING)
        is_unknown = ((chosen == UNKNOWN) | self.is_unknown(chosen))[starts]
        # These are the indices of the tokens that join the one before them.
        followers = np.flatnonzero(is_unknown[:-1] & is_unknown[1:]) + 1
        followers = followers[~np.isin(starts[followers], pieces.bounds)]
        chosen[starts[followers - 1]] = UNKNOWN
        chosen[starts[followers]] = MISSING

    def _spell_unknown_in_bytes(self, pieces: Packed, chosen: NDArray[np.int32]) -> None:
        """Turn each UNKNOWN into its bytes, but only if every one of them has a token."""
        starts = np.flatnonzero(chosen != MISSING)
        has_token = self.byte_ids != MISSING
        has_all_bytes = np.logical_and.reduceat(has_token[pieces.data], starts)
        becomes_bytes = has_all_bytes & (chosen[starts] == UNKNOWN)
        is_spelled = np.repeat(becomes_bytes, np.diff(starts, append=len(chosen)))
        chosen[is_spelled] = self.byte_ids[pieces.data[is_spelled]]
