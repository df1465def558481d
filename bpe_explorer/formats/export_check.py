"""The last check on an export: what was written is read again, and must give the same ids."""

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.packed import Ints
from bpe_explorer.core.tokenizer import Tokenizer

_PROBES = (
    "Hello, World! I'LL pay 1234567.50 for it's",
    "  two  spaces \t\n\n\r\n end ",
    "Café cafe\u0301 ﬁne Ａ\u0301 ΣΑΣ İ ▁ Ġ \xa0\u200b पानी 中文 🦊",
    *(f"a{blank * count}b" for blank in " \n\t" for count in range(2, 70)),
)
_TOKENS_AT_A_TIME = 4000
_LONGEST_TOKEN = 256  # uncut text can train tokens of megabytes


def check_same_ids(ours: Tokenizer, step: int, theirs: Tokenizer) -> Job[None]:
    """On each token's own text, alone and run together, on the added tokens, and on some odd text."""
    if ours.template != theirs.template:
        raise UserError("it would put other tokens around a text")
    specials = [{token.id for token in each.pipeline.added if token.special} for each in (ours, theirs)]
    if specials[0] != specials[1]:
        raise UserError("other tokens would be special")
    added = [token.content for token in ours.pipeline.added]
    batches = [[probe] for probe in _PROBES[:3]] + [list(_PROBES[3:])]
    batches += [added, [f"a {token} b" for token in added], [f"a{token}b" for token in added]]
    tokens = ours.vocabulary.tokens
    for first in range(0, len(tokens), _TOKENS_AT_A_TIME):
        some = tokens.part(first, min(len(tokens), first + _TOKENS_AT_A_TIME))
        batches.append([token.decode(errors="ignore") for token in some if len(token) <= _LONGEST_TOKEN])
        yield None
    for texts in batches:
        for glue in ("\n", ""):
            if difference := (yield from _shortest_difference(ours, step, theirs, texts, glue)):
                raise UserError(difference)


def _shortest_difference(
    ours: Tokenizer, step: int, theirs: Tokenizer, texts: list[str], glue: str
) -> Job[str]:
    text = glue.join(texts)
    try:
        here = yield from ours.encoding(utf8.to_bytes(text), step, True)
    except UserError:  # text that this tokenizer cannot encode at all
        return ""
    there = yield from theirs.encoding(utf8.to_bytes(text), theirs.last_step, True)
    if np.array_equal(here, there):
        return ""
    for half in (texts[: len(texts) // 2], texts[len(texts) // 2 :]) * (len(texts) > 1):
        if shorter := (yield from _shortest_difference(ours, step, theirs, half, glue)):
            return shorter
    at = next((at for at, pair in enumerate(zip(here, there, strict=False)) if pair[0] != pair[1]), 0)
    return f"it would give other ids: in {text[:50]!r}, {_some(there, at)} where this gives {_some(here, at)}"


def _some(ids: Ints, first: int) -> str:
    return " ".join(map(str, ids[first : first + 4].tolist())) + " …" * (len(ids) > first + 4) or "nothing"
