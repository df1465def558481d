"""Builds the tokenizer that a GGUF file's metadata describes, with the defaults that llama.cpp has.

The key `tokenizer.ggml.model` says which kind it is:

    llama     SentencePiece's BPE, with a score for each token
    t5        SentencePiece's Unigram
    bert      WordPiece
    gpt2      byte-level BPE, with a list of merges
    gemma4    BPE of characters, with a list of merges
"""

import io
from dataclasses import replace
from typing import Any

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.models.model import Model
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.tokenizer import Details, Template, Tokenizer
from bpe_explorer.core.tokens.vocabulary import INSIDE_WORD, TokenKind
from bpe_explorer.formats.gguf.metadata import read_metadata
from bpe_explorer.formats.gguf.patterns import (
    ADD_FIRST_TOKEN,
    ALWAYS_ADD_FIRST_TOKEN,
    LINES,
    LOOK_UP_PIECES,
    NORMALIZER_OF_NAME,
    NOT_IMPLEMENTED,
    OF_CHARACTERS,
    patterns_named,
)
from bpe_explorer.formats.gguf.settings import GgufSettings
from bpe_explorer.formats.gguf.special_tokens import added_tokens, corrected_kinds, notes_on_corrections
from bpe_explorer.formats.hugging_face.assembly import assemble
from bpe_explorer.formats.hugging_face.components import byte_level, not_implemented, sequence, split
from bpe_explorer.formats.hugging_face.decoders import decoders_of
from bpe_explorer.formats.hugging_face.listing import ModelListing, merges_in_batches
from bpe_explorer.formats.hugging_face.templates import check_template
from bpe_explorer.formats.hugging_face.to_oniguruma import for_oniguruma
from bpe_explorer.formats.scored_tokens import ScoredTokens, checked_kinds
from bpe_explorer.formats.sentencepiece_spacing import SPACE_MARKER, Spacing
from bpe_explorer.formats.source import MAIN, PatternNeeded, TokenizerSource
from bpe_explorer.formats.token_names import Conventions, vocabulary_of
from bpe_explorer.formats.vocab_txt import bert_sections

# For each role in a tokenizer_config.json, the key that has the id of the token with that role.
_KEY_OF_ROLE = {
    "bos_token": "bos_token_id",
    "eos_token": "eos_token_id",
    "unk_token": "unknown_token_id",
    "pad_token": "padding_token_id",
}
_USUAL_FIRST_AND_LAST_ID = {"llama": (1, 2), "t5": (1, 1), "gpt2": (11, 11), "gemma4": (1, 2)}
_LONGEST_BERT_WORD = 1000  # in characters; BERT itself gives up at 100, and llama.cpp never does
_BERT_UNKNOWN_ID = 100
_BERT_CLS_ID = 101
_BERT_SEP_ID = 102


def read_gguf(source: TokenizerSource) -> Job[Tokenizer]:
    settings = GgufSettings((yield from read_metadata(io.BytesIO(source.parts[MAIN]))))
    as_listed = _tokens(settings)
    tokens = replace(as_listed, kinds=corrected_kinds(settings, as_listed))
    added = added_tokens(settings, tokens)
    yield None
    if settings.model in ("llama", "t5"):
        # A token that llama.cpp makes special is still an ordinary one to these models.
        tokenizer = yield from _from_scores(settings, as_listed, added)
    elif settings.model in ("gpt2", "gemma4"):
        tokenizer = yield from _from_merges(settings, tokens, added, source.pattern)
    elif settings.model == "bert":
        tokenizer = yield from _wordpiece(settings, tokens, added)
    else:
        raise not_implemented(f"the tokenizer model {settings.model[:40]!r}")
    template = _template(settings)
    check_template(template, tokenizer.vocabulary)
    config = _config(settings, tokens.names)

    notes = [*tokenizer.details.notes, *notes_on_corrections(as_listed, tokens.kinds)]
    if settings.pre_tokenizer in ALWAYS_ADD_FIRST_TOKEN and not settings.get("add_bos_token", True):
        notes.append(
            "The file asks for no start token, but llama.cpp adds one to this model, as is done here."
        )
    if source.pattern and (settings.model != "gpt2" or settings.pre_tokenizer in OF_CHARACTERS):
        notes.append("The pattern that was given is not used, as this kind of GGUF tokenizer takes none.")
    notes += settings.notes_on_unused_keys()
    details = replace(tokenizer.details, config=config, notes=tuple(notes))
    return replace(tokenizer, template=template, details=details)


