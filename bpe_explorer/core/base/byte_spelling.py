"""GPT-2's way to write a byte as a character: a printable one as itself, the rest from U+0100 on."""

import codecs

import numpy as np

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.packed import Flags, Packed, bounds_of

_PRINTABLE = (*range(33, 127), *range(161, 173), *range(174, 256))
# Also the order in which GPT-2, tiktoken and Hugging Face number the bytes.
BYTE_ORDER = (*_PRINTABLE, *sorted(set(range(256)) - set(_PRINTABLE)))
_CODES = dict(zip(BYTE_ORDER, (*_PRINTABLE, *range(256, 512)), strict=False))
_CHARACTERS = "".join(chr(_CODES[byte]) for byte in range(256))
_BYTES = np.full(max(_CODES.values()) + 2, -1, np.int16)  # by code, with -1 for all the others last
_BYTES[list(_CODES.values())] = BYTE_ORDER


def spelled(data: bytes) -> str:
    return codecs.charmap_decode(data, "strict", _CHARACTERS)[0]


def spelled_each(tokens: Packed) -> list[str]:
    text, bounds = spelled(tokens.data.tobytes()), tokens.bounds.tolist()
    return list(map(text.__getitem__, map(slice, bounds, bounds[1:])))


def unspelled(names: Packed) -> tuple[Packed, Flags]:
    """The bytes that each name spells, and whether it is such a spelling. If not, it stays as it is."""
    values = _BYTES.take(utf8.decode_code_points(names.data), mode="clip")
    bounds = bounds_of(names.data & 0xC0 != 0x80)[names.bounds]
    valid = np.diff(bounds_of(values < 0)[bounds]) == 0
    both = Packed.joined([Packed(values.astype(np.uint8), bounds), names])
    return both.take(np.arange(len(names)) + len(names) * ~valid), valid
