"""A row of a comparison is one way to cut a text. The plainest row is a tokenizer at a step.

A tokenizer at step k uses only its first k merges. Slow methods return a job: a generator that pauses
now and then, and whose result is taken with `yield from`. An offset counts the bytes of a text.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.corpus_replay import Evidence
from bpe_explorer.analysis.sentence import Quote, Sentence
from bpe_explorer.analysis.why.explanation import worded_for_step
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.earlier_step import tokens_existing_at
from bpe_explorer.core.encoding.offsets import PlacedTokens, place_tokens
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label, visible
from bpe_explorer.core.trace import LOOKUP
from bpe_explorer.model_table.table import explainer_for

LONGEST_LABEL = 40  # in characters
_CONTINUATION_BYTES = range(0x80, 0xC0)  # In UTF-8, no character starts with one of these.


@dataclass(frozen=True)
class Row(ABC):
    """One way to cut a text into tokens. Two rows that cut alike are equal, whatever their names."""

    name: str = field(compare=False)

    @abstractmethod
    def cut(self, texts: Packed, specials: bool) -> Job[PlacedTokens]:
        """Cut each text by itself, and return all the tokens with their offsets in `texts.data`.

        `specials` says whether special tokens, such as `<|endoftext|>`, are recognised in the texts.
        """

    @property
    def vocabulary_size(self) -> int | None:
        """The number of tokens that the row can give, or None if it has no vocabulary."""
        return None

    @property
    def unknown(self) -> int | None:
        """The id of the token that stands for text outside the vocabulary, or None if there is none."""
        return None

    @property
    def template_length(self) -> int:
        """The number of tokens that the model's library puts around any text, such as [CLS] and [SEP]."""
        return 0

    def label(self, token: int, text: bytes) -> str:
        """Return what is shown for a token, given its id and the text that it covers."""
        return visible(text, LONGEST_LABEL)

    @abstractmethod
    def why_cut(self, split: "RowSplit", index: int) -> Job[Sentence]:
        """Say why there is a boundary before the token at `index`."""

    @abstractmethod
    def why_joined(self, split: "RowSplit", index: int, offset: int) -> Job[Sentence]:
        """Say why there is no boundary at `offset`, which is inside the token at `index`."""


class CutOrJoin(NamedTuple):
    """What a row does at one place in a text, and why."""

    is_cut: bool
    why: Sentence


@dataclass(frozen=True, eq=False)
class RowSplit:
    """One text, as one row cuts it. An index counts its tokens, from 0."""

    row: Row
    text: bytes
    specials: bool  # whether special tokens were recognised in the text
    tokens: PlacedTokens

    @property
    def unknown_share(self) -> float:
        """The share of the tokens that are the unknown token, from 0 to 1."""
        if self.row.unknown is None or len(self.tokens) == 0:
            return 0.0
        return int(np.count_nonzero(self.tokens.ids == self.row.unknown)) / len(self.tokens)

    def label(self, index: int) -> str:
        tokens = self.tokens
        covered = self.text[tokens.starts[index] : tokens.ends[index]]
        return self.row.label(int(tokens.ids[index]), covered)

    def quote(self, index: int) -> Quote:
        return Quote(self.label(index))

    def boundary_at(self, offset: int) -> int | None:
        """Return the index of the token that starts at `offset`, or None if there is no boundary there.

        A token that starts on the other side of a space will do, if none starts at the very offset.
        """
        starts = self.tokens.starts
        # These are the tokens that start within one byte of the offset. Token 0 has no boundary before it.
        first = max(1, int(np.searchsorted(starts, offset - 1)))
        stop = int(np.searchsorted(starts, offset + 1, "right"))
        near = np.arange(first, stop)

        exact = near[starts[near] == offset]
        if len(exact):
            return int(exact[0])
        moved_offset = past_a_space(self.text, np.array([offset]))
        across_a_space = near[past_a_space(self.text, starts[near]) == moved_offset]
        if len(across_a_space):
            return int(across_a_space[0])
        return None

    def explain(self, offset: int) -> Job[CutOrJoin]:
        """Say whether there is a boundary at `offset`, and why or why not."""
        after = self.boundary_at(offset)
        if after is not None:
            why = yield from self.row.why_cut(self, after)
            return CutOrJoin(is_cut=True, why=why)

        index = int(np.searchsorted(self.tokens.starts, offset, "right")) - 1
        if index >= 0 and self.tokens.starts[index] < offset < self.tokens.ends[index]:
            why = yield from self.row.why_joined(self, index, offset)
        else:
            why = Sentence.of("This row drops the text on one side of this place, so it has no token there.")
        return CutOrJoin(is_cut=False, why=why)


