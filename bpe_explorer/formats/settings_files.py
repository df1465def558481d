"""Applies the settings that transformers saves beside a tokenizer, such as tokenizer_config.json.

They may list added tokens that the tokenizer's own file lacks, and options that contradict that file.
This is done for every format. Several readers also ask here which tokens the settings name.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import regex

from bpe_explorer.core.pipeline.added_tokens import AddedToken
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.display import counted, visible
from bpe_explorer.core.tokens.vocabulary import TokenKind, Vocabulary
from bpe_explorer.formats.json_fields import Json, field, typed
from bpe_explorer.formats.source import ADDED_TOKENS, TokenizerSource
from bpe_explorer.formats.token_ids import checked_ids, with_texts
from bpe_explorer.formats.token_names import mark_added

# The key in a config for each role of a special token, and the tokens that usually have that role.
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


def added_token(token_id: int, entry: Json) -> AddedToken:
    """Return the added token that an entry describes, in a config or in a tokenizer.json."""
    special = field(entry, "special", bool, False)
    return AddedToken(
        id=token_id,
        special=special,
        normalized=field(entry, "normalized", bool, not special),
        content=field(entry, "content", str),
        single_word=field(entry, "single_word", bool, False),
        lstrip=field(entry, "lstrip", bool, False),
        rstrip=field(entry, "rstrip", bool, False),
    )


def content_of(token: object) -> str:
    """Return the text of a token in a config, or "" if there is none. It may be an object with options."""
    content = token.get("content") if isinstance(token, dict) else token
    return content if isinstance(content, str) else ""


def roles_of(tokenizer: Tokenizer) -> dict[str, str]:
    """Return the name of the token in each role, such as "eos_token": the config's, or else a usual one.

    A role is given only to a special token that exists, as transformers would add any other as a new one.
    """
    config = tokenizer.details.config
    specials = {token.content for token in tokenizer.pipeline.added if token.special}
    roles = {}
    for role, usual_tokens in ROLES.items():
        candidates = [content_of(config[role])] if role in config else usual_tokens
        for content in candidates:
            if content and content in specials:
                roles[role] = content
                break
    return roles


def named_specials(config: Json) -> set[str]:
    """Return the text of each token to which the config gives a role, or that it calls special."""
    tokens = [config.get(role) for role in ROLES]
    others = config.get("additional_special_tokens")
    if isinstance(others, list):
        tokens += others
    return {content_of(token) for token in tokens if content_of(token)}


def model_specific_tokens(config: Json) -> Json:
    """Return the "model_specific_special_tokens" by their roles, such as "image_token".

    Transformers drops them all if the config gives such a role in any other way.
    """
    for key, value in config.items():
        if key.endswith("_token") and key not in ROLES and isinstance(value, str):
            return {}
        if key == "extra_special_tokens" and isinstance(value, dict) and value:
            return {}
    tokens = config.get("model_specific_special_tokens")
    return tokens if isinstance(tokens, dict) else {}


def listed_tokens(source: TokenizerSource) -> list[AddedToken]:
    """Return the added tokens that the settings list with their ids."""
    config = source.config
    entry_by_id = field(config, "added_tokens_decoder", dict, {})
    if entry_by_id:
        tokens = _tokens_of_config(entry_by_id)
    else:
        tokens = _tokens_of_older_file(source.json(ADDED_TOKENS), named_specials(config))
    return [token for token in tokens if token.content]


def _tokens_of_config(entry_by_id: Json) -> list[AddedToken]:
    # JSON's keys are text. One that is no number is passed on as it is, to be refused.
    ids = checked_ids([int(key) if regex.fullmatch("[0-9]{1,20}", key) else key for key in entry_by_id])
    return [
        added_token(token_id, typed(entry, dict, "an added token"))
        for token_id, entry in zip(ids.tolist(), entry_by_id.values(), strict=True)
    ]


def _tokens_of_older_file(id_by_content: Json, specials: set[str]) -> list[AddedToken]:
    checked_ids(list(id_by_content.values()))
    return [
        AddedToken(token_id, content, special=content in specials, normalized=content not in specials)
        for content, token_id in id_by_content.items()
    ]


def with_settings(tokenizer: Tokenizer, source: TokenizerSource) -> Tokenizer:
    """Add the tokens that only the settings have, as is common after fine-tuning, and any notes."""
    new = _tokens_only_in_settings(tokenizer, source)
    notes = list(notes_on_contradictions(tokenizer, source.config))
    if new:
        notes.append(note_on_new_tokens(new))
        pipeline = replace(tokenizer.pipeline, added=(*tokenizer.pipeline.added, *new))
        tokenizer = replace(tokenizer, pipeline=pipeline, vocabulary=_with_added(tokenizer.vocabulary, new))
    return with_notes(tokenizer, notes)


def with_notes(tokenizer: Tokenizer, notes: Sequence[str]) -> Tokenizer:
    """Return the tokenizer with these notes before those that it has. The window shows the first."""
    details = replace(tokenizer.details, notes=(*notes, *tokenizer.details.notes))
    return replace(tokenizer, details=details)


def note_on_new_tokens(new: list[AddedToken]) -> str:
    first = visible(new[0].content.encode(), 40)
    tokens = counted(len(new), "added token")
    return f"It has {tokens} only in the settings beside it, such as {first}. Such tokens are used too."


def _tokens_only_in_settings(tokenizer: Tokenizer, source: TokenizerSource) -> list[AddedToken]:
    vocabulary = tokenizer.vocabulary
    known = {token.content for token in tokenizer.pipeline.added}
    new = []
    for token in listed_tokens(source) or _t5_extra_tokens(source.config, len(vocabulary)):
        is_id_free = token.id >= len(vocabulary) or vocabulary.kinds[token.id] == TokenKind.GAP
        if is_id_free and token.content not in known:
            new.append(replace(token, normalized=token.normalized and tokenizer.pipeline.normalises_added))
    return new


def _t5_extra_tokens(config: Json, first_free_id: int) -> list[AddedToken]:
    """Return <extra_id_0>, <extra_id_1> and so on. T5 numbers them backwards from its last id."""
    count = min(field(config, "extra_ids", int, 0), _MOST_EXTRA_IDS)
    last_id = first_free_id + count - 1
    return [AddedToken(last_id - number, f"<extra_id_{number}>") for number in range(count)]


def _with_added(vocabulary: Vocabulary, added: list[AddedToken]) -> Vocabulary:
    texts = {token.id: token.content.encode() for token in added}
    tokens = with_texts(vocabulary.tokens, texts)
    room_at_end = (0, len(tokens) - len(vocabulary))
    kinds = np.pad(vocabulary.kinds, room_at_end)
    mark_added(kinds, added)
    return Vocabulary(
        tokens,
        kinds,
        ends_word=np.pad(vocabulary.ends_word, room_at_end),
        continues_word=np.pad(vocabulary.continues_word, room_at_end),
        names=with_texts(vocabulary.names, texts) if vocabulary.names else None,
    )


def notes_on_contradictions(tokenizer: Tokenizer, config: Json) -> tuple[str, ...]:
    """Warn of each option on which the config and the file differ. Parts of transformers obey the config."""
    sections = tokenizer.details.sections or {}
    normalizer = sections.get("normalizer") or {}
    pre_tokenizer = sections.get("pre_tokenizer") or {}
    options_in_file = {
        "do_lower_case": normalizer.get("lowercase"),
        "add_prefix_space": pre_tokenizer.get("add_prefix_space"),
        "add_bos_token": bool(tokenizer.template.before),
        "add_eos_token": bool(tokenizer.template.after),
    }
    notes = []
    for key, in_file in options_in_file.items():
        in_config = config.get(key)
        if in_file is not None and isinstance(in_config, bool) and in_config != bool(in_file):
            notes.append(
                f"Its config has {key}: {str(in_config).lower()}, against the file itself. "
                "The file is followed here; transformers may follow the config."
            )
    return tuple(notes)
