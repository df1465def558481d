"""Every way to split some pieces into tokens, as a graph that Unigram's training sums and searches over.

The graph's nodes are the byte offsets in the pieces. Each place where a token fits is an edge from its start
to its end. A path from a piece's start to its end is one split of that piece.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Flags, Ints, Packed
from bpe_explorer.core.kernels.buffers import view
from bpe_explorer.core.kernels.lattice import add_expected_counts, mark_best_split

Scores = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Lattice:
    """Edge i says that the token `tokens[i]` fits from the byte `starts[i]` to the byte `ends[i]`."""

    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    tokens: NDArray[np.int32]
    piece_lengths: Ints

    @classmethod
    def of(cls, pieces: Packed, tokens: Lexicon) -> "Lattice":
        starts, ends, ids = tokens.trie.find_all(pieces.data.data, pieces.bounds.data)
        return cls(starts, ends, ids, pieces.lengths)

    def only(self, kept: Flags) -> "Lattice":
        """Return the lattice with only these edges."""
        return Lattice(
            self.starts.compress(kept),
            self.ends.compress(kept),
            self.tokens.compress(kept),
            self.piece_lengths,
        )

    def without_whole_pieces(self) -> "Lattice":
        """Return the lattice without the edges that span a whole piece."""
        piece_length_at_byte = np.repeat(self.piece_lengths, self.piece_lengths)
        return self.only(self.ends - self.starts != piece_length_at_byte[self.starts])

    def add_expected(self, scores: Scores, weights: Ints, counts: NDArray[np.float64]) -> None:
        """Add to `counts` each token's expected uses over all splits. Piece i occurs `weights[i]` times."""
        weight_at_byte = view(np.repeat(weights, self.piece_lengths), np.float64)
        add_expected_counts(
            self.starts.data, self.ends.data, self.tokens.data, scores.data, weight_at_byte, counts.data
        )

    def best(self, scores: Scores) -> tuple[Ints, Ints]:
        """Return the tokens of each piece's best split, and the number of the piece that each token is in."""
        is_taken = np.zeros(len(self.tokens), np.uint8)
        size = int(self.piece_lengths.sum())
        mark_best_split(self.starts.data, self.ends.data, self.tokens.data, scores.data, size, is_taken.data)
        piece_at_byte = np.repeat(np.arange(len(self.piece_lengths)), self.piece_lengths)
        return self.tokens.compress(is_taken), piece_at_byte[self.starts.compress(is_taken)]
