"""Choosing a vocabulary size. The first k merges are a tokenizer too, so one training gives every size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from bpe_explorer.analysis.text.summary import why_no_steps
from bpe_explorer.compare.held_out import HeldOut
from bpe_explorer.compare.sheet import BYTES_PER_TOKEN, FILE, TOKENS, Field, Sheet, share
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress, as_part
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.earlier_step import entry_steps
from bpe_explorer.core.encoding.offsets import place_tokens
from bpe_explorer.core.models.boundless import Boundless
from bpe_explorer.core.models.wordpiece import WordPiece
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import byte_size
from bpe_explorer.core.trace import NEVER
from bpe_explorer.core.training.bpe import Training
from bpe_explorer.core.training.corpus_stats import CorpusStats, count_words, measure_corpus
from bpe_explorer.corpus.corpus import Corpus

NEXT_TOKENS = 1000
DEFAULT_WIDTH = 4096
MAX_WIDTH = 1_000_000
BYTES_PER_PARAMETER = 2

_FIELDS = (
    Field("vocabulary_size", "Vocabulary", "The alphabet, the special tokens, and the merges' tokens", ","),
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
        "Of the embedding table: the vocabulary's size times the model's width",
        ",",
    ),
    Field(
        "memory_bytes",
        "Memory",
        "Of the embedding table, at 16 bits a parameter. "
        "An output layer that does not share it takes as much again.",
        byte_size,
    ),
)


@dataclass(frozen=True, eq=False)
class SizeCurve:
    name: str
    size: int  # in bytes
    tokens: Ints  # at each step
    is_corpus: bool = False


@dataclass(frozen=True, eq=False)
class Sizes:
    by_step: Ints
    curves: tuple[SizeCurve, ...]

    def step_for(self, size: int) -> int:
        """The last with no more tokens than that."""
        return max(0, int(np.searchsorted(self.by_step, size, "right")) - 1)

    @property
    def landmarks(self) -> list[int]:
        """The two ends, and the powers of two and their halfway points between."""
        low, high = int(self.by_step[0]), int(self.by_step[-1])
        between = (factor << power for power in range(21) for factor in (2, 3))
        return sorted({low, high, *(size for size in between if low < size < high)})

    def sheet(self, sizes: Iterable[int], width: int) -> Sheet:
        if not 1 <= width <= MAX_WIDTH:
            raise UserError(f"A model's width is from 1 to {MAX_WIDTH:,}.")
        lines = []
        for step in dict.fromkeys(map(self.step_for, sizes)):
            size = int(self.by_step[step])
            for curve in self.curves:
                now, then = (int(curve.tokens[each]) for each in (step, self.step_for(size + NEXT_TOKENS)))
                gain = share(now - then, now) if size + NEXT_TOKENS <= self.by_step[-1] else None
                table = size * width, size * width * BYTES_PER_PARAMETER
                lines.append((size, curve.name, now, share(curve.size, now), gain, *table))
        return Sheet(_FIELDS, lines, f"The embedding table is {width:,} wide, at 16 bits a parameter.")


def sizes_of(
    tokenizer: Tokenizer, surveyed: CorpusStats | None, corpus: Corpus | None, files: Sequence[HeldOut]
) -> Job[Sizes]:
    if why := why_no_steps(tokenizer):
        raise UserError(
            f"{why} So there are no smaller sizes within it: train it at each size to compare them."
        )
    entries = entry_steps(tokenizer)
    by_step = np.cumsum(np.bincount(entries[entries < NEVER], minlength=tokenizer.last_step + 1))
    curves = [_corpus_curve(surveyed, corpus)] if surveyed and corpus else []
    for done, file in enumerate(files):
        progress = Progress("Encoding at every size", done / len(files))
        tokens = yield from as_part(progress, tokens_by_step(tokenizer, file.texts))
        curves.append(SizeCurve(file.name, file.size, tokens))
    return Sizes(by_step, tuple(curves))


def tokens_by_step(tokenizer: Tokenizer, texts: Packed) -> Job[Ints]:
    model, counter = tokenizer.model, PieceCounter()
    pieces = yield from tokenizer.pipeline.prepare_each(texts, specials=False)
    yield from count_words(model, pieces, counter)
    added = len(pieces) - len(pieces.ordinary)
    if isinstance(model, WordPiece):
        return (yield from model.history(counter.result()))[0] + added
    totals = (yield from measure_corpus(tokenizer, counter.result(), added, len(texts.data))).totals
    if not isinstance(model, Boundless):
        return totals
    placed = yield from place_tokens(model.inside_pieces, pieces, tokenizer.last_step, texts.bounds[:-1])
    closes = (yield from placed.supermerged(model, pieces, texts.bounds[:-1])).closes
    return totals - np.cumsum(np.bincount(closes[closes < NEVER], minlength=len(totals)))


def _corpus_curve(surveyed: CorpusStats, corpus: Corpus) -> SizeCurve:
    is_trained = isinstance(surveyed, Training)
    # A file's bytes include the whitespace that a tokenizer drops, so the corpus's should too.
    is_as_read = not corpus.is_count_table and all(source.weight == 1 for source in corpus.sources)
    name = f"{corpus.name} ({'training' if is_trained else 'attached'})"
    return SizeCurve(name, corpus.size if is_as_read else surveyed.size, surveyed.totals, is_corpus=True)
