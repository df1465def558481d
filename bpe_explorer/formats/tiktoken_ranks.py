"""tiktoken's ranks: on each line a token in base64, and its id. No pattern, no special tokens."""

from base64 import b64encode

from bpe_explorer.core.alphabet import Units
from bpe_explorer.core.errors import UserError
from bpe_explorer.core.job import Job
from bpe_explorer.core.tokenizer import Tokenizer


def write_tiktoken(tokenizer: Tokenizer) -> Job[bytes]:
    if tokenizer.alphabet.units is not Units.BYTES:
        raise UserError(
            "A .tiktoken file holds only byte-level tokenizers, and this one is made of characters."
        )
    first = tokenizer.alphabet.first_mergeable
    lines = []
    for token_id, data in enumerate(tokenizer.vocabulary.tokens.part(first, tokenizer.size), first):
        lines.append(b"%s %d\n" % (b64encode(data), token_id))
        if token_id % 5000 == 0:
            yield None
    return b"".join(lines)
