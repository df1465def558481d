"""Builds a BPE or a Unigram model from tokens that each have a score. SentencePiece and GGUF list them so."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Flags, Ints, Packed, owners_of
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.ranks import recover_merges
from bpe_explorer.core.models.unigram import UNKNOWN_PENALTY, Unigram
from bpe_explorer.core.tokens.speller import Speller
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.formats.token_ids import check_token_count
from bpe_explorer.formats.token_names import byte_ids_in, symbol_ids

# SentencePiece scores a user-defined token by its length: this much for each byte after the first.
_USER_DEFINED_SCORE = 0.1


def checked_kinds(numbers: Ints) -> NDArray[np.uint8]:
    """Return the kinds of a file's tokens, or refuse a number that is no `TokenKind`."""
    wrong = numbers[(numbers < TokenKind.ORDINARY) | (numbers > max(TokenKind))]
    if len(wrong) > 0:
        raise UserError(f"one of its tokens has the type {wrong[0]}, which is not known")
    return numbers.astype(np.uint8)


@dataclass(frozen=True, eq=False)
class ScoredTokens:
    """The tokens of a file. Each field has one entry for each id."""

    names: Packed  # as the file spells them, such as "▁the"
    kinds: NDArray[np.uint8]  # the values of TokenKind
    scores: NDArray[np.float32]

    def __post_init__(self) -> None:
        count = len(self.names)
        check_token_count(count)
        if count == 0 or len(self.kinds) != count or len(self.scores) != count:
            raise UserError("it does not have a score and a type for each of its tokens")
        if not np.isfinite(self.scores).all():
            raise UserError("one of its scores is not a finite number")

    def ids_of(self, *kinds: TokenKind) -> list[int]:
        ids: list[int] = np.flatnonzero(np.isin(self.kinds, kinds)).tolist()
        return ids

    def names_of(self, *kinds: TokenKind) -> Packed:
        """Return a name for each id, which is empty unless the token has one of these kinds."""
        return self.names.only(np.isin(self.kinds, kinds))

    @property
    def unknown(self) -> int | None:
        """The id of the unknown token, if there is one."""
        return min(self.ids_of(TokenKind.UNKNOWN), default=None)

    def bpe(self, usable: Flags) -> Job[Bpe]:
        """Work out the merges that make the `usable` tokens. The one with the highest score is made first."""
        keys = self.names.only(usable)
        speller = Speller(
            symbol_ids(keys, by_bytes=False),
            by_bytes=False,
            byte_ids=self._byte_ids,
            unknown=self.unknown,
            fuses_unknown=True,
        )
        made_by_merges = np.setdiff1d(np.flatnonzero(keys.lengths), speller.ids)
        # The highest score gets rank 0, and equal scores share a rank.
        _, ranks = np.unique(-self.scores[made_by_merges], return_inverse=True)
        merges = yield from recover_merges(keys, speller, made_by_merges, ranks)
        return Bpe(lexicon=Lexicon(keys), unknown=self.unknown, merges=merges, speller=speller)

    def unigram(self, single_precision: bool) -> Unigram:
        """Build the Unigram model. SentencePiece adds scores in single precision, and llama.cpp does not."""
        user_defined_scores = (_USER_DEFINED_SCORE * (self.names.lengths - 1)).astype(np.float32)
        scores = np.where(self.kinds == TokenKind.ADDED, user_defined_scores, self.scores)
        lowest_score = self.scores[self.kinds == TokenKind.ORDINARY].min(initial=0)
        return Unigram(
            lexicon=Lexicon(self.names_of(TokenKind.ORDINARY, TokenKind.ADDED)),
            unknown=self.unknown,
            scores=scores.astype(np.float64),
            unknown_score=float(lowest_score - np.float32(UNKNOWN_PENALTY)),
            byte_ids=self._byte_ids,
            single_precision=single_precision,
        )

    def notes_on(self, model: Bpe) -> tuple[str, ...]:
        """Warn of tokens that no merge can make. SentencePiece can join characters that are not tokens."""
        spelling = model.speller.spell(*self.names_of(TokenKind.ORDINARY).spans)
        is_stand_in = np.isin(self.kinds[spelling.symbols], (TokenKind.BYTE, TokenKind.UNKNOWN))
        affected = np.unique(owners_of(np.flatnonzero(is_stand_in), spelling.bounds))
        if len(affected) == 0:
            return ()
        return (
            f"{len(affected):,} of its tokens hold a character that is not a token, and are never made here. "
            "Its own library may give other ids for text with them.",
        )

    @property
    def _byte_ids(self) -> NDArray[np.int32]:
        return byte_ids_in(Lexicon(self.names_of(TokenKind.BYTE)))
