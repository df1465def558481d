"""This file lines some given ids up with the encoding of their text, and says why the two part."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bpe_explorer.analysis import naming
from bpe_explorer.analysis.sentence import Sentence
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import LOOKUP, NEVER, PIECE_EDGE, Trace

_TOKENS_PER_PAUSE = 5000
_MOST_BYTES_BETWEEN_TOKENS = 8  # A decoder may put a space there.


class IdStretch(NamedTuple):
    """Some given ids and some encoded ones that differ, and that stand for the same part of the text."""

    first: int  # the index of the first given id
    given: tuple[int, ...]
    canonical: tuple[int, ...]
    boundaries: list[int]  # the byte offsets between the given tokens
    symbols: range  # those of the canonical tokens, in the trace

    def spells_alike(self, tokenizer: Tokenizer) -> bool:
        """Return whether both have the same bytes, and the same markers at their outer edges."""
        return _spelling(tokenizer, self.given) == _spelling(tokenizer, self.canonical)


def _spelling(tokenizer: Tokenizer, ids: Sequence[int]) -> tuple[bool, bytes, bool] | None:
    if not ids:
        return None
    tokens = [tokenizer.token(token) for token in ids]
    return tokens[0].continues_word, b"".join(token.data for token in tokens), tokens[-1].ends_word


def token_ends(tokenizer: Tokenizer, ids: list[int], text: bytes) -> Job[list[int]]:
    """Return where each token ends in `text`, which is what the ids decode to.

    Decoding may have put a space before a token, or dropped the one that it starts with.
    """
    data_by_id = {token: tokenizer.vocabulary.tokens[token] for token in set(ids)}
    ends = []
    offset = 0
    for index, token in enumerate(ids):
        data = data_by_id[token]
        if not text.startswith(data, offset):
            data = data.lstrip(b" ")
        start = text.find(data, offset, offset + _MOST_BYTES_BETWEEN_TOKENS + len(data))
        if start >= 0:
            offset = start + len(data)
        ends.append(offset)
        if index % _TOKENS_PER_PAUSE == 0:
            yield None
    return ends


def differing_stretches(
    given: list[int], given_ends: list[int], trace: Trace, step: int
) -> Iterator[IdStretch]:
    """Yield the stretches in which the given ids are not the trace's. Each ends where both end a token."""
    firsts, _ = trace.tokens_at(step)
    first_symbols = [*firsts.tolist(), len(trace.symbols)]
    encoded, _, encoded_ends = (column.tolist() for column in trace.spans_at(step))
    here = 0  # an index in `given`
    there = 0  # an index in `encoded`

    def both_go_on() -> bool:
        return here < len(given) and there < len(encoded)

    def agree() -> bool:
        return both_go_on() and given[here] == encoded[there]

    while here < len(given) or there < len(encoded):
        if agree():
            here += 1
            there += 1
            continue
        first_here, first_there = here, there
        # The side that is behind in the text goes on, until both end a token at the same offset.
        while both_go_on() and given_ends[here] != encoded_ends[there]:
            if given_ends[here] < encoded_ends[there]:
                here += 1
            else:
                there += 1
        if both_go_on():
            end = given_ends[here]
            here += 1
            there += 1
            # A token with no bytes of its own, such as </w>, belongs to what it follows.
            while here < len(given) and given_ends[here] == end and not agree():
                here += 1
            while there < len(encoded) and encoded_ends[there] == end and not agree():
                there += 1
        else:
            here, there = len(given), len(encoded)
        yield IdStretch(
            first_here,
            tuple(given[first_here:here]),
            tuple(encoded[first_there:there]),
            boundaries=given_ends[first_here:here][:-1],
            symbols=range(first_symbols[first_there], first_symbols[there]),
        )


def cause_of(tokenizer: Tokenizer, trace: Trace, stretch: IdStretch) -> Sentence:
    """Say why encoding does not give the stretch's ids. Mostly a merge joins across one of its boundaries."""
    symbols = stretch.symbols
    if len(symbols) == 1 and trace.is_added(symbols[0]):
        return Sentence.plain("Encoding reads that text as one added token.")
    if not stretch.spells_alike(tokenizer):
        return Sentence.plain("The tokenizer rewrites or marks this text before it makes tokens of it.")

    gaps = np.arange(symbols.start + 1, symbols.stop)
    is_given_boundary = np.isin(trace.ends[gaps - 1], stretch.boundaries)
    if (trace.closes[gaps[~is_given_boundary]] == PIECE_EDGE).any():
        return Sentence.plain("The pre-tokenizer cuts the text inside one of the given tokens.")
    model = tokenizer.model
    if not model.replays_merges:
        return Sentence.plain(f"{model.name} {model.method}.")

    joined = gaps[is_given_boundary & (trace.turns[gaps] < NEVER)]
    if len(joined) == 0:
        return Sentence.plain("No merge leads to the given tokens here.")
    first_joined = int(joined[trace.turns[joined].argmin()])
    step = trace.step_fired_at(first_joined)
    if step == LOOKUP:
        return Sentence.plain("The whole piece is a token, so it is taken without any merge.")
    return Sentence.of(
        "The merge {merge} is the first to join across a given boundary.",
        merge=naming.merge_at(tokenizer, step),
    )
