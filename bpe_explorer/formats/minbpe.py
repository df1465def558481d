"""minbpe's `.model`: a version, the pattern, the special tokens, then pairs of ids. Byte b has the id b."""

import numpy as np

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.vocabulary import TokenKind, Vocabulary
from bpe_explorer.formats.byte_tokenizers import byte_tokenizer
from bpe_explorer.formats.source import MAIN, TokenizerSource, lines_of
from bpe_explorer.formats.token_names import checked_ids, quoted


def read_minbpe(source: TokenizerSource) -> Job[Tokenizer]:
    lines = lines_of(source.parts[MAIN])
    if lines[0].strip() != b"minbpe v1":
        raise UserError(f"its version is {quoted(lines[0])}, and only 'minbpe v1' is known")
    if len(lines) < 3 or not lines[2].strip().isdigit() or float(lines[2]) > len(lines) - 3:
        raise UserError("its third line should be the number of special tokens that follow")
    first_merge = 3 + int(float(lines[2]))
    specials, ids = {}, []
    for number, line in enumerate(lines[3:], 3):
        try:
            first, second = line.rsplit(None, 1)
            if number < first_merge:
                specials[first.decode()] = int(second)
            else:
                ids += [int(first), int(second)]
        except ValueError:
            wanted = "a special token and its id" if number < first_merge else "two ids"
            raise UserError(f"line {number + 1:,}, {quoted(line)}, is not {wanted}") from None
        if number % 5000 == 0:
            yield None
    pairs = checked_ids(list(ids)).astype(np.int32).reshape(-1, 2)
    alphabet = Vocabulary.of(
        Packed.of([bytes([byte]) for byte in range(256)]), np.full(256, TokenKind.ORDINARY)
    )
    vocabulary, merges = alphabet.extended_by(pairs), MergeList.of(pairs, 256 + np.arange(len(pairs)))
    pattern = source.pattern or lines[1].decode() or "none"
    return byte_tokenizer(
        Lexicon(vocabulary.tokens), vocabulary.kinds, merges, pattern, specials, looks_up=False
    )
