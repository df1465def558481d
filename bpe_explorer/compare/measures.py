"""This file measures how each row fares on each held-out file: bytes per token, words kept whole, and more.

A row is one way to cut a text, such as a tokenizer. A held-out file is a text to measure on. Measuring is
a job: a generator that pauses now and then, and reports its progress.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bpe_explorer.compare.fairness import FAIRNESS, Fairness, fairness_of
from bpe_explorer.compare.held_out import HeldOut, check_parallel
from bpe_explorer.compare.round_trip import SAMPLE_BYTES, round_trip_share
from bpe_explorer.compare.rows import Row, TokenizerRow
from bpe_explorer.compare.sheet import (
    ABOUT_LOSS,
    BYTES_PER_TOKEN,
    FILE,
    TOKENS,
    UNKNOWN,
    WAY,
    CellValue,
    Field,
    Sheet,
    share,
)
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress, as_part
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.encoding.offsets import PlacedTokens
from bpe_explorer.core.tokens.vocabulary import TokenKind

DEFAULT_ALPHA = 2.5
HIGHEST_ALPHA = 100

_TOKENS_PER_WORD = Field(
    "tokens_per_word",
    "Tokens/word",
    "Tokens, divided by words; also called fertility. A word is what stands between whitespace, "
    "so this says little of Chinese, Japanese or Thai.",
    ".2f",
    gains_by_loss=True,
)
_WORDS_WHOLE = Field(
    "words_kept_whole",
    "Words whole",
    "The share of words that lie in one token, which is not the unknown one. "
    "Punctuation at a word's edges is left aside.",
    ".1%",
)
_FALLBACK = Field(
    "byte_fallback_rate",
    "Fallback",
    "The share of tokens that are bytes standing in for a character outside the alphabet. "
    "A tokenizer over bytes has none.",
    ".2%",
)
ROUND_TRIP = Field(
    "round_trip",
    "Round trip",
    "The share of words that come back byte for byte, with the whitespace before them, when the text is "
    "encoded and then decoded. Lost case, accents and line ends lower it, as unknown tokens do. "
    f"Of a long file, {SAMPLE_BYTES // 1000} KB are tried, from all through it. The audit tries all of it.",
    ".1%",
)
_VOCABULARY_USED = Field(
    "vocabulary_used",
    "Vocab. used",
    "The share of the vocabulary that occurs in the file. Patches have no vocabulary.",
    ".1%",
)
_RENYI_SIZE = Field(
    "renyi_vocabulary", "Over", "The number of tokens that Rényi efficiency is taken over", ","
)


@dataclass(frozen=True, eq=False)
class Measured:
    """What was counted when one row cut one file."""

    frequencies: Ints  # how often each token occurs, for those that occur at all
    whole_words: int  # the number of words that lie in one token
    unknown: int  # the number of unknown tokens
    fallback: int  # the number of byte tokens that stand in for a character outside the alphabet
    round_trip: float | None  # the share of words that decoding gives back
    vocabulary_size: int | None

    @property
    def tokens(self) -> int:
        return int(self.frequencies.sum())


@dataclass(frozen=True)
class Renyi:
    """The settings of Rényi efficiency, which says how evenly the tokens are used, from 0 to 1.

    It is the Rényi entropy of the tokens' frequencies, divided by the highest that this could be.
    """

    alpha: float = DEFAULT_ALPHA  # The higher it is, the more the frequent tokens count.
    over_used: bool = False  # whether it is taken over the tokens that occur, or the whole vocabulary

    def __post_init__(self) -> None:
        if not 0 <= self.alpha <= HIGHEST_ALPHA:
            raise UserError(f"Rényi's α is a number from 0 to {HIGHEST_ALPHA}.")

    def __str__(self) -> str:
        over = "the tokens that occur in the file" if self.over_used else "the whole vocabulary"
        return f"Rényi efficiency has α = {self.alpha:g}, and is taken over {over}."

    def size_for(self, measured: Measured) -> int | None:
        """Return the number of tokens that the efficiency is taken over."""
        return len(measured.frequencies) if self.over_used else measured.vocabulary_size

    def of(self, measured: Measured) -> float | None:
        """Return the efficiency, or None if there are too few tokens for it to mean anything."""
        size = self.size_for(measured)
        if measured.tokens == 0 or size is None or size < 2:
            return None
        chances = measured.frequencies / measured.tokens
        if self.alpha == 1:  # The formula would divide by zero. Its limit is Shannon's entropy.
            entropy = -(chances * np.log(chances)).sum()
        else:
            # This is log(Σ pᵅ). The highest chance is taken out, so that a large α cannot round all to 0.
            highest = chances.max()
            log_of_sum = self.alpha * np.log(highest) + np.log(((chances / highest) ** self.alpha).sum())
            entropy = log_of_sum / (1 - self.alpha)
        return float(entropy / np.log(size)) + 0.0  # Adding 0.0 turns -0.0 into 0.0.


Results = dict[tuple[Row, HeldOut], Measured]


def measure(row: Row, file: HeldOut, specials: bool) -> Job[Measured]:
    """Cut one file under one row, and count. `specials` says whether special tokens are recognised."""
    placed = yield from row.cut(file.texts, specials)
    count_by_id = np.bincount(placed.ids)
    unknown = 0
    if row.unknown is not None and row.unknown < len(count_by_id):
        unknown = int(count_by_id[row.unknown])
    fallback = _count_fallback(row, count_by_id)
    round_trip = yield from round_trip_share(row, file.texts, specials)
    yield None
    return Measured(
        frequencies=count_by_id[count_by_id > 0],
        whole_words=_count_whole_words(file, placed, row.unknown),
        unknown=unknown,
        fallback=fallback,
        round_trip=round_trip,
        vocabulary_size=row.vocabulary_size,
    )


def _count_fallback(row: Row, count_by_id: Ints) -> int:
    if not isinstance(row, TokenizerRow):
        return 0
    byte_ids = np.flatnonzero(row.tokenizer.vocabulary.kinds == TokenKind.BYTE)
    return int(count_by_id[byte_ids[byte_ids < len(count_by_id)]].sum())


def _count_whole_words(file: HeldOut, placed: PlacedTokens, unknown: int | None) -> int:
    """Count the words whose core (the word without punctuation at its edges) lies in one known token."""
    # An empty token is added at the end of the file, so that every word has a first token.
    starts = np.append(placed.starts, file.size)
    ends = np.append(placed.ends, file.size)
    first_token = placed.firsts_from(file.core_starts)
    is_covered = (starts[first_token] <= file.core_starts) & (ends[first_token] >= file.core_ends)
    # Several tokens can cover the same bytes, where a normaliser made many characters of one.
    is_alone = starts.take(first_token + 1, mode="clip") >= file.core_ends
    whole_word_ids = placed.ids[first_token[is_covered & is_alone]]
    if unknown is None:
        return len(whole_word_ids)
    return int(np.count_nonzero(whole_word_ids != unknown))


def measure_all(
    rows: Sequence[Row], files: Sequence[HeldOut], specials: bool, known: Results
) -> Job[Results]:
    """Measure each row on each file. The results that are already `known` are not measured again.

    After each measurement, the job's progress carries all the results so far.
    """
    results: Results = {}
    missing = []
    for row in rows:
        for file in files:
            if (row, file) in known:
                results[row, file] = known[row, file]
            else:
                missing.append((row, file))
    missing = list(dict.fromkeys(missing))  # Equal rows are measured once.

    total_bytes = sum(file.size for _, file in missing)
    done_bytes = 0
    for row, file in missing:
        progress = Progress("Comparing", done_bytes / max(1, total_bytes))
        results[row, file] = yield from as_part(progress, measure(row, file, specials))
        done_bytes += file.size
        yield replace(progress, partial=dict(results))
    return results


def measures_sheet(
    rows: Sequence[Row], files: Sequence[HeldOut], results: Results, renyi: Renyi, reference: HeldOut | None
) -> Sheet:
    """Return a table with a line for each file and row. What has not been measured is left out.

    With a `reference`, the files are translations of it, and each gets its cost relative to it.
    """
    if reference:
        check_parallel(files, reference)
    lines = []
    for file in files:
        for row in rows:
            if (row, file) not in results:
                continue
            line = _line(row, file, results, renyi, reference)
            if reference:
                fairness = fairness_on(row, files, results)
                line += (fairness.ratio if fairness else None,)
            lines.append(line)
    sheet = Sheet(_fields(renyi, reference), lines, caption=str(renyi))
    if sheet.loses_text:
        return sheet.remarking(ABOUT_LOSS)
    return sheet


def fairness_on(row: Row, files: Sequence[HeldOut], results: Results) -> Fairness | None:
    """Return a row's fairness on files that translate each other, once it has been measured on them all."""
    if any((row, file) not in results for file in files):
        return None
    return fairness_of({file.name: results[row, file].tokens for file in files})


