"""This file reads from a trace where a paragraph's lines may break, and where its words end with `</w>`.

A line breaks at the gap that stays open longest as the merges go on. So the text does not move from step to
step. And if even that gap has closed, then one token fills the whole line, and has to be cut somewhere.

A *position* is Qt's: it counts UTF-16 units from the paragraph's start. An *offset* counts UTF-8 bytes from
the start of the whole text. A *cluster* is what looks like one character, such as a letter with its accents.
"""

from dataclasses import dataclass

import numpy as np
import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.packed import Flags, Ints, bounds_of
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import NEVER, PIECE_EDGE, Trace
from bpe_explorer.ui.widgets.true_text_edit import utf16_length

CLUSTER = regex.compile(r"\X")
_BEYOND_16_BITS = regex.compile(r"[\U00010000-\U0010ffff]")

# A position's *rank* says how good a place it is for a break. Mostly it is the step at which the gap there
# closes, or NEVER, or PIECE_EDGE. These two are the worst and the best.
_INSIDE_CLUSTER = -1
_BETWEEN_WORDS = PIECE_EDGE + 1


@dataclass(frozen=True, eq=False)
class ParagraphPlan:
    """What the layout of one paragraph needs to know about its tokens."""

    ranks: Ints  # There is one for each position, and one for the paragraph's end.
    word_ends: list[int]  # An end-of-word marker stands at each of these positions.

    def best_break(self, first: int, last: int) -> int:
        """Return the best position from `first` to `last` at which to break a line. Later is better."""
        # A boundary that lasts is good enough, if going back for a better one would leave half a line empty.
        in_second_half = self._last_of_highest_rank((first + last) // 2, last)
        if self.ranks[in_second_half] >= NEVER:
            return in_second_half
        return self._last_of_highest_rank(first, last)

    def _last_of_highest_rank(self, first: int, last: int) -> int:
        from_the_end = self.ranks[first : last + 1][::-1]
        return last - int(from_the_end.argmax())


def plan_from_trace(text: str, offset: int, tokenizer: Tokenizer, trace: Trace) -> ParagraphPlan:
    """Return the plan of the paragraph that has this text, and starts at this offset of the traced text."""
    edge_positions, edge_offsets = _cluster_edges(text)
    edge_offsets = edge_offsets + offset
    first = trace.starts.searchsorted(edge_offsets[0])
    stop = trace.starts.searchsorted(edge_offsets[-1], "right")
    starts = trace.starts[first:stop]
    ends = trace.ends[first:stop]
    ends_word = tokenizer.vocabulary.ends_word[trace.symbols[first:stop]]

    # A marker that is a symbol of its own has no bytes. It stays on its word's line, so its gap is no use.
    may_start_line = ~(ends_word & (starts == ends))
    edge_ranks = _ranks_at(edge_offsets, starts[may_start_line], trace.closes[first:stop][may_start_line])
    ranks = np.full(edge_positions[-1] + 1, _INSIDE_CLUSTER, np.int64)
    ranks[edge_positions] = edge_ranks
    ranks[(ranks == PIECE_EDGE) & _is_beside_space(text)] = _BETWEEN_WORDS

    is_word_end = np.isin(edge_offsets[1:], ends[ends_word])
    return ParagraphPlan(ranks, word_ends=edge_positions[1:][is_word_end].tolist())


def plan_from_breaks(text: str, breaks: list[int], word_ends: list[int]) -> ParagraphPlan:
    """Return a plan that keeps these breaks while they fit, for a text whose trace is still on its way."""
    ranks = np.where(_is_beside_space(text), NEVER, 0).astype(np.int64)
    ranks[breaks] = _BETWEEN_WORDS
    return ParagraphPlan(ranks, word_ends)


def by_position(text: str) -> str:
    """Return the text with a character at each of Qt's positions. An emoji, which takes two, becomes "??"."""
    return _BEYOND_16_BITS.sub("??", text)


def _cluster_edges(text: str) -> tuple[Ints, Ints]:
    """Return where each cluster starts and the last one ends: in positions, and in bytes of this text."""
    if text.isascii():
        edges = np.arange(len(text) + 1)
        return edges, edges
    clusters = CLUSTER.findall(text)
    units = np.array([utf16_length(cluster) for cluster in clusters])
    byte_counts = np.array([len(utf8.to_bytes(cluster)) for cluster in clusters])
    return bounds_of(units), bounds_of(byte_counts)


def _ranks_at(offsets: Ints, starts: Ints, closes: Ints) -> Ints:
    """Return the step that closes the gap at each offset, or 0 where no symbol starts.

    Where several symbols start at one offset, the gap is the one before the first of them.
    """
    ranks = np.zeros(len(offsets), np.int64)
    has_gap = np.isin(offsets, starts)
    ranks[has_gap] = closes[starts.searchsorted(offsets[has_gap])]
    return ranks


def _is_beside_space(text: str) -> Flags:
    codes = utf8.code_points(by_position(text))
    is_space = (codes == ord(" ")) | (codes == ord("\t"))
    is_before_space = np.append(is_space, False)
    is_after_space = np.append(False, is_space)
    is_beside_space: Flags = is_before_space | is_after_space
    return is_beside_space
