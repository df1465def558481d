"""Reads Marian and M2M100, in which SentencePiece finds tokens and a vocab.json numbers them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import MISSING, Lexicon
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.tokenizer import Template, Tokenizer
from bpe_explorer.core.tokens.display import counted
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.formats.classes import languages
from bpe_explorer.formats.classes.added import numbered, wanted_tokens
from bpe_explorer.formats.classes.choice import ChosenClass
from bpe_explorer.formats.classes.rebuilding import template_for
from bpe_explorer.formats.classes.settings import ClassSettings
from bpe_explorer.formats.classes.templates import Around
from bpe_explorer.formats.hugging_face.reading import read_vocab
from bpe_explorer.formats.long_json import LongJson
from bpe_explorer.formats.scored_tokens import ScoredTokens
from bpe_explorer.formats.sentencepiece import SentencePieceFile, build_sentencepiece
from bpe_explorer.formats.settings_files import with_notes
from bpe_explorer.formats.source import VOCAB_JSON, TokenizerSource
from bpe_explorer.formats.token_ids import quoted


def read_with_vocab_json(
    source: TokenizerSource, file: SentencePieceFile, chosen: ChosenClass
) -> Job[Tokenizer]:
    """Build a tokenizer that encodes as this SentencePiece model does, but gives the vocab.json's ids."""
    if VOCAB_JSON not in source.parts:
        raise UserError(f"its class, {chosen.name}, takes its ids from a vocab.json, which is not beside it")
    row = chosen.row
    settings = chosen.settings_from(source.config)
    try:
        names, kinds = yield from read_vocab(LongJson.of_file(source.parts[VOCAB_JSON]))
    except UserError as error:
        raise UserError(f"in the vocab.json beside it, {error}") from None
    added, notes = numbered(wanted_tokens(source, row, settings), Lexicon(names), len(names), row)
    if chosen.key == "M2M100":
        codes = _m2m100_codes(settings)
        names = Packed.joined([names, codes])
        kinds = np.pad(kinds, (0, len(codes)), constant_values=TokenKind.ORDINARY)
    lexicon = Lexicon(names)
    unknown = lexicon.id_of(settings.token("unk_token").encode())
    if unknown is None:
        raise UserError("its unknown token is not in the vocab.json beside it")
    tokens = _with_new_ids(file.tokens, names, kinds, unknown)

    if chosen.key == "Marian":
        codes_to_take = _marian_codes(names)
        added += codes_to_take
        if codes_to_take:
            notes.append(
                f"A language code such as {quoted(codes_to_take[0].content.encode())} is one token anywhere "
                "here. In transformers it is so only at the start of a text."
            )
    assert row.template
    template, template_notes = _template(row.template(settings), added, lexicon)

    renumbered = replace(file, tokens=tokens, merges_unused=False)
    tokenizer = yield from build_sentencepiece(renumbered, template, specials=added)
    return with_notes(tokenizer, notes + template_notes + _notes_on_misfits(file.tokens, tokens, lexicon))


def _with_new_ids(
    in_file: ScoredTokens, names: Packed, kinds: NDArray[np.uint8], unknown: int
) -> ScoredTokens:
    """Return the vocab.json's tokens, each with the kind and the score that SentencePiece's file gives it."""
    # A token that SentencePiece lacks is never made. The target language's tokens are like that.
    ids_in_file = Lexicon(in_file.names).find(*names.spans)
    is_in_file = ids_in_file != MISSING
    kinds = np.where(kinds == TokenKind.GAP, kinds, TokenKind.UNUSED).astype(np.uint8)
    kinds[is_in_file] = in_file.kinds[ids_in_file[is_in_file]]
    kinds[np.isin(kinds, (TokenKind.SPECIAL, TokenKind.UNKNOWN))] = TokenKind.UNUSED
    kinds[unknown] = TokenKind.UNKNOWN
    return ScoredTokens(names, kinds, in_file.scores[ids_in_file])


def _template(around: Around, added: list[AddedToken], lexicon: Lexicon) -> tuple[Template, list[str]]:
    """Return the ids of the tokens around a text, and a note on each that is missing."""
    id_by_name = {name: lexicon.id_of(name.encode()) for name in around.before + around.after}
    id_by_name |= {token.content: token.id for token in added}
    return template_for(around, id_by_name)


def _m2m100_codes(settings: ClassSettings) -> Packed:
    """Return the tokens of the languages, which follow those of the vocab.json."""
    codes = languages.WMT21 if settings.text("language_codes") == "wmt21" else languages.M2M100
    return Packed.of([f"__{code}__".encode() for code in codes])


def _marian_codes(names: Packed) -> list[AddedToken]:
    """Return the tokens such as >>fr<<, which say what language to translate into."""
    codes = []
    for token_id in np.flatnonzero(names.containing(b">>")).tolist():
        name = names[token_id].decode()
        if name.startswith(">>") and name.endswith("<<"):
            codes.append(AddedToken(token_id, name, special=False))
    return codes


def _notes_on_misfits(in_file: ScoredTokens, numbered_tokens: ScoredTokens, lexicon: Lexicon) -> list[str]:
    """Warn of what only one of the two files has, as only then can our ids differ from transformers'."""
    notes = []
    pieces = in_file.names_of(TokenKind.ORDINARY, TokenKind.ADDED, TokenKind.BYTE)
    lacking = np.flatnonzero((lexicon.find(*pieces.spans) == MISSING) & (pieces.lengths > 0))
    if len(lacking) > 0:
        notes.append(
            f"Its vocab.json lacks {counted(len(lacking), 'piece')} of its SentencePiece model, such as "
            f"{quoted(pieces[lacking[0]])}. Transformers gives the unknown token for each, "
            "and here such text may get other ids."
        )
    characters_in_file = set(pieces.data.tobytes().decode(errors="replace"))
    for name in numbered_tokens.names_of(TokenKind.UNUSED):
        if name and characters_in_file.isdisjoint(name.decode()):
            notes.append(
                f"Some characters, such as those of {quoted(name)}, are only in its vocab.json. They are "
                "unknown here, and transformers may give them their ids."
            )
            break
    return notes
