"""Reads a `tokenizer.json`. A component that is not implemented is refused, never skipped."""

import json
import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job, Progress
from bpe_explorer.core.base.lexicon import MISSING
from bpe_explorer.core.base.packed import Packed, concatenated
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.formats.hugging_face.assembly import SECTIONS, assemble
from bpe_explorer.formats.hugging_face.components import not_implemented
from bpe_explorer.formats.hugging_face.models import Listing, pairs_in_lines
from bpe_explorer.formats.hugging_face.unigram_scores import read_score
from bpe_explorer.formats.hugging_face.version_2 import as_version_1
from bpe_explorer.formats.long_json import Json, Unread, field, typed
from bpe_explorer.formats.settings_files import added_token
from bpe_explorer.formats.source import MAIN, TokenizerSource
from bpe_explorer.formats.token_names import checked_ids, in_id_order

_OTHER_FIELDS = (
    "version",
    "truncation",
    "padding",
    "added_tokens",
    "model",
    "piece_normalizer",
    "role_to_token",
)


def read_tokenizer_json(source: TokenizerSource) -> Job[Tokenizer]:
    document = Unread.of_file(source.parts[MAIN]).members(unread=("model",))
    yield None
    if not (model := field(document, "model", Unread)).is_object:
        raise UserError('"model" should be an object')
    options = model.members(unread=("vocab", "merges"))
    version, sections = field(document, "version", str, "1.0"), document
    if version == "2.0":
        sections = as_version_1(document, options)
        if unknown := set(document) - {*SECTIONS, *_OTHER_FIELDS}:
            raise not_implemented(f'the section "{min(unknown)[:40]}"')
    elif version != "1.0":
        raise not_implemented(f"version {version[:20]} of the format")
    listing = yield from _listing(options)
    added, notes = _added_tokens(field(document, "added_tokens", list, []), listing)
    for name, settings in (("truncation", document), ("padding", document), ("dropout", options)):
        if settings.get(name):
            notes.append(
                f"The file sets {name}, which is not applied here: {json.dumps(settings[name])[:200]}."
            )
    return (yield from assemble(listing, sections, added, tuple(notes)))


def read_vocab(vocab: Unread) -> Job[tuple[Packed, NDArray[np.uint8]]]:
    """An object of names and ids."""
    if not vocab.is_object:
        raise UserError("its vocabulary should be an object of tokens and ids")
    names, ids = [], []
    for batch in vocab.batches():
        names.append(Packed.of(list(map(str.encode, batch))))
        ids.append(checked_ids(list(batch.values())))
        yield Progress("Opening", 0.1)
    return in_id_order(Packed.joined(names), concatenated(ids))


def _listing(options: Json) -> Job[Listing]:
    vocab = field(options, "vocab", Unread)
    # Old files name no type.
    evident = "WordPiece" if "max_input_chars_per_word" in options else "WordLevel"
    evident = "BPE" if "merges" in options else evident if vocab.is_object else "Unigram"
    options["type"] = kind = field(options, "type", str, evident)
    if kind == "Unigram":
        return (yield from _scored_listing(options, vocab))
    if kind not in ("BPE", "WordPiece", "WordLevel"):
        raise not_implemented(f"the model {kind[:40]}")
    merges = _merge_batches(field(options, "merges", Unread)) if kind == "BPE" else ()
    return Listing(options, *(yield from read_vocab(vocab)), merges)


def _scored_listing(options: Json, vocab: Unread) -> Job[Listing]:
    names: list[Packed] = []
    scores: list[float] = []
    for batch in vocab.batches(read_score):
        try:
            names.append(Packed.of([str.encode(name) for name, _ in batch]))
            scores += [math.fsum([score]) for _, score in batch]
        except (TypeError, ValueError, OverflowError):
            raise UserError("its Unigram vocabulary should be a list of tokens, each with a score") from None
        yield None
    if not np.isfinite(scores).all():
        raise UserError("one of its scores is not a finite number")
    checked_ids([max(0, len(scores) - 1)])
    return Listing(options, *in_id_order(Packed.joined(names), np.arange(len(scores))), scores=scores)


def _merge_batches(merges: Unread) -> Iterator[Packed]:
    done = 0
    for batch in merges.batches():
        kinds = set(map(type, typed(batch, list, '"merges"')))
        if kinds <= {str}:
            yield pairs_in_lines(list(map(str.encode, batch)), done + 1)
        elif kinds == {list} and set(map(len, batch)) == {2} and set(map(type, chain(*batch))) == {str}:
            yield Packed.of(list(map(str.encode, chain(*batch))))
        else:
            raise UserError('each of its merges should be "a b" or ["a", "b"]')
        done += len(batch)


def _added_tokens(entries: list[Any], listing: Listing) -> tuple[list[AddedToken], list[str]]:
    """With the ids that Hugging Face gives them, which pays no heed to those in the file."""
    entries = [entry for entry in entries if field(typed(entry, dict, "an added token"), "content", str)]
    claimed = checked_ids([entry.get("id") for entry in entries]).tolist()
    known = listing.by_name.find(*Packed.of([entry["content"].encode() for entry in entries]).spans).tolist()
    tokens: dict[str, AddedToken] = {}
    notes: list[str] = []
    next_id = int(np.count_nonzero(listing.kinds))
    for entry, token, wanted in zip(entries, known, claimed, strict=True):
        if entry["content"] in tokens:
            token = tokens[entry["content"]].id
        elif token == MISSING:
            token, next_id = next_id, next_id + 1
        tokens[entry["content"]] = added_token(token, entry)
        if token != wanted and not notes:
            notes.append(
                f"The file gives {entry['content'][:40]} the id {wanted}, "
                f"but Hugging Face numbers it {token}, and so it is here."
            )
    return list(tokens.values()), notes
