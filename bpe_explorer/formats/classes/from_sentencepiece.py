"""Takes the tokens out of a SentencePiece model as transformers does, which then encodes in its own way."""

import binascii
from collections.abc import Iterator

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Ints, Packed, owners_of
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.formats.classes import pipelines
from bpe_explorer.formats.classes.settings import ClassSettings
from bpe_explorer.formats.classes.table import ClassRow
from bpe_explorer.formats.hugging_face.assembly import Contents
from bpe_explorer.formats.hugging_face.listing import ModelListing
from bpe_explorer.formats.json_fields import Json
from bpe_explorer.formats.sentencepiece import SentencePieceFile
from bpe_explorer.formats.token_ids import check_token_count, in_id_order, with_texts

_LONGEST_TOKEN = 2048  # in bytes; every way to cut a token in two is looked up
_TOKENS_IN_A_BATCH = 2000


def contents_for_class(file: SentencePieceFile, row: ClassRow, settings: ClassSettings) -> Contents:
    """Return the tokens under the class's ids, as the class's kind of model, whichever the file has."""
    tokens = row.renumber(settings, list(zip(file.tokens.names, file.tokens.scores.tolist(), strict=True)))
    check_token_count(len(tokens))
    names, kinds = in_id_order(Packed.of([name for name, _ in tokens]), np.arange(len(tokens)))
    if row.model["type"] == "BPE":
        # Transformers pays no heed to the scores here. The token with the lower id is made first.
        listing = ModelListing(row.model, names, kinds, _every_merge(names, np.arange(len(names))))
    else:
        listing = ModelListing(row.model, names, kinds, scores=[score for _, score in tokens])
    normalizers = _character_map(file)
    return Contents(listing, {"normalizer": normalizers[0] if normalizers else None})


def contents_for_general_class(
    file: SentencePieceFile, settings: ClassSettings, new_names: dict[int, bytes]
) -> Contents:
    """Return the file's own kind of model. In BPE, the settings' added tokens rename those with their ids."""
    tokens = file.tokens
    names, kinds = in_id_order(tokens.names, np.arange(len(tokens.names)))
    options: Json = {"byte_fallback": bool(tokens.ids_of(TokenKind.BYTE))}
    if file.is_bpe:
        known = Lexicon(names)
        renamed = {
            at: name for at, name in new_names.items() if at < len(names) and known.id_of(name) is None
        }
        names = with_texts(names, renamed)
        options |= {"type": "BPE", "fuse_unk": True, "unk_token": file.names_by_role["unk_token"]}
        by_score = np.argsort(-tokens.scores, kind="stable")
        merges = _every_merge(names.only(tokens.kinds == TokenKind.ORDINARY), by_score)
        listing = ModelListing(options, names, kinds, merges)
    else:
        options |= {"type": "Unigram", "unk_id": tokens.unknown}
        listing = ModelListing(options, names, kinds, scores=tokens.scores.tolist())
    return Contents(listing, pipelines.like_sentencepiece(settings, _character_map(file), file.spacing))


def marked_tokens(file: SentencePieceFile, model_type: str) -> list[Json]:
    """Return the tokens that transformers takes whole, as the entries of a config."""
    tokens = file.tokens
    kinds = (TokenKind.SPECIAL, TokenKind.ADDED) if model_type == "BPE" else (TokenKind.SPECIAL,)
    entries = []
    for token_id in tokens.ids_of(*kinds):
        is_special = bool(tokens.kinds[token_id] == TokenKind.SPECIAL)
        entries.append(
            {"content": tokens.names[token_id].decode(), "special": is_special, "normalized": False}
        )
    return entries


def _character_map(file: SentencePieceFile) -> list[Json]:
    if not file.spacing.character_map:
        return []
    compiled = binascii.b2a_base64(file.spacing.character_map, newline=False).decode()
    return [{"type": "Precompiled", "precompiled_charsmap": compiled}]


def _every_merge(names: Packed, order: Ints) -> Iterator[Packed]:
    """Yield each way to cut a token into two tokens, for these ids in turn, as left, right, left, right…

    >>> names = Packed.of([b"a", b"aa", b"aaa"])
    >>> list(next(_every_merge(names, np.arange(3))))
    [b'a', b'a', b'a', b'aa', b'aa', b'a']
    """
    if names.lengths.max() > _LONGEST_TOKEN:
        raise UserError(f"one of its tokens is over {_LONGEST_TOKEN:,} bytes long")
    lexicon = Lexicon(names)
    for first in range(0, len(order), _TOKENS_IN_A_BATCH):
        batch = names.take(order[first : first + _TOKENS_IN_A_BATCH])
        cuts = np.flatnonzero(utf8.starts_character(batch.data))
        owners = owners_of(cuts, batch.bounds)
        starts = batch.bounds[owners]
        ends = batch.bounds[owners + 1]
        lefts = lexicon.find(batch.data, starts, cuts)
        rights = lexicon.find(batch.data, cuts, ends)
        is_merge = (lefts != MISSING) & (rights != MISSING)
        if is_merge.any():
            yield names.take(np.column_stack([lefts, rights])[is_merge].ravel())
