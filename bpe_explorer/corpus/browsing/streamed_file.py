"""Gives the blocks of a file that can be read only from its start, such as a .gz, an archive or a CSV.

The file stays open where reading stopped, so going on is cheap. The blocks that went by last are in the
cache. To go back further than those, the file is read from its start again.

Several jobs may use one file by turns, and any of them may be cancelled at a pause. So all the state of
the reading is in the `StreamedFile`, and none is in a job.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass

from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.tokens.display import byte_size
from bpe_explorer.corpus.browsing.stretches import STRETCH_BYTES, Block, BlockBuilder, BlockCache, Document
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.corpus.documents import Rows, Text
from bpe_explorer.corpus.listing import ListedFile
from bpe_explorer.corpus.reader import CorpusReader
from bpe_explorer.corpus.tables import TextFormat


@dataclass(frozen=True)
class FileInCorpus:
    """One of a corpus's files, with what is needed to read it as training did."""

    corpus: Corpus
    listed: ListedFile
    number: int
    size_of_all_files: int

    @property
    def is_alone(self) -> bool:
        return self.listed.size == self.size_of_all_files


class StreamedFile:
    """A position in this file counts the bytes of text before it."""

    def __init__(self, file: FileInCorpus, cache: BlockCache) -> None:
        self.block_count: int | None = None  # It is known once the end has been reached.
        self.names: dict[str, None] = {}  # These are the files inside that have been met, in their order.
        self._file = file
        self._cache = cache
        self._reader = CorpusReader(file.corpus)
        self._reading: Generator[Block | None, None, None] | None = None
        self._next_block = 0
        self._block_ends: list[float] = []  # This has the end of each block that has ever been read.
        self._estimated_length = 1.0

    @property
    def length(self) -> float:
        """The position of the file's end. It is an estimate until the end has been reached."""
        known_length = self._block_ends[-1] if self._block_ends else 1
        if self.block_count is not None:
            return known_length
        return max(known_length, self._estimated_length)

    def block(self, number: int) -> Job[Block | None]:
        """Return a block, or None if the file ends before it."""
        while self.block_count is None or number < self.block_count:
            block = self._cache.get(self._file.number, number)
            if block is not None:
                return block
            if number < self._next_block:
                self.close()
            block = self._read_on()
            if block is not None and self._next_block == number + 1:
                return block
            yield self._progress
        return None

    def block_at(self, fraction: float) -> Job[int]:
        """Return the number of the block that lies this far through the file. At 1, that is the last."""
        number = 0
        while True:
            if number == len(self._block_ends) and (yield from self.block(number)) is None:
                return number - 1
            if fraction < 1 and self._block_ends[number] > fraction * self.length:
                return number
            number += 1

    def lines_before(self, number: int) -> Job[int]:
        """Return what to add to the lines of a block's stretches, which here is nothing."""
        yield None
        return 0

    def close(self) -> None:
        if self._reading:
            self._reading.close()
        self._reading = None
        self._next_block = 0

    @property
    def _progress(self) -> Progress:
        done = self._reader.size
        activity = f"Reading {self._file.listed.name} from its start"
        return Progress(activity, min(1, done / self.length), detail=byte_size(done))

    def _read_on(self) -> Block | None:
        """Read until the next pause, and return the block that this finished, if any."""
        if self._reading is None:
            self._reader = CorpusReader(self._file.corpus)
            self._reading = self._blocks()
        try:
            block = next(self._reading)
        except StopIteration:
            self.block_count = self._next_block
            self.close()
            return None
        except Exception:
            self.block_count = self._next_block  # The blocks before the fault can still be shown.
            self.close()
            raise
        if not block:
            return None
        self._cache.keep(self._file.number, self._next_block, block)
        if self._next_block == len(self._block_ends):
            self._block_ends.append(block[-1].end)
            self._estimated_length = self._estimate_length()
        self._next_block += 1
        return block

    def _estimate_length(self) -> float:
        file = self._file
        if file.is_alone:
            return file.corpus.size
        if file.corpus.sample is not None:
            return file.corpus.sample * file.listed.size / file.size_of_all_files
        return self._reader.size * file.listed.size / max(1, self._reader.file_bytes_read)

    def _new_block(self) -> BlockBuilder:
        position = self._block_ends[self._next_block - 1] if self._next_block else 0
        return BlockBuilder(self._file.number, self._next_block, position)

    def _blocks(self) -> Generator[Block | None, None, None]:
        """Yield the blocks in their order. None, or an empty block, is only a pause."""
        name = ""
        rows_before = 0
        for part in self._reader.parts_of(self._file.listed, self._file.size_of_all_files):
            if part is None:
                yield None
                continue
            if part.name != name:
                name = part.name
                rows_before = 0
                self.names[name] = None
            if isinstance(part, Text):
                yield from self._blocks_of_text(part)
            else:
                yield self._block_of_rows(part, rows_before)
                rows_before += len(part.texts)

    def _blocks_of_text(self, text: Text) -> Iterator[Block]:
        document = Document(text.name)
        line = 1
        opens_document = True
        for chunk in _in_whole_lines(text.chunks):
            builder = self._new_block()
            builder.add(document, chunk, line, opens_document)
            if builder.stretches:
                last = builder.stretches[-1]
                line = last.line_at(len(last.text))
                opens_document = False
            yield builder.stretches

    def _block_of_rows(self, rows: Rows, rows_before: int) -> Block:
        builder = self._new_block()
        # A row of JSON Lines goes by the number of its line, which is all that seeking can find out.
        rows_are_lines = self._reader.last_format is TextFormat.JSON_LINES
        for index, (line, text) in enumerate(zip(rows.lines, rows.texts, strict=True)):
            number = rows_before + index + 1
            row = line if rows_are_lines else number
            count = rows.counts[index] if rows.counts else 0
            builder.add(
                Document(rows.name, row, count, opens_file=number == 1), text, line, opens_document=True
            )
        return builder.stretches


def _in_whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield the same text, in chunks that end where a line ends, unless that line is long."""
    held = b""
    for chunk in chunks:
        held += chunk
        end = held.rfind(b"\n") + 1
        if len(held) - end > STRETCH_BYTES:
            end = len(held)
        yield held[:end]
        held = held[end:]
    yield held
