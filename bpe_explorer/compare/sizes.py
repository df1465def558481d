"""This file helps to choose a vocabulary size, by counting a text's tokens at every size.

The first k merges of a tokenizer are a tokenizer too, called step k, so one training gives every size.
Slow functions return a job, which is a generator that pauses now and then.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.analysis.text.summary import why_no_steps
from bpe_explorer.compare.held_out import HeldOut
from bpe_explorer.compare.sheet import BYTES_PER_TOKEN, FILE, TOKENS, CellValue, Field, share
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress, as_part
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.earlier_step import entry_steps
from bpe_explorer.core.encoding.offsets import place_inside_pieces
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import byte_size
from bpe_explorer.core.trace import NEVER
from bpe_explorer.core.training.corpus_stats import CorpusStats, add_word_counts
from bpe_explorer.core.training.result import Training
from bpe_explorer.corpus.corpus import Corpus
from bpe_explorer.project.corpora.text_size import text_bytes, text_tokens

NEXT_TOKENS = 1000  # The table says what this many more tokens would save.
# A model's width is the number of parameters in the embedding of each token.
DEFAULT_WIDTH = 4096
MAX_WIDTH = 1_000_000
BYTES_PER_PARAMETER = 2

SIZE_FIELDS = (
    Field(
        "vocabulary_size",
        "Vocabulary",
        "The number of tokens: the alphabet, the special tokens, and those that merges make",
        ",",
    ),
    FILE,
    TOKENS,
    BYTES_PER_TOKEN,
    Field(
        "gain_from_next_1000",
        "Next 1,000 save",
        "The share of this text's tokens that 1,000 more in the vocabulary would save. "
        "It is blank where the training did not go so far.",
        ".2%",
    ),
    Field(
        "parameters",
        "Parameters",
        "The parameters in the embedding table: the vocabulary's size times the model's width",
        ",",
    ),
    Field(
        "memory_bytes",
        "Memory",
        "The memory that the embedding table takes, at 16 bits a parameter. "
        "An output layer that does not share it takes as much again.",
        byte_size,
    ),
)


@dataclass(frozen=True, eq=False)
class SizeCurve:
    """The number of tokens in one text, at each step."""

    name: str
    size: int  # of the text, in bytes
    tokens: Ints  # by step
    is_corpus: bool = False  # whether the text is the tokenizer's own corpus

    def bytes_per_token(self, steps: Ints) -> NDArray[np.float64]:
        ratios: NDArray[np.float64] = self.size / np.maximum(1, self.tokens[steps])
        return ratios


@dataclass(frozen=True, eq=False)
class Sizes:
    """A tokenizer's vocabulary size at each step, and a curve for each text. The corpus's comes first."""

    by_step: Ints
    curves: tuple[SizeCurve, ...]

    @property
    def smallest(self) -> int:
        return int(self.by_step[0])

    @property
    def largest(self) -> int:
        return int(self.by_step[-1])

    def step_for(self, size: int) -> int:
        """Return the last step whose vocabulary has no more than `size` tokens, or else step 0."""
        return max(0, int(np.searchsorted(self.by_step, size, "right")) - 1)

    def line(self, step: int, curve: SizeCurve, width: int) -> tuple[CellValue, ...]:
        """Return the values for one step and text, in the order of `SIZE_FIELDS`."""
        size = int(self.by_step[step])
        tokens = int(curve.tokens[step])
        gain = None
        if size + NEXT_TOKENS <= self.largest:
            tokens_later = int(curve.tokens[self.step_for(size + NEXT_TOKENS)])
            gain = share(tokens - tokens_later, tokens)
        parameters = size * width
        memory = parameters * BYTES_PER_PARAMETER
        return size, curve.name, tokens, share(curve.size, tokens), gain, parameters, memory


def sizes_of(
    tokenizer: Tokenizer, stats: CorpusStats | None, corpus: Corpus | None, files: Sequence[HeldOut]
) -> Job[Sizes]:
    """Count the tokens of each file at every step. The corpus gets a curve too, if it has `stats`."""
    if why := why_no_steps(tokenizer):
        raise UserError(
            f"{why} So there are no smaller sizes within it: train it at each size to compare them."
        )
    size_by_step = _count_up_to_each_step(entry_steps(tokenizer), step_count=tokenizer.last_step + 1)
    curves = []
    if stats and corpus:
        curves.append(_corpus_curve(stats, corpus))
    for done, file in enumerate(files):
        progress = Progress("Encoding at every size", done / len(files))
        tokens = yield from as_part(progress, tokens_by_step(tokenizer, file.texts))
        curves.append(SizeCurve(file.name, file.size, tokens))
    return Sizes(size_by_step, tuple(curves))


def tokens_by_step(tokenizer: Tokenizer, texts: Packed) -> Job[Ints]:
    """Return the number of tokens in the texts at each step, from step 0 to the last."""
    model = tokenizer.model
    counter = PieceCounter()
    pieces = yield from tokenizer.pipeline.prepare_each(texts, specials=False)
    yield from add_word_counts(model, pieces, counter)
    added = len(pieces) - len(pieces.ordinary)  # An added token is one token at every step.
    history = yield from model.history(counter.result())
    totals = history.tokens + added
    if not model.second_pass:
        return totals
    # BoundlessBPE also joins whole pieces, which the counts of single pieces cannot show.
    text_starts = texts.bounds[:-1]
    placed = yield from place_inside_pieces(model, pieces, tokenizer.last_step)
    supermerges = yield from placed.supermerged(model.second_pass, pieces, text_starts)
    return totals - _count_up_to_each_step(supermerges.closes, step_count=len(totals))


def _count_up_to_each_step(event_steps: Ints, step_count: int) -> Ints:
    """Count how many events have happened by each step. An event's step may be NEVER."""
    events_per_step = np.bincount(event_steps[event_steps < NEVER], minlength=step_count)
    return np.cumsum(events_per_step)


def _corpus_curve(stats: CorpusStats, corpus: Corpus) -> SizeCurve:
    role = "training" if isinstance(stats, Training) else "attached"
    size = text_bytes(corpus, stats)
    return SizeCurve(f"{corpus.name} ({role})", size, text_tokens(corpus, stats), is_corpus=True)
