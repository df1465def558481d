"""Cuts a text by a pattern, and says which of its alternatives matched each piece."""

from dataclasses import dataclass

from bpe_explorer.analysis.why.pattern_cut import alternative_at
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.pipeline.patterns import alternatives_of, compile_pattern
from bpe_explorer.core.pipeline.pipeline import Pipeline, cut_by

MOST_CHARACTERS = 5000


@dataclass(frozen=True)
class Piece:
    text: str
    alternative: int | None  # its place among the pattern's; None for text between two matches


@dataclass(frozen=True)
class Cutting:
    alternatives: dict[str, str]  # each with what it takes, if that is known
    pieces: list[Piece]


def cutting_of(pattern: str, text: str) -> Job[Cutting]:
    """The pieces are those of the real pre-tokenizer."""
    compile_pattern(pattern)
    cut = yield from Pipeline((), (), cut_by(pattern)).prepare(utf8.to_bytes(text), False)
    alternatives, pieces, start = alternatives_of(pattern), [], 0
    places = {source: place for place, source in enumerate(alternatives)}
    for first, stop in zip(cut.starts.tolist(), cut.ends.tolist(), strict=True):
        piece = utf8.to_text(cut.data[first:stop])
        source = alternative_at(pattern, text, start, start + len(piece))
        pieces.append(Piece(piece, None if source is None else places[source]))
        start += len(piece)
        yield None
    return Cutting(alternatives, pieces)
