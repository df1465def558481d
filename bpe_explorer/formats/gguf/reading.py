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
from typing import Any, TypeVar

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
from bpe_explorer.formats.gguf.patterns import ADD_FIRST_TOKEN, LOOK_UP_PIECES, patterns_named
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

Value = TypeVar("Value")

# For each role in a tokenizer_config.json, the key that has the id of the token with that role.
_KEY_OF_ROLE = {
    "bos_token": "bos_token_id",
    "eos_token": "eos_token_id",
    "unk_token": "unknown_token_id",
    "pad_token": "padding_token_id",
}
_BERT_CLS_ID = 101
_BERT_SEP_ID = 102


class _Metadata:
    """The values in a GGUF file. A key without a dot is short for one that starts with `tokenizer.ggml.`."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values
        self.model = self.text("model")
        self.pre_tokenizer = self.text("pre")  # only a name, such as "llama-bpe"

    def get(self, key: str, default: Value) -> Value:
        """Return the value of a key, which must have the same type as the default."""
        full_key = key if "." in key else f"tokenizer.ggml.{key}"
        value = self._values.get(full_key, default)
        if type(value) is not type(default):
            raise UserError(f"its {key} has the wrong type")
        return value

    def text(self, key: str) -> str:
        return self.get(key, b"").decode(errors="replace")


def read_gguf(source: TokenizerSource) -> Job[Tokenizer]:
    values = yield from read_metadata(io.BytesIO(source.parts[MAIN]))
    metadata = _Metadata(values)
    tokens = _tokens(metadata)
    added = _added_tokens(metadata, tokens)
    if metadata.model in ("llama", "t5"):
        tokenizer = yield from _from_scores(metadata, tokens, added)
    elif metadata.model in ("gpt2", "gemma4"):
        tokenizer = yield from _from_merges(metadata, tokens, added, source.pattern)
    elif metadata.model == "bert":
        listing = ModelListing({"type": "WordPiece", "unk_token": "[UNK]"}, tokens.names, tokens.kinds)
        lowercases = metadata.get("tokenizer.ggml.normalizer.lowercase", True)
        tokenizer = yield from assemble(listing, bert_sections(lowercases), added)
    else:
        raise not_implemented(f"the tokenizer model {metadata.model[:40]!r}")
    template = _template(metadata)
    check_template(template, tokenizer.vocabulary)
    details = replace(tokenizer.details, config=_config(metadata, tokens.names))
    return replace(tokenizer, template=template, details=details)


def _tokens(metadata: _Metadata) -> ScoredTokens:
    names: list[bytes] = metadata.get("tokens", [])
    if not names:
        raise UserError(
            "it holds no tokenizer, as is so for a projector, an adapter, or a model's later shards"
        )
    # A damaged file may have numbers that overflow here. They are refused below, so numpy need not warn.
    with np.errstate(all="ignore"):
        kinds = metadata.get("token_type", np.full(len(names), TokenKind.ORDINARY)).astype(np.int64)
        scores = metadata.get("scores", np.zeros(len(names))).astype(np.float32)
    kinds[kinds == 0] = TokenKind.UNUSED  # in GGUF, 0 means "undefined"
    if metadata.model == "bert":
        names = [_as_bert_spells_it(name) for name in names]
    return ScoredTokens(Packed.of(names), checked_kinds(kinds), scores)


def _as_bert_spells_it(name: bytes) -> bytes:
    """Turn ▁walk into walk, and ing into ##ing. GGUF marks a word's first token, and BERT the others."""
    if name.startswith(b"[") and name.endswith(b"]"):  # a special token, such as [CLS]
        return name
    if name.startswith(SPACE_MARKER.encode()):
        return name.removeprefix(SPACE_MARKER.encode())
    return INSIDE_WORD.encode() + name


