"""Counts a corpus's pieces as it streams by. Memory follows the distinct pieces, not the files."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.base.piece_counts import MAX_CORPUS_BYTES, PieceCounter, PieceCounts
from bpe_explorer.core.pipeline.patterns import ALTERNATIVES
from bpe_explorer.core.pipeline.pieces import ORDINARY
from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.corpus.memory import Room, return_freed_memory
from bpe_explorer.corpus.reader import CorpusReader, Rows, Text

_WORTH_A_THREAD = STRIDE // 64  # pieces
_PLAIN_SUFFIXES = ("", ".txt", ".text", ".fa", ".fasta", ".log", ".md")


def count_pieces(
    corpus: Corpus, pre_tokenizer: PreTokenizer, in_order: bool = False
) -> Job[tuple[Corpus, PieceCounts]]:
    """The corpus with what reading it found out, and its pieces; also as they follow each other, if asked."""
    reader = CorpusReader(corpus)
    counting = _Counting(corpus.name, reader, pre_tokenizer, in_order and not corpus.is_count_table)
    yield from reader.list_files()
    if pre_tokenizer.pattern == "none" and not pre_tokenizer.specials and not corpus.is_count_table:
        # Each file is one piece, so this is known without reading any.
        plain = [entry.stamp[0] for entry in reader.entries if entry.path.suffix.lower() in _PLAIN_SUFFIXES]
        size = min(max(plain, default=0), corpus.sample or MAX_CORPUS_BYTES)
        counting.room.check(corpus.name, size, size, is_final=True)
    with counting.second_thread:
        for part in reader.parts():
            for _ in (
                counting.add_text(part)
                if isinstance(part, Text)
                else counting.add_rows(part)
                if part
                else [None]
            ):
                yield reader.progress
        counting.catch_up()
    pieces = replace(
        counting.counter.result(), order=None if counting.order is None else tuple(counting.order)
    )
    del counting
    return_freed_memory()
    if not len(pieces.counts):
        raise UserError(f"{corpus.name} has no words to learn from.")
    corpus, most_weight = reader.as_read(), max((source.weight for source in corpus.sources), default=1)
    is_uncut = not corpus.is_count_table and pieces.total <= reader.documents * most_weight
    if is_uncut and pre_tokenizer.pattern not in ALTERNATIVES:
        names = ", ".join(ALTERNATIVES)
        asked = f"The pattern cut the text nowhere. Was one of the named patterns meant ({names})?"
        corpus = replace(corpus, notes=(*corpus.notes, asked))
    return corpus, pieces


class _Counting:
    def __init__(self, name: str, reader: CorpusReader, pre_tokenizer: PreTokenizer, in_order: bool) -> None:
        self._name = name
        self._reader = reader
        self._pre_tokenizer = pre_tokenizer
        self._total_bytes = 0
        self.counter = PieceCounter()
        self.room = Room()
        self.order: list[tuple[Ints, int]] | None = [] if in_order else None
        self._ordered = 0
        # It tallies one batch while the next is read and cut. The batches keep their order.
        self.second_thread = ThreadPoolExecutor(1)
        self._tallying: deque[Future[int]] = deque()
        self._distinct_bytes = 0

    def catch_up(self, left: int = 0) -> None:
        while len(self._tallying) > left:
            self._distinct_bytes = self._tallying.popleft().result()

    def add_text(self, text: Text) -> Iterator[None]:
        cut_at = self._reader.size
        for cut in self._pre_tokenizer.cut(text.chunks):
            if cut and cut.special == ORDINARY:
                yield None
                yield from self._add(cut.data, cut.starts, cut.ends, text.weight)
            elif cut:
                self._end_text(text.weight)
            cut_at = self._reader.size if cut else cut_at
            # What was read since the last cut is all one piece so far.
            self._check_room(self._reader.size - cut_at)
            yield None
        self._end_text(text.weight)

    def add_rows(self, rows: Rows) -> Job[None]:
        """In a table of counts each word is one piece, unless a special token stands in it."""
        pipeline, texts = self._pre_tokenizer.pipeline, Packed.of(rows.texts)
        if rows.counts:
            self._total_bytes += rows.weight * sum(map(int.__mul__, map(len, rows.texts), rows.counts))
            if self._total_bytes > MAX_CORPUS_BYTES:
                raise UserError(f"The counts in {rows.name} add up to more than fits in 64 bits.")
            pipeline = pipeline.without_cuts
        pieces = yield from pipeline.prepare_each(texts, specials=True)
        starts, ends = pieces.ordinary.starts, pieces.ordinary.ends
        weights: Ints | int = rows.weight
        if rows.counts or self.order is not None:
            owners = np.searchsorted(texts.bounds, pieces.spans_in(None, starts, ends)[0], "right") - 1
            weights = np.array(rows.counts)[owners] * rows.weight if rows.counts else weights
        if self.order is None:
            yield from self._add(pieces.data, starts, ends, weights)
        else:
            numbers = self.counter.number(pieces.data, starts, ends, np.full(len(starts), weights))
            apart = np.flatnonzero((np.diff(owners) != 0) | (starts[1:] != ends[:-1])) + 1
            self._follow(np.insert(numbers, np.append(apart, len(numbers)), -1), rows.weight)
        self._check_room(0)

    def _end_text(self, weight: int) -> None:
        self._follow(np.array([-1], np.int32), weight)

    def _follow(self, numbers: Ints, weight: int) -> None:
        if self.order is not None:
            self.order.append((numbers, weight))
            self._ordered += len(numbers)

    def _add(self, data: bytes, starts: Ints, ends: Ints, weights: Ints | int) -> Iterator[None]:
        each = None if isinstance(weights, int) and weights == 1 else np.broadcast_to(weights, len(starts))
        for at in range(0, len(starts), STRIDE):
            some = slice(at, at + STRIDE)
            batch = data, starts[some], ends[some], None if each is None else each[some]
            if self.order is not None:
                self._follow(self.counter.number(*batch), int(weights))
            elif len(starts) > _WORTH_A_THREAD:
                self.catch_up(left=2)
                try:
                    self._tallying.append(self.second_thread.submit(self._tally, *batch))
                except RuntimeError:  # there is no room for the thread's stack
                    raise MemoryError from None
            else:
                self.catch_up()
                self._tally(*batch)
            yield None

    def _tally(self, data: bytes, starts: Ints, ends: Ints, weights: Ints | None) -> int:
        self.counter.add(data, starts, ends, weights)
        return self.counter.size

    def _check_room(self, held: int) -> None:
        distinct = self._distinct_bytes if self._tallying else self.counter.size
        self.room.check(self._name, distinct + self._ordered + held, self._reader.size)
