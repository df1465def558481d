"""Builds one of our models from a file's listing of its options, tokens and merges."""

import numpy as np

from bpe_explorer.core.base.byte_spelling import unspelled
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Ints, Packed, concatenated
from bpe_explorer.core.models.baselines import WordLevel
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.models.unigram import UNKNOWN_PENALTY, Unigram
from bpe_explorer.core.models.wordpiece import WordPiece
from bpe_explorer.core.tokens.speller import Speller
from bpe_explorer.formats.hugging_face.components import not_implemented
from bpe_explorer.formats.hugging_face.listing import ModelListing
from bpe_explorer.formats.json_fields import field
from bpe_explorer.formats.token_ids import quoted
from bpe_explorer.formats.token_names import symbol_ids

_MOST_MERGES = 8_000_000


def model_of(listing: ModelListing, by_bytes: bool) -> Job[Model]:
    """Build the model. If it works `by_bytes`, the file spells each byte as a character: Ġ is a space."""
    lexicon = _lexicon_of_bytes(listing) if by_bytes else listing.by_name
    yield None
    model_type = listing.options["type"]
    if model_type == "BPE":
        return (yield from _bpe(listing, lexicon, by_bytes))
    if model_type == "WordPiece":
        return WordPiece(
            lexicon=lexicon,
            by_bytes=by_bytes,
            unknown=_required_unknown(listing),
            longest_word=field(listing.options, "max_input_chars_per_word", int, 100),
            prefix=listing.prefix,
        )
    if model_type == "WordLevel":
        return WordLevel(lexicon=lexicon, by_bytes=by_bytes, unknown=_required_unknown(listing))
    return _unigram(listing, lexicon, by_bytes)


def _lexicon_of_bytes(listing: ModelListing) -> Lexicon:
    """Return a lexicon of the bytes that the names spell. A name that spells no bytes is left out."""
    if not (listing.prefix + listing.suffix).isascii():
        raise not_implemented("a byte-level model whose prefix or suffix is not ASCII")
    texts, is_spelled = unspelled(listing.names)
    return Lexicon(texts.only(is_spelled))


def _required_unknown(listing: ModelListing) -> int:
    unknown = listing.unknown
    if unknown is None:
        name = str(listing.options.get("unk_token"))
        raise UserError(f"its unknown token, {name[:40]!r}, is not in its vocabulary")
    return unknown


def _unigram(listing: ModelListing, lexicon: Lexicon, by_bytes: bool) -> Unigram:
    unknown = None
    if listing.options.get("unk_id") is not None:
        unknown = field(listing.options, "unk_id", int)
        if not 0 <= unknown < len(listing.names):
            raise UserError(f"its unknown token has the id {str(unknown)[:40]}, which no token has")
    return Unigram(
        lexicon=lexicon,
        by_bytes=by_bytes,
        unknown=unknown,
        scores=np.array(listing.scores),
        unknown_score=min(listing.scores) - UNKNOWN_PENALTY,
        byte_ids=listing.byte_ids,
    )


def _bpe(listing: ModelListing, lexicon: Lexicon, by_bytes: bool) -> Job[Bpe]:
    prefix = listing.prefix
    suffix = listing.suffix
    byte_ids = listing.byte_ids
    if (prefix or suffix) and (byte_ids != MISSING).any():
        raise not_implemented("byte fallback together with a prefix or a suffix")
    speller = Speller(
        symbol_ids(lexicon.keys, by_bytes, prefix, suffix),
        by_bytes=by_bytes,
        byte_ids=byte_ids,
        unknown=listing.unknown,
        fuses_unknown=field(listing.options, "fuse_unk", bool, False),
    )
    merges = yield from _merge_list(listing)
    return Bpe(
        lexicon=lexicon,
        by_bytes=by_bytes,
        unknown=speller.unknown,
        merges=merges,
        speller=speller,
        looks_up=field(listing.options, "ignore_merges", bool, False),
    )


def _merge_list(listing: ModelListing) -> Job[MergeList]:
    """Look up the ids of each merge's two parts, and of the token that they make."""
    part_batches = []
    result_batches = []
    done = 0
    for parts in listing.merges:
        results = _joined_pairs(parts, listing.prefix)
        part_ids = listing.by_name.find(*parts.spans)
        result_ids = listing.by_name.find(*results.spans)
        _check_all_found(parts, part_ids, results, result_ids, first_number=done + 1)
        part_batches.append(part_ids)
        result_batches.append(result_ids)
        done += len(results)
        if done > _MOST_MERGES:
            raise UserError(f"it has over {_MOST_MERGES:,} merges")
        yield None
    return MergeList.of(concatenated(part_batches), concatenated(result_batches))


def _joined_pairs(parts: Packed, prefix: bytes) -> Packed:
    """Return the name that each left and right part make. The right one loses its prefix.

    >>> list(_joined_pairs(Packed.of([b"walk", b"##ing", b"##e", b"##d"]), prefix=b"##"))
    [b'walking', b'##ed']
    """
    starts = parts.bounds[:-1].copy()
    ends = parts.bounds[1:]
    rights = slice(1, None, 2)
    starts[rights] = np.minimum(starts[rights] + len(prefix), ends[rights])
    trimmed = Packed.cut_from(parts.data, starts, ends)
    # Leaving out every second bound joins each two strings into one.
    return Packed(trimmed.data, trimmed.bounds[::2])


def _check_all_found(
    parts: Packed, part_ids: Ints, results: Packed, result_ids: Ints, first_number: int
) -> None:
    """Refuse the first merge whose left part, right part or result is not in the vocabulary."""
    ids = np.column_stack([part_ids.reshape(-1, 2), result_ids])
    if not (ids == MISSING).any():
        return
    merge, column = np.argwhere(ids == MISSING)[0].tolist()
    left = parts[2 * merge]
    right = parts[2 * merge + 1]
    missing = [left, right, results[merge]][column]
    raise UserError(
        f"merge {first_number + merge:,} joins {quoted(left)} and {quoted(right)}, "
        f"but {quoted(missing)} is not in its vocabulary"
    )
