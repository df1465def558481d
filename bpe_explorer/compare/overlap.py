"""What two vocabularies share. Tokens are matched by their text, however each file spells it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bpe_explorer.compare.rows import TokenizerRow
from bpe_explorer.compare.sheet import TOKENS, Field, Sheet
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.earlier_step import tokens_by
from bpe_explorer.core.tokens.display import label
from bpe_explorer.core.tokens.forms import WORD_END, WORD_START
from bpe_explorer.core.tokens.vocabulary import TokenKind


@dataclass(frozen=True, eq=False)
class Overlap:
    """Each part has a row for each token: its id in the first and in the second, or MISSING."""

    first: TokenizerRow
    second: TokenizerRow
    shared: Ints
    only_first: Ints
    only_second: Ints

    @property
    def summary(self) -> str:
        both, first, second = map(len, (self.shared, self.only_first, self.only_second))
        return (
            f"{both:,} tokens are shared: {both / (both + first):.1%} of {self.first.name} "
            f"and {both / (both + second):.1%} of {self.second.name}. "
            f"{first:,} are only in the first, and {second:,} only in the second."
        )

    def examples(self) -> Sheet:
        """The counts, each with its first few tokens of several bytes."""
        lines = []
        for name, row, ids in (
            ("Shared", self.first, self.shared[:, 0]),
            (f"Only in {self.first.name}", self.first, self.only_first[:, 0]),
            (f"Only in {self.second.name}", self.second, self.only_second[:, 1]),
        ):
            vocabulary = row.tokenizer.vocabulary
            telling = ids[
                (vocabulary.tokens.lengths[ids] > 1) & (vocabulary.kinds[ids] == TokenKind.ORDINARY)
            ]
            lines.append((name, len(ids), " ".join(label(vocabulary[token], 16) for token in telling[:10])))
        fields = Field("part", "Part", ""), TOKENS, Field("examples", "Such as", "")
        return Sheet(fields, lines, f"{self.summary} --csv, --markdown and --json list them all.")

    def sheet(self) -> Sheet:
        fields = (
            Field("token", "Token", "The text that it stands for"),
            Field("in", "In", "Which of the two vocabularies have it"),
            Field("first_id", f"Id in {self.first.name}", "Its id in the first", "d"),
            Field("second_id", f"Id in {self.second.name}", "Its id in the second", "d"),
        )
        return Sheet(
            fields,
            _Lines(self, np.concatenate([self.shared, self.only_first, self.only_second])),
            self.summary,
        )


@dataclass(frozen=True, eq=False)
class _Lines(Sequence[Any]):
    """Each is spelled when it is asked for."""

    overlap: Overlap
    ids: Ints

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, at: Any) -> Any:
        first, second = (None if token == MISSING else token for token in self.ids[at].tolist())
        owner, token = (self.overlap.second, second) if first is None else (self.overlap.first, first)
        where = "second" if first is None else "first" if second is None else "both"
        return label(owner.tokenizer.token(token or 0), None), where, first, second


def overlap_of(first: TokenizerRow, second: TokenizerRow) -> Job[Overlap]:
    ours, theirs = _texts(first), _texts(second)
    yield None
    matches = Lexicon(theirs).find(*ours.spans)
    yield None
    shared = np.flatnonzero(matches != MISSING)
    shared = shared[np.sort(np.unique(matches[shared], return_index=True)[1])]
    only_first = np.setdiff1d(np.flatnonzero(ours.lengths), shared, assume_unique=True)
    only_second = np.setdiff1d(np.flatnonzero(theirs.lengths), matches[shared], assume_unique=True)
    return Overlap(
        first,
        second,
        np.column_stack([shared, matches[shared]]),
        np.column_stack([only_first, np.full_like(only_first, MISSING)]),
        np.column_stack([np.full_like(only_second, MISSING), only_second]),
    )


def _texts(row: TokenizerRow) -> Packed:
    """By id. Where spaces are dropped and inner tokens are marked, as in BERT, the others follow a space."""
    tokenizer, vocabulary = row.tokenizer, row.tokenizer.vocabulary
    is_ordinary, texts = vocabulary.kinds == TokenKind.ORDINARY, vocabulary.tokens
    if tokenizer.marks_word_starts and not (texts.containing(b" ") & is_ordinary).any():
        texts = texts.led_by(b" ", is_ordinary & ~vocabulary.continues_word)
    # Where the mark stands makes no difference to the matching.
    texts = texts.led_by(WORD_END, vocabulary.ends_word).only(tokens_by(tokenizer, row.step))
    # A text can be there twice: as a fallback byte, or as an inner token. That one matches only its like.
    numbers = PieceCounter().number(*texts.spans)
    is_twin = (np.bincount(numbers)[numbers] > 1) & (texts.lengths > 0)
    return texts.led_by(
        WORD_START, is_twin & (vocabulary.continues_word | (vocabulary.kinds == TokenKind.BYTE))
    )
