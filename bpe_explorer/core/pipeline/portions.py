"""Takes a long text through the pipeline a portion at a time, to save memory.

A *portion* is a run of whole pieces, with its own copy of their bytes. Every stage treats each piece as a
text by itself, so the portions give, end to end, just what the whole text gives. No piece is ever cut for
this: a text goes through whole until some stage has cut it.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.job import STRIDE, Job, Progress
from bpe_explorer.core.base.packed import concatenated, strides
from bpe_explorer.core.pipeline.finders import Pattern
from bpe_explorer.core.pipeline.pieces import Edits, Pieces, check_growth
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.pipeline.splitters import Splitter


def portions_of(pieces: Pieces) -> Iterator[tuple[int, Pieces]]:
    """Divide the pieces into portions of about a stride. Yield each with its offset in `pieces.data`.

    A portion's offsets start at 0, and can still be led back to the original text.
    """
    if not _has_several_portions(pieces):
        yield 0, pieces
        return
    for first, stop in strides(np.append(pieces.starts, len(pieces.data))):
        offset = int(pieces.starts[first])
        portion = replace(
            pieces,
            data=pieces.data[offset : pieces.ends[stop - 1]],
            starts=pieces.starts[first:stop] - offset,
            ends=pieces.ends[first:stop] - offset,
            tokens=pieces.tokens[first:stop],
            rewritings=(*pieces.rewritings, _removal_of_start(offset)),
        )
        yield offset, portion


def _has_several_portions(pieces: Pieces) -> bool:
    # A portion may grow to twice its size before it is divided again.
    return len(pieces) > 1 and len(pieces.data) > 2 * STRIDE


def _removal_of_start(size: int) -> Edits:
    """Return the rewriting that takes this many bytes off the start of a text."""
    # The edit starts before the text, so that even an empty span at the new offset 0 comes after it.
    before_text = np.array([-1])
    return Edits(starts=before_text, ends=np.array([size]), new_starts=before_text, new_ends=np.array([0]))


def prepared_portions(pipeline: Pipeline, text: bytes, specials: bool) -> Iterator[Pieces | Progress | None]:
    """Run all the stages on a text, and yield its portions in order, with the stages' pauses among them."""
    stages = pipeline.stages(specials)
    may_divide = not _runs_regex_on_words(pipeline)
    bytes_after_stage = [0] * len(stages)  # in all the portions so far

    def run_from(first_stage: int, pieces: Pieces) -> Iterator[Pieces | Progress | None]:
        for index in range(first_stage, len(stages)):
            if may_divide and _has_several_portions(pieces):
                for _offset, portion in portions_of(pieces):
                    yield from run_from(index, portion)
                return
            pieces = yield from stages[index].apply(pieces)
            bytes_after_stage[index] += len(pieces.data)
            check_growth(bytes_after_stage[index], original_size=len(text))
        yield pieces

    return run_from(0, Pieces.of_text(text))


def _runs_regex_on_words(pipeline: Pipeline) -> bool:
    """Return whether a regular expression cuts pieces that an earlier pre-tokenizer made.

    It runs once on each distinct piece, so in portions it would run on the same words again and again.
    """
    for stage in pipeline.pre_tokenizers[1:]:
        if isinstance(stage, Splitter) and isinstance(stage.finder, Pattern) and not stage.finder.has_scanner:
            return True
    return False


def prepare_without_offsets(pipeline: Pipeline, text: bytes, specials: bool) -> Job[Pieces]:
    """Return the pieces that `pipeline.prepare` does, but with no way back to the original text.

    That way back takes far more memory than the text, if a stage rewrites every space.
    """
    portions = []
    for portion_or_pause in prepared_portions(pipeline, text, specials):
        if isinstance(portion_or_pause, Pieces):
            portions.append(replace(portion_or_pause, rewritings=()))
        else:
            yield portion_or_pause
    return portions[0] if len(portions) == 1 else _joined(portions)


def _joined(portions: list[Pieces]) -> Pieces:
    """Lay the portions end to end, as one new text."""
    data = b"".join([portion.data for portion in portions])
    starts = concatenated(portion.starts for portion in portions)
    ends = concatenated(portion.ends for portion in portions)
    first = 0
    offset = 0
    for portion in portions:
        stop = first + len(portion)
        starts[first:stop] += offset
        ends[first:stop] += offset
        first = stop
        offset += len(portion.data)
    return Pieces.of_text(data).cut(starts, ends, concatenated(portion.tokens for portion in portions))