def _line(
    row: Row, file: HeldOut, results: Results, renyi: Renyi, reference: HeldOut | None
) -> tuple[CellValue, ...]:
    """Return the values for one row and file, in the order of `_fields`."""
    measured = results[row, file]
    words = len(file.core_starts)
    line: list[CellValue] = [row.name, file.name, measured.tokens]
    if reference:
        baseline = results.get((row, reference))
        line.append(share(measured.tokens, baseline.tokens) if baseline else None)
    line += [
        share(file.size, measured.tokens),
        share(measured.tokens, words),
        share(measured.whole_words, words),
        share(measured.unknown, measured.tokens),
        share(measured.fallback, measured.tokens),
        measured.round_trip,
        share(len(measured.frequencies), measured.vocabulary_size),
        renyi.of(measured),
        renyi.size_for(measured),
    ]
    return tuple(line)


def _fields(renyi: Renyi, reference: HeldOut | None) -> tuple[Field, ...]:
    """Return the columns of the table. The relative cost and the fairness need a reference."""
    fields = [WAY, FILE, TOKENS]
    if reference:
        fields.append(_relative_cost_field(reference))
    fields += [
        BYTES_PER_TOKEN,
        _TOKENS_PER_WORD,
        _WORDS_WHOLE,
        UNKNOWN,
        _FALLBACK,
        ROUND_TRIP,
        _VOCABULARY_USED,
        _renyi_field(renyi),
        _RENYI_SIZE,
    ]
    if reference:
        fields.append(FAIRNESS)
    return tuple(fields)


def _relative_cost_field(reference: HeldOut) -> Field:
    return Field(
        "relative_cost",
        "Relative cost",
        f"Each file's tokens, divided by those of {reference.name} under the same tokenizer. "
        "At 2×, the same message costs twice as much, and half as much of it fits in a context.",
        "{:.2f}×".format,
        gains_by_loss=True,
    )


def _renyi_field(renyi: Renyi) -> Field:
    return Field(
        "renyi_efficiency",
        f"Rényi, α={renyi.alpha:g}",
        "How evenly the tokens are used, from 0 to 1: the Rényi entropy of their frequencies, "
        f"log(Σ pᵅ) / (1 − α), divided by the log of the vocabulary's size. {renyi}",
        ".3f",
    )
