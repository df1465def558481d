"""From a GGUF file's metadata to its tokenizer."""

import io
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.pipeline.pipeline import Pipeline
from bpe_explorer.core.tokenizer import Details, Template, Tokenizer
from bpe_explorer.core.tokens.vocabulary import TokenKind
from bpe_explorer.formats.gguf.metadata import read_metadata
from bpe_explorer.formats.gguf.patterns import ADD_FIRST_TOKEN, LOOK_UP_PIECES, PATTERNS
from bpe_explorer.formats.hugging_face.assembly import assemble
from bpe_explorer.formats.hugging_face.components import byte_level, not_implemented, sequence, split
from bpe_explorer.formats.hugging_face.decoders import decoders_of
from bpe_explorer.formats.hugging_face.models import Listing, pairs_in_batches
from bpe_explorer.formats.hugging_face.templates import check_template
from bpe_explorer.formats.hugging_face.to_oniguruma import for_oniguruma
from bpe_explorer.formats.scored_pieces import SPACE, ScoredPieces, Spacing
from bpe_explorer.formats.sentencepiece import checked_kinds
from bpe_explorer.formats.source import MAIN, PatternNeeded, TokenizerSource
from bpe_explorer.formats.token_names import Conventions, vocabulary_of
from bpe_explorer.formats.vocab_txt import bert_sections

Value = TypeVar("Value")
_ROLES = {"bos": "bos", "eos": "eos", "unk": "unknown", "pad": "padding"}


