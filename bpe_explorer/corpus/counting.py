"""Counts a corpus's pieces as it streams by. A piece is what the pre-tokenizer cuts, usually a word.

Memory follows the distinct pieces, not the files. Counting is a job: a generator that pauses every
`STRIDE` bytes or pieces, so that it can be cancelled.
"""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import STRIDE, Job
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.base.piece_counts import MAX_CORPUS_BYTES, PieceCounter, PieceCounts
from bpe_explorer.core.pipeline.patterns import ALTERNATIVES, OFFERED_PATTERNS
from bpe_explorer.core.pipeline.pieces import ORDINARY, Pieces
from bpe_explorer.core.pipeline.pre_tokenizer import PreTokenizer
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.corpus.documents import Rows, Text
from bpe_explorer.corpus.first_stage_words import FirstStageWords
from bpe_explorer.corpus.memory import MemoryBudget, return_freed_memory
from bpe_explorer.corpus.reader import CorpusReader
from bpe_explorer.corpus.short_documents import with_short_documents_gathered

_WORTH_A_THREAD = STRIDE // 64  # a batch of more pieces than this is tallied on the second thread
_MOST_BATCHES_BEHIND = 2  # that the second thread may be when it is given another
_END_OF_TEXT = -1  # in the order of the pieces, no piece follows on from the one before this
_SECONDS_BETWEEN_REPORTS = 0.02
_PLAIN_SUFFIXES = ("", ".txt", ".text", ".fa", ".fasta", ".log", ".md")


def count_pieces(
    corpus: Corpus, pre_tokenizer: PreTokenizer, in_order: bool = False
) -> Job[tuple[Corpus, PieceCounts]]:
    """Return the corpus with what reading it found out, and the counts of its pieces.

    With `in_order`, the counts also record how the pieces follow each other, which BoundlessBPE needs.
    SuperBPE's pre-tokenizer cuts phrases, and then the counts also have the corpus's words.
    """
    reader = CorpusReader(corpus)
    budget = MemoryBudget(corpus.name, holds_phrases=pre_tokenizer.word_pattern is not None)
    yield from reader.list_files()
    if pre_tokenizer.pattern == "none" and not pre_tokenizer.specials and not corpus.is_count_table:
        _check_largest_file(reader, budget, corpus.sample)

    keeps_order = in_order and not corpus.is_count_table
    counting = _Counting(reader, pre_tokenizer, budget, keeps_order=keeps_order)
    pieces = yield from counting.run(reader.parts())
    return_freed_memory()
    if len(pieces.counts) == 0:
        raise UserError(f"{corpus.name} has no words to learn from.")

    corpus = replace(reader.as_read(), special_count=counting.special_count)
    if pre_tokenizer.pattern not in ALTERNATIVES and _was_cut_nowhere(corpus, pieces, reader.document_count):
        names = ", ".join(OFFERED_PATTERNS)
        note = f"The pattern cut the text nowhere. Was one of the named patterns meant ({names})?"
        corpus = replace(corpus, notes=(*corpus.notes, note))
    return corpus, pieces


def count_each_source(corpus: Corpus, pre_tokenizer: PreTokenizer) -> Job[tuple[Corpus, list[PieceCounts]]]:
    """Do what `count_pieces` does, but keep the counts of the corpus's `used_sources` apart."""
    reader = CorpusReader(corpus)
    budget = MemoryBudget(corpus.name)
    yield from reader.list_files()
    counts = []
    special_count = 0
    for source in corpus.used_sources:
        counting = _Counting(reader, pre_tokenizer, budget, keeps_order=False)
        pieces = yield from counting.run(reader.parts_of_source(source))
        if len(pieces.counts) == 0:
            raise UserError(f"{source.name} has no words to learn from.")
        counts.append(pieces)
        special_count += counting.special_count
        budget.check(sum(len(each.pieces.data) for each in counts), bytes_read=reader.size)
    return_freed_memory()
    return replace(reader.as_read(), special_count=special_count), counts


def _check_largest_file(reader: CorpusReader, budget: MemoryBudget, sample: int | None) -> None:
    """Where nothing is cut, a plain file is one piece. So one that is too large is refused unread."""
    sizes = [file.size for file in reader.files if file.path.suffix.lower() in _PLAIN_SUFFIXES]
    largest = max(sizes, default=0)
    if sample:
        largest = min(largest, sample)
    budget.check(distinct_bytes=largest, bytes_read=largest, is_final=True)


