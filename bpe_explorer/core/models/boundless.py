"""BoundlessBPE (Schmidt et al., 2025): BPE, with supermerges that join whole words.

Encoding has two passes. The first is plain BPE, inside each piece. The second runs the supermerges over the
pieces that the first pass left as one token each, so that `·of` + `·the` can become `·of·the`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Flags, Ints
from bpe_explorer.core.kernels.encoder import MergeIndex
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.tokens.model_kind import ModelKind
from bpe_explorer.core.trace import Replay

# At least one letter, and otherwise only marks, spaces, underscores and apostrophes.
_WORD = regex.compile(r"[ _'’]*+\p{L}[\p{L}\p{M} _'’]*+")


def is_word(piece: bytes) -> bool:
    """Return whether a piece is a word of letters. No other piece may take part in a supermerge."""
    return bool(_WORD.fullmatch(utf8.to_text(piece)))


@dataclass(frozen=True, eq=False)
class Supermerges:
    """The second pass: those of the `merges` that cross the edges of pieces."""

    merges: MergeList

    @cached_property
    def index(self) -> MergeIndex:
        """Finds the step of the supermerge that joins two tokens."""
        return self.merges.index_of(self.merges.crosses)

    def join_pieces(self, ids: Ints, opens_piece: Flags, opens_text: Ints) -> Job[Replay]:
        """Return a replay whose symbols are the tokens of the first pass, and whose joins are supermerges.

        `opens_piece` marks the first token of each piece, and `opens_text` lists the first of each text.
        """
        is_whole_piece = opens_piece & np.roll(opens_piece, -1)
        wholes = np.where(is_whole_piece, ids, MISSING).astype(np.int32)
        # The encoder is quickest on short stretches. So a new one starts at each token that no supermerge
        # takes, as well as at each text.
        is_taken = np.isin(wholes, self.merges.pairs[self.merges.crosses], kind="table")
        opens_stretch = np.append(~is_taken, True)
        opens_stretch[0] = True
        opens_stretch[opens_text] = True
        replay = yield from self.merges.replay(wholes, np.flatnonzero(opens_stretch), self.index)
        replay.symbols[:] = ids
        return replay


@dataclass(frozen=True, eq=False, kw_only=True)
class Boundless(Bpe):
    """BPE's `run` is the first pass, and `second_pass` is the second."""

    kind = ModelKind(
        name="boundless",
        heading="BoundlessBPE",
        summary="BPE, with supermerges that join whole words",
        has_merges=True,
        needs_piece_order=True,
        needs_cut_text=True,
    )
    name = "BoundlessBPE"
    is_editable = False

    @cached_property
    def second_pass(self) -> Supermerges:
        return Supermerges(self.merges)

    @cached_property
    def may_cut(self) -> bool:
        """The second pass must see the real pieces, so they are never cut shorter."""
        return False
