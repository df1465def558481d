"""This file cuts a text by a pattern, for the dialog in which a user tries patterns out.

It also says which of the pattern's *alternatives*, the parts between its bars, matched each piece.
"""

from dataclasses import dataclass

from bpe_explorer.analysis.why.pattern_cut import alternative_at
from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.pipeline.patterns import alternatives_of, compile_pattern
from bpe_explorer.core.pipeline.pipeline import Pipeline, cut_by

MOST_CHARACTERS = 5000


@dataclass(frozen=True)
class MatchedPiece:
    """A piece of the text, and what matched it."""

    text: str
    alternative: int | None  # its index among the pattern's alternatives; None for text between two matches


@dataclass(frozen=True)
class Cutting:
    """What a pattern made of a text."""

    alternatives: dict[str, str]  # each alternative, with words for what it takes if those are known
    pieces: list[MatchedPiece]


def cutting_of(pattern: str, text: str) -> Job[Cutting]:
    """Cut the text with the real pre-tokenizer, so that the pieces are those that training would see."""
    compile_pattern(pattern)  # this raises a `UserError` that says what is wrong with a bad one
    pipeline = Pipeline(added=(), normalisers=(), pre_tokenizers=cut_by(pattern))
    cut = yield from pipeline.prepare(utf8.to_bytes(text), specials=False)
    alternatives = alternatives_of(pattern)
    index_of = {alternative: index for index, alternative in enumerate(alternatives)}
    pieces = []
    characters_before = 0
    for start, end in zip(cut.starts.tolist(), cut.ends.tolist(), strict=True):
        piece = utf8.to_text(cut.data[start:end])
        alternative = alternative_at(pattern, text, characters_before, characters_before + len(piece))
        pieces.append(MatchedPiece(piece, None if alternative is None else index_of[alternative]))
        characters_before += len(piece)
        yield None
    return Cutting(alternatives, pieces)
