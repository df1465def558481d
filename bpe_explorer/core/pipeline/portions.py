"""Takes a long text through the pipeline a portion at a time, to save memory.

A *portion* is a run of whole pieces, with its own copy of their bytes. Every stage treats each piece as a
text by itself, so the portions give, end to end, just what the whole text gives. No piece is ever cut for
this: a text goes through whole until some stage has cut it.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.job import STRIDE, Progress
from bpe_explorer.core.base.packed import strides
from bpe_explorer.core.pipeline.finders import Pattern
from bpe_explorer.core.pipeline.pieces import Edits, Pieces, check_growth
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.pipeline.splitters import Splitter


def portions_of(pieces: Pieces) -> Iterator[Pieces]:
    """Divide the pieces into portions of about a stride.

    A portion's offsets start at 0, and can still be led back to the original text.
    """
    if not _has_several_portions(pieces):
        yield pieces
        return
    for first, stop in strides(np.append(pieces.starts, len(pieces.data))):
        offset = int(pieces.starts[first])
        yield replace(
            pieces,
            data=pieces.data[offset : pieces.ends[stop - 1]],
            starts=pieces.starts[first:stop] - offset,
            ends=pieces.ends[first:stop] - offset,
            tokens=pieces.tokens[first:stop],
            rewritings=(*pieces.rewritings, _removal_of_start(offset)),
        )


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
        """Run the remaining stages. As soon as the pieces can be divided, each portion goes on by itself."""
        for index in range(first_stage, len(stages)):
            if may_divide and _has_several_portions(pieces):
                for portion in portions_of(pieces):
                    yield from run_from(index, portion)
                return
            pieces = yield from stages[index].apply(pieces)
            bytes_after_stage[index] += len(pieces.data)
            check_growth(bytes_after_stage[index], pieces.original_size)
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
