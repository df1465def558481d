"""This file gives a corpus as it was at any step: the tokens of its pieces, and the counts of its pairs.

Training keeps no such history. So each distinct piece is encoded once more, which records the step at which
each gap between two of its symbols closes, and everything else is read from that record.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from bpe_explorer.analysis.common_words import CommonWords
from bpe_explorer.analysis.piece_replay import PairCounts, PieceReplay
from bpe_explorer.core.base.job import STRIDE, Job, Progress, as_part
from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.encoding.sections import run_whole
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.settings import Ties
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.vocabulary import MAX_VOCABULARY_SIZE
from bpe_explorer.core.trace import PIECE_EDGE
from bpe_explorer.core.training.bpe import ResumePoint, train_bpe
from bpe_explorer.core.training.constraints import UNCONSTRAINED
from bpe_explorer.core.training.corpus_stats import CorpusStats, CutCorpus
from bpe_explorer.core.training.loop_setup import SpelledPieces
from bpe_explorer.core.training.parity_record import ParityRecord
from bpe_explorer.core.training.result import StopReason, Training

_SYMBOLS_READ_PER_TOKEN = 64  # of a long piece, for each token that is asked for
# These keep the further training of `Evidence` to a fraction of a second.
_MOST_FURTHER_MERGES = 250_000
_MOST_TOKENS_TRAINED_FURTHER = 8 * STRIDE  # in the corpus's distinct pieces


@dataclass(frozen=True, eq=False)
class CorpusReplay(PieceReplay):
    """The record of encoding every distinct piece of a corpus, in the order of `stats.pieces`."""

    stats: CorpusStats
    first_stage: "CorpusReplay | None" = None  # only in SuperBPE: the replay of its words, not its phrases
    language: str | None = None  # only if its pieces are just one language's part of the corpus
    _by_language: dict[int, "CorpusReplay"] = field(default_factory=dict)  # those that were asked for so far

    def as_counted_for(self, step: int) -> "CorpusReplay":
        """Return the corpus as it was cut when training counted the pairs for this merge."""
        if self.first_stage and isinstance(self.stats, Training) and not self.stats.is_in_second_stage(step):
            return self.first_stage
        return self

    def deciding(self, step: int) -> Job["CorpusReplay"]:
        """Do what `as_counted_for` does, but keep only the language that chose this merge, if one did.

        One step past the last merge, that is the costliest language.
        """
        parity = self.parity
        if not parity:
            return self.as_counted_for(step)
        if step > self.tokenizer.last_step:
            costliest = parity.costliest_first(step - 1)[0]
            return (yield from self.in_language(costliest))
        chooser = parity.chooser_at(step)
        if chooser is None:
            return self
        return (yield from self.in_language(chooser))

    def in_language(self, number: int) -> Job["CorpusReplay"]:
        """Return the record of one language of a parity-aware training."""
        if number not in self._by_language:
            language = self.stats.pieces.languages[number]
            part = yield from replay_corpus(replace(self.stats, cut=CutCorpus.of(language.pieces)))
            self._by_language[number] = replace(part, language=language.name)
        return self._by_language[number]

    @property
    def parity(self) -> ParityRecord | None:
        """Which language chose each merge, if this is the corpus of a parity-aware training."""
        return self.stats.parity if isinstance(self.stats, Training) else None

    @property
    def ties(self) -> Ties:
        """The rule that decides between equally good pairs. Without a training, the lowest ids win."""
        return self.stats.settings.ties if isinstance(self.stats, Training) else Ties.LOWEST_ID

    @property
    def piece_noun(self) -> str:
        """The noun by which sentences call its pieces."""
        return "phrase" if self.first_stage else "word"

    def opening_of(self, piece: int, step: int, most: int) -> tuple[int, int]:
        """Return `first, stop` of a piece's symbols, or of enough of them for its first `most` tokens."""
        first = int(self.bounds[piece])
        stop = int(self.bounds[piece + 1])
        far_enough = first + most * _SYMBOLS_READ_PER_TOKEN
        if stop > far_enough:
            _, stop = self.replay.token_around(far_enough, step)
        return first, stop

    def split_of(self, piece: int, step: int, most: int) -> tuple[list[int], range]:
        """Return a piece's first `most` tokens at this step, and the steps at which they are the same."""
        first, stop = self.opening_of(piece, step, most)
        _, ids = self.replay.tokens_at(step, first, stop)
        closes = self.replay.closes[first : stop + 1]
        last_change = closes[closes <= step].max(initial=0)
        next_change = closes[closes > step].min(initial=PIECE_EDGE)
        return ids[:most].tolist(), range(last_change, next_change)


