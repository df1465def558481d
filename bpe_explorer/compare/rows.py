"""A row of a comparison is one way to cut a text. The plainest is a tokenizer at a step."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.corpus_replay import Evidence
from bpe_explorer.analysis.sentence import Quote, Sentence
from bpe_explorer.analysis.why.boundaries import Explainer
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints, Packed
from bpe_explorer.core.earlier_step import tokens_by
from bpe_explorer.core.encoding.offsets import PlacedTokens, place_tokens
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import label, visible
from bpe_explorer.core.trace import LOOKUP

LONGEST_LABEL = 40


@dataclass(frozen=True)
class Row(ABC):
    name: str = field(compare=False)

    @abstractmethod
    def cut(self, texts: Packed, specials: bool) -> Job[PlacedTokens]:
        """Each is a text by itself. The places are in their data."""

    @property
    def vocabulary_size(self) -> int | None:
        return None

    @property
    def around(self) -> int:
        """The tokens that its template puts around a text."""
        return 0

    def label(self, token: int, text: bytes) -> str:
        return visible(text, LONGEST_LABEL)

    @abstractmethod
    def why_cut(self, split: "RowSplit", index: int) -> Job[Sentence]:
        """Before this token."""

    @abstractmethod
    def why_joined(self, split: "RowSplit", index: int, offset: int) -> Job[Sentence]:
        """At an offset inside this token."""


@dataclass(frozen=True, eq=False)
class RowSplit:
    """One text, as a row cuts it."""

    row: Row
    text: bytes
    specials: bool
    tokens: PlacedTokens

    @property
    def unknown_share(self) -> float:
        unknown = self.row.tokenizer.model.unknown if isinstance(self.row, TokenizerRow) else None
        return 0.0 if unknown is None else int((self.tokens.ids == unknown).sum()) / max(1, len(self.tokens))

    def label(self, index: int) -> str:
        tokens = self.tokens
        return self.row.label(int(tokens.ids[index]), self.text[tokens.starts[index] : tokens.ends[index]])

    def quote(self, index: int) -> Quote:
        return Quote(self.label(index))

    def boundary_at(self, offset: int) -> int | None:
        """The token that starts there, or else on the other side of a space there."""
        starts = self.tokens.starts
        place = past_a_space(self.text, np.array([offset]))[0]
        near = np.arange(
            max(1, int(np.searchsorted(starts, offset - 1))), np.searchsorted(starts, offset + 1, "right")
        )
        found = [*near[starts[near] == offset], *near[past_a_space(self.text, starts[near]) == place]]
        return int(found[0]) if found else None

    def explain(self, offset: int) -> Job[tuple[bool, Sentence]]:
        """Whether there is a boundary, and why or why not."""
        if (index := self.boundary_at(offset)) is not None:
            return True, (yield from self.row.why_cut(self, index))
        index = int(np.searchsorted(self.tokens.starts, offset, "right")) - 1
        if index < 0 or not self.tokens.starts[index] < offset < self.tokens.ends[index]:
            return False, Sentence.of("It has no token on one side of this place: it drops that text.")
        return False, (yield from self.row.why_joined(self, index, offset))


def split_by(row: Row, text: bytes, specials: bool) -> Job[RowSplit]:
    return RowSplit(row, text, specials, (yield from row.cut(Packed.of([text]), specials)))


def past_a_space(text: bytes, offsets: Ints) -> Ints:
    """Some give a space to the next word, some to the last, and some drop it. That is no disagreement."""
    moved: Ints = offsets + (np.frombuffer(text or b"\0", np.uint8).take(offsets, mode="clip") == ord(" "))
    return moved


@dataclass(frozen=True)
class TokenizerRow(Row):
    tokenizer: Tokenizer
    step: int
    evidence: Evidence | None = field(default=None, compare=False, kw_only=True)

    def cut(self, texts: Packed, specials: bool) -> Job[PlacedTokens]:
        pieces = yield from self.tokenizer.pipeline.prepare_each(texts, specials)
        model = self.tokenizer.model.at(self.step)
        return (yield from place_tokens(model, pieces, self.step, texts.bounds[:-1])).in_original(pieces)

    @property
    def vocabulary_size(self) -> int:
        return int(np.count_nonzero(tokens_by(self.tokenizer, self.step)))

    @property
    def around(self) -> int:
        return len(self.tokenizer.template)

    def label(self, token: int, text: bytes) -> str:
        return label(self.tokenizer.token(token), LONGEST_LABEL)

    def why_cut(self, split: RowSplit, index: int) -> Job[Sentence]:
        trace = yield from self.tokenizer.trace(split.text, split.specials, self.step)
        gap = int(np.flatnonzero(trace.closes > self.step)[index])
        return Explainer(self.tokenizer, trace, self.evidence).boundary(gap).sentence

    def why_joined(self, split: RowSplit, index: int, offset: int) -> Job[Sentence]:
        tokenizer = self.tokenizer
        trace = yield from tokenizer.trace(split.text, split.specials, self.step)
        gap, token = trace.symbol_at(offset), split.quote(index)
        if trace.starts[gap] == offset and trace.closes[gap] <= self.step:
            if (fired := trace.step_fired_at(gap)) == LOOKUP:
                return Sentence.of("The whole piece {token} is a token, and is looked up.", token=token)
            template = "{merge} joined it, and it is now inside {token}."
            return Sentence.of(template, merge=naming.merge_at(tokenizer, fired), token=token)
        if trace.is_added(gap):
            return Sentence.of("It is inside {token}, an added token, which is taken whole.", token=token)
        if trace.symbols[gap] == tokenizer.model.unknown:
            return Sentence.of("It is inside text that it does not know, which is one {token}.", token=token)
        if split.text[offset] & 0xC0 == 0x80 and not tokenizer.model.by_bytes:
            return Sentence.of("It is inside a character, and {token} is made of whole ones.", token=token)
        model = tokenizer.model
        return Sentence.of(f"It is inside {{token}}: {model.name} {model.method}.", token=token)


def told_apart(names: list[str]) -> list[str]:
    """The second of a name gets a number."""
    seen = [names[:at].count(name) for at, name in enumerate(names)]
    return [f"{name} ({count + 1})" if count else name for name, count in zip(names, seen, strict=True)]