def split_by(row: Row, text: bytes, specials: bool) -> Job[RowSplit]:
    """Cut one text as this row does."""
    tokens = yield from row.cut(Packed.of([text]), specials)
    return RowSplit(row, text, specials, tokens)


def past_a_space(text: bytes, offsets: Ints) -> Ints:
    """Return the offsets, with each that points at a space moved on by one byte.

    Some tokenizers give a space to the next word, some to the last, and some drop it. That is no
    disagreement, so boundaries are compared after this move.
    """
    data = np.frombuffer(text or b"\0", np.uint8)  # numpy cannot take from an empty array.
    is_at_a_space = data.take(offsets, mode="clip") == ord(" ")
    return np.where(is_at_a_space, offsets + 1, offsets)


@dataclass(frozen=True)
class TokenizerRow(Row):
    """A tokenizer that uses only its first `step` merges.

    Its explanations read a trace, which records the step at which the gap before each symbol closes.
    """

    tokenizer: Tokenizer
    step: int
    # The facts of the tokenizer's corpus, if they are known, let an explanation quote counts.
    evidence: Evidence | None = field(default=None, compare=False, kw_only=True)

    def cut(self, texts: Packed, specials: bool) -> Job[PlacedTokens]:
        pieces = yield from self.tokenizer.pipeline.prepare_each(texts, specials)
        model = self.tokenizer.model.at(self.step)
        text_starts = texts.bounds[:-1]
        placed = yield from place_tokens(model, pieces, self.step, text_starts)
        return placed.with_original_offsets(pieces)  # The pipeline may have rewritten the text.

    @property
    def vocabulary_size(self) -> int:
        return int(np.count_nonzero(tokens_existing_at(self.tokenizer, self.step)))

    @property
    def unknown(self) -> int | None:
        return self.tokenizer.model.unknown

    @property
    def template_length(self) -> int:
        return len(self.tokenizer.template)

    def label(self, token: int, text: bytes) -> str:
        return label(self.tokenizer.token(token), LONGEST_LABEL)

    def why_cut(self, split: RowSplit, index: int) -> Job[Sentence]:
        trace = yield from self.tokenizer.trace(split.text, split.specials, self.step)
        gap = int(np.flatnonzero(trace.closes > self.step)[index])
        explainer = explainer_for(self.tokenizer, trace, self.evidence)
        return worded_for_step(explainer, explainer.boundary(gap), self.step)

    def why_joined(self, split: RowSplit, index: int, offset: int) -> Job[Sentence]:
        """Name the merge that closed the gap at `offset`, or else say why there never was a gap."""
        trace = yield from self.tokenizer.trace(split.text, split.specials, self.step)
        model = self.tokenizer.model
        token = split.quote(index)
        symbol = trace.symbol_at(offset)

        is_at_a_closed_gap = trace.starts[symbol] == offset and trace.closes[symbol] <= self.step
        if is_at_a_closed_gap:
            # This is the merge's own step. The gap closes later if the merge had to wait for another.
            fired = trace.step_fired_at(symbol)
            if fired == LOOKUP:  # No merge closed it.
                return Sentence.of("The whole piece {token} is a token, and is looked up.", token=token)
            merge = naming.merge_at(self.tokenizer, fired)
            return Sentence.of(
                "{merge} closed this gap, which is now inside {token}.", merge=merge, token=token
            )
        if trace.is_added(symbol):
            return Sentence.of(
                "This place is inside {token}. That is an added token, which is never split.", token=token
            )
        if trace.symbols[symbol] == model.unknown:
            return Sentence.of(
                "This place is inside text that the tokenizer does not know. All of that becomes {token}.",
                token=token,
            )
        if split.text[offset] in _CONTINUATION_BYTES and not model.by_bytes:
            return Sentence.of(
                "This place is inside a character, and {token} holds only whole characters.", token=token
            )
        return Sentence.of("This place is inside {token}: " + f"{model.name} {model.method}.", token=token)

    def plain_split(self, split: RowSplit) -> Job[RowSplit]:
        """Cut a split's text with the tokenizer alone, without what a subclass adds, such as dropout."""
        return split_by(TokenizerRow("", self.tokenizer, self.step), split.text, split.specials)
