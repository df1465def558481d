"""Reads Mistral's `tekken.json`, which holds a pattern and ranked tokens as tiktoken has them.

The first ids are kept for special tokens, so an ordinary token's id is its rank plus their number.
"""

import binascii
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints, Packed, concatenated
from bpe_explorer.core.tokenizer import Template, Tokenizer
from bpe_explorer.formats.byte_tokenizers import ranked_tokenizer
from bpe_explorer.formats.file_head import FileHead
from bpe_explorer.formats.json_fields import Json, field, typed
from bpe_explorer.formats.long_json import LongJson
from bpe_explorer.formats.source import MAIN, TokenizerSource
from bpe_explorer.formats.token_ids import checked_ids, in_id_order

_FORMAT_KEY = "mistral_format"  # our own key in a tokenizer's config
_MOST_SPECIALS = 100_000
# The early files do not list their special tokens. These are the ones that they have, from id 0 on.
_EARLY_SPECIALS = """
    <unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS]
    [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT]
    [/SYSTEM_PROMPT] [TOOL_CONTENT]
"""


class MistralFormat(NamedTuple):
    """What a tekken.json says of its model's chat format."""

    version: str  # such as "v7"
    default_effort: str  # the "reasoning_effort" of a request that gives none; it may be empty


def mistral_format_of(tokenizer: Tokenizer) -> MistralFormat | None:
    """Return the chat format of a tokenizer that comes from a tekken.json, or None for any other."""
    found = tokenizer.details.config.get(_FORMAT_KEY)
    return found if isinstance(found, MistralFormat) else None


def is_tekken(head: FileHead) -> bool:
    return head.is_json_with(rb'"(?:default_num_special_tokens|token_bytes)"\s*:')


def read_tekken(source: TokenizerSource) -> Job[Tokenizer]:
    document = LongJson.of_file(source.parts[MAIN]).members(left_unparsed=("vocab",))
    config = field(document, "config", dict)
    size = field(config, "default_vocab_size", int)
    special_count = field(config, "default_num_special_tokens", int)
    if not 0 <= special_count <= min(size, _MOST_SPECIALS):
        raise UserError(f"it claims {str(special_count)[:40]} special tokens")

    tokens, ranks = yield from _tokens_and_ranks(field(document, "vocab", LongJson))
    if special_count + len(tokens) < size:
        raise UserError(f"it claims {str(size)[:40]} tokens, and has {special_count + len(tokens):,}")
    ids = ranks + special_count
    used = np.flatnonzero(ids < size)  # a file lists more tokens than its model uses
    tokens, kinds = in_id_order(tokens.take(used), ids[used])

    specials = _specials(document, special_count)
    tokenizer = yield from ranked_tokenizer(tokens, kinds, field(config, "pattern", str), specials)
    settings = source.config | {_FORMAT_KEY: _chat_format(document, config)}
    supplied = frozenset() if document.get("special_tokens") else frozenset(specials)
    details = replace(tokenizer.details, config=settings, supplied_specials=supplied)
    tokenizer = replace(tokenizer, details=details)
    if "<s>" in specials:
        return replace(tokenizer, template=Template(before=(specials["<s>"],)))
    return tokenizer


def _chat_format(document: Json, config: Json) -> MistralFormat:
    """Only chats need this, so nothing in it may keep the file from opening."""
    try:
        default_effort = document["model_settings_builder"]["reasoning_effort"]["default"]
    except (KeyError, TypeError):
        default_effort = None
    return MistralFormat(str(config.get("version", "")), str(default_effort or ""))


def _tokens_and_ranks(vocab: LongJson) -> Job[tuple[Packed, Ints]]:
    token_batches = []
    rank_batches = []
    for entries in vocab.batches():
        try:
            tokens = [binascii.a2b_base64(entry["token_bytes"], strict_mode=True) for entry in entries]
            ranks = [entry["rank"] for entry in entries]
        except (KeyError, TypeError, ValueError):
            raise UserError('each of its tokens should have a "rank", and "token_bytes" in base64') from None
        token_batches.append(Packed.of(tokens))
        rank_batches.append(checked_ids(ranks))
        yield None
    return Packed.joined(token_batches), concatenated(rank_batches)


def _specials(document: Json, count: int) -> dict[str, int]:
    """Return the id of each special token. One that has no name is called <SPECIAL_20> or the like."""
    entries = [typed(entry, dict, "a special token") for entry in field(document, "special_tokens", list, [])]
    if entries:
        names = {field(entry, "rank", int): field(entry, "token_str", str) for entry in entries}
    else:
        names = dict(enumerate(_EARLY_SPECIALS.split()))
    return {names.get(token, f"<SPECIAL_{token}>"): token for token in range(count)}
