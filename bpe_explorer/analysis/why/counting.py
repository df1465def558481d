"""Looks a text up in a corpus and in a vocabulary, for the sentences that say it is rare or missing."""

from bpe_explorer.core.base.piece_counts import PieceCounts
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.vocabulary import Token


def count_anywhere(corpus: PieceCounts, text: bytes) -> int:
    """Return how often the corpus has this text, as a piece or inside one."""
    return int(corpus.counts[corpus.pieces.holders_of(text)].sum())


def count_as_piece(corpus: PieceCounts, text: bytes) -> int:
    """Return how often the corpus has this text as a whole piece."""
    return int(corpus.counts[corpus.pieces.equal_to(text)].sum())


def tokens_spelled(tokenizer: Tokenizer, text: bytes) -> list[Token]:
    """Return the ordinary tokens whose bytes are this text. They differ only in markers, such as </w>."""
    ids = tokenizer.vocabulary.tokens.equal_to(text)
    return [tokenizer.token(token) for token in ids[tokenizer.joinable[ids]].tolist()]
