"""Mistral's `tekken.json`: tiktoken's ranks with their pattern, after a block of special tokens."""

import binascii
from dataclasses import replace

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed, concatenated
from bpe_explorer.core.tokenizer import Template, Tokenizer
from bpe_explorer.formats.byte_tokenizers import ranked_tokenizer
from bpe_explorer.formats.long_json import Json, Unread, field, typed
from bpe_explorer.formats.source import MAIN, TokenizerSource
from bpe_explorer.formats.token_names import checked_ids, in_id_order

_MOST_SPECIALS = 100_000
# The early files do not list theirs.
_FIRST_SPECIALS = """
    <unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS]
    [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT]
    [/SYSTEM_PROMPT] [TOOL_CONTENT]
"""


def read_tekken(source: TokenizerSource) -> Job[Tokenizer]:
    document = Unread.of_file(source.parts[MAIN]).members(unread=("vocab",))
    config = field(document, "config", dict)
    size, reserved = (field(config, f"default_{key}", int) for key in ("vocab_size", "num_special_tokens"))
    if not 0 <= reserved <= min(size, _MOST_SPECIALS):
        raise UserError(f"it claims {str(reserved)[:40]} special tokens")
    tokens, ranks = [], []
    for batch in field(document, "vocab", Unread).batches():
        try:
            tokens.append(
                Packed.of([binascii.a2b_base64(entry["token_bytes"], strict_mode=True) for entry in batch])
            )
            ranks.append(checked_ids([entry["rank"] for entry in batch]))
        except (KeyError, TypeError, ValueError):
            raise UserError('each of its tokens should have a "rank", and "token_bytes" in base64') from None
        yield None
    ids = concatenated(ranks) + reserved
    if len(ids) < size - reserved:
        raise UserError(f"it claims {str(size)[:40]} tokens, and has {len(ids) + reserved:,}")
    used = np.flatnonzero(ids < size)
    ordered = in_id_order(Packed.joined(tokens).take(used), ids[used])
    specials = _specials(document, reserved)
    tokenizer = yield from ranked_tokenizer(*ordered, field(config, "pattern", str), specials)
    return replace(tokenizer, template=Template((specials["<s>"],) if "<s>" in specials else ()))


def _specials(document: Json, reserved: int) -> dict[str, int]:
    names = dict(enumerate(_FIRST_SPECIALS.split()))
    if listed := [
        typed(entry, dict, "a special token") for entry in field(document, "special_tokens", list, [])
    ]:
        names = {field(entry, "rank", int): field(entry, "token_str", str) for entry in listed}
    return {names.get(token, f"<SPECIAL_{token}>"): token for token in range(reserved)}
