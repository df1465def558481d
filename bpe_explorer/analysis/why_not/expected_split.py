"""This file reads a split that a person typed, such as "un|do", and finds its place in a text's trace."""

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

_UNESCAPED_BAR = regex.compile(r"(?<!\\)\|")
_WORD_BYTE = rb"[0-9A-Za-z\x80-\xff]"
_WORD_START = rb"(?:(?<!%b)|(?=\s))" % _WORD_BYTE  # a text that starts with a space may follow anything
_WORD_END = rb"(?!%b)" % _WORD_BYTE
_LONGEST_QUOTE = 40


@dataclass(frozen=True)
class Expected:
    """A split of some of a trace's symbols. Gap i is the one before symbol i."""

    edges: tuple[int, ...]  # the gap before each token, and then the gap after the last

    @property
    def first(self) -> int:
        """The first symbol of the first token."""
        return self.edges[0]

    @property
    def stop(self) -> int:
        """One past the last symbol of the last token."""
        return self.edges[-1]

    @property
    def spans(self) -> list[tuple[int, int]]:
        """The `first, stop` of each token."""
        return list(pairwise(self.edges))

    def typed(self, tokenizer: Tokenizer, trace: Trace) -> str:
        """Write the split as a person would type it, and as `expected_in` reads it."""
        parts = []
        for first, stop in self.spans:
            text = b"".join(_normalised_texts(tokenizer, trace, first, stop))
            parts.append(visible(text).replace("|", r"\|") or END_OF_WORD)
        return "|".join(parts)


def expected_in(tokenizer: Tokenizer, trace: Trace, first: int, stop: int, typed: str) -> Expected:
    """Find a typed split among the symbols from `first` to `stop`.

    It must spell all of them, or a word among them, with | between its tokens. It may spell them as they
    are in the text, or as the normalisers left them.
    """
    parts = [part.replace(r"\|", "|") for part in _UNESCAPED_BAR.split(typed)]
    if "" in parts:
        raise UserError(r"The split has an empty token. Put | between tokens, and write \| for a real one.")
    if first == stop:
        raise UserError("There is no text to split.")

    offsets = [*trace.starts[first:stop].tolist(), int(trace.ends[stop - 1])]
    original_texts = [trace.text[start:end] for start, end in pairwise(offsets)]
    normalised_texts = _normalised_texts(tokenizer, trace, first, stop)
    for tokens in _readings(tokenizer, parts):
        for symbol_texts in (normalised_texts, original_texts):
            start = _find_word(b"".join(tokens), within=b"".join(symbol_texts))
            if start is not None:
                return _place(tokenizer, trace, first, symbol_texts, start, tokens)

    spelled = "".join(parts)[:_LONGEST_QUOTE]
    text = visible(b"".join(original_texts), _LONGEST_QUOTE)
    raise UserError(
        f"That split spells “{spelled}”, and the text is “{text}”. "
        "Use the same letters, with | between tokens."
    )


def _normalised_texts(tokenizer: Tokenizer, trace: Trace, first: int, stop: int) -> list[bytes]:
    """Return the text of each symbol as the model saw it. An end-of-word marker has none."""
    texts = []
    for index, symbol in enumerate(trace.symbols[first:stop].tolist(), start=first):
        if symbol == tokenizer.model.unknown:
            texts.append(trace.prepared(index, index + 1))
        else:
            texts.append(tokenizer.token(symbol).data)
    return texts


def _readings(tokenizer: Tokenizer, parts: list[str]) -> list[list[bytes]]:
    """Return two ways to read the typed tokens: as they stand, and as labels with · for a space and so on."""
    marker = END_OF_WORD if tokenizer.marks_word_ends else ""
    as_they_stand = [utf8.to_bytes(part) for part in parts]
    as_labels = [from_visible(part.removesuffix(marker)) for part in parts]
    return [as_they_stand, as_labels]


def _find_word(word: bytes, within: bytes) -> int | None:
    """Return the first offset at which the word stands and is not part of a longer one, or None."""
    if not word:
        return None
    match = regex.search(_WORD_START + regex.escape(word) + _WORD_END, within)
    return match.start() if match else None


def _place(
    tokenizer: Tokenizer, trace: Trace, first: int, symbol_texts: list[bytes], start: int, tokens: list[bytes]
) -> Expected:
    """Turn the tokens into gaps of the trace.

    `symbol_texts` are those of the symbols from `first` on. The tokens spell them from the byte `start` on.
    """
    symbol_bounds = bounds_of([len(text) for text in symbol_texts])
    token_bounds = accumulate((len(token) for token in tokens), initial=start)
    edges = []
    for index, offset in enumerate(token_bounds):
        symbols_before = int(np.searchsorted(symbol_bounds, offset))
        if symbol_bounds[symbols_before] != offset:
            raise UserError(
                "That split cuts inside a symbol of the alphabet, and no token is smaller than that. "
                "Move the cut."
            )
        gap = first + symbols_before
        # An end-of-word marker has no bytes. It goes with the token before it, unless it was typed alone.
        marker_follows = symbols_before < len(symbol_texts) and not tokenizer.token(trace.symbols[gap]).data
        is_typed_alone = index < len(tokens) and not tokens[index]
        if marker_follows and not is_typed_alone:
            gap += 1
        edges.append(gap)

    # People leave out the space before a word. If it is in the same piece, it belongs to the first token.
    follows_space = edges[0] > first and symbol_texts[edges[0] - first - 1] == b" "
    if follows_space and trace.closes[edges[0]] != PIECE_EDGE:
        edges[0] -= 1
    return Expected(tuple(dict.fromkeys(edges)))
