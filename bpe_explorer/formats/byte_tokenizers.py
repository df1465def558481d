"""A tokenizer over plain bytes with one pattern, as tiktoken, Tekken and minbpe have."""

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.models.ranks import recover_merges
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.pipeline.patterns import name_of
from bpe_explorer.core.pipeline.pipeline import Pipeline, cut_by
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.speller import Speller
from bpe_explorer.core.tokens.vocabulary import TokenKind, Vocabulary
from bpe_explorer.formats.token_names import checked_ids, quoted, symbol_ids, with_texts


def ranked_tokenizer(
    tokens: Packed, kinds: NDArray[np.uint8], pattern: str, specials: dict[str, int]
) -> Job[Tokenizer]:
    """A token's id is its rank, and a piece that is a token is taken whole."""
    lexicon, used = Lexicon(tokens), np.flatnonzero(tokens.lengths)
    if len(twice := used[lexicon.find(*tokens.spans)[used] != used]):
        raise UserError(f"it lists the token {quoted(tokens[twice[0]])} twice")
    joined = np.flatnonzero(tokens.lengths > 1)
    merges = yield from recover_merges(tokens, _speller(tokens), joined, joined)
    return byte_tokenizer(lexicon, kinds, merges, pattern, specials, looks_up=True)


def byte_tokenizer(
    lexicon: Lexicon,
    kinds: NDArray[np.uint8],
    merges: MergeList,
    pattern: str,
    specials: dict[str, int],
    looks_up: bool,
) -> Tokenizer:
    ids = checked_ids(list(specials.values()))
    tokens = with_texts(lexicon.keys, {token: content.encode() for content, token in specials.items()})
    kinds = np.pad(kinds, (0, len(tokens) - len(kinds)))
    if len(taken := ids[kinds[ids] != TokenKind.GAP]):
        raise UserError(f"it gives the id {taken[0]} to both a special token and an ordinary one")
    kinds[ids] = TokenKind.SPECIAL
    added = tuple(AddedToken(token, content) for content, token in specials.items() if content)
    model = Bpe(
        lexicon=lexicon, by_bytes=True, merges=merges, speller=_speller(lexicon.keys), looks_up=looks_up
    )
    return Tokenizer(Pipeline(added, (), cut_by(name_of(pattern))), model, Vocabulary.of(tokens, kinds))


def _speller(tokens: Packed) -> Speller:
    ids = symbol_ids(tokens, by_bytes=True)
    if (found := np.append(ids, MISSING) != MISSING).sum() < 256:
        raise UserError(f"it has no token for the byte 0x{found.argmin():02X}, so it may be cut short")
    return Speller(ids, by_bytes=True)
