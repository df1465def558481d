"""The way back: each decoder rewrites a list of tokens, as their file spells them, towards text.

Bytes that are not UTF-8 are kept, where other libraries put U+FFFD.
"""

from collections.abc import Callable
from functools import cache
from itertools import groupby
from typing import TypeAlias

import regex

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.byte_spelling import unspelled
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.pipeline.streaming import match_edges

Decoder: TypeAlias = Callable[[list[bytes]], list[bytes]]

BYTE_NAMES = {b"<0x%02X>" % byte: bytes([byte]) for byte in range(256)}
_MOST_GROWTH = 64
# BERT's tidying, in its order.
_TIDYING = [
    *((b" " + mark, mark) for mark in (b".", b"?", b"!", b",")),
    (b" ' ", b"'"),
    *((b" " + ending, ending) for ending in (b"n't", b"'m")),
    (b" do not", b" don't"),
    *((b" " + ending, ending) for ending in (b"'s", b"'ve", b"'re")),
]


def decoded(tokens: list[bytes], decoders: tuple[Decoder, ...]) -> bytes:
    most = _MOST_GROWTH * (sum(map(len, tokens)) + 1000)
    for decoder in decoders:
        tokens = decoder(tokens)
        if sum(map(len, tokens)) > most:
            raise UserError(f"This tokenizer's decoders make the text over {_MOST_GROWTH} times as long.")
    return b"".join(tokens)


def each(rewrite: Callable[[bytes], bytes]) -> Decoder:
    return lambda tokens: list(map(cache(rewrite), tokens))


def fuse(tokens: list[bytes]) -> list[bytes]:
    return [b"".join(tokens)]


def with_spaces_between(tokens: list[bytes]) -> list[bytes]:
    return [b" ".join(tokens)]


def from_spelled_bytes(tokens: list[bytes]) -> list[bytes]:
    distinct = list(set(tokens))
    meanings = dict(zip(distinct, unspelled(Packed.of(distinct))[0], strict=True))
    return [b"".join(map(meanings.__getitem__, tokens))]


def from_fallback_bytes(tokens: list[bytes]) -> list[bytes]:
    joined: list[bytes] = []
    for are_bytes, run in groupby(tokens, BYTE_NAMES.__contains__):
        names = list(run)
        joined += [b"".join(map(BYTE_NAMES.__getitem__, names))] if are_bytes else names
    return joined


def replacing(pattern: regex.Pattern[str], text: str) -> Decoder:
    def rewrite(token: bytes) -> bytes:
        old = utf8.to_text(token)
        edges = [0, *(edge for batch in match_edges(pattern, old) for edge in batch), len(old)]
        return utf8.to_bytes(
            text.join(old[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        )

    return each(rewrite)


def stripping(character: bytes, leading: int, trailing: int) -> Decoder:
    def rewrite(token: bytes) -> bytes:
        for _ in range(min(leading, len(token))):
            token = token.removeprefix(character)
        for _ in range(min(trailing, len(token))):
            token = token.removesuffix(character)
        return token

    return each(rewrite)


def from_space_marker(marker: bytes, was_prepended: bool) -> Decoder:
    return lambda tokens: [
        token.replace(marker, b"" if was_prepended and not at else b" ") for at, token in enumerate(tokens)
    ]


def from_word_ends(suffix: bytes) -> Decoder:
    return lambda tokens: [
        token.replace(suffix, b" " if at < len(tokens) else b"") for at, token in enumerate(tokens, 1)
    ]


def from_word_pieces(prefix: bytes) -> Decoder:
    return lambda tokens: (
        tokens[:1]
        + [token[len(prefix) :] if token.startswith(prefix) else b" " + token for token in tokens[1:]]
    )


def tidied(token: bytes) -> bytes:
    for loose, tight in _TIDYING:
        token = token.replace(loose, tight)
    return token
