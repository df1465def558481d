"""How each way of cutting fares on each held-out file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bpe_explorer.compare.held_out import HeldOut, check_parallel
from bpe_explorer.compare.rows import Row, TokenizerRow
from bpe_explorer.compare.sheet import (
    ABOUT_LOSS,
    BYTES_PER_TOKEN,
    FILE,
    TOKENS,
    UNKNOWN,
    WAY,
    Field,
    Sheet,
    share,
)
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress, as_part
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokens.vocabulary import TokenKind

DEFAULT_ALPHA = 2.5
HIGHEST_ALPHA = 100


@dataclass(frozen=True, eq=False)
class Measured:
    frequencies: Ints  # of the tokens that occur
    whole_words: int
    unknown: int
    fallback: int
    vocabulary_size: int | None

    @property
    def tokens(self) -> int:
        return int(self.frequencies.sum())


@dataclass(frozen=True)
class Renyi:
    alpha: float = DEFAULT_ALPHA
    over_used: bool = False  # or else over the whole vocabulary

    def __post_init__(self) -> None:
        if not 0 <= self.alpha <= HIGHEST_ALPHA:
            raise UserError(f"Rényi's α is a number from 0 to {HIGHEST_ALPHA}.")

    def __str__(self) -> str:
        over = "the tokens that occur in the file" if self.over_used else "the whole vocabulary"
        return f"Rényi efficiency has α = {self.alpha:g}, and is taken over {over}."

    def size_for(self, measured: Measured) -> int | None:
        return len(measured.frequencies) if self.over_used else measured.vocabulary_size

    def of(self, measured: Measured) -> float | None:
        if not measured.tokens or (size := self.size_for(measured) or 0) < 2:
            return None
        chances = measured.frequencies / measured.tokens
        if self.alpha == 1:
            return float(-(chances * np.log(chances)).sum() / np.log(size)) + 0.0
        # Taken from the highest chance, so that a large α does not round them all to 0.
        logged = self.alpha * np.log(chances.max()) + np.log(((chances / chances.max()) ** self.alpha).sum())
        return float(logged / (1 - self.alpha) / np.log(size)) + 0.0


Results = dict[tuple[Row, HeldOut], Measured]


def measure(row: Row, file: HeldOut, specials: bool) -> Job[Measured]:
    placed = yield from row.cut(file.texts, specials)
    counts, unknown, fallback = np.bincount(placed.ids), -1, 0
    if isinstance(row, TokenizerRow):
        unknown = -1 if row.tokenizer.model.unknown is None else row.tokenizer.model.unknown
        kinds = row.tokenizer.vocabulary.kinds[: len(counts)]
        fallback = int(counts[: len(kinds)][kinds == TokenKind.BYTE].sum())
    yield None
    ids, starts, ends = (np.append(column, file.size) for column in (placed.ids, placed.starts, placed.ends))
    at = placed.firsts_from(file.core_starts)
    covers = (starts[at] <= file.core_starts) & (ends[at] >= file.core_ends) & (ids[at] != unknown)
    whole = covers & (starts.take(at + 1, mode="clip") >= file.core_ends)
    lost = int(counts[unknown]) if 0 <= unknown < len(counts) else 0
    return Measured(counts[counts > 0], int(whole.sum()), lost, fallback, row.vocabulary_size)


def measure_all(
    rows: Sequence[Row], files: Sequence[HeldOut], specials: bool, known: Results
) -> Job[Results]:
    """What is `known` is not measured again. Each partial result is all that is known so far."""
    wanted = [(row, file) for row in rows for file in files]
    results = {pair: known[pair] for pair in wanted if pair in known}
    missing = list(dict.fromkeys(pair for pair in wanted if pair not in known))
    total, done = sum(file.size for _, file in missing), 0
    for row, file in missing:
        progress = Progress("Comparing", done / max(1, total))
        results[row, file] = yield from as_part(progress, measure(row, file, specials))
        done += file.size
        yield replace(progress, partial=dict(results))
    return results


def measures_sheet(
    rows: Sequence[Row], files: Sequence[HeldOut], results: Results, renyi: Renyi, reference: HeldOut | None
) -> Sheet:
    """With a `reference`, the files are parallel texts. What has not been measured is left out."""
    if reference:
        check_parallel(files, reference)
    lines = []
    for file, row in ((file, row) for file in files for row in rows if (row, file) in results):
        found, words = results[row, file], len(file.core_starts)
        base = results.get((row, reference)) if reference else None
        lines.append(
            (
                row.name,
                file.name,
                found.tokens,
                *[share(found.tokens, base.tokens if base else None)] * bool(reference),
                share(file.size, found.tokens),
                share(found.tokens, words),
                share(found.whole_words, words),
                share(found.unknown, found.tokens),
                share(found.fallback, found.tokens),
                share(len(found.frequencies), found.vocabulary_size),
                renyi.of(found),
                renyi.size_for(found),
            )
        )
    sheet = Sheet(fields_of(renyi, reference.name if reference else None), lines, str(renyi))
    return sheet.remarking(ABOUT_LOSS * sheet.loses_text)


def fields_of(renyi: Renyi, reference: str | None) -> tuple[Field, ...]:
    relative = Field(
        "relative_cost",
        "Relative cost",
        f"Each file's tokens, divided by those of {reference} under the same tokenizer. "
        "At 2×, the same message costs twice as much, and half as much of it fits in a context.",
        "{:.2f}×".format,
        gains_by_loss=True,
    )
    return (
        WAY,
        FILE,
        TOKENS,
        *[relative] * bool(reference),
        BYTES_PER_TOKEN,
        Field(
            "tokens_per_word",
            "Tokens/word",
            "Tokens, divided by words; also called fertility. A word is what stands between whitespace, "
            "so this says little of Chinese, Japanese or Thai.",
            ".2f",
            gains_by_loss=True,
        ),
        Field(
            "words_kept_whole",
            "Words whole",
            "The share of words that lie in one token, which is not the unknown one. "
            "Punctuation at a word's edges is left aside.",
            ".1%",
        ),
        UNKNOWN,
        Field(
            "byte_fallback_rate",
            "Fallback",
            "The share of tokens that are bytes standing in for a character outside the alphabet. "
            "A tokenizer over bytes has none.",
            ".2%",
        ),
        Field(
            "vocabulary_used",
            "Vocab. used",
            "The share of the vocabulary that occurs in the file. Patches have no vocabulary.",
            ".1%",
        ),
        Field(
            "renyi_efficiency",
            f"Rényi, α={renyi.alpha:g}",
            "How evenly the tokens are used, from 0 to 1: the Rényi entropy of their frequencies, "
            f"log(Σ pᵅ) / (1 − α), divided by the log of the vocabulary's size. {renyi}",
            ".3f",
        ),
        Field("renyi_vocabulary", "Over", "The number of tokens that Rényi efficiency is taken over", ","),
    )
