"""Turns the "normalizer" section of a tokenizer.json into stages of our pipeline.

A normaliser rewrites the text before it is cut. The table at the end has a builder for each type.
"""

import binascii
from collections.abc import Callable
from typing import Any

from bpe_explorer.core.base import utf8
from bpe_explorer.core.base.byte_spelling import spelled
from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.pipeline import old_unicode
from bpe_explorer.core.pipeline.character_map import CharacterMap
from bpe_explorer.core.pipeline.clusters import RewriteClusters, lower_case, normal_form
from bpe_explorer.core.pipeline.finders import CharacterClass, Pattern
from bpe_explorer.core.pipeline.pieces import Stage
from bpe_explorer.core.pipeline.rewriters import Insert, Replace
from bpe_explorer.formats.hugging_face.components import build_all, finder_of, flattened, short_text
from bpe_explorer.formats.json_fields import Json, field

# The code points that BERT counts as Chinese.
_CHINESE_BLOCKS = (
    range(0x3400, 0x4DC0),
    range(0x4E00, 0xA000),
    range(0xF900, 0xFB00),
    range(0x20000, 0x2A6E0),
    range(0x2A700, 0x2B820),
    range(0x2B920, 0x2CEB0),
    range(0x2F800, 0x2FA20),
)


def normalisers_of(section: Any) -> tuple[Stage, ...]:
    return tuple(build_all(flattened(section, "normalizers"), _BUILDERS, "normaliser"))


def _removing(characters: str, in_words: str) -> Stage:
    """Return a stage that removes these characters, which are the inside of a regular expression's [set]."""
    return Replace(CharacterClass(f"[{characters}]", in_words), "")


def _bert(options: Json) -> list[Stage]:
    lowercases = field(options, "lowercase", bool, True)
    stages = []
    if field(options, "clean_text", bool, True):
        stages.append(_removing(old_unicode.UNPRINTABLE, "a control character"))
        stages.append(Replace(CharacterClass(r"[^\S ]", "other whitespace"), " "))
    if field(options, "handle_chinese_chars", bool, True):
        stages.append(RewriteClusters("a Chinese character gets a space on each side", _spaced_if_chinese))
    if field(options, "strip_accents", bool, lowercases):
        stages.append(normal_form("NFD"))
        stages.append(_removing(old_unicode.NONSPACING_MARKS, "an accent"))
    if lowercases:
        stages.append(lower_case())
    return stages


def _spaced_if_chinese(character: str) -> str:
    if any(ord(character) in block for block in _CHINESE_BLOCKS):
        return f" {character} "
    return character


def _byte_level(_options: Json) -> list[Stage]:
    return [RewriteClusters("each byte is spelled as a character", lambda text: spelled(utf8.to_bytes(text)))]


def _nmt(_options: Json) -> list[Stage]:
    """Build SentencePiece's clean-up for machine translation."""
    return [
        _removing(r"\x01-\x08\x0b\x0e-\x1f\x7f\x8f\x9f", "a control character"),
        Replace(CharacterClass(r"[\t\n\f\r\u1680\u200b-\u200f\u2028\u2029▁\ufeff\ufffd]", "a blank"), " "),
    ]


def _precompiled(options: Json) -> list[Stage]:
    """Build SentencePiece's character map, which is a compiled list of replacements."""
    try:
        compiled = binascii.a2b_base64(field(options, "precompiled_charsmap", str, ""))
    except ValueError:
        raise UserError("its character map is not base64") from None
    if not compiled:
        return []
    return [CharacterMap(compiled).by_graphemes()]


def _strip(options: Json) -> list[Stage]:
    stages: list[Stage] = []
    if field(options, "strip_left", bool):
        stages.append(Replace(Pattern(r"\A\s+", "leading whitespace"), ""))
    if field(options, "strip_right", bool):
        stages.append(Replace(Pattern(r"(?<!\s)\s++\Z", "trailing whitespace"), ""))
    return stages


_BUILDERS: dict[str, Callable[[Json], list[Stage]]] = {
    "BertNormalizer": _bert,
    "ByteLevel": _byte_level,
    "Lowercase": lambda _: [lower_case()],
    "NFC": lambda _: [normal_form("NFC")],
    "NFD": lambda _: [normal_form("NFD")],
    "NFKC": lambda _: [normal_form("NFKC")],
    "NFKD": lambda _: [normal_form("NFKD")],
    "Nmt": _nmt,
    "Precompiled": _precompiled,
    "Prepend": lambda options: [Insert(short_text(options, "prepend"))],
    "Replace": lambda options: [Replace(finder_of(options), short_text(options, "content"))],
    "Strip": _strip,
    "StripAccents": lambda _: [_removing(old_unicode.MARKS, "a combining mark")],
}
