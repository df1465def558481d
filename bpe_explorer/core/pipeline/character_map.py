"""SentencePiece's compiled table of replacements, which SentencePiece and Hugging Face apply differently."""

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
_GRAPHEME = regex.compile(r"\X")
_ATTACHES = regex.compile(r"[\n\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}\p{GCB=V}\p{GCB=T}]")
_LEADS = regex.compile(r"[\p{GCB=Prepend}\p{GCB=ZWJ}\p{GCB=L}\p{GCB=RI}]")
_SHORT_GRAPHEME = 6  # bytes


class CharacterMap:
    """The size of a double-array trie, the trie, and then the replacements, each ended by a zero."""

    def __init__(self, blob: bytes) -> None:
        size = int.from_bytes(blob[:4], "little")
        if not 4 <= size <= len(blob) - 4 or size % 4:
            raise UserError(f"its character map claims {size:,} bytes for its trie, and has {len(blob):,}")
        self._units = np.frombuffer(blob, "<u4", size // 4, 4).astype(np.uint32)
        self._texts = blob[4 + size :]

    def find(self, data: bytes, starts: Ints, ends: Ints, shortest: bool = False) -> Ints:
        found = np.empty((4, len(data) + 1), np.int64)
        return found[:, : find_keys(self._units.data, *spans_view(data, starts, ends), shortest, found.data)]

    def text_at(self, offset: int) -> bytes:
        return self._texts[offset : offset + 256].partition(b"\0")[0]

    def by_graphemes(self) -> RewriteClusters:
        """Hugging Face's way: a short grapheme gives way, whole, to the text for its shortest prefix."""

        def replacement(text: str) -> str | None:
            data = utf8.to_bytes(text)
            found = self.find(data, np.array([0]), np.array([len(data)]), shortest=True)
            return utf8.to_text(self.text_at(found[3, 0])) if found.size and found[1, 0] == 0 else None

        def rewritten(grapheme: str) -> str:
            if (
                len(utf8.to_bytes(grapheme)) < _SHORT_GRAPHEME
                and (whole := replacement(grapheme)) is not None
            ):
                return whole
            return "".join(map(rewritten, grapheme)) if len(grapheme) > 1 else grapheme

        return RewriteClusters(
            _RULE,
            lambda cluster: "".join(map(rewritten, _GRAPHEME.findall(cluster))),
            _ATTACHES.match,
            _LEADS.match,
        )


@dataclass(frozen=True, eq=False)
class MapLongest:
    """SentencePiece's way: the longest key at each place."""

    table: CharacterMap
    protected: Lexicon  # user-defined tokens, which stay as they are

    rule = _RULE

    def apply(self, pieces: Pieces) -> Job[Pieces]:
        parts, is_protected = partition(pieces, find_strings(self.protected, pieces.data, pieces.ordinary)[0])
        parts = parts[~is_protected & pieces.is_ordinary[parts.owners]]
        owners, starts, ends, offsets = self.table.find(pieces.data, parts.starts, parts.ends)
        yield None
        distinct, choices = np.unique(offsets, return_inverse=True)
        texts = Packed.of(list(map(self.table.text_at, distinct.tolist())))
        return pieces.rewritten(Spans(parts.owners[owners], starts, ends), texts, choices)