def _tokens(settings: GgufSettings) -> ScoredTokens:
    names: list[bytes] = settings.get("tokens", [])
    if not names:
        raise UserError(
            "it holds no tokenizer, as is so for a projector, an adapter, or a model's later shards"
        )
    # A damaged file may have numbers that overflow here. They are refused below, so numpy need not warn.
    with np.errstate(all="ignore"):
        kinds = settings.get("token_type", np.full(len(names), TokenKind.ORDINARY)).astype(np.int64)
        scores = settings.get("scores", np.zeros(len(names))).astype(np.float32)
    kinds[kinds == 0] = TokenKind.UNUSED  # in GGUF, 0 means "undefined"
    return ScoredTokens(Packed.of(names), checked_kinds(kinds), scores)


def _wordpiece(settings: GgufSettings, tokens: ScoredTokens, added: list[AddedToken]) -> Job[Tokenizer]:
    added_ids = {token.id for token in added}
    names = []
    for token_id, name in enumerate(tokens.names):
        names.append(name if token_id in added_ids else _as_bert_spells_it(name))

    usual_unknown = _BERT_UNKNOWN_ID
    for token_id, name in enumerate(names):
        if name in (b"[UNK]", b"<unk>"):
            usual_unknown = token_id
    unknown = settings.get("unknown_token_id", usual_unknown)
    if not 0 <= unknown < len(names):
        raise UserError(f"its unknown token has the id {unknown}, which no token has")

    options = {
        "type": "WordPiece",
        "unk_token": names[unknown].decode(),
        "max_input_chars_per_word": _LONGEST_BERT_WORD,
    }
    lowercases = settings.get("tokenizer.ggml.normalizer.lowercase", True)
    strips_accents = settings.get("tokenizer.ggml.normalizer.strip_accents", lowercases)
    listing = ModelListing(options, Packed.of(names), tokens.kinds)
    return (yield from assemble(listing, bert_sections(lowercases, strips_accents), added))


def _as_bert_spells_it(name: bytes) -> bytes:
    """Turn ▁walk into walk, and ing into ##ing. GGUF marks a word's first token, and BERT the others."""
    if name.startswith(b"[") and name.endswith(b"]"):  # such as [unused1]
        return name
    if name.startswith(SPACE_MARKER.encode()):
        return name.removeprefix(SPACE_MARKER.encode())
    return INSIDE_WORD.encode() + name


def _from_scores(settings: GgufSettings, tokens: ScoredTokens, added: list[AddedToken]) -> Job[Tokenizer]:
    model: Model
    if settings.model == "llama":
        spacing = Spacing(adds_space=settings.get("add_space_prefix", True))
        # Unlike SentencePiece, llama.cpp also merges its way to special and added tokens.
        model = yield from tokens.bpe(usable=tokens.kinds != TokenKind.BYTE)
        notes = tokens.notes_on(model)
    else:
        spacing = Spacing(
            adds_space=settings.get("add_space_prefix", False),
            character_map=settings.get("precompiled_charsmap", np.zeros(0)).tobytes(),
            collapses=settings.get("remove_extra_whitespaces", False),
        )
        model = tokens.unigram(single_precision=False)
        notes = ()
    sections = spacing.sections()
    return Tokenizer(
        Pipeline(tuple(added), spacing.stages(tokens)),
        model,
        vocabulary_of(tokens.names, tokens.kinds, Conventions(space=SPACE_MARKER), added),
        decoders=decoders_of(sections["decoder"]),
        details=Details(notes=notes, sections=sections),
    )


