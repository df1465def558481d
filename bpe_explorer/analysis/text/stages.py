"""A stretch of the text as each stage of the pipeline left it."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from bpe_explorer.analysis.why.pattern_cut import visible_rule
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.packed import Flags, Ints, Packed, bounds_of
from bpe_explorer.core.pipeline.pieces import Pieces
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.trace import Trace

MOST_BYTES = 600
_AROUND_CURSOR = 40

Marked = tuple[tuple[bytes, bool], ...]  # runs of text, each with whether a stage changed it


@dataclass(frozen=True)
class Stages:
    original: Marked  # what is marked here does not reach the model as it is
    normalised: Marked
    pieces: tuple[Marked, ...]
    normaliser_rules: tuple[str, ...]  # those that did something here
    pre_tokenizer_rules: tuple[str, ...]
    first: int  # the symbols
    stop: int
    opens_text: bool
    closes_text: bool
    is_cut_short: bool


def stages_of(tokenizer: Tokenizer, trace: Trace, start: int, end: int) -> Stages:
    """For a selection; or, if that is empty, for the words around it on its line. Widened to whole tokens."""
    if start == end:
        start, end = _around(trace.text, start)
    is_cut_short = end - start > MOST_BYTES
    first, stop, start, end = _whole_tokens(trace, start, min(end, start + MOST_BYTES))
    original = normalised = previous = Pieces.of(Packed.of([trace.text]))
    rules: dict[bool, list[str]] = {True: [], False: []}
    for stage, after in trace.history:
        normalises = any(stage is each for each in tokenizer.pipeline.normalisers)
        if _texts(after, start, end) != _texts(previous, start, end):
            rules[normalises].append(visible_rule(stage.rule))
        normalised, previous = after if normalises else normalised, after
    kept = np.zeros(end - start, np.bool_)
    for low, high in _spelled_spans(trace.places[first:stop]):
        kept[_unchanged(trace.pieces, original, low, high)[1].clip(start, end - 1) - start] = True
    return Stages(
        _runs(trace.text[start:end], ~kept),
        _marked(normalised, original, *normalised.span_from_original(start, end)),
        tuple(_marked(trace.pieces, normalised, *span) for span in _spans(trace.pieces, start, end)),
        tuple(dict.fromkeys(rules[True])),
        tuple(dict.fromkeys(rules[False])),
        first,
        stop,
        first == 0,
        stop == len(trace.symbols),
        is_cut_short,
    )


def _around(text: bytes, cursor: int) -> tuple[int, int]:
    low, high = max(0, cursor - _AROUND_CURSOR), cursor + _AROUND_CURSOR
    start = text.rfind(b"\n", low, cursor) + 1 or (max(low, text.find(b" ", low, cursor)) if low else 0)
    end = text.find(b"\n", cursor, high) + 1 or (
        text.rfind(b" ", cursor + 1, high) if high < len(text) else -1
    )
    return start, end if end > 0 else min(high, len(text))


def _whole_tokens(trace: Trace, start: int, end: int) -> tuple[int, int, int, int]:
    """The symbols that the span touches, and the span widened to them."""
    first = min(int(np.searchsorted(trace.ends, start, "right")), int(np.searchsorted(trace.starts, start)))
    stop = len(trace.symbols) if end == len(trace.text) else int(np.searchsorted(trace.starts, end))
    if first >= stop:
        return first, first, start, end
    first, stop = trace.final_token_around(first)[0], trace.final_token_around(stop - 1)[1]
    return first, stop, min(start, int(trace.starts[first])), max(end, int(trace.ends[stop - 1]))


def _spans(pieces: Pieces, start: int, end: int) -> list[tuple[int, int]]:
    low, high = pieces.span_from_original(start, end)
    some = slice(np.searchsorted(pieces.ends, low, "right"), np.searchsorted(pieces.starts, high))
    return list(
        zip(pieces.starts[some].clip(low).tolist(), pieces.ends[some].clip(0, high).tolist(), strict=True)
    )


def _spelled_spans(places: Ints) -> Ints:
    """The runs of these symbols that have nothing dropped between them."""
    opens = np.append(True, places[1:, 0] != places[:-1, 1])[: len(places)]
    return np.column_stack([places[opens, 0], places[np.roll(opens, -1), 1]])


def _texts(pieces: Pieces, start: int, end: int) -> list[bytes]:
    return [pieces.data[low:high] for low, high in _spans(pieces, start, end)]


def _unchanged(pieces: Pieces, earlier: Pieces, low: int, high: int) -> tuple[Flags, Ints]:
    """Which of these bytes belong to a character that is as it was, and where those bytes were."""
    widths = utf8.byte_widths(utf8.code_points(utf8.to_text(pieces.data[low:high]))).astype(np.int64)
    edges = low + bounds_of(widths)
    starts, ends = pieces.spans_in(earlier, edges[:-1], edges[1:])
    same = [
        earlier.data[start:end] == pieces.data[at : at + width]
        for start, end, at, width in zip(starts, ends, edges, widths, strict=False)
    ]
    flags = np.repeat(np.array(same, np.bool_), widths)
    return flags, (np.arange(low, high) + np.repeat(starts - edges[:-1], widths))[flags]


def _marked(pieces: Pieces, earlier: Pieces, low: int, high: int) -> Marked:
    return _runs(pieces.data[low:high], ~_unchanged(pieces, earlier, low, high)[0])


def _runs(text: bytes, changed: Flags) -> Marked:
    runs = groupby(zip(text, changed.tolist(), strict=True), key=lambda pair: pair[1])
    return tuple((bytes(byte for byte, _ in run), is_changed) for is_changed, run in runs)
