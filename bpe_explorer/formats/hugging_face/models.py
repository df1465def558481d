"""The models, from tokens and merges as Hugging Face spells them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.byte_spelling import unspelled
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Packed, concatenated
from bpe_explorer.core.models.baselines import WordLevel
from bpe_explorer.core.models.bpe import Bpe
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.models.unigram import UNKNOWN_PENALTY, Unigram
from bpe_explorer.core.models.wordpiece import WordPiece
from bpe_explorer.core.tokens.speller import Speller, no_byte_ids
from bpe_explorer.formats.hugging_face.components import not_implemented, short_text
from bpe_explorer.formats.long_json import Json, field
from bpe_explorer.formats.token_names import byte_ids_in, quoted, symbol_ids

MAX_MERGES = 8_000_000


@dataclass(frozen=True, eq=False)
class Listing:
    """A model as a file lists it."""

    options: Json  # a tokenizer.json's "model", with its "type"
    names: Packed  # by id
    kinds: NDArray[np.uint8]
    merges: Iterable[Packed] = ()  # in batches, each of left, right, left, right…
    scores: Sequence[float] = ()

    @cached_property
    def by_name(self) -> Lexicon:
        return Lexicon(self.names)

    @property
    def prefix(self) -> bytes:
        usual = "##" * (self.options["type"] == "WordPiece")
        return short_text(self.options, "continuing_subword_prefix", usual).encode()

    @property
    def suffix(self) -> bytes:
        return short_text(self.options, "end_of_word_suffix", "").encode()

    @property
    def byte_ids(self) -> NDArray[np.int32]:
        return (
            byte_ids_in(self.by_name) if field(self.options, "byte_fallback", bool, False) else no_byte_ids()
        )

    @property
    def unknown(self) -> int | None:
        return self.by_name.id_of(field(self.options, "unk_token", str, "").encode())


def model_of(listing: Listing, by_bytes: bool) -> Job[Model]:
    options, lexicon = listing.options, listing.by_name
    if by_bytes:
        if not (listing.prefix + listing.suffix).isascii():
            raise not_implemented("a byte-level model whose prefix or suffix is not ASCII")
        lexicon = Lexicon(Packed.only(*unspelled(listing.names)))
    yield None
    if options["type"] == "BPE":
        return (yield from _bpe(listing, lexicon, by_bytes))
    if options["type"] in ("WordPiece", "WordLevel"):
        if listing.unknown is None:
            raise UserError(
                f"its unknown token, {str(options.get('unk_token'))[:40]}, is not in its vocabulary"
            )
        if options["type"] == "WordLevel":
            return WordLevel(lexicon=lexicon, by_bytes=by_bytes, unknown=listing.unknown)
        longest = field(options, "max_input_chars_per_word", int, 100)
        return WordPiece(
            lexicon=lexicon,
            by_bytes=by_bytes,
            unknown=listing.unknown,
            prefix=listing.prefix,
            longest_word=longest,
        )
    unknown = options.get("unk_id")
    if unknown is not None and not 0 <= field(options, "unk_id", int) < len(listing.names):
        raise UserError(f"its unknown token has the id {str(unknown)[:40]}, which no token has")
    return Unigram(
        lexicon=lexicon,
        by_bytes=by_bytes,
        unknown=unknown,
        scores=np.array(listing.scores),
        unknown_score=min(listing.scores) - UNKNOWN_PENALTY,
        byte_ids=listing.byte_ids,
    )


def _bpe(listing: Listing, lexicon: Lexicon, by_bytes: bool) -> Job[Bpe]:
    prefix, suffix, byte_ids = listing.prefix, listing.suffix, listing.byte_ids
    if (prefix or suffix) and (byte_ids != MISSING).any():
        raise not_implemented("byte fallback together with a prefix or a suffix")
    speller = Speller(
        symbol_ids(lexicon.keys, by_bytes, prefix, suffix),
        by_bytes,
        byte_ids,
        listing.unknown,
        field(listing.options, "fuse_unk", bool, False),
    )
    return Bpe(
        lexicon=lexicon,
        by_bytes=by_bytes,
        unknown=speller.unknown,
        merges=(yield from _merge_list(listing)),
        speller=speller,
        looks_up=field(listing.options, "ignore_merges", bool, False),
    )


def _merge_list(listing: Listing) -> Job[MergeList]:
    pairs, results, done = [], [], 0
    for batch in listing.merges:
        starts = batch.bounds[:-1].copy()
        starts[1::2] = np.minimum(starts[1::2] + len(listing.prefix), batch.bounds[2::2])
        parts = Packed.cut_from(batch.data, starts, batch.bounds[1:])
        joined = Packed(parts.data, parts.bounds[::2])
        pairs.append(listing.by_name.find(*batch.spans))
        results.append(listing.by_name.find(*joined.spans))
        found = np.column_stack([pairs[-1].reshape(-1, 2), results[-1]])
        if (found == MISSING).any():
            row, column = np.argwhere(found == MISSING)[0].tolist()
            left, right, _ = names = [
                quoted(name) for name in (batch[2 * row], batch[2 * row + 1], joined[row])
            ]
            raise UserError(
                f"merge {done + row + 1:,} joins {left} and {right}, "
                f"but {names[column]} is not in its vocabulary"
            )
        if (done := done + len(joined)) > MAX_MERGES:
            raise UserError(f"it has over {MAX_MERGES:,} merges")
        yield None
    return MergeList.of(concatenated(pairs), concatenated(results))


def pairs_in_lines(lines: list[bytes], first_number: int) -> Packed:
    """Each line is two tokens with a space between."""
    whole = Packed.of(lines)
    spaces = np.flatnonzero(whole.data == ord(" "))
    if len(wrong := np.flatnonzero(np.diff(np.searchsorted(spaces, whole.bounds)) != 1)):
        raise UserError(
            f"merge {first_number + wrong[0]:,}, {quoted(lines[wrong[0]])}, "
            "is not two tokens with a space between"
        )
    starts, ends = (
        np.column_stack([whole.bounds[:-1], spaces + 1]),
        np.column_stack([spaces, whole.bounds[1:]]),
    )
    return Packed.cut_from(whole.data, starts.ravel(), ends.ravel())


def pairs_in_batches(lines: list[bytes]) -> Iterable[Packed]:
    return (pairs_in_lines(lines[at : at + 10_000], at + 1) for at in range(0, len(lines), 10_000))
