"""What transformers takes from the files beside a tokenizer: more added tokens, and its options."""

from dataclasses import replace

import numpy as np
import regex

from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.vocabulary import TokenKind, Vocabulary
from bpe_explorer.formats.long_json import Json, field, typed
from bpe_explorer.formats.source import ADDED_TOKENS, TokenizerSource
from bpe_explorer.formats.token_names import checked_ids, with_texts

# Each role, and the tokens that usually have it.
ROLES = {
    "bos_token": ("<s>", "<bos>", "<|begin_of_text|>", "<|startoftext|>"),
    "eos_token": ("</s>", "<eos>", "<|end_of_text|>", "<|endoftext|>"),
    "unk_token": ("<unk>", "[UNK]"),
    "pad_token": ("<pad>", "[PAD]"),
    "cls_token": ("[CLS]",),
    "sep_token": ("[SEP]",),
    "mask_token": ("<mask>", "[MASK]"),
}
_MOST_EXTRA_IDS = 10_000


def added_token(token: int, entry: Json) -> AddedToken:
    special = field(entry, "special", bool, False)
    options = (field(entry, option, bool, False) for option in ("single_word", "lstrip", "rstrip"))
    normalized = field(entry, "normalized", bool, not special)
    return AddedToken(token, field(entry, "content", str), special, normalized, *options)


def content_of(token: object) -> str:
    """A config gives a token as its text, or as an object with options."""
    content = token.get("content") if isinstance(token, dict) else token
    return content if isinstance(content, str) else ""


def named_specials(config: Json) -> set[str]:
    others = config.get("additional_special_tokens")
    return set(map(content_of, [*map(config.get, ROLES), *(others if isinstance(others, list) else [])])) - {
        ""
    }


def listed_tokens(source: TokenizerSource) -> list[AddedToken]:
    config = source.config
    if listed := field(config, "added_tokens_decoder", dict, {}):
        ids = checked_ids([int(key) if regex.fullmatch("[0-9]{1,20}", key) else key for key in listed])
        entries = (typed(entry, dict, "an added token") for entry in listed.values())
        return [token for token in map(added_token, ids.tolist(), entries) if token.content]
    listed, specials = source.json(ADDED_TOKENS), named_specials(config)
    return [
        AddedToken(token, content, content in specials, normalized=content not in specials)
        for content, token in zip(listed, checked_ids(list(listed.values())).tolist(), strict=True)
        if content
    ]


def with_settings(tokenizer: Tokenizer, source: TokenizerSource) -> Tokenizer:
    """Gives it the added tokens that only its settings have, as a fine-tune's often are, and says so."""
    vocabulary, known = tokenizer.vocabulary, {token.content for token in tokenizer.pipeline.added}
    listed = listed_tokens(source) or _sentinels(source.config, len(vocabulary))
    new = [
        token if tokenizer.pipeline.normalises_added else replace(token, normalized=False)
        for token in listed
        if token.content not in known and (token.id >= len(vocabulary) or not vocabulary.kinds[token.id])
    ]
    notes = tokenizer.details.notes + _overruled(tokenizer, source.config)
    if new:
        first = new[0].content[:40]
        notes += (
            f"Added tokens such as {first} are only in the settings beside it, and are used: {len(new):,}.",
        )
        pipeline = replace(tokenizer.pipeline, added=(*tokenizer.pipeline.added, *new))
        tokenizer = replace(tokenizer, pipeline=pipeline, vocabulary=_extended(vocabulary, new))
    return replace(tokenizer, details=replace(tokenizer.details, notes=notes))


def _sentinels(config: Json, size: int) -> list[AddedToken]:
    """T5 numbers them backwards from its last id."""
    count = min(field(config, "extra_ids", int, 0), _MOST_EXTRA_IDS)
    return [AddedToken(size + count - 1 - number, f"<extra_id_{number}>") for number in range(count)]


def _extended(vocabulary: Vocabulary, added: list[AddedToken]) -> Vocabulary:
    texts = {token.id: token.content.encode() for token in added}
    tokens = with_texts(vocabulary.tokens, texts)
    kinds, ends_word, continues_word = (
        np.pad(column, (0, len(tokens) - len(vocabulary)))
        for column in (vocabulary.kinds, vocabulary.ends_word, vocabulary.continues_word)
    )
    kinds[[token.id for token in added]] = [
        TokenKind.SPECIAL if token.special else TokenKind.ADDED for token in added
    ]
    names: Packed | None = vocabulary.names and with_texts(vocabulary.names, texts)
    return Vocabulary(
        tokens, kinds.astype(np.uint8), ends_word.astype(bool), continues_word.astype(bool), names
    )


def _overruled(tokenizer: Tokenizer, config: Json) -> tuple[str, ...]:
    """Some classes of transformers rebuild a pipeline from these, whatever its file says."""
    sections = tokenizer.details.sections or {}
    normalizer, cuts = (sections.get(name) or {} for name in ("normalizer", "pre_tokenizer"))
    in_file = {
        "do_lower_case": normalizer.get("lowercase"),
        "add_prefix_space": cuts.get("add_prefix_space"),
        "add_bos_token": bool(tokenizer.template.before),
        "add_eos_token": bool(tokenizer.template.after),
    }
    return tuple(
        f"Its config has {key}: {str(not value).lower()}, against the file itself. "
        "The file is followed here; transformers may follow the config."
        for key, value in in_file.items()
        if value is not None and config.get(key) is (not value)
    )
