"""A tokenizer.json's normalisers, as stages."""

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
from bpe_explorer.formats.hugging_face.components import built, finder_of, flattened, short_text
from bpe_explorer.formats.long_json import Json, field

_CHINESE = (
    range(0x3400, 0x4DC0),
    range(0x4E00, 0xA000),
    range(0xF900, 0xFB00),
    range(0x20000, 0x2A6E0),
    range(0x2A700, 0x2B820),
    range(0x2B920, 0x2CEB0),
    range(0x2F800, 0x2FA20),
)


def normalisers_of(component: Any) -> tuple[Stage, ...]:
    return tuple(built(flattened(component, "normalizers"), _MAKERS, "normaliser"))


def _removing(members: str, what: str) -> Stage:
    return Replace(CharacterClass(f"[{members}]", what), "")


def _spaced_if_chinese(character: str) -> str:
    return f" {character} " if any(ord(character) in block for block in _CHINESE) else character


def _bert(options: Json) -> list[Stage]:
    lowers, stages = field(options, "lowercase", bool, True), []
    if field(options, "clean_text", bool, True):
        stages += [
            _removing(old_unicode.UNPRINTABLE, "a control character"),
            Replace(CharacterClass(r"[^\S ]", "other whitespace"), " "),
        ]
    if field(options, "handle_chinese_chars", bool, True):
        stages.append(RewriteClusters("a Chinese character gets a space on each side", _spaced_if_chinese))
    if field(options, "strip_accents", bool, lowers):
        stages += [normal_form("NFD"), _removing(old_unicode.NONSPACING_MARKS, "an accent")]
    return stages + [lower_case()] * lowers


def _strip(options: Json) -> list[Stage]:
    sides = {
        "strip_left": Pattern(r"\A\s+", "leading whitespace"),
        "strip_right": Pattern(r"(?<!\s)\s++\Z", "trailing whitespace"),
    }
    return [Replace(pattern, "") for side, pattern in sides.items() if field(options, side, bool)]


def _precompiled(options: Json) -> list[Stage]:
    try:
        blob = binascii.a2b_base64(field(options, "precompiled_charsmap", str, ""))
    except ValueError:
        raise UserError("its character map is not base64") from None
    return [CharacterMap(blob).by_graphemes()] if blob else []


_MAKERS: dict[str, Callable[[Json], list[Stage]]] = {
    **dict.fromkeys(("NFC", "NFD", "NFKC", "NFKD"), lambda options: [normal_form(options["type"])]),
    "BertNormalizer": _bert,
    "ByteLevel": lambda _: [
        RewriteClusters("each byte is spelled as a character", lambda text: spelled(utf8.to_bytes(text)))
    ],
    "Lowercase": lambda _: [lower_case()],
    "Nmt": lambda _: [
        _removing(r"\x01-\x08\x0b\x0e-\x1f\x7f\x8f\x9f", "a control character"),
        Replace(CharacterClass(r"[\t\n\f\r\u1680\u200b-\u200f\u2028\u2029▁\ufeff\ufffd]", "a blank"), " "),
    ],
    "Precompiled": _precompiled,
    "Prepend": lambda options: [Insert(short_text(options, "prepend"))],
    "Replace": lambda options: [Replace(finder_of(options), short_text(options, "content"))],
    "Strip": _strip,
    "StripAccents": lambda _: [_removing(old_unicode.MARKS, "a combining mark")],
}
