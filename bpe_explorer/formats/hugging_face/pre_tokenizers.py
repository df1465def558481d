"""Turns the "pre_tokenizer" section of a tokenizer.json into stages of our pipeline.

A pre-tokenizer cuts the text into pieces. The table at the end has a builder for each type.
"""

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
    build_all,
    finder_of,
    flattened,
    not_implemented,
    short_text,
    split,
)
from bpe_explorer.formats.hugging_face.to_oniguruma import for_oniguruma
from bpe_explorer.formats.json_fields import Json, field

_PUNCTUATION = CharacterClass(f"[{old_unicode.PUNCTUATION}]", "a punctuation mark")
_DIGIT = CharacterClass(r"\p{N}", "a digit")
_WORD_CHARACTER = CharacterClass(r"\w", "letters and digits")
_DROP_WHITESPACE = Splitter(WHITESPACE, Keep.NOT)

# DeepSeek's three patterns, exactly as its file has them. That holds the line ends themselves, not escapes.
_LINE_ENDS = "\r\n"
_DEEPSEEK_PATTERNS = (
    r"\p{N}{1,3}",
    "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+"""
    rf"|[^{_LINE_ENDS}\p{{L}}\p{{P}}\p{{S}}]?[\p{{L}}\p{{M}}]+"
    rf"| ?[\p{{P}}\p{{S}}]+[{_LINE_ENDS}]*"
    rf"|\s*[{_LINE_ENDS}]+|\s+(?!\S)|\s+",
)
_WHERE_OF_PREPEND_SCHEME = {
    "always": Where.START_IF_MISSING,
    "first": Where.START_OF_TEXT_IF_MISSING,
    "never": None,
}


def pre_tokenizers_of(section: Any) -> tuple[tuple[Stage, ...], bool]:
    """Return the stages, and whether the model reads bytes.

    It does after a "ByteLevel", at which Hugging Face spells each byte as a character. We keep the bytes.
    """
    stages: list[Stage] = []
    by_bytes = False
    for component in _with_deepseek_as_one(flattened(section, "pretokenizers")):
        new_stages = build_all([component], _BUILDERS, "pre-tokenizer")
        if by_bytes:
            if component["type"] in ("ByteLevel", "Metaspace"):
                raise not_implemented(f"{component['type']} after ByteLevel")
            new_stages = [_on_spelled_bytes(stage) for stage in new_stages]
        stages += new_stages
        if component["type"] == "ByteLevel":
            by_bytes = True
    return tuple(stages), by_bytes


def where_marker_is_added(metaspace: Json) -> Where | None:
    """Return where a "Metaspace" puts a ▁ before the text, or None if it puts none."""
    older_option = field(metaspace, "add_prefix_space", bool, True)
    scheme = field(metaspace, "prepend_scheme", str, "always" if older_option else "never")
    if scheme not in _WHERE_OF_PREPEND_SCHEME:
        raise not_implemented(f"the prepend scheme {scheme[:40]}")
    return _WHERE_OF_PREPEND_SCHEME[scheme]


def _with_deepseek_as_one(components: list[Json]) -> list[Json]:
    """Replace DeepSeek's three cuts by our named pattern, which cuts the same and has a fast scanner."""
    cuts = [split(pattern) for pattern in _DEEPSEEK_PATTERNS]
    if components[: len(cuts)] != cuts:
        return components
    return [split(for_oniguruma("deepseek")), *components[len(cuts) :]]


def _on_spelled_bytes(stage: Stage) -> Stage:
    """Make a stage after "ByteLevel" search the spelling of the bytes, as it does in Hugging Face."""
    assert isinstance(stage, Splitter)
    # Only a Pattern can do that, so the other finders become one.
    match stage.finder:
        case Pattern() as pattern:
            finder = pattern
        case CharacterClass(members, sought):
            finder = Pattern(members, sought)
        case Literal(text) as literal:
            finder = Pattern(f"(?:{regex.escape(text)})", literal.sought)
    return replace(stage, finder=replace(finder, on_spelled_bytes=True))


def _behaviour(options: Json) -> Keep:
    """Return what a cut does with the text that it finds. The values of `Keep` are Hugging Face's names."""
    name = field(options, "behavior", str, Keep.APART)
    if name not in list(Keep):
        raise not_implemented(f"the split behaviour {name[:40]}")
    return Keep(name)


def _byte_level(options: Json) -> list[Stage]:
    stages: list[Stage] = []
    if field(options, "add_prefix_space", bool):
        stages.append(Insert(" ", Where.START_IF_MISSING))
    if field(options, "use_regex", bool, True):
        stages.append(Splitter(Pattern("gpt2")))
    return stages


def _digits(options: Json) -> list[Stage]:
    if field(options, "individual_digits", bool):
        return [Splitter(_DIGIT, Keep.APART)]
    return [Splitter(_DIGIT, Keep.IN_RUNS)]


def _fixed_length(options: Json) -> list[Stage]:
    length = field(options, "length", int, 5)
    if length < 1:
        raise UserError(f"its FixedLength is {length}")
    return [Splitter(Pattern(rf"[\s\S]{{1,{length}}}", f"every {length} characters"))]


def _metaspace(options: Json) -> list[Stage]:
    """Build the stages that write each space as a marker such as ▁, and cut before each marker."""
    marker = short_text(options, "replacement")
    if len(marker) != 1:
        raise UserError("its Metaspace's replacement is not one character")
    stages: list[Stage] = [Replace(Literal(" "), marker)]
    if where := where_marker_is_added(options):
        stages.append(Insert(marker, where))
    if field(options, "split", bool, True):
        stages.append(Splitter(Literal(marker), Keep.WITH_NEXT))
    return stages


def _split(options: Json) -> list[Stage]:
    return [Splitter(finder_of(options), _behaviour(options), inverted=field(options, "invert", bool, False))]


_BUILDERS: dict[str, Callable[[Json], list[Stage]]] = {
    "BertPreTokenizer": lambda _: [_DROP_WHITESPACE, Splitter(_PUNCTUATION)],
    "ByteLevel": _byte_level,
    "CharDelimiterSplit": lambda options: [Splitter(Literal(short_text(options, "delimiter")), Keep.NOT)],
    "Digits": _digits,
    "FixedLength": _fixed_length,
    "Metaspace": _metaspace,
    "Punctuation": lambda options: [Splitter(_PUNCTUATION, _behaviour(options))],
    "Split": _split,
    "Whitespace": lambda _: [_DROP_WHITESPACE, Splitter(_WORD_CHARACTER, Keep.IN_RUNS)],
    "WhitespaceSplit": lambda _: [_DROP_WHITESPACE],
}