def _from_merges(
    settings: GgufSettings, tokens: ScoredTokens, added: list[AddedToken], users_pattern: str | None
) -> Job[Tokenizer]:
    merges: list[bytes] = settings.get("merges", [])
    if not merges:
        raise UserError("its tokenizer has no merges")
    name = settings.pre_tokenizer
    if name in NOT_IMPLEMENTED and not users_pattern:
        raise not_implemented(f"the pre-tokenizer {name!r}")
    options = {
        "type": "BPE",
        "ignore_merges": name in LOOK_UP_PIECES,
        "byte_fallback": name in OF_CHARACTERS,
    }
    listing = ModelListing(options, tokens.names, tokens.kinds, merges_in_batches(merges))
    if name in OF_CHARACTERS:
        sections = Spacing(adds_space=False).sections() | {"pre_tokenizer": split(LINES)}
        return (yield from assemble(listing, sections, added))

    patterns = [users_pattern] if users_pattern else patterns_named(name or "default")
    if not patterns:
        raise PatternNeeded(f"it names its pre-tokenizer {name[:40]!r}, whose pattern is unknown")
    cuts = [split(for_oniguruma(pattern)) for pattern in patterns]
    sections = {
        "normalizer": NORMALIZER_OF_NAME.get(name),
        "pre_tokenizer": sequence("pretokenizers", [*cuts, byte_level(use_regex=False)]),
        "decoder": byte_level(use_regex=False),
    }
    notes = []
    if not name and not users_pattern:
        notes.append(
            "The file names no pre-tokenizer. Text is cut as llama.cpp then cuts it, which may be wrong."
        )
    return (yield from assemble(listing, sections, added, notes))


def _template(settings: GgufSettings) -> Template:
    """Return the ids that llama.cpp puts around a text."""
    if settings.model == "bert":
        first = settings.get("bos_token_id", _BERT_CLS_ID)
        last = settings.get("seperator_token_id", _BERT_SEP_ID)  # GGUF spells it so
        return Template((first,), (last,))
    is_t5 = settings.model == "t5"
    usually_adds_first = settings.model == "llama" or settings.pre_tokenizer in ADD_FIRST_TOKEN
    adds_first = settings.get("add_bos_token", usually_adds_first)
    if settings.pre_tokenizer in ALWAYS_ADD_FIRST_TOKEN:
        adds_first = True
    adds_last = settings.get("add_eos_token", is_t5)
    usual_first, usual_last = _USUAL_FIRST_AND_LAST_ID[settings.model]
    first = settings.get("bos_token_id", usual_first)
    last = settings.get("eos_token_id", usual_last)
    return Template(before=(first,) if adds_first else (), after=(last,) if adds_last else ())


def _config(settings: GgufSettings, names: Packed) -> dict[str, Any]:
    """Return the roles of the special tokens, and the chat template, as a tokenizer_config.json has them."""
    config: dict[str, Any] = {}
    for role, key in _KEY_OF_ROLE.items():
        token_id = settings.get(key, -1)
        if 0 <= token_id < len(names):
            config[role] = names[token_id].decode(errors="replace")
    templates = {"default": settings.text("tokenizer.chat_template")}
    for listed_name in settings.get("tokenizer.chat_templates", list[bytes]()):
        name = listed_name.decode(errors="replace")
        templates[name] = settings.text(f"tokenizer.chat_template.{name}")
    if len(templates) > 1:
        config["chat_template"] = [
            {"name": name, "template": text} for name, text in templates.items() if text
        ]
    elif templates["default"]:
        config["chat_template"] = templates["default"]
    return config
