"""BoundlessBPE (Schmidt et al., 2025): BPE, and supermerges that join pieces which are one token each."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Flags, Ints
from bpe_explorer.core.kernels.encoder import MergeIndex
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.trace import Replay

_WORD = regex.compile(r"[ _'’]*+\p{L}[\p{L}\p{M} _'’]*+")


def is_word(piece: bytes) -> bool:
    """Only such a piece takes part in a supermerge."""
    return bool(_WORD.fullmatch(utf8.to_text(piece)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Boundless(Bpe):
    """`run` works inside pieces, as ever. `join_pieces` then runs the supermerges over what it made."""

    name = "BoundlessBPE"
    is_editable = False

    @cached_property
    def may_cut(self) -> bool:
        return False

    @cached_property
    def supermerges(self) -> MergeIndex:
        return self.merges.index_of(self.merges.crosses)

    @cached_property
    def inside_pieces(self) -> Bpe:
        return Bpe(**{each.name: getattr(self, each.name) for each in fields(self)})

    def join_pieces(self, ids: Ints, opens_piece: Flags, opens_text: Ints) -> Job[Replay]:
        """A replay whose symbols are these tokens. `opens_text` has the first token of each text."""
        wholes = np.where(opens_piece & np.roll(opens_piece, -1), ids, MISSING).astype(np.int32)
        # The heap is quickest on short stretches, and nothing joins a token that no supermerge takes.
        is_taken = np.isin(wholes, self.merges.pairs[self.merges.crosses], kind="table")
        apart = np.append(~is_taken, True)
        apart[0] = apart[opens_text] = True
        replay = yield from self.merges.replay(wholes, np.flatnonzero(apart), self.supermerges)
        replay.symbols[:] = ids
        return replay
