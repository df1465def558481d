"""Reads a `vocab.json`. It should map each token to its id, but students' programs often save it otherwise.

{"h": 0, "i": 1}        as it should be
{"h": "0", "i": "1"}    with the ids in quotes
{"0": "h", "1": "i"}    from id to token
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.formats.hugging_face.reading import read_vocab
from bpe_explorer.formats.long_json import LongJson
from bpe_explorer.formats.token_ids import check_token_count, checked_ids, in_id_order

_LONGEST_ID = 20  # in digits


def read_vocab_json(data: bytes) -> Job[tuple[Packed, NDArray[np.uint8], list[str]]]:
    """Return the name and the `TokenKind` of each id, and a note if the file is not as it should be."""
    vocab = LongJson.of_file(data)
    first_entries: dict[str, Any] = next(vocab.batches(), {})
    if not first_entries or any(type(value) is int for value in first_entries.values()):
        names, kinds = yield from read_vocab(vocab)
        return names, kinds, []

    keys: list[str] = []
    values: list[Any] = []
    for batch in vocab.batches():
        keys += batch
        values += batch.values()
        check_token_count(len(keys))
        yield None
    if all(map(_is_id_in_quotes, values)):
        tokens, ids = keys, values
        note = "Its ids are in quotes. They are read as numbers here, but other libraries may refuse them."
    elif all(map(_is_id_in_quotes, keys)):
        tokens, ids = _checked_tokens(values), keys
        note = (
            "Its vocabulary is reversed: it maps ids to tokens. Other libraries need it the other way round."
        )
    else:
        raise UserError('its vocabulary should map each token to its id, as in {"a": 0, "b": 1}')
    names = Packed.of([token.encode() for token in tokens])
    names, kinds = in_id_order(names, checked_ids([int(token_id) for token_id in ids]))
    return names, kinds, [note]


def _is_id_in_quotes(value: object) -> bool:
    return isinstance(value, str) and value.isascii() and value.isdigit() and len(value) <= _LONGEST_ID


def _checked_tokens(values: list[Any]) -> list[str]:
    """Return the tokens of a reversed vocabulary, in which nothing has kept them distinct, or even text."""
    seen = set()
    for token in values:
        if not isinstance(token, str):
            raise UserError(
                "its vocabulary is reversed, from ids to tokens, and its tokens are not text. "
                'Save it as in {"a": 0, "b": 1}'
            )
        if token in seen:
            raise UserError(
                f"its vocabulary is reversed, from ids to tokens, and has {token[:40]!r} twice. "
                "That happens when bytes are saved as UTF-8 text. Spell them as GPT-2 does"
            )
        seen.add(token)
    return values