def replay_corpus(stats: CorpusStats) -> Job[CorpusReplay]:
    run = yield from run_whole(stats.tokenizer.model.as_trained, stats.pieces.pieces)
    first_stage = None
    if isinstance(stats, Training) and stats.pieces.words:
        first_stage = yield from _replay_first_stage(stats, stats.pieces.words)
    return CorpusReplay(stats.tokenizer, run.replay, run.bounds, stats.pieces.counts, stats, first_stage)


def _replay_first_stage(training: Training, words: PieceCounts) -> Job[CorpusReplay]:
    """Replay SuperBPE's words as a plain BPE training. That is true up to the end of its first stage."""
    history = yield from training.tokenizer.model.history(words)
    plain_settings = replace(training.settings, super_from=None)
    on_words = replace(training, cut=CutCorpus.of(words), totals=history.tokens, settings=plain_settings)
    return (yield from replay_corpus(on_words))


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the explanation of a boundary may ask of the corpus. It is made once for all of them."""

    corpus: CorpusReplay
    last_pairs: PairCounts  # those that are left after the last merge
    common_words: CommonWords
    trained_further: Tokenizer | None  # what a larger vocabulary would have given, where that can be tried
    last_pairs_by_language: tuple[PairCounts, ...] = ()  # only after a parity-aware training


def gather_evidence(corpus: CorpusReplay) -> Job[Evidence]:
    common_words = CommonWords(corpus.stats.pieces.words or corpus.stats.pieces)
    last_pairs = yield from corpus.count_pairs(corpus.stats.tokenizer.last_step)
    trained_further = yield from _train_further(corpus)
    by_language = []
    if corpus.parity:
        for number in range(len(corpus.parity.names)):
            language = yield from corpus.in_language(number)
            pairs = yield from language.count_pairs(last_pairs.step)
            by_language.append(pairs)
    return Evidence(corpus, last_pairs, common_words, trained_further, tuple(by_language))


def _train_further(corpus: CorpusReplay) -> Job[Tokenizer | None]:
    """Go on with a plain BPE training from where it stopped. Return None for any other, or a huge corpus."""
    training = corpus.stats
    if not isinstance(training, Training) or training.stop not in (StopReason.GOAL, StopReason.CANCELLED):
        return None
    if training.settings.model != Bpe.kind or training.constraints != UNCONSTRAINED or training.parity:
        return None
    step = training.tokenizer.last_step
    token_count = int(np.count_nonzero(corpus.replay.closes > step))
    if token_count > _MOST_TOKENS_TRAINED_FURTHER:
        return None
    more = min(_MOST_FURTHER_MERGES, token_count, MAX_VOCABULARY_SIZE - training.tokenizer.size)
    resume = ResumePoint(training, step, SpelledPieces.at_step(corpus.replay, corpus.bounds, step))
    further = train_bpe(training.pieces, replace(training.settings, merges=step + more), resume=resume)
    # The user did not ask for this training, so its progress is not shown as one.
    larger = yield from as_part(Progress("Trying a larger vocabulary", 0), further)
    return larger.tokenizer


def evidence_from(stats: CorpusStats | None) -> Job[Evidence | None]:
    """Replay a corpus and gather its evidence. Return None for a tokenizer that has no corpus."""
    if stats is None:
        return None
    corpus = yield from replay_corpus(stats)
    return (yield from gather_evidence(corpus))
