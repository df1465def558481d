"""GPT-2's way to write any bytes as printable characters, one character for each byte.

A byte that is printable in Latin-1 is written as that character. The others get the characters from
U+0100 on, which is why a space is "Ġ" in the files of many tokenizers.
"""

import codecs
from itertools import pairwise

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.packed import Flags, Packed, bounds_of, sums_between

_PRINTABLE = (*range(ord("!"), ord("~") + 1), *range(ord("¡"), ord("¬") + 1), *range(ord("®"), ord("ÿ") + 1))
_UNPRINTABLE = tuple(sorted(set(range(256)) - set(_PRINTABLE)))

# GPT-2, tiktoken and Hugging Face give the 256 bytes their ids in this order.
BYTE_ORDER = _PRINTABLE + _UNPRINTABLE

_CODE_BY_BYTE = {byte: byte for byte in _PRINTABLE}
_CODE_BY_BYTE.update({byte: 0x100 + index for index, byte in enumerate(_UNPRINTABLE)})
_CHARACTER_BY_BYTE = "".join(chr(_CODE_BY_BYTE[byte]) for byte in range(256))

# This is the way back. It has one spare entry at its end, which stands for all the higher codes.
_NO_BYTE = -1
_BYTE_BY_CODE = np.full(max(_CODE_BY_BYTE.values()) + 2, _NO_BYTE, np.int16)
_BYTE_BY_CODE[list(_CODE_BY_BYTE.values())] = list(_CODE_BY_BYTE.keys())


def spelled(data: bytes) -> str:
    """Return these bytes as GPT-2 spells them.

    >>> spelled(" café".encode())
    'ĠcafÃ©'
    """
    text, _length = codecs.charmap_decode(data, "strict", _CHARACTER_BY_BYTE)
    return text


def spelled_each(tokens: Packed) -> list[str]:
    """Return each token as GPT-2 spells it."""
    # Each byte becomes one character, so the bounds between the tokens hold for the spelled text too.
    text = spelled(tokens.data.tobytes())
    return [text[start:end] for start, end in pairwise(tokens.bounds.tolist())]


def unspelled(names: Packed) -> tuple[Packed, Flags]:
    """Return the bytes that each name spells, and which of the names are such spellings.

    The names are in UTF-8. One that has a character which spells no byte, such as a real space, is
    returned as it is.

    >>> tokens, is_spelling = unspelled(Packed.of(["Ġcat".encode(), b"<a b>"]))
    >>> list(tokens), is_spelling.tolist()
    ([b' cat', b'<a b>'], [True, False])
    """
    # Each character becomes one byte, so the new bounds count characters.
    byte_values = _BYTE_BY_CODE.take(utf8.decode_code_points(names.data), mode="clip")
    characters_before_each_byte = bounds_of(utf8.starts_character(names.data))
    bounds = characters_before_each_byte[names.bounds]
    translations = Packed(byte_values.astype(np.uint8), bounds)
    is_spelling = sums_between(byte_values == _NO_BYTE, bounds) == 0

    # In the joined list, translation i is at index i, and name i is at index `len(names) + i`.
    indices = np.arange(len(names))
    chosen = np.where(is_spelling, indices, len(names) + indices)
    return Packed.joined([translations, names]).take(chosen), is_spelling
