"""This file gives a stretch of the user's text as each stage of the pipeline left it, for the Pipeline view.

The normalisers rewrite the text, and then the pre-tokenizers cut it into pieces and may rewrite it further.
Here `start, end` are byte offsets in the original text, and `low, high` are offsets in a stage's own text.
"""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bpe_explorer.analysis.why.pattern_cut import visible_rule
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.packed import Flags, Ints, Packed, bounds_of
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import Trace

MOST_BYTES = 600
_AROUND_CURSOR = 40  # bytes on each side


class MarkedRun(NamedTuple):
    """Some neighbouring bytes that were all changed by a stage, or all left as they were."""

    text: bytes
    is_changed: bool


Marked = tuple[MarkedRun, ...]  # a text in which the changes are marked


@dataclass(frozen=True)
class Stages:
    """One stretch of text before the pipeline, after its normalisers, and after its pre-tokenizers."""

    original: Marked  # what is marked here does not reach the model as it is
    normalised: Marked
    pieces: tuple[Marked, ...]
    normaliser_rules: tuple[str, ...]  # only those that did something here
    pre_tokenizer_rules: tuple[str, ...]
    first: int  # the stretch is the trace's symbols from `first` to `stop`
    stop: int
    opens_text: bool
    closes_text: bool
    is_cut_short: bool  # the selection was longer than MOST_BYTES


class _Unchanged(NamedTuple):
    """The bytes of a span that belong to characters which are as they were at an earlier stage."""

    flags: Flags  # for each byte of the span
    earlier_offsets: Ints  # for each such byte, where it was then


def stages_of(tokenizer: Tokenizer, trace: Trace, start: int, end: int) -> Stages:
    """Return the stages of a selection, or of the words around the cursor if the selection is empty.

    The stretch is widened to whole tokens.
    """
    if start == end:
        cursor = start
        start = _start_before(trace.text, cursor)
        end = _end_after(trace.text, cursor)
    is_cut_short = end - start > MOST_BYTES
    end = min(end, start + MOST_BYTES)
    first, stop = _symbols_of_whole_tokens(trace, start, end)
    if first < stop:
        start = min(start, int(trace.starts[first]))
        end = max(end, int(trace.ends[stop - 1]))

    original = Pieces.of(Packed.of([trace.text]))
    normalised = original
    previous = original
    normaliser_rules: list[str] = []
    pre_tokenizer_rules: list[str] = []
    for stage, result in trace.history:
        is_normaliser = any(stage is normaliser for normaliser in tokenizer.pipeline.normalisers)
        if is_normaliser:
            normalised = result
        if _piece_texts(result, start, end) != _piece_texts(previous, start, end):
            rules = normaliser_rules if is_normaliser else pre_tokenizer_rules
            rules.append(visible_rule(stage.rule))
        previous = result

    reaches_model = _reaches_model(trace, original, trace.places[first:stop], start, end)
    return Stages(
        original=_runs(trace.text[start:end], is_changed=~reaches_model),
        normalised=_marked(normalised, original, *normalised.span_from_original(start, end)),
        pieces=tuple(
            _marked(trace.pieces, normalised, *span) for span in _piece_spans(trace.pieces, start, end)
        ),
        normaliser_rules=tuple(dict.fromkeys(normaliser_rules)),
        pre_tokenizer_rules=tuple(dict.fromkeys(pre_tokenizer_rules)),
        first=first,
        stop=stop,
        opens_text=first == 0,
        closes_text=stop == len(trace.symbols),
        is_cut_short=is_cut_short,
    )


def _start_before(text: bytes, cursor: int) -> int:
    """Return the start of the cursor's line if that is near, and otherwise the farthest space that is."""
    farthest = max(0, cursor - _AROUND_CURSOR)
    line_feed = text.rfind(b"\n", farthest, cursor)
    if line_feed >= 0:
        return line_feed + 1
    if farthest == 0:
        return 0
    space = text.find(b" ", farthest, cursor)
    return space if space >= 0 else farthest


