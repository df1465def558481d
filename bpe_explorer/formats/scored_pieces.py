"""A tokenizer in SentencePiece's terms: pieces with scores and kinds, as GGUF has them too."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Flags, Packed
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.ranks import recover_merges
from bpe_explorer.core.models.unigram import UNKNOWN_PENALTY, Unigram
from bpe_explorer.core.pipeline.character_map import CharacterMap, MapLongest
from bpe_explorer.core.pipeline.finders import Literal, Pattern
from bpe_explorer.core.pipeline.pieces import Stage
from bpe_explorer.core.pipeline.rewriters import Insert, Replace, Where
from bpe_explorer.core.tokens.speller import Speller
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.formats.hugging_face.components import replace, sequence
from bpe_explorer.formats.long_json import Json
from bpe_explorer.formats.token_names import byte_ids_in, checked_ids, symbol_ids

SPACE = "▁"
_USER_DEFINED_SCORE = 0.1  # for each byte after the first


@dataclass(frozen=True, eq=False)
class ScoredPieces:
    names: Packed
    kinds: NDArray[np.uint8]
    scores: NDArray[np.float32]

    def __post_init__(self) -> None:
        checked_ids([len(self.names)])
        if not len(self.names) == len(self.kinds) == len(self.scores) > 0:
            raise UserError("it does not have a score and a type for each of its tokens")
        if not np.isfinite(self.scores).all():
            raise UserError("one of its scores is not a finite number")

    @property
    def unknown(self) -> int | None:
        return next(iter(np.flatnonzero(self.kinds == TokenKind.UNKNOWN).tolist()), None)

    def bpe(self, usable: Flags) -> Job[Bpe]:
        keys = self.names.only(usable)
        speller = Speller(symbol_ids(keys, False), False, self._byte_ids, self.unknown, fuses_unknown=True)
        ids = np.setdiff1d(np.flatnonzero(keys.lengths), speller.ids)
        ranks = np.unique(-self.scores[ids], return_inverse=True)[1]
        merges = yield from recover_merges(keys, speller, ids, ranks)
        return Bpe(lexicon=Lexicon(keys), unknown=self.unknown, merges=merges, speller=speller)

    def unigram(self, single_precision: bool) -> Unigram:
        ordinary, defined = self.kinds == TokenKind.ORDINARY, self.kinds == TokenKind.ADDED
        bonus = (_USER_DEFINED_SCORE * (self.names.lengths - 1)).astype(np.float32)
        return Unigram(
            lexicon=Lexicon(self.names.only(ordinary | defined)),
            unknown=self.unknown,
            scores=np.where(defined, bonus, self.scores).astype(np.float64),
            unknown_score=float(self.scores[ordinary].min(initial=0) - np.float32(UNKNOWN_PENALTY)),
            byte_ids=self._byte_ids,
            single_precision=single_precision,
        )

    def notes_on(self, model: Bpe) -> tuple[str, ...]:
        """SentencePiece can join characters that are not tokens by themselves, and a merge list cannot."""
        spelling = model.speller.spell(*self.names.only(self.kinds == TokenKind.ORDINARY).spans)
        strange = np.flatnonzero(np.isin(self.kinds[spelling.symbols], (TokenKind.BYTE, TokenKind.UNKNOWN)))
        count = len(np.unique(np.searchsorted(spelling.bounds, strange, "right")))
        note = f"{count:,} of its tokens hold a character that is not a token, and are never made here."
        return (f"{note} Its own library may give other ids for text with them.",) * bool(count)

    @property
    def _byte_ids(self) -> NDArray[np.int32]:
        return byte_ids_in(Lexicon(self.names.only(self.kinds == TokenKind.BYTE)))


@dataclass(frozen=True)
class Spacing:
    """SentencePiece's normaliser."""

    character_map: bytes = b""
    adds_space: bool = True
    collapses: bool = False
    escapes: bool = True
    as_suffix: bool = False

    @property
    def marker(self) -> str:
        return SPACE if self.escapes else " "

    def stages(self, pieces: ScoredPieces) -> tuple[Stage, ...]:
        stages: list[Stage] = []
        if self.character_map:
            protected = Lexicon(pieces.names.only(pieces.kinds == TokenKind.ADDED))
            stages.append(MapLongest(CharacterMap(self.character_map), protected))
        if self.collapses:
            stages += [
                Replace(Pattern(" {2,}", "a run of spaces"), " "),
                Replace(Pattern(self._at_the_edges(r"\Z"), "a space at either end"), ""),
            ]
        if self.adds_space:
            # Unless spaces collapse, a text that the map empties still gets its one.
            place = len(stages) if self.collapses or self.as_suffix else 0
            stages.insert(place, Insert(" ", Where.END if self.as_suffix else Where.START))
        return (*stages, *[Replace(Literal(" "), SPACE)] * self.escapes)

    def sections(self) -> Json | None:
        """In the words of a tokenizer.json, but for the character map."""
        if self.as_suffix and self.adds_space:
            return None
        collapsing = [replace(" ", Regex=" {2,}"), replace("", Regex=self._at_the_edges(r"\z"))]
        prefix = [{"type": "Prepend", "prepend": self.marker}] * self.adds_space
        normalizers = collapsing * self.collapses + prefix + [replace(SPACE, String=" ")] * self.escapes
        strip = [{"type": "Strip", "content": " ", "start": 1, "stop": 0}] * self.adds_space
        decoders = [replace(" ", String=SPACE), {"type": "ByteFallback"}, {"type": "Fuse"}, *strip]
        return {
            "normalizer": sequence("normalizers", normalizers),
            "pre_tokenizer": None,
            "post_processor": None,
            "decoder": sequence("decoders", decoders),
        }

    def _at_the_edges(self, end: str) -> str:
        blank = f"[ {self.marker}]"
        return rf"(?<!{blank}){blank}++{end}|\A "
