"""This file finds the tokens that two vocabularies share, and those that only one has.

Tokens are matched by their text, however each file spells it: GPT-2's `Ġthe`, T5's `▁the` and BERT's
`the` are all " the".
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bpe_explorer.compare.rows import TokenizerRow
from bpe_explorer.compare.sheet import TOKENS, CellValue, Field, Sheet
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.base.piece_counts import PieceCounter
from bpe_explorer.core.earlier_step import tokens_existing_at
from bpe_explorer.core.tokens.display import label
from bpe_explorer.core.tokens.forms import WORD_END, WORD_START
from bpe_explorer.core.tokens.vocabulary import TokenKind

# These are the two columns of each part of an Overlap.
FIRST_ID = 0
SECOND_ID = 1

_MOST_EXAMPLES = 10
_LONGEST_EXAMPLE = 16  # in characters


@dataclass(frozen=True, eq=False)
class Overlap:
    """Two vocabularies, sorted into three parts.

    Each part has a line for each token, with its id in the first vocabulary and its id in the second.
    The id is MISSING where that vocabulary lacks the token.
    """

    first: TokenizerRow
    second: TokenizerRow
    shared: Ints
    only_first: Ints
    only_second: Ints

    @property
    def summary(self) -> str:
        shared = len(self.shared)
        only_first = len(self.only_first)
        only_second = len(self.only_second)
        return (
            f"{shared:,} tokens are shared: {shared / (shared + only_first):.1%} of {self.first.name} "
            f"and {shared / (shared + only_second):.1%} of {self.second.name}. "
            f"{only_first:,} are only in the first, and {only_second:,} only in the second."
        )

    def examples(self) -> Sheet:
        """Return a short table with the size of each part, and a few of its tokens."""
        fields = (Field("part", "Part", tip=""), TOKENS, Field("examples", "Such as", tip=""))
        lines = [
            _example_line("Shared", self.first, self.shared[:, FIRST_ID]),
            _example_line(f"Only in {self.first.name}", self.first, self.only_first[:, FIRST_ID]),
            _example_line(f"Only in {self.second.name}", self.second, self.only_second[:, SECOND_ID]),
        ]
        return Sheet(fields, lines, f"{self.summary} --csv, --markdown and --json list them all.")

    def sheet(self) -> Sheet:
        """Return a table with a line for every token of either vocabulary."""
        fields = (
            Field("token", "Token", "The text that the token stands for"),
            Field("in", "In", "Which of the two vocabularies have the token"),
            Field("first_id", f"Id in {self.first.name}", "The token's id in the first vocabulary", "d"),
            Field("second_id", f"Id in {self.second.name}", "The token's id in the second vocabulary", "d"),
        )
        ids = np.concatenate([self.shared, self.only_first, self.only_second])
        return Sheet(fields, _TokenLines(self, ids), self.summary)


def _example_line(title: str, row: TokenizerRow, ids: Ints) -> tuple[CellValue, ...]:
    """Return a part's title, size and first few tokens. Single bytes and special tokens would say little."""
    vocabulary = row.tokenizer.vocabulary
    is_telling = (vocabulary.tokens.lengths[ids] > 1) & (vocabulary.kinds[ids] == TokenKind.ORDINARY)
    examples = [label(vocabulary[token], _LONGEST_EXAMPLE) for token in ids[is_telling][:_MOST_EXAMPLES]]
    return title, len(ids), " ".join(examples)


@dataclass(frozen=True, eq=False)
class _TokenLines(Sequence[Any]):
    """The lines of the full table. There may be very many, so each is made only when it is asked for."""

    overlap: Overlap
    ids: Ints  # a first id and a second id for each line

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: Any) -> Any:
        first_id, second_id = self.ids[index].tolist()
        if first_id == MISSING:
            token = self.overlap.second.tokenizer.token(second_id)
            return label(token, limit=None), "second", None, second_id
        token = self.overlap.first.tokenizer.token(first_id)
        if second_id == MISSING:
            return label(token, limit=None), "first", first_id, None
        return label(token, limit=None), "both", first_id, second_id


def overlap_of(first: TokenizerRow, second: TokenizerRow) -> Job[Overlap]:
    """Match the tokens of two tokenizers. This is a job: a generator that pauses between its stages."""
    first_texts = _texts_to_match(first)
    second_texts = _texts_to_match(second)
    yield None
    second_id_of = Lexicon(second_texts).find(*first_texts.spans)  # for each first id; or MISSING
    yield None
    matched = np.flatnonzero(second_id_of != MISSING)
    # Where several tokens match the same one, only the earliest counts as shared.
    _, earliest = np.unique(second_id_of[matched], return_index=True)
    shared_first = matched[np.sort(earliest)]
    shared_second = second_id_of[shared_first]

    only_first = _ids_other_than(shared_first, first_texts)
    only_second = _ids_other_than(shared_second, second_texts)
    return Overlap(
        first,
        second,
        shared=np.column_stack([shared_first, shared_second]),
        only_first=np.column_stack([only_first, np.full_like(only_first, MISSING)]),
        only_second=np.column_stack([np.full_like(only_second, MISSING), only_second]),
    )


def _ids_other_than(shared: Ints, texts: Packed) -> Ints:
    ids_with_a_token = np.flatnonzero(texts.lengths > 0)
    return np.setdiff1d(ids_with_a_token, shared, assume_unique=True)


def _texts_to_match(row: TokenizerRow) -> Packed:
    """Return the text by which each id is matched. It is empty if the id has no token at the row's step.

    WORD_START and WORD_END are strings of bytes that no text holds. Here they only keep tokens apart.
    """
    vocabulary = row.tokenizer.vocabulary
    texts = vocabulary.tokens
    is_ordinary = vocabulary.kinds == TokenKind.ORDINARY

    # BERT drops spaces, and marks the tokens inside a word with ##. So its other tokens follow a space.
    if row.tokenizer.marks_word_starts:
        keeps_spaces = (texts.containing(b" ") & is_ordinary).any()
        if not keeps_spaces:
            texts = texts.led_by(b" ", is_ordinary & ~vocabulary.continues_word)

    # The mark of a word's end is put in front, as its place makes no difference to the matching.
    texts = texts.led_by(WORD_END, vocabulary.ends_word)
    texts = texts.only(tokens_existing_at(row.tokenizer, row.step))

    # A text can be there twice, the second time as a fallback byte or as a token inside a word. That
    # second one is marked, so that it matches only its like.
    text_numbers = PieceCounter().number(*texts.spans)  # Equal texts get equal numbers.
    is_repeated = (np.bincount(text_numbers)[text_numbers] > 1) & (texts.lengths > 0)
    is_inner_or_byte = vocabulary.continues_word | (vocabulary.kinds == TokenKind.BYTE)
    return texts.led_by(WORD_START, is_repeated & is_inner_or_byte)
