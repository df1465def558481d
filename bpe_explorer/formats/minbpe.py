"""Reads minbpe's `.model`. Byte b has the id b, and each merge makes the next id from 256 on.

The file looks like this:

    minbpe v1       the version
    [a-z]+          the pattern, or an empty line if text is not cut
    1               the number of special tokens
    <|end|> 300     each special token, and its id
    104 101         each merge, as the two ids that it joins
"""

import numpy as np
from numpy.typing import NDArray

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.base.job import Job
from bpe_explorer.core.base.lexicon import Lexicon
from bpe_explorer.core.base.packed import Packed
from bpe_explorer.core.models.merge_list import MergeList
from bpe_explorer.core.tokenizer import Tokenizer
from bpe_explorer.core.tokens.vocabulary import TokenKind, Vocabulary
from bpe_explorer.formats.byte_tokenizers import BYTE_VALUES, byte_tokenizer
from bpe_explorer.formats.file_head import FileHead
from bpe_explorer.formats.source import MAIN, TokenizerSource
from bpe_explorer.formats.token_ids import checked_ids, quoted

_VERSION_LINE = 0
_PATTERN_LINE = 1
_COUNT_LINE = 2
_FIRST_SPECIAL_LINE = 3
_LINES_BETWEEN_PAUSES = 5000


def is_minbpe(head: FileHead) -> bool:
    return head.text.startswith(b"minbpe v")


def read_minbpe(source: TokenizerSource) -> Job[Tokenizer]:
    lines = source.lines(MAIN)
    if lines[_VERSION_LINE].strip() != b"minbpe v1":
        raise UserError(f"its version is {quoted(lines[_VERSION_LINE])}, and only 'minbpe v1' is known")
    first_merge_line = _FIRST_SPECIAL_LINE + _special_count(lines)
    specials = _specials(lines, first_merge_line)
    pairs = yield from _merged_pairs(lines, first_merge_line)

    single_bytes = Packed.of([bytes([byte]) for byte in range(BYTE_VALUES)])
    vocabulary = Vocabulary.of(single_bytes, np.full(BYTE_VALUES, TokenKind.ORDINARY)).extended_by(pairs)
    merges = MergeList.of(pairs, BYTE_VALUES + np.arange(len(pairs)))
    pattern = source.pattern or lines[_PATTERN_LINE].decode() or "none"
    lexicon = Lexicon(vocabulary.tokens)
    return byte_tokenizer(lexicon, vocabulary.kinds, merges, pattern, specials, looks_up=False)


def _special_count(lines: list[bytes]) -> int:
    if len(lines) > _COUNT_LINE and lines[_COUNT_LINE].strip().isdigit():
        count = float(lines[_COUNT_LINE])  # int() would fail on thousands of digits
        if _FIRST_SPECIAL_LINE + count <= len(lines):
            return int(count)
    raise UserError("its third line should be the number of special tokens that follow")


def _specials(lines: list[bytes], first_merge_line: int) -> dict[str, int]:
    specials = {}
    for index in range(_FIRST_SPECIAL_LINE, first_merge_line):
        try:
            content, token_id = lines[index].rsplit(maxsplit=1)
            specials[content.decode()] = int(token_id)
        except ValueError:
            raise _bad_line_error(lines, index, "a special token and its id") from None
    return specials


def _merged_pairs(lines: list[bytes], first_merge_line: int) -> Job[NDArray[np.int32]]:
    """Return a row of left id and right id for each merge."""
    ids = []
    for index in range(first_merge_line, len(lines)):
        try:
            left, right = lines[index].split()
            ids += [int(left), int(right)]
        except ValueError:
            raise _bad_line_error(lines, index, "two ids") from None
        if index % _LINES_BETWEEN_PAUSES == 0:
            yield None
    return checked_ids(ids).astype(np.int32).reshape(-1, 2)


def _bad_line_error(lines: list[bytes], index: int, expected: str) -> UserError:
    return UserError(f"line {index + 1:,}, {quoted(lines[index])}, is not {expected}")
