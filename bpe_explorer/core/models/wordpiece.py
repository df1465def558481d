"""WordPiece: from the left of a piece, take the longest token that fits, again and again."""

from dataclasses import dataclass, replace

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Ints, Packed, strides, sums_between
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.trie import UNKNOWN
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.model import Model, ModelRun, StepHistory
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.core.tokens.units import Units

NO_LIMIT = 2**31 - 1


@dataclass(frozen=True, eq=False, kw_only=True)
class WordPiece(Model):
    """A piece that is too long, or in which nothing fits at some place, is one unknown token.

    A WordPiece model that was trained here has merges, each of which made the next id. They only say which
    tokens exist at a step. A new token can open a boundary as well as close one, so each step is encoded
    afresh.
    """

    kind = ModelKind(
        name="wordpiece",
        heading="WordPiece",
        summary="Merges pairs whose parts seldom occur apart, and encodes by longest match",
        has_merges=True,
        merges_by_score=True,
        units=(Units.CHARACTERS, Units.BYTES),
        can_drop_whitespace=True,
        unknown_name="[UNK]",
        units_without_unknown=(),  # Hugging Face needs one even over bytes
        marks_inner_symbols=True,
    )
    name = "WordPiece"
    method = "takes the longest token that fits"
    chooses_split_by = "longest match"
    traces_every_step = False

    unknown: int
    prefix: bytes  # marks every token but a piece's first; usually ##
    longest_word: int  # in characters
    id_limit: int = NO_LIMIT  # only the ids below this are tokens yet
    merging: Bpe | None = None  # if it was trained here: its merges, run as they were in training

    def run(self, pieces: Packed, placed: bool = False) -> Job[ModelRun]:
        run = self._longest_matches(pieces, np.full(len(pieces), self.id_limit))
        yield None
        return run

    @property
    def has_steps(self) -> bool:
        return self.merging is not None

    def at(self, step: int) -> "WordPiece":
        if step >= len(self.merges):
            return self
        return replace(self, id_limit=int(self.merges.results[step]))

    @property
    def as_trained(self) -> Model:
        return self.merging or self

    @property
    def alphabet_ids(self) -> Ints:
        return self.merging.alphabet_ids if self.merging else super().alphabet_ids

    def history(self, counted: PieceCounts) -> Job[StepHistory]:
        """Work backwards from the last step, without encoding every piece at every step.

        A piece's split holds back to the step that made its newest token. Only then is it encoded again.
        """
        last_step = len(self.merges)
        first_merged_id = int(self.merges.results[0]) if last_step else NO_LIMIT
        growth = np.zeros(last_step + 2, np.int64)  # how many more tokens a step has than the step before
        changes = np.zeros(last_step + 1, np.bool_)
        for first, stop in strides(counted.pieces.bounds):
            pieces = counted.pieces.part(first, stop)
            weights = counted.counts[first:stop]
            id_limits = np.full(len(pieces), NO_LIMIT)
            holds_until = np.full(len(pieces), last_step + 1)
            while len(pieces):
                run = self._longest_matches(pieces, id_limits)
                newest_ids = np.maximum.reduceat(run.replay.symbols, run.bounds[:-1])
                holds_from = np.maximum(newest_ids - first_merged_id + 1, 0)
                tokens = weights * np.diff(run.bounds)
                np.add.at(growth, holds_from, tokens)
                np.subtract.at(growth, holds_until, tokens)

                # The pieces that are not yet back at step 0 go round again, without their newest tokens.
                again = np.flatnonzero(holds_from > 0)
                changes[holds_from[again]] = True
                pieces = pieces.take(again)
                weights = weights[again]
                id_limits = newest_ids[again]
                holds_until = holds_from[again]
                yield None
        return StepHistory(tokens=np.cumsum(growth[:-1]), changes=changes)

    def _longest_matches(self, pieces: Packed, id_limits: Ints) -> ModelRun:
        """Encode each piece with only the ids below its own limit."""
        # For each byte: the token that starts there, UNKNOWN where nothing fits, or else MISSING.
        chosen = np.full(len(pieces.data), MISSING, np.int32)
        self.lexicon.trie.take_longest(
            pieces.data.data, pieces.bounds.data, self.prefix, view(id_limits, np.int32), chosen.data
        )
        opens_symbol = utf8.starts_character(pieces.data) | self.by_bytes
        is_too_long = sums_between(opens_symbol, pieces.bounds) > self.longest_word
        is_stuck = sums_between(chosen == UNKNOWN, pieces.bounds) > 0
        is_unknown = is_too_long | is_stuck
        chosen[np.repeat(is_unknown, pieces.lengths)] = MISSING
        chosen[pieces.bounds[:-1][is_unknown]] = self.unknown
        starts = np.flatnonzero(chosen != MISSING)
        return ModelRun.of_tokens(pieces, np.append(starts, len(chosen)), chosen[starts])
