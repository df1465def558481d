"""Byte-pair encoding: spell the piece, then run the merges."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.models.model import Model, ModelRun
from bpe_explorer.core.tokens.speller import Speller
from bpe_explorer.core.trace import LOOKUP, NEVER, PIECE_EDGE, Replay

_MOST_WITHOUT_PAUSE = 4 * STRIDE  # bytes


@dataclass(frozen=True, eq=False, kw_only=True)
class Bpe(Model):
    name = "BPE"
    method = "replays its merges in order"
    is_editable = True

    speller: Speller
    looks_up: bool = False  # a piece that is a token is taken whole, whatever the merges would make of it

    def run(self, pieces: Packed, placed: bool = False) -> Job[ModelRun]:
        spelling = self.speller.spell(*pieces.spans, placed)
        replay = yield from self.merges.replay(spelling.symbols, spelling.bounds)
        if self.looks_up:
            replay = self._with_lookups(replay, spelling.bounds, self.lexicon.find(*pieces.spans))
        return ModelRun(replay, spelling.bounds, spelling.places)

    def ids_of(self, pieces: Packed, step: int) -> Job[tuple[Ints, Ints]]:
        if step < len(self.merges) or len(pieces.data) > _MOST_WITHOUT_PAUSE:
            return (yield from super().ids_of(pieces, step))
        wholes = self.lexicon.find(*pieces.spans) if self.looks_up else None
        return self.merges.ids_of(self.speller.spell(*pieces.spans), wholes)

    @cached_property
    def may_cut(self) -> bool:
        speller = self.speller
        stand_ins = np.append(speller.byte_ids, MISSING if self.unknown is None else self.unknown)
        # A character that is dropped, or fused into another, makes neighbours that the text does not show.
        spells_all = ((speller.ids[0, 0] if self.by_bytes else speller.byte_ids) != MISSING).sum() >= 256
        one_for_one = (
            self.unknown is not None and not speller.fuses_unknown and speller.byte_ids.max() == MISSING
        )
        joins_stand_ins = np.isin(self.merges.pairs, stand_ins, kind="table").any()
        return bool(spells_all or one_for_one) and not (
            self.looks_up or speller.depends_on_place or joins_stand_ins
        )

    @cached_property
    def entry_steps(self) -> Ints:
        """When each token enters the vocabulary: with its first merge, or else with the id before it."""
        first_steps = self.merges.first_steps(len(self.lexicon.keys))
        return np.where(first_steps, first_steps, np.maximum.accumulate(first_steps))

    def _with_lookups(self, replay: Replay, bounds: Ints, whole: Ints) -> Replay:
        """A piece that is a token closes when that token enters, if its merges have not closed it."""
        lengths = np.diff(bounds)
        owners = np.repeat(np.arange(len(whole), dtype=np.int32), lengths)
        gaps = np.flatnonzero((whole != MISSING)[owners] & (replay.closes != PIECE_EDGE))
        replay.closes[gaps] = np.minimum(replay.closes[gaps], self.entry_steps[whole[owners[gaps]]])
        left_open = gaps[replay.turns[gaps] == NEVER]
        looked_up, numbers = np.unique(owners[left_open], return_inverse=True)
        replay.turns[left_open] = len(replay.made) + numbers
        single = (lengths == 1) & (whole != MISSING)
        replay.symbols[bounds[:-1][single]] = whole[single]
        fired = np.pad(replay.fired, (0, len(looked_up)), constant_values=LOOKUP)
        return Replay(
            replay.symbols, replay.closes, replay.turns, fired, np.append(replay.made, whole[looked_up])
        )
