"""Parity-aware BPE (Foroutan et al., 2025): the language that is costliest chooses each merge.

A language's *cost* is the number of tokens in its parallel text, which says the same in every language. The
costliest language picks the commonest pair of its own corpus, and that pair is merged in all of them.

The twin is `learn_parity_merges` in `core/reference/plain_parity.py`.
"""

from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.job import Job, Progress, as_part
from bpe_explorer.core.base.piece_counts import Language, PieceCounts
from bpe_explorer.core.kernels.merge_loop import MergeLoop
from bpe_explorer.core.settings import MAX_COUNT, Settings
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.speller import Speller
from bpe_explorer.core.training.loop_setup import SpelledPieces, start_loop
from bpe_explorer.core.training.parity_record import NO_LANGUAGE, ParityRecorder
from bpe_explorer.core.training.record import COLUMNS, COUNT, LEFT, RIGHT, TIED, TOTAL


class ParityLoop:
    """Takes the place of a `MergeLoop`, and has one for each language's corpus and each parallel text.

    All of them make every merge, so their tokens have the same ids. The counts and totals that it records
    are those of all the corpora together.
    """

    def __init__(
        self, corpora: list[MergeLoop], parallels: list[MergeLoop], recorder: ParityRecorder
    ) -> None:
        self._recorder = recorder
        self._corpora = corpora
        self._parallels = parallels
        self._own_rows = np.zeros((1, COLUMNS), np.int64).data  # each loop writes its merge here, in turn
        self._own_row = np.asarray(self._own_rows)[0].data
        self._costs = [loop.total for loop in parallels]
        recorder.start(self._costs)

    @property
    def total(self) -> int:
        return sum(loop.total for loop in self._corpora)

    def run(self, rows: memoryview, effort: int) -> int:
        """Make one merge, whatever the `effort`, and fill in the first row. Return 0 if none can be made."""
        languages = range(len(self._corpora))
        # The sort keeps the order of languages that cost the same, so the first of those goes first.
        for language in sorted(languages, key=lambda each: self._costs[each], reverse=True):
            if self._corpora[language].run(self._own_rows, effort):
                row = np.asarray(rows)[0].data
                row[TIED] = self._own_row[TIED]
                self._merge_everywhere(self._own_row[LEFT], self._own_row[RIGHT], language, row)
                return 1
        return 0

    def force(self, left: int, right: int, row: memoryview) -> None:
        self._merge_everywhere(left, right, NO_LANGUAGE, row)

    def hold(self, left: int, right: int) -> None:
        for loop in self._corpora:
            loop.hold(left, right)

    def watch(self, marks: object, watched: object) -> None:
        self._corpora[0].watch(marks, watched)

    def is_at_watched(self) -> bool:
        return self._corpora[0].is_at_watched()

    def best_count_left(self) -> int:
        return max(loop.best_count_left() for loop in self._corpora)

    def best_forbidden_count(self) -> int:
        return max(loop.best_forbidden_count() for loop in self._corpora)

    def _merge_everywhere(self, left: int, right: int, chooser: int, row: memoryview) -> None:
        """Merge a pair in every loop but the chooser's, which has just done so, and fill in the `row`."""
        own_row = self._own_row
        count = 0 if chooser == NO_LANGUAGE else own_row[COUNT]
        for language, loop in enumerate(self._corpora):
            if language != chooser:
                loop.force(left, right, own_row)
                count += own_row[COUNT]
        for loop in self._parallels:
            loop.force(left, right, own_row)
        row[LEFT] = left
        row[RIGHT] = right
        row[COUNT] = count
        row[TOTAL] = self.total

        self._costs = [loop.total for loop in self._parallels]
        self._recorder.add(chooser, self._costs)


def start_parity_loop(
    start: Tokenizer,
    speller: Speller,
    languages: tuple[Language, ...],
    settings: Settings,
    recorder: ParityRecorder,
) -> Job[ParityLoop]:
    """Return a loop that is ready to make the first merge of `start`, which has only its alphabet."""

    def loop_for(pieces: PieceCounts, settings: Settings) -> Job[MergeLoop]:
        spelled = SpelledPieces.in_alphabet(pieces.pieces, speller)
        # Another language may choose a pair that is rare in this one, so none may be forgotten.
        return start_loop(start, pieces, spelled, settings, recorder.most_merges, floor=1)

    # A parallel text never chooses a pair. With this minimum, its loop spends no time on ranking them.
    only_following = replace(settings, min_count=MAX_COUNT)
    corpora = []
    parallels = []
    for done, language in enumerate(languages):
        progress = Progress("Counting pairs", done / len(languages))
        corpora.append((yield from as_part(progress, loop_for(language.pieces, settings))))
        parallels.append((yield from as_part(progress, loop_for(language.parallel, only_following))))
    return ParityLoop(corpora, parallels, recorder)