def _end_after(text: bytes, cursor: int) -> int:
    """Return the end of the cursor's line if that is near, and otherwise the farthest space that is."""
    farthest = cursor + _AROUND_CURSOR
    line_feed = text.find(b"\n", cursor, farthest)
    if line_feed >= 0:
        return line_feed + 1
    if farthest >= len(text):
        return len(text)
    space = text.rfind(b" ", cursor + 1, farthest)
    return space if space >= 0 else farthest


def _symbols_of_whole_tokens(trace: Trace, start: int, end: int) -> tuple[int, int]:
    """Return `first, stop` of the symbols of all the tokens that this span touches."""
    first_that_ends_later = int(np.searchsorted(trace.ends, start, "right"))
    first_that_starts_here = int(np.searchsorted(trace.starts, start))  # a stage may have added it, empty
    first = min(first_that_ends_later, first_that_starts_here)
    stop = len(trace.symbols) if end == len(trace.text) else int(np.searchsorted(trace.starts, end))
    if first >= stop:
        return first, first
    first, _ = trace.final_token_around(first)
    _, stop = trace.final_token_around(stop - 1)
    return first, stop


def _piece_spans(pieces: Pieces, start: int, end: int) -> list[tuple[int, int]]:
    """Return `low, high` of each piece that came from this span, without what lies outside the span."""
    low, high = pieces.span_from_original(start, end)
    touched = slice(np.searchsorted(pieces.ends, low, "right"), np.searchsorted(pieces.starts, high))
    lows = np.maximum(pieces.starts[touched], low).tolist()
    highs = np.minimum(pieces.ends[touched], high).tolist()
    return list(zip(lows, highs, strict=True))


def _piece_texts(pieces: Pieces, start: int, end: int) -> list[bytes]:
    return [pieces.data[low:high] for low, high in _piece_spans(pieces, start, end)]


def _reaches_model(trace: Trace, original: Pieces, symbol_places: Ints, start: int, end: int) -> Flags:
    """Return, for each byte of the span, whether it is unchanged in the symbols that are at these places."""
    reaches = np.zeros(end - start, np.bool_)
    for low, high in _joined_where_touching(symbol_places):
        offsets = _unchanged(trace.pieces, original, low, high).earlier_offsets
        reaches[offsets.clip(start, end - 1) - start] = True
    return reaches


def _joined_where_touching(spans: Ints) -> list[tuple[int, int]]:
    """Join each row of `low, high` to the one before it, if nothing was dropped between them."""
    joined: list[tuple[int, int]] = []
    previous_high = None
    for low, high in spans.tolist():
        if low == previous_high:
            low, _ = joined.pop()
        joined.append((low, high))
        previous_high = high
    return joined


def _unchanged(pieces: Pieces, earlier: Pieces, low: int, high: int) -> _Unchanged:
    """Compare each character of a span with the text that it came from at the earlier stage."""
    widths = utf8.byte_widths(utf8.code_points(utf8.to_text(pieces.data[low:high]))).astype(np.int64)
    character_bounds = low + bounds_of(widths)
    lows = character_bounds[:-1]
    highs = character_bounds[1:]
    earlier_lows, earlier_highs = pieces.spans_in(earlier, lows, highs)
    is_same = np.zeros(len(widths), np.bool_)
    for index in range(len(widths)):
        character = pieces.data[lows[index] : highs[index]]
        is_same[index] = character == earlier.data[earlier_lows[index] : earlier_highs[index]]
    flags = np.repeat(is_same, widths)
    earlier_offsets = np.arange(low, high) + np.repeat(earlier_lows - lows, widths)
    return _Unchanged(flags, earlier_offsets[flags])


def _marked(pieces: Pieces, earlier: Pieces, low: int, high: int) -> Marked:
    """Return a span of the pieces, marked where it differs from the earlier stage."""
    return _runs(pieces.data[low:high], is_changed=~_unchanged(pieces, earlier, low, high).flags)


def _runs(text: bytes, is_changed: Flags) -> Marked:
    """Cut the text wherever the flag of its bytes changes."""
    runs = []
    offset = 0
    for flag, equal_flags in groupby(is_changed.tolist()):
        length = len(list(equal_flags))
        runs.append(MarkedRun(text[offset : offset + length], flag))
        offset += length
    return tuple(runs)
