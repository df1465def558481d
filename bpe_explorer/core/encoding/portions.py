"""Encodes a long text to tokens with their offsets, a portion at a time, so that few are held at once.

End to end, the portions are what the text's trace gives at that step, and a test holds them equal.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.job import STRIDE, finish
from bpe_explorer.core.base.packed import Packed, bounds_of
from bpe_explorer.core.encoding.offsets import PlacedTokens, place_tokens
from bpe_explorer.core.encoding.sections import sections_in_strides
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.pipeline.pieces import ORDINARY, Pieces
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.pipeline.portions import portions_of, prepared_portions
from bpe_explorer.core.pipeline.streaming import scan_in_strides


def placed_portions(
    model: Model, pipeline: Pipeline, text: bytes, specials: bool, step: int
) -> Iterator[PlacedTokens]:
    """Yield the tokens after `step` merges, with their offsets in `text`. A portion may have none."""
    model = model.at(step)
    for pieces in _portions_of_pieces(model, pipeline, text, specials):
        for placed in _placed_tokens(model, pieces, step):
            yield _with_original_offsets(model, placed, pieces)


def _with_original_offsets(model: Model, placed: PlacedTokens, pieces: Pieces) -> PlacedTokens:
    """Lead the offsets back to the original text as a trace does: a token starts where its first symbol does.

    That matters if the symbol was inserted where text had been removed, such as a "▁" in place of leading
    spaces. By itself, such a symbol stands before the removed text.
    """
    if not model.replays_merges:  # each token is one symbol
        return placed.with_original_offsets(pieces)
    # A symbol's first byte can stand for it. But an added or unknown token is one symbol, however long it is.
    is_added = np.isin(placed.starts, pieces.starts[~pieces.is_ordinary])
    first_byte_ends = np.minimum(placed.starts + 1, placed.ends)
    symbol_ends = np.where(is_added | model.is_unknown(placed.ids), placed.ends, first_byte_ends)
    starts, _ = pieces.spans_in(None, placed.starts, symbol_ends)
    return replace(placed.with_original_offsets(pieces), starts=starts)


def _portions_of_pieces(model: Model, pipeline: Pipeline, text: bytes, specials: bool) -> Iterator[Pieces]:
    """Yield the text's pieces in groups that the model can encode apart from each other."""
    if model.second_pass:  # it joins pieces, so it must see them all
        yield finish(pipeline.prepare(text, specials))
        return

    if pattern := pipeline.only_scanner(specials):
        whole = Pieces.of_text(text)
        for offset, _data, starts, ends in scan_in_strides(pattern, text):
            yield whole.cut(offset + starts, offset + ends, np.full(len(starts), ORDINARY, np.int32))
        return

    for portion_or_pause in prepared_portions(pipeline, text, specials):
        if not isinstance(portion_or_pause, Pieces):
            continue
        # It is divided once more, as the last stage may have cut a long piece into many.
        yield from portions_of(portion_or_pause)


def _placed_tokens(model: Model, portion: Pieces, step: int) -> Iterator[PlacedTokens]:
    """Yield the tokens with their offsets in `portion.data`. Those of one long piece come some at a time."""
    is_one_long_piece = len(portion) == 1 and len(portion.ordinary) == 1 and len(portion.data) > STRIDE
    if not is_one_long_piece or model.second_pass:
        yield finish(place_tokens(model, portion, step, portion.text_starts))
        return
    start = int(portion.starts[0])
    end = int(portion.ends[0])
    if not model.may_cut:
        yield from _tokens_of_uncut_piece(model, portion.data, start, end, step)
        return
    for starts, ends in sections_in_strides(model, portion.data, start, end):
        sections = portion.cut(starts, ends, np.full(len(starts), ORDINARY, np.int32))
        yield finish(place_tokens(model, sections, step, portion.text_starts))


def _tokens_of_uncut_piece(
    model: Model, data: bytes, start: int, end: int, step: int
) -> Iterator[PlacedTokens]:
    """Run the model on all of the piece `data[start:end]` at once, and yield its tokens some at a time."""
    piece = Packed(np.frombuffer(data, np.uint8)[start:end], bounds_of([end - start]))
    run = finish(model.run(piece, placed=True))
    symbol_starts, symbol_ends = run.places.T
    # This has one more flag, for the end of the piece.
    opens_token = np.append(run.replay.closes > step, True)
    first = 0
    while first < len(symbol_starts):
        stop = min(first + STRIDE, len(symbol_starts))
        stop += int(opens_token[stop:].argmax())  # on to the end of that token
        firsts, ids = run.replay.tokens_at(step, first, stop)
        lasts = np.append(firsts[1:], stop) - 1
        yield PlacedTokens(ids, start + symbol_starts[firsts], start + symbol_ends[lasts])
        first = stop
