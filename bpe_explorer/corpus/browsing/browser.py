"""Walks through a corpus from any place, forward or backward, across its files.

    browser = CorpusBrowser(corpus, files.readable)
    middle = yield from browser.place_at(0.5)
    stretches = yield from browser.read_on(middle, 10_000)

All the methods that return a `Job` must run on one thread. Their jobs may take turns.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Sequence
from itertools import accumulate

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.corpus.browsing.seekable_file import SeekableFile, seekable_file
from bpe_explorer.corpus.browsing.streamed_file import FileInCorpus, StreamedFile
from bpe_explorer.corpus.browsing.stretches import Block, BlockCache, Place, Stretch
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.corpus.listing import ListedFile

START = Place(file=0)
_MOST_FILES_OPEN = 3
_QUICK_FILE_BYTES = 1 << 19  # Reading to the end of a smaller file does not keep anyone waiting.
_BLOCKS_READ_AHEAD = 3  # A short file is then read to its end at once, so that its length is exact.

Measure = Callable[[Stretch], int]  # It says how much a stretch counts for, when some amount is wanted.


def _in_bytes(stretch: Stretch) -> int:
    return len(stretch.text)


class CorpusBrowser:
    """Reads these files of a corpus. One that fails is taken to end there, and is named in `faults`."""

    def __init__(self, corpus: Corpus, files: Sequence[ListedFile]) -> None:
        self.corpus = corpus
        self.files = files
        self.faults: dict[int, str] = {}  # This has a message for the number of each file that failed.
        self._cache = BlockCache()
        self._readers: dict[int, SeekableFile | StreamedFile] = {}
        self._last_used: deque[int] = deque()
        # File i takes up the corpus from `_bounds[i]` to `_bounds[i + 1]`.
        self._bounds = list(accumulate((max(1, file.size) for file in files), initial=0))
        self._size_of_all_files = sum(size for size, _ in corpus.stamps) or sum(file.size for file in files)

    @property
    def end(self) -> Place:
        """The place after all the text."""
        return Place(file=len(self.files))

    def read_on(
        self, place: Place, amount: int, measure: Measure = _in_bytes, last_file: int | None = None
    ) -> Job[list[Stretch]]:
        """Return the stretch that holds this place and those after it, until they measure `amount`."""
        if last_file is None:
            last_file = len(self.files) - 1
        stretches = []
        file, number, first_stretch, _ = place
        while file <= last_file:
            block = yield from self.block(file, number)
            for stretch in (block or [])[first_stretch:]:
                stretches.append(stretch)
                amount -= measure(stretch)
                if amount <= 0:
                    return stretches
            first_stretch = 0
            if block is None:
                file += 1
                number = 0
            else:
                number += 1
        return stretches

    def read_back(
        self, place: Place, amount: int, measure: Measure = _in_bytes, only_if_quick: bool = False
    ) -> Job[list[Stretch]]:
        """Return the stretches before the one that holds this place, in the order of the text.

        With `only_if_quick`, it stops at a file whose end can be reached only by reading all of it.
        """
        stretches: list[Stretch] = []
        file, number, _, _ = place
        stop: int | None = place.stretch  # Only the stretches before this one are wanted from the block.
        while amount > 0:
            if number >= 0 and stop != 0:
                block = yield from self.block(file, number)
                for stretch in reversed((block or [])[:stop]):
                    stretches.append(stretch)
                    amount -= measure(stretch)
                    if amount <= 0:
                        break
            stop = None
            number -= 1
            if number < 0 and amount > 0:
                file -= 1
                if file < 0 or (only_if_quick and not (yield from self._has_quick_end(file))):
                    break
                number = yield from self.last_block_of(file)
        return stretches[::-1]

    def block(self, file: int, number: int) -> Job[Block | None]:
        """Return a block of a file, or None if the file ends before it."""
        try:
            reader = yield from self._reader_of(file)
            return (yield from reader.block(number))
        except UserError as error:
            self.faults[file] = str(error)
            return None

    def last_block_of(self, file: int) -> Job[int]:
        """Return the number of a file's last block, or -1 if it has none."""
        return self._block_at(file, fraction=1)

    def place_at(self, fraction: float) -> Job[Place]:
        """Return the place that lies this far through the corpus, from 0 to 1."""
        wanted = fraction * self._bounds[-1]
        file = bisect_right(self._bounds, wanted) - 1
        if file >= len(self.files):
            return self.end
        fraction_of_file = (wanted - self._bounds[file]) / (self._bounds[file + 1] - self._bounds[file])
        number = yield from self._block_at(file, fraction_of_file)
        # The place may be in a long row that starts in an earlier block.
        for earlier in range(number, -1, -1):
            block = yield from self.block(file, earlier)
            for stretch in reversed(block or []):
                position = fraction_of_file * self._readers[file].length
                if stretch.start <= position:
                    share = (position - stretch.start) / (stretch.end - stretch.start)
                    return stretch.place_at(min(int(share * len(stretch.text)), len(stretch.text) - 1))
        return Place(file)

    def fractions_of(self, stretch: Stretch) -> tuple[float, float]:
        """Return how far through the corpus a stretch starts and ends, from 0 to 1."""
        file = stretch.place.file
        file_start, file_end = self._bounds[file : file + 2]
        scale = (file_end - file_start) / self._readers[file].length
        total = self._bounds[-1]
        return (file_start + stretch.start * scale) / total, (file_start + stretch.end * scale) / total

    def lines_before(self, place: Place) -> Job[int]:
        """Return what must be added to the lines of this place's block, to count from the file's start."""
        reader = yield from self._reader_of(place.file)
        return (yield from reader.lines_before(place.block))

    def is_read_by_seeking(self, file: int) -> bool:
        """Say whether a file that has been read from is read by seeking."""
        return isinstance(self._readers.get(file), SeekableFile)

    def names(self) -> list[str]:
        """Return the names of the files, with those inside an archive as far as it has been read."""
        names: list[str] = []
        for number, file in enumerate(self.files):
            reader = self._readers.get(number)
            names += reader.names if reader and reader.names else [file.name]
        return names

    def _block_at(self, file: int, fraction: float) -> Job[int]:
        """Return the number of the block that lies this far through a file, or -1 if it has none."""
        try:
            reader = yield from self._reader_of(file)
            return (yield from reader.block_at(fraction))
        except UserError as error:
            self.faults[file] = str(error)
            known = self._readers.get(file)
            if known and known.block_count:
                return known.block_count - 1
            return -1

    def _has_quick_end(self, file: int) -> Job[bool]:
        if self.files[file].size < _QUICK_FILE_BYTES:
            return True
        yield from self.block(file, 0)
        reader = self._readers.get(file)
        if reader is None or isinstance(reader, SeekableFile):
            return True
        return reader.block_count is not None and self._cache.get(file, reader.block_count - 1) is not None

    def _reader_of(self, number: int) -> Job[SeekableFile | StreamedFile]:
        self._close_all_but_latest(number)
        if number not in self._readers:
            file = FileInCorpus(self.corpus, self.files[number], number, self._size_of_all_files)
            reader = (yield from seekable_file(file, self._cache)) or StreamedFile(file, self._cache)
            reader = self._readers.setdefault(number, reader)  # Another job may have been quicker.
            if isinstance(reader, StreamedFile):
                try:
                    yield from reader.block(_BLOCKS_READ_AHEAD)
                except UserError as error:
                    self.faults[number] = str(error)
        return self._readers[number]

    def _close_all_but_latest(self, number: int) -> None:
        """Note that this file is in use. If too many are open, close the one that has been idle longest."""
        if number in self._last_used:
            self._last_used.remove(number)
        self._last_used.append(number)
        if len(self._last_used) > _MOST_FILES_OPEN:
            idle = self._readers.get(self._last_used.popleft())
            if idle:
                idle.close()
