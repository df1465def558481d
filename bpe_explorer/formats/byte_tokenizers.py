"""Builds a BPE tokenizer of plain bytes with one pattern, for the readers of tiktoken, Tekken and minbpe."""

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
from bpe_explorer.formats.token_ids import checked_ids, quoted, with_texts
from bpe_explorer.formats.token_names import symbol_ids

BYTE_VALUES = 256


def ranked_tokenizer(
    tokens: Packed, kinds: NDArray[np.uint8], pattern: str, specials: dict[str, int]
) -> Job[Tokenizer]:
    """Build a tokenizer from a file that lists no merges. A token's id is its rank: the lowest joins first.

    As in tiktoken, a piece that is itself a token is taken whole.
    """
    lexicon = Lexicon(tokens)
    ids = np.flatnonzero(tokens.lengths > 0)
    ids_by_lookup = lexicon.find(*tokens.spans)[ids]
    repeated = ids[ids_by_lookup != ids]
    if len(repeated) > 0:
        raise UserError(f"it lists the token {quoted(tokens[repeated[0]])} twice")
    made_by_merges = np.flatnonzero(tokens.lengths > 1)
    ranks = made_by_merges  # a token's rank is its id
    merges = yield from recover_merges(tokens, _byte_speller(tokens), made_by_merges, ranks)
    return byte_tokenizer(lexicon, kinds, merges, pattern, specials, looks_up=True)


def byte_tokenizer(
    lexicon: Lexicon,
    kinds: NDArray[np.uint8],
    merges: MergeList,
    pattern: str,
    specials: dict[str, int],
    looks_up: bool,
) -> Tokenizer:
    """Build a tokenizer from its ordinary tokens, its merges, and the id of each special token.

    If it `looks_up`, a piece that is itself a token is taken whole, without any merge.
    """
    special_ids = checked_ids(list(specials.values()))
    tokens = with_texts(lexicon.keys, {token: content.encode() for content, token in specials.items()})
    kinds = np.pad(kinds, (0, len(tokens) - len(kinds)))
    taken = special_ids[kinds[special_ids] != TokenKind.GAP]
    if len(taken) > 0:
        raise UserError(f"it gives the id {taken[0]} to both a special token and an ordinary one")
    kinds[special_ids] = TokenKind.SPECIAL

    speller = _byte_speller(lexicon.keys)
    model = Bpe(lexicon=lexicon, by_bytes=True, merges=merges, speller=speller, looks_up=looks_up)
    added = tuple(AddedToken(token, content) for content, token in specials.items() if content)
    pipeline = Pipeline(added, pre_tokenizers=cut_by(name_of(pattern)))
    return Tokenizer(pipeline, model, Vocabulary.of(tokens, kinds))


def _byte_speller(tokens: Packed) -> Speller:
    """Return what turns each byte into its token, or refuse a vocabulary that lacks one."""
    ids = symbol_ids(tokens, by_bytes=True)
    id_of_byte = ids.ravel()
    for byte in range(BYTE_VALUES):
        if byte >= len(id_of_byte) or id_of_byte[byte] == MISSING:
            raise UserError(f"it has no token for the byte 0x{byte:02X}, so it may be cut short")
    return Speller(ids, by_bytes=True)
