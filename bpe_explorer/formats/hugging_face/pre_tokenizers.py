"""A tokenizer.json's pre-tokenizers, as stages."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import regex

from bpe_explorer.core.base.errors import UserError
from bpe_explorer.core.pipeline import old_unicode
from bpe_explorer.core.pipeline.finders import WHITESPACE, CharacterClass, Literal, Pattern
from bpe_explorer.core.pipeline.pieces import Stage
from bpe_explorer.core.pipeline.rewriters import Insert, Replace, Where
from bpe_explorer.core.pipeline.splitters import Keep, Splitter
from bpe_explorer.formats.hugging_face.components import (
    built,
    finder_of,
    flattened,
    not_implemented,
    short_text,
    split,
)
from bpe_explorer.formats.hugging_face.to_oniguruma import for_oniguruma
from bpe_explorer.formats.long_json import Json, field

_PUNCTUATION = CharacterClass(f"[{old_unicode.PUNCTUATION}]", "a punctuation mark")
_DIGIT = CharacterClass(r"\p{N}", "a digit")
# As in its tokenizer.json, which holds the line ends themselves.
_DEEPSEEKS = (
    r"\p{N}{1,3}",
    "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|"""
    + r"[^{ends}\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[{ends}]*|\s*[{ends}]+|\s+(?!\S)|\s+".replace(
        "{ends}", "\r\n"
    ),
)
_PREPENDING = {"always": Where.START_IF_MISSING, "first": Where.START_OF_TEXT_IF_MISSING, "never": None}


def pre_tokenizers_of(component: Any) -> tuple[tuple[Stage, ...], bool]:
    """The stages, and whether the model reads bytes. We keep the bytes, where `ByteLevel` spells them."""
    stages: list[Stage] = []
    by_bytes = False
    for each in _with_deepseeks_as_one(list(flattened(component, "pretokenizers"))):
        made = list(built([each], _MAKERS, "pre-tokenizer"))
        if by_bytes and each["type"] in ("ByteLevel", "Metaspace"):
            raise not_implemented(f"{each['type']} after ByteLevel")
        stages += map(_on_spelled_bytes, made) if by_bytes else made
        by_bytes |= each["type"] == "ByteLevel"
    return tuple(stages), by_bytes


def prepending_of(metaspace: Json) -> Where | None:
    usual = "always" if field(metaspace, "add_prefix_space", bool, True) else "never"
    if (scheme := field(metaspace, "prepend_scheme", str, usual)) not in _PREPENDING:
        raise not_implemented(f"the prepend scheme {scheme[:40]}")
    return _PREPENDING[scheme]


def _with_deepseeks_as_one(components: list[Json]) -> list[Json]:
    """So that they get their scanner."""
    if components[:3] != list(map(split, _DEEPSEEKS)):
        return components
    return [split(for_oniguruma("deepseek")), *components[3:]]


def _on_spelled_bytes(stage: Stage) -> Stage:
    assert isinstance(stage, Splitter)
    match stage.finder:
        case Pattern() as pattern:
            finder = pattern
        case CharacterClass(members, sought):
            finder = Pattern(members, sought)
        case Literal(text) as literal:
            finder = Pattern(f"(?:{regex.escape(text)})", literal.sought)
    return replace(stage, finder=replace(finder, on_spelled_bytes=True))


def _keep(options: Json) -> Keep:
    if (behavior := field(options, "behavior", str, Keep.APART)) not in list(Keep):
        raise not_implemented(f"the split behaviour {behavior[:40]}")
    return Keep(behavior)


def _byte_level(options: Json) -> list[Stage]:
    prefix: list[Stage] = [Insert(" ", Where.START_IF_MISSING)] * field(options, "add_prefix_space", bool)
    return prefix + [Splitter(Pattern("gpt2"))] * field(options, "use_regex", bool, True)


def _metaspace(options: Json) -> list[Stage]:
    if len(marker := short_text(options, "replacement")) != 1:
        raise UserError("its Metaspace's replacement is not one character")
    stages: list[Stage] = [Replace(Literal(" "), marker)]
    if where := prepending_of(options):
        stages.append(Insert(marker, where))
    return stages + [Splitter(Literal(marker), Keep.WITH_NEXT)] * field(options, "split", bool, True)


def _fixed_length(options: Json) -> list[Stage]:
    if (length := field(options, "length", int, 5)) < 1:
        raise UserError(f"its FixedLength is {length}")
    return [Splitter(Pattern(rf"[\s\S]{{1,{length}}}", f"every {length} characters"))]


_MAKERS: dict[str, Callable[[Json], list[Stage]]] = {
    "BertPreTokenizer": lambda _: [Splitter(WHITESPACE, Keep.NOT), Splitter(_PUNCTUATION)],
    "ByteLevel": _byte_level,
    "CharDelimiterSplit": lambda options: [Splitter(Literal(short_text(options, "delimiter")), Keep.NOT)],
    "Digits": lambda options: [
        Splitter(_DIGIT, Keep.APART if field(options, "individual_digits", bool) else Keep.IN_RUNS)
    ],
    "FixedLength": _fixed_length,
    "Metaspace": _metaspace,
    "Punctuation": lambda options: [Splitter(_PUNCTUATION, _keep(options))],
    "Split": lambda options: [
        Splitter(finder_of(options), _keep(options), field(options, "invert", bool, False))
    ],
    "Whitespace": lambda _: [
        Splitter(WHITESPACE, Keep.NOT),
        Splitter(CharacterClass(r"\w", "letters and digits"), Keep.IN_RUNS),
    ],
    "WhitespaceSplit": lambda _: [Splitter(WHITESPACE, Keep.NOT)],
}
