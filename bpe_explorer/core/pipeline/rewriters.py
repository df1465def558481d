"""The stages that replace or add fixed text."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.pipeline.finders import Finder, Literal
from bpe_explorer.core.pipeline.pieces import Pieces, Spans


@dataclass(frozen=True)
class Replace:
    finder: Finder
    text: str

    @property
    def rule(self) -> str:
        return f"{self.finder.sought} {f'becomes {Literal(self.text).sought}' if self.text else 'is removed'}"

    def apply(self, pieces: Pieces) -> Job[Pieces]:
        return pieces.rewritten((yield from self.finder.find(pieces)), Packed.of([self.text.encode()]))


class Where(Enum):
    START = auto()
    START_IF_MISSING = auto()
    START_OF_TEXT_IF_MISSING = auto()
    END = auto()


@dataclass(frozen=True)
class Insert:
    text: str
    where: Where = Where.START

    @property
    def rule(self) -> str:
        missing = "" if self.where in (Where.START, Where.END) else ", unless it is there"
        side = "at the end" if self.where is Where.END else "in front"
        return f"{Literal(self.text).sought} is put {side}{missing}"

    def apply(self, pieces: Pieces) -> Job[Pieces]:
        yield None
        text, within = self.text.encode(), pieces.ordinary
        if self.where is Where.START_OF_TEXT_IF_MISSING:
            within = within[np.isin(pieces.spans_in(None, within.starts, within.ends)[0], pieces.text_starts)]
        if self.where not in (Where.START, Where.END):
            data, missing = np.frombuffer(pieces.data, np.uint8), within.ends - within.starts < len(text)
            for offset, byte in enumerate(text):
                missing |= data.take(within.starts + offset, mode="clip") != byte
            within = within[missing]
        places = within.ends if self.where is Where.END else within.starts
        return pieces.rewritten(Spans(within.owners, places, places), Packed.of([text]))