def _added_tokens(metadata: _Metadata, tokens: ScoredTokens) -> list[AddedToken]:
    model_name = metadata.text("general.name").lower()
    is_phi3 = "phi-3" in model_name or "phi3" in model_name
    added = []
    for token_id in tokens.ids_of(TokenKind.SPECIAL, TokenKind.UNKNOWN, TokenKind.ADDED):
        content = tokens.names[token_id].decode()
        if not content:
            continue
        special = bool(tokens.kinds[token_id] != TokenKind.ADDED)
        # llama.cpp knows Phi-3 by its name, and has most of its tokens swallow the whitespace after them.
        rstrip = is_phi3 and content not in ("<unk>", "<s>", "<|endoftext|>")
        added.append(AddedToken(token_id, content, special, rstrip=rstrip))
    return added


def _from_scores(metadata: _Metadata, tokens: ScoredTokens, added: list[AddedToken]) -> Job[Tokenizer]:
    model: Model
    if metadata.model == "llama":
        spacing = Spacing(adds_space=metadata.get("add_space_prefix", True))
        # Unlike SentencePiece, llama.cpp also merges its way to special and added tokens.
        model = yield from tokens.bpe(usable=tokens.kinds != TokenKind.BYTE)
        notes = tokens.notes_on(model)
    else:
        spacing = Spacing(
            adds_space=metadata.get("add_space_prefix", False),
            character_map=metadata.get("precompiled_charsmap", np.zeros(0)).tobytes(),
            collapses=metadata.get("remove_extra_whitespaces", False),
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
    metadata: _Metadata, tokens: ScoredTokens, added: list[AddedToken], users_pattern: str | None
) -> Job[Tokenizer]:
    merges: list[bytes] = metadata.get("merges", [])
    if not merges:
        raise UserError("its tokenizer has no merges")
    options = {
        "type": "BPE",
        "ignore_merges": metadata.pre_tokenizer in LOOK_UP_PIECES,
        "byte_fallback": metadata.model == "gemma4",
    }
    listing = ModelListing(options, tokens.names, tokens.kinds, merges_in_batches(merges))
    if metadata.model == "gemma4":
        sections = Spacing(adds_space=False).sections() | {"pre_tokenizer": split(r"[^\n]+|\n+")}
        return (yield from assemble(listing, sections, added))

    patterns = [users_pattern] if users_pattern else patterns_named(metadata.pre_tokenizer or "default")
    if not patterns:
        raise PatternNeeded(
            f"it names its pre-tokenizer {metadata.pre_tokenizer[:40]!r}, whose pattern is unknown"
        )
    cuts = [split(for_oniguruma(pattern)) for pattern in patterns]
    sections = {
        "pre_tokenizer": sequence("pretokenizers", [*cuts, byte_level(use_regex=False)]),
        "decoder": byte_level(use_regex=False),
    }
    notes = []
    if not metadata.pre_tokenizer and not users_pattern:
        notes.append(
            "The file names no pre-tokenizer. Text is cut as llama.cpp then cuts it, which may be wrong."
        )
    return (yield from assemble(listing, sections, added, notes))


def _template(metadata: _Metadata) -> Template:
    """Return the ids that llama.cpp puts around a text."""
    if metadata.model == "bert":
        first = metadata.get("bos_token_id", _BERT_CLS_ID)
        last = metadata.get("seperator_token_id", _BERT_SEP_ID)  # GGUF spells it so
        return Template((first,), (last,))
    is_t5 = metadata.model == "t5"
    usually_adds_first = metadata.model in ("llama", "gemma4") or metadata.pre_tokenizer in ADD_FIRST_TOKEN
    adds_first = metadata.get("add_bos_token", usually_adds_first)
    adds_last = metadata.get("add_eos_token", is_t5)
    last = metadata.get("eos_token_id", 1 if is_t5 else 2)
    first = metadata.get("bos_token_id", 1)
    return Template(before=(first,) if adds_first else (), after=(last,) if adds_last else ())


def _config(metadata: _Metadata, names: Packed) -> dict[str, str]:
    """Return the roles of the special tokens, and the chat template, as a tokenizer_config.json has them."""
    config = {}
    for role, key in _KEY_OF_ROLE.items():
        token_id = metadata.get(key, -1)
        if 0 <= token_id < len(names):
            config[role] = names[token_id].decode(errors="replace")
    if chat_template := metadata.text("tokenizer.chat_template"):
        config["chat_template"] = chat_template
    return config