def _was_cut_nowhere(corpus: Corpus, pieces: PieceCounts, documents: int) -> bool:
    """Say whether there are no more pieces than documents, in running text."""
    greatest_weight = max((source.weight for source in corpus.sources), default=1)
    return not corpus.is_count_table and pieces.total <= documents * greatest_weight * corpus.weight_scale


class _Counting:
    """One run through a corpus. A second thread tallies each batch while the next is read and cut."""

    def __init__(
        self, reader: CorpusReader, pre_tokenizer: PreTokenizer, budget: MemoryBudget, keeps_order: bool
    ) -> None:
        self._reader = reader
        self._pre_tokenizer = pre_tokenizer
        self._budget = budget
        self._counter = PieceCounter()
        self.special_count = 0  # They are no pieces, and so are counted apart.
        self._count_table_bytes = 0  # the size of the text that the tables of counts stand for

        self._keeps_order = keeps_order
        self._order: list[tuple[Ints, int]] = []  # batches of the pieces' numbers, each with its weight
        self._order_length = 0

        first_stage = pre_tokenizer.for_first_stage
        self._words = FirstStageWords(first_stage) if first_stage else None

        # With one worker the batches keep their order, and so pieces are numbered as they are first seen.
        self._second_thread = ThreadPoolExecutor(max_workers=1)
        self._pending: deque[Future[int]] = deque()
        self._distinct_bytes = 0  # as of the last batch that was waited for

    def run(self, parts: Iterator[Text | Rows | None]) -> Job[PieceCounts]:
        """Read these parts of the corpus, and return the counts of their pieces."""
        report_at = 0.0
        with self._second_thread:
            for part in with_short_documents_gathered(parts):
                if part is None:
                    # These come several to a file, and a report takes about as long as a small file does.
                    if time.monotonic() > report_at:
                        yield self._reader.progress
                        report_at = time.monotonic() + _SECONDS_BETWEEN_REPORTS
                    else:
                        yield None
                    continue
                steps = self._add_text(part) if isinstance(part, Text) else self._add_rows(part)
                for _ in steps:
                    yield self._reader.progress
            self._wait_for_second_thread()
        self._check_memory(uncut_bytes=0)  # The last batches were still being tallied at the check before.
        pieces = self._counter.result()
        if self._words:
            return replace(pieces, words=self._words.result())
        if self._keeps_order:
            return replace(pieces, order=tuple(self._order))
        return pieces

    def _add_text(self, text: Text) -> Iterator[None]:
        """Cut one document as its chunks arrive, and count its pieces. Special tokens are not counted."""
        size_at_last_cut = self._reader.size
        # The pre-tokenizer yields a stretch of ordinary pieces, a special token, or None for a pause.
        for cut in self._pre_tokenizer.cut(text.chunks):
            if cut is not None:
                if cut.special == ORDINARY:
                    yield None
                    yield from self._add_pieces(cut.data, cut.starts, cut.ends, text.weight)
                    if self._words:
                        self._words.add_stretch(cut.data, text.weight)
                else:
                    self.special_count += text.weight
                    self._end_text(text.weight)
                size_at_last_cut = self._reader.size
            # What was read since the last cut is all one piece so far.
            self._check_memory(uncut_bytes=self._reader.size - size_at_last_cut)
            yield None
        self._end_text(text.weight)

    def _add_rows(self, rows: Rows) -> Job[None]:
        if rows.counts:
            yield from self._add_counted_words(rows)
        else:
            yield from self._add_documents(rows)
        self._check_memory(uncut_bytes=0)

    def _add_counted_words(self, rows: Rows) -> Job[None]:
        """Add rows of a table of counts. Each word is one piece, unless a special token stands in it."""
        sizes = [len(word) * count for word, count in zip(rows.texts, rows.counts, strict=True)]
        self._count_table_bytes += rows.weight * sum(sizes)
        if self._count_table_bytes > MAX_CORPUS_BYTES:
            raise UserError(f"The counts in {rows.name} add up to more than fits in 64 bits.")
        words = Packed.of(rows.texts)
        pieces = yield from self._pre_tokenizer.pipeline.without_cuts.prepare_each(words, specials=True)
        weights = np.array(rows.counts)[_row_of_each_piece(pieces, words)] * rows.weight
        yield from self._tally_in_batches(pieces.data, pieces.ordinary.starts, pieces.ordinary.ends, weights)

    def _add_documents(self, rows: Rows) -> Job[None]:
        """Add a batch of documents, which are all cut in one go."""
        documents = Packed.of(rows.texts)
        if self._words:
            yield from self._words.add_documents(documents, rows.weight)
        pieces = yield from self._pre_tokenizer.pipeline.prepare_each(documents, specials=True)
        self.special_count += rows.weight * (len(pieces) - len(pieces.ordinary))
        starts = pieces.ordinary.starts
        ends = pieces.ordinary.ends
        if not self._keeps_order:
            yield from self._add_pieces(pieces.data, starts, ends, rows.weight)
            return
        numbers = self._counter.number(pieces.data, starts, ends, np.full(len(starts), rows.weight))
        # A text ends with its row, and at a gap between two pieces, such as a special token leaves.
        next_is_in_other_row = np.diff(_row_of_each_piece(pieces, documents)) != 0
        next_is_after_gap = starts[1:] != ends[:-1]
        text_ends = np.flatnonzero(next_is_in_other_row | next_is_after_gap) + 1
        text_ends = np.append(text_ends, len(numbers))
        self._record_order(np.insert(numbers, text_ends, _END_OF_TEXT), rows.weight)

    def _add_pieces(self, data: bytes, starts: Ints, ends: Ints, weight: int) -> Iterator[None]:
        """Count each `data[start:end]` as occurring `weight` times."""
        weights = None if weight == 1 else np.broadcast_to(weight, len(starts))
        if not self._keeps_order:
            yield from self._tally_in_batches(data, starts, ends, weights)
            return
        for batch in _batches_of(len(starts)):
            batch_weights = None if weights is None else weights[batch]
            numbers = self._counter.number(data, starts[batch], ends[batch], batch_weights)
            self._record_order(numbers, weight)
            yield None

    def _tally_in_batches(
        self, data: bytes, starts: Ints, ends: Ints, weights: Ints | None
    ) -> Iterator[None]:
        """Count each `data[start:end]` by its weight, or once if there are no weights."""
        for batch in _batches_of(len(starts)):
            batch_weights = None if weights is None else weights[batch]
            if len(starts) > _WORTH_A_THREAD:
                self._tally_on_second_thread(data, starts[batch], ends[batch], batch_weights)
            else:
                self._wait_for_second_thread()
                self._tally(data, starts[batch], ends[batch], batch_weights)
            yield None

    def _tally_on_second_thread(self, data: bytes, starts: Ints, ends: Ints, weights: Ints | None) -> None:
        self._wait_for_second_thread(most_left=_MOST_BATCHES_BEHIND)
        try:
            self._pending.append(self._second_thread.submit(self._tally, data, starts, ends, weights))
        except RuntimeError:  # there is no room for the thread's stack
            raise MemoryError from None

    def _tally(self, data: bytes, starts: Ints, ends: Ints, weights: Ints | None) -> int:
        """Count one batch, and return the bytes of all the distinct pieces so far."""
        self._counter.add(data, starts, ends, weights)
        return self._counter.size

    def _wait_for_second_thread(self, most_left: int = 0) -> None:
        """Wait until no more than `most_left` batches are pending."""
        while len(self._pending) > most_left:
            self._distinct_bytes = self._pending.popleft().result()

    def _end_text(self, weight: int) -> None:
        if self._words:
            self._words.end_text(weight)
        if self._keeps_order:
            self._record_order(np.array([_END_OF_TEXT], np.int32), weight)

    def _record_order(self, numbers: Ints, weight: int) -> None:
        self._order.append((numbers, weight))
        self._order_length += len(numbers)

    def _check_memory(self, uncut_bytes: int) -> None:
        # The counter must not be read while the second thread may be changing it.
        distinct_bytes = self._distinct_bytes if self._pending else self._counter.size
        held_bytes = distinct_bytes + self._order_length + uncut_bytes
        self._budget.check(distinct_bytes=held_bytes, bytes_read=self._reader.size)


def _batches_of(piece_count: int) -> list[slice]:
    return [slice(start, start + STRIDE) for start in range(0, piece_count, STRIDE)]


def _row_of_each_piece(pieces: Pieces, rows: Packed) -> Ints:
    """Return, for each ordinary piece, the index of the row that it was cut from."""
    # A normaliser may have moved the pieces, so their places in the original text are looked up.
    original_starts, _ = pieces.spans_in(None, pieces.ordinary.starts, pieces.ordinary.ends)
    return np.searchsorted(rows.bounds, original_starts, "right") - 1