class _Keys:
    """The metadata's keys under `tokenizer.ggml`, each checked against the type of its default."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values
        self.model, self.pre = self.text("model"), self.text("pre")

    def get(self, key: str, default: Value) -> Value:
        value = self._values.get(key if "." in key else f"tokenizer.ggml.{key}", default)
        if type(value) is not type(default):
            raise UserError(f"its {key} has the wrong type")
        return value

    def text(self, key: str) -> str:
        return self.get(key, b"").decode(errors="replace")


def read_gguf(source: TokenizerSource) -> Job[Tokenizer]:
    keys = _Keys((yield from read_metadata(io.BytesIO(source.parts[MAIN]))))
    tokens: list[bytes] = keys.get("tokens", [])
    if not tokens:
        raise UserError(
            "it holds no tokenizer, as is so for a projector, an adapter, or a model's later shards"
        )
    with np.errstate(all="ignore"):
        kinds = keys.get("token_type", np.ones(len(tokens))).astype(np.int64)
        scores = keys.get("scores", np.zeros(len(tokens))).astype(np.float32)
    if keys.model == "bert":
        tokens = list(map(_as_word_piece, tokens))
    pieces = ScoredPieces(
        Packed.of(tokens), checked_kinds(np.where(kinds == 0, TokenKind.UNUSED, kinds)), scores
    )
    added = _added_tokens(keys, pieces)
    if keys.model in ("llama", "t5"):
        tokenizer = yield from _scored(keys, pieces, added)
    elif keys.model == "bert":
        listing = Listing({"type": "WordPiece", "unk_token": "[UNK]"}, pieces.names, pieces.kinds)
        lowers = keys.get("tokenizer.ggml.normalizer.lowercase", True)
        tokenizer = yield from assemble(listing, bert_sections(lowers), added)
    elif keys.model in ("gpt2", "gemma4"):
        tokenizer = yield from _merged(keys, pieces, added, source.pattern)
    else:
        raise not_implemented(f"the tokenizer model {keys.model[:40]!r}")
    template = _template(keys)
    check_template(template, tokenizer.vocabulary)
    return replace(
        tokenizer, template=template, details=replace(tokenizer.details, config=_config(keys, tokens))
    )


def _as_word_piece(token: bytes) -> bytes:
    """GGUF marks the first token of a word, where BERT marks the others."""
    is_special = token.startswith(b"[") and token.endswith(b"]")
    return token if is_special else token[3:] if token.startswith(SPACE.encode()) else b"##" + token


def _added_tokens(keys: _Keys, pieces: ScoredPieces) -> list[AddedToken]:
    is_phi3 = any(name in keys.text("general.name").lower() for name in ("phi-3", "phi3"))
    added = []
    for token in np.flatnonzero(
        np.isin(pieces.kinds, (TokenKind.SPECIAL, TokenKind.UNKNOWN, TokenKind.ADDED))
    ).tolist():
        content = pieces.names[token].decode()
        strips = is_phi3 and content not in ("<unk>", "<s>", "<|endoftext|>")
        added.append(AddedToken(token, content, bool(pieces.kinds[token] != TokenKind.ADDED), rstrip=strips))
    return [token for token in added if token.content]


def _scored(keys: _Keys, pieces: ScoredPieces, added: list[AddedToken]) -> Job[Tokenizer]:
    spacing = Spacing(adds_space=keys.get("add_space_prefix", keys.model == "llama"))
    if keys.model == "t5":
        character_map = keys.get("precompiled_charsmap", np.zeros(0)).tobytes()
        spacing = replace(
            spacing, character_map=character_map, collapses=keys.get("remove_extra_whitespaces", False)
        )
    # llama.cpp joins into a token of any kind.
    bpe = (yield from pieces.bpe(pieces.kinds != TokenKind.BYTE)) if keys.model == "llama" else None
    sections = spacing.sections() or {}
    return Tokenizer(
        Pipeline(tuple(added), spacing.stages(pieces)),
        bpe or pieces.unigram(single_precision=False),
        vocabulary_of(pieces.names, pieces.kinds, Conventions(space=SPACE), added),
        decoders=decoders_of(sections["decoder"]),
        details=Details("", pieces.notes_on(bpe) if bpe else (), sections),
    )


def _merged(
    keys: _Keys, pieces: ScoredPieces, added: list[AddedToken], pattern: str | None
) -> Job[Tokenizer]:
    options = {
        "type": "BPE",
        "ignore_merges": keys.pre in LOOK_UP_PIECES,
        "byte_fallback": keys.model != "gpt2",
    }
    if not (merges := keys.get("merges", list[bytes]())):
        raise UserError("its tokenizer has no merges")
    listing = Listing(options, pieces.names, pieces.kinds, pairs_in_batches(merges))
    if keys.model == "gemma4":
        sections = (Spacing(adds_space=False).sections() or {}) | {"pre_tokenizer": split(r"[^\n]+|\n+")}
        return (yield from assemble(listing, sections, added))
    patterns = [pattern] if pattern else PATTERNS.get(keys.pre or "default")
    if not patterns:
        raise PatternNeeded(f"it names its pre-tokenizer {keys.pre[:40]!r}, whose pattern is not known here")
    cuts = [*(split(for_oniguruma(each)) for each in patterns), byte_level(False)]
    sections = {"pre_tokenizer": sequence("pretokenizers", cuts), "decoder": byte_level(False)}
    note = "The file names no pre-tokenizer. Text is cut as llama.cpp then cuts it, which may be wrong."
    return (yield from assemble(listing, sections, added, (note,) * (not keys.pre and not pattern)))


def _template(keys: _Keys) -> Template:
    if keys.model == "bert":
        return Template((keys.get("bos_token_id", 101),), (keys.get("seperator_token_id", 102),))
    opens = keys.get("add_bos_token", keys.model in ("llama", "gemma4") or keys.pre in ADD_FIRST_TOKEN)
    closes = keys.get("add_eos_token", keys.model == "t5")
    last = keys.get("eos_token_id", 1 if keys.model == "t5" else 2)
    return Template((keys.get("bos_token_id", 1),) * opens, (last,) * closes)


def _config(keys: _Keys, tokens: list[bytes]) -> dict[str, str]:
    ids = {f"{role}_token": keys.get(f"{key}_token_id", -1) for role, key in _ROLES.items()}
    config = {
        role: tokens[token].decode(errors="replace")
        for role, token in ids.items()
        if 0 <= token < len(tokens)
    }
    chat_template = keys.text("tokenizer.chat_template")
    return config | ({"chat_template": chat_template} if chat_template else {})
