"""Tokens as JSON."""

import json
from typing import Any

from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.vocabulary import Token
from bpe_explorer.core.trace import Trace


def as_json(token: Token) -> dict[str, Any]:
    return {"id": token.id if token.id >= 0 else None, "text": token.text, "hex": token.data.hex()}


def placed_tokens(tokenizer: Tokenizer, trace: Trace, step: int) -> list[dict[str, Any]]:
    ids, starts, ends = (column.tolist() for column in trace.spans_at(step))
    described = {token: as_json(tokenizer.token(token)) for token in set(ids)}
    return [
        {**described[token], "start": start, "end": end}
        for token, start, end in zip(ids, starts, ends, strict=True)
    ]


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False))
