"""The split that a person expected, as places in a trace."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.packed import bounds_of
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import from_visible, visible
from bpe_explorer.core.tokens.vocabulary import END_OF_WORD
from bpe_explorer.core.trace import PIECE_EDGE, Trace

_IN_A_WORD = rb"[0-9A-Za-z\x80-\xff]"


@dataclass(frozen=True)
class Expected:
    edges: tuple[int, ...]  # gaps: the start of each token, then the end of the last

    @property
    def spans(self) -> list[tuple[int, int]]:
        return list(pairwise(self.edges))

    def typed(self, tokenizer: Tokenizer, trace: Trace) -> str:
        """As `expected_in` reads it."""
        texts = _as_merged(tokenizer, trace, self.edges[0], self.edges[-1])
        parts = (b"".join(texts[first - self.edges[0] : stop - self.edges[0]]) for first, stop in self.spans)
        return "|".join(visible(part).replace("|", r"\|") or END_OF_WORD for part in parts)


def expected_in(tokenizer: Tokenizer, trace: Trace, first: int, stop: int, typed: str) -> Expected:
    """`typed` spells these symbols, or a word among them, with | between its tokens."""
    parts = [part.replace(r"\|", "|") for part in regex.split(r"(?<!\\)\|", typed)]
    if not all(parts):
        raise UserError(r"The split has an empty token. Put | between tokens, and write \| for a real one.")
    if first == stop:
        raise UserError("There is no text to split.")
    offsets = [*trace.starts[first:stop].tolist(), int(trace.ends[stop - 1])]
    as_typed = [trace.text[start:end] for start, end in pairwise(offsets)]
    for tokens in _readings(tokenizer, parts):
        whole = regex.escape(b"".join(tokens))
        for texts in (_as_merged(tokenizer, trace, first, stop), as_typed):
            sought = rb"(?:(?<!%b)|(?=\s))%b(?!%b)" % (_IN_A_WORD, whole, _IN_A_WORD)
            if found := whole and regex.search(sought, b"".join(texts)):
                return _placed(tokenizer, trace, first, texts, found.start(), tokens)
    word = visible(trace.text[offsets[0] : offsets[-1]], 40)
    raise UserError(f"That split spells “{''.join(parts)[:40]}”, and the text is “{word}”.")


def _as_merged(tokenizer: Tokenizer, trace: Trace, first: int, stop: int) -> list[bytes]:
    """Each symbol's text, after any normaliser."""
    return [
        trace.prepared(at, at + 1) if symbol == tokenizer.model.unknown else tokenizer.token(symbol).data
        for at, symbol in enumerate(trace.symbols[first:stop].tolist(), first)
    ]


def _readings(tokenizer: Tokenizer, parts: list[str]) -> Iterator[list[bytes]]:
    yield list(map(utf8.to_bytes, parts))
    marker = END_OF_WORD * tokenizer.marks_word_ends
    yield [from_visible(part.removesuffix(marker)) for part in parts]


def _placed(
    tokenizer: Tokenizer, trace: Trace, first: int, texts: list[bytes], start: int, tokens: list[bytes]
) -> Expected:
    bounds, edges = bounds_of(list(map(len, texts))), []
    for number, offset in enumerate(accumulate(map(len, tokens), initial=start)):
        gap = int(np.searchsorted(bounds, offset))
        if bounds[gap] != offset:
            raise UserError("That split cuts inside a symbol of the alphabet, which no merge can undo.")
        # A marker goes with the token before it, unless it was typed by itself.
        is_typed = number < len(tokens) and not tokens[number]
        is_marker = gap < len(texts) and not tokenizer.token(trace.symbols[first + gap]).data
        edges.append(first + gap + (is_marker and not is_typed))
    opening = edges[0]
    if opening > first and texts[opening - first - 1] == b" " and trace.closes[opening] != PIECE_EDGE:
        edges[0] -= 1
    return Expected(tuple(dict.fromkeys(edges)))
