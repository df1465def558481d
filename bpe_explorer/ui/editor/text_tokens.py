"""This is what a view needs in order to colour its text: a trace, and how much of the text it is good for."""

from typing import NamedTuple

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import Trace
from bpe_explorer.ui.state.text_encoding import Encoding


class TextTokens(NamedTuple):
    """A trace of the text, or of the part of it between the byte offsets `start` and `end`."""

    tokenizer: Tokenizer
    trace: Trace
    start: int
    end: int
    tokens_before: int = 0  # So many tokens come before that part. They decide its colours.

    @classmethod
    def of(cls, encoding: Encoding) -> "TextTokens":
        return cls(encoding.tokenizer, encoding.trace, start=0, end=len(encoding.trace.text))

    def cover(self, start: int, end: int) -> bool:
        return self.start <= start and end <= self.end
