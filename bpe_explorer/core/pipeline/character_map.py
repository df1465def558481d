"""SentencePiece's table of replacements, by which a tokenizer such as T5's normalises its text.

The table maps short byte strings, its *keys*, to new texts, such as "ﬁ" to "fi". SentencePiece and Hugging
Face apply the same table differently, so there is a stage of the pipeline for each: `MapLongest` and
`CharacterMap.by_graphemes`.
"""

from dataclasses import dataclass

import numpy as np
import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.kernels.buffers import spans_view
from bpe_explorer.core.kernels.double_array import find_keys
from bpe_explorer.core.pipeline.clusters import RewriteClusters
from bpe_explorer.core.pipeline.finders import find_strings
from bpe_explorer.core.pipeline.pieces import Pieces, Spans
from bpe_explorer.core.pipeline.splitters import partition

_RULE = "characters are replaced by SentencePiece's table"

_HEADER_BYTES = 4
_UNIT_BYTES = 4  # the trie is an array of 32-bit units
_LONGEST_REPLACEMENT = 256  # bytes

# A grapheme is what a reader sees as one character, such as a letter with its accents.
_GRAPHEME = regex.compile(r"\X")
# These match the characters that may share a grapheme with the one before, and with the one after.
_ATTACHES = regex.compile(r"[\n\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}\p{GCB=V}\p{GCB=T}]")
_LEADS = regex.compile(r"[\p{GCB=Prepend}\p{GCB=ZWJ}\p{GCB=L}\p{GCB=RI}]")
_LONG_GRAPHEME = 6  # bytes


class CharacterMap:
    """The table, read from the blob in a tokenizer's file. The blob has three parts:

    1. The size of the second part in bytes, as a little-endian number.
    2. A double-array trie, which is a search tree that leads from each key to an offset in the third part.
    3. The replacements, each ended by a zero byte.
    """

    def __init__(self, blob: bytes) -> None:
        trie_size = int.from_bytes(blob[:_HEADER_BYTES], "little")
        trie_end = _HEADER_BYTES + trie_size
        if trie_size == 0 or trie_size % _UNIT_BYTES != 0 or trie_end > len(blob):
            raise UserError(
                f"its character map claims {trie_size:,} bytes for its trie, and has {len(blob):,}"
            )
        self.blob = blob
        self._units = np.frombuffer(blob[_HEADER_BYTES:trie_end], "<u4").astype(np.uint32)
        self._replacements = blob[trie_end:]

    def find(self, data: bytes, starts: Ints, ends: Ints, *, shortest: bool = False) -> Ints:
        """Search each `data[start:end]` from the left, for the longest key at each place, or the shortest.

        The result has a column for each key found, and four rows: the index of the span that it is in, its
        start, its end, and the offset of its replacement.
        """
        found = np.empty((4, len(data) + 1), np.int64)
        count = find_keys(self._units.data, *spans_view(data, starts, ends), shortest, found.data)
        return found[:, :count]

    def text_at(self, offset: int) -> bytes:
        """Return the replacement that starts at this offset."""
        text, _zero, _rest = self._replacements[offset : offset + _LONGEST_REPLACEMENT].partition(b"\0")
        return text

    def by_graphemes(self) -> RewriteClusters:
        """Return the stage that applies the table as Hugging Face does, one grapheme at a time."""
        return RewriteClusters(
            _RULE, self._rewrite_graphemes, attaches=_ATTACHES.match, leads=_LEADS.match, table=self.blob
        )

    def _rewrite_graphemes(self, text: str) -> str:
        return "".join(map(self._rewrite_grapheme, _GRAPHEME.findall(text)))

    def _rewrite_grapheme(self, grapheme: str) -> str:
        """Replace a short grapheme whole if it starts with a key. Otherwise try each of its characters."""
        data = utf8.to_bytes(grapheme)
        if len(data) < _LONG_GRAPHEME:
            replacement = self._replacement_for_start(data)
            if replacement is not None:
                return utf8.to_text(replacement)
        if len(grapheme) > 1:
            return "".join(map(self._rewrite_grapheme, grapheme))
        return grapheme

    def _replacement_for_start(self, data: bytes) -> bytes | None:
        """Return the replacement of the shortest key with which the data starts, or None if there is none."""
        found = self.find(data, starts=np.array([0]), ends=np.array([len(data)]), shortest=True)
        if found.size == 0:
            return None
        _span, start, _end, offset = found[:, 0].tolist()
        return self.text_at(offset) if start == 0 else None


@dataclass(frozen=True, eq=False)
class MapLongest:
    """The stage that applies the table as SentencePiece does: it replaces the longest key at each place."""

    table: CharacterMap
    protected: Lexicon  # user-defined tokens, which stay as they are

    rule = _RULE

    def apply(self, pieces: Pieces) -> Job[Pieces]:
        """Replace the keys in all the text that is neither a protected token nor an added one."""
        protected_tokens, _ids = find_strings(self.protected, pieces.data, pieces.ordinary)
        parts, is_protected = partition(pieces, protected_tokens)
        parts = parts[~is_protected & pieces.is_ordinary[parts.owners]]
        part_indices, starts, ends, offsets = self.table.find(pieces.data, parts.starts, parts.ends)
        # Unless the spans are copies, they keep all four rows alive for as long as the text.
        keys = Spans(parts.owners[part_indices], starts.copy(), ends.copy())
        yield None
        # Each distinct replacement is read once. Key i gets `replacements[choices[i]]`.
        distinct_offsets, choices = np.unique(offsets, return_inverse=True)
        replacements = Packed.of([self.table.text_at(offset) for offset in distinct_offsets.tolist()])
        return pieces.rewritten(keys, replacements, choices)
